/* A sum of many curves, which come and go. A zeroed ledger is empty.
 *
 * Changes wait until the next question and are then made in one sweep. So filling a ledger costs a sort, and a single
 * change or view costs only the runs that it spans. */
#ifndef SCHEDULER_PLANS_LEDGER_H
#define SCHEDULER_PLANS_LEDGER_H

#include "scheduler/plans/curve.h"
#include "scheduler/ranking.h"

struct ledger {
    struct ranking steps;
    size_t step_count;
    struct change *changes;
    size_t change_count;
};

/* Adds a curve that ends on none (1), or takes it away again (-1). */
void ledger_count(struct ledger *ledger, struct curve curve, int sign);
void ledger_free(struct ledger *ledger);

struct curve ledger_view(struct ledger *ledger, struct span span, struct arena *arena); /* As curve_view. */
int64_t ledger_end(struct ledger *ledger);                                              /* From then on it is none. */

#endif
