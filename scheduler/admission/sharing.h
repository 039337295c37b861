/* The sharing policies: how much a user may have of a plan. */
#ifndef SCHEDULER_ADMISSION_SHARING_H
#define SCHEDULER_ADMISSION_SHARING_H

#include "scheduler/admission/refusal.h"
#include "scheduler/plans/plan.h"

/* Views of one window. For something that recurs, the room is what is left in all its repeats. */
struct outlook {
    struct plan *plan;
    bytes user;
    struct curve load;         /* Of all users, in the first window. */
    struct curve vacant, room; /* In the plan, and for this user. Never negative. */
};

/* `window` must not be empty. */
struct outlook outlook_of(struct plan *plan, bytes user, struct span window, int64_t period, struct effort *effort,
                          struct arena *arena);
/* Ends a refusal's message with the limit that leaves too little for `wanted` at `time`. Returns false. */
bool outlook_blame(const struct outlook *outlook, int64_t time, struct resource wanted, struct refusal *refusal);

/* Whether the policy lets the user have this too. The outlook is that of its window. */
bool sharing_approves(const struct outlook *outlook, const struct reservation *reservation, struct effort *effort,
                      struct arena *arena, struct refusal *refusal);

#endif
