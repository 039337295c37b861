/* Choosing the reservations to give up when a plan has lost capacity. */
#ifndef SCHEDULER_PLANS_REPLAN_H
#define SCHEDULER_PLANS_REPLAN_H

#include "scheduler/plans/plan.h"

/* Looks at each step from `now_ms` through the enforcement window. Where the plan is over its capacity, the newest that
 * hold something then go first. Lists them in `arena` and returns how many; the caller removes them. */
size_t replan(struct plan *plan, int64_t now_ms, struct arena *arena, struct reservation ***victims);

#endif
