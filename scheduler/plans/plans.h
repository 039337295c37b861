/* All the plans, by name. A zeroed table is empty. */
#ifndef SCHEDULER_PLANS_H
#define SCHEDULER_PLANS_H

#include "scheduler/plans/plan.h"

struct plans {
    void *by_name; /* A search tree. */
    struct plan **list;
    size_t count, reservation_count;
    bool sorted;
};

/* Adds a stored reservation, and its plan if that is new. */
enum bobbin_code plans_recover(struct plans *plans, const struct record_id *id, bytes value, struct arena *scratch,
                               struct bobbin_error *error);
struct plan *plans_at(struct plans *plans, size_t index); /* In name order. */
void plans_free(struct plans *plans);

#endif
