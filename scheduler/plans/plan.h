/* The reservations of one queue, and the load that they add up to. Callers may read a plan; only this folder changes
 * it. */
#ifndef SCHEDULER_PLANS_PLAN_H
#define SCHEDULER_PLANS_PLAN_H

#include "scheduler/name.h"
#include "scheduler/plans/load.h"
#include "scheduler/plans/reservation.h"

/* What a plan is told from outside. Its owner sets them, and keeps them up to date. */
struct plan_terms {
    const struct config *config; /* For the calculator and the resource types. */
    struct plan_config rules;
    struct resource capacity, maximum_allocation;
    bool rounds_sizes; /* Up to what the scheduler would allocate. Hadoop does not, and then holds too little. */
};

struct plan {
    struct name name;
    struct plan_terms terms; /* Zero until they are set; only admission and the replanner need them. */
    size_t count;
    struct ranking by_id, by_acceptance; /* The second is in reservation_order. */
    struct ranking open;                 /* Those open at `time`, in reservation_order. Linked by among_open. */
    struct ranking agenda, ended;        /* By their next change; by their end. */
    int64_t time;
    struct load load;
    struct holder *holders; /* Each user's load, by name. */
};

struct plan *plan_create(bytes name);
void plan_destroy(struct plan *plan);

struct reservation *plan_find(const struct plan *plan, const struct record_id *id); /* NULL if it has none. */
/* Takes the reservation over, with no check, in place of any that has its id. */
void plan_put(struct plan *plan, struct reservation *reservation);
void plan_remove(struct reservation *reservation); /* Frees it. */

/* Moves the plan's time, which never runs backwards. Returns whether any reservation opened, closed or changed its
 * level. It costs nothing for the others. */
bool plan_advance(struct plan *plan, int64_t time);
/* The first time at which plan_advance or plan_stale has news. INT64_MAX if there is none. */
int64_t plan_next_news(const struct plan *plan);
/* One that ended too long before the plan's time to count toward its user's average, or NULL. The caller removes it. */
struct reservation *plan_stale(const struct plan *plan);

/* The most of each resource that is reserved at one time. Where periods have no common multiple of a workable size,
 * which Hadoop does not admit, it is an upper bound. */
struct resource plan_peak(struct plan *plan);

/* NULL for a user who holds nothing. */
struct load *plan_load_of(const struct plan *plan, bytes user);

/* Takes a reservation's load out of the sums (-1), or puts it back (1). */
void plan_count_load(struct plan *plan, const struct reservation *reservation, int sign);

#endif
