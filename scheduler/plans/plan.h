/* The reservations of one queue, and the load that they add up to. */
#ifndef SCHEDULER_PLAN_H
#define SCHEDULER_PLAN_H

#include "scheduler/name.h"
#include "scheduler/plans/reservation.h"

struct plan {
    struct name name;
    void *by_id; /* A search tree that owns the reservations. */
    size_t reservation_count;
    struct curve one_off_load;
    struct reservation **recurring;
    size_t recurring_count;
    bool peak_is_known;
    struct amount peak;
};

struct plan *plan_create(bytes name);
void plan_destroy(struct plan *plan);

/* Takes the reservation over, unless the plan already has one with its id. */
bool plan_add(struct plan *plan, struct reservation *reservation);

/* The most of each resource that is reserved at one time. Where periods have no common multiple of a workable size,
 * which Hadoop does not admit, it is an upper bound. */
struct amount plan_peak(struct plan *plan);

#endif
