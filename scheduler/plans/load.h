/* What some reservations hold together. As in Hadoop, a recurring one counts at all times, even before it first
 * arrives. A zeroed load is empty. A view whose effort has run out means nothing. */
#ifndef SCHEDULER_PLANS_LOAD_H
#define SCHEDULER_PLANS_LOAD_H

#include "scheduler/plans/cycle.h"
#include "scheduler/plans/ledger.h"

struct load {
    struct ledger once;
    struct ranking rounds; /* A ledger for each period. */
};

/* As ledger_count. `period` is 0 unless the curve is a cycle's. */
void load_count(struct load *load, struct curve curve, int64_t period, int sign);
void load_free(struct load *load);

struct curve load_view(struct load *load, struct span span, struct effort *effort, struct arena *arena);
/* A view of `span` with the most that it, or the same stretch any number of periods later, ever holds. */
struct curve load_worst(struct load *load, struct span span, int64_t period, struct effort *effort,
                        struct arena *arena);
/* The least multiple of `period` after which all that recurs repeats. One that is too long uses up the effort. */
int64_t load_common_period(const struct load *load, int64_t period, struct effort *effort);
/* The most of each type at any time; an upper bound if that is too much effort. */
struct resource load_peak(struct load *load);

#endif
