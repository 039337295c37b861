/* All the plans, by name. A zeroed table is empty. A plan lasts as long as the table. */
#ifndef SCHEDULER_PLANS_PLANS_H
#define SCHEDULER_PLANS_PLANS_H

#include "scheduler/plans/plan.h"

struct plans {
    void *by_name; /* A search tree. */
    struct plan **list;
    size_t count;
    bool sorted;
};

struct plan *plans_find(const struct plans *plans, bytes name); /* NULL if there is none. */
struct plan *plans_open(struct plans *plans, bytes name);       /* Makes it if need be. */
struct plan *plans_at(struct plans *plans, size_t index);       /* In name order. */
/* In whichever plan has it, or NULL. */
struct reservation *plans_find_reservation(const struct plans *plans, const struct record_id *id);
size_t plans_count_reservations(const struct plans *plans);

/* Adds a stored reservation, and its plan if that is new. `config` may be NULL. */
enum bobbin_code plans_recover(struct plans *plans, const struct config *config, const struct record_id *id,
                               bytes value, struct arena *scratch, struct bobbin_error *error);
/* Removes a reservation from the plan that its id names, or else from all. It need not be there. */
void plans_forget(struct plans *plans, const struct record_id *id);
void plans_free(struct plans *plans);

#endif
