/* Letting a reservation into a plan: it is validated, an agent places it, and the sharing policy approves it. None of
 * these changes the plan's reservations; plan_put does. Any that has the same id is left out of the reckoning, so an
 * update is no different from a submission. */
#ifndef SCHEDULER_ADMISSION_ADMISSION_H
#define SCHEDULER_ADMISSION_ADMISSION_H

#include "scheduler/admission/refusal.h"
#include "scheduler/plans/plan.h"

struct petition {
    struct record_id id;
    bytes user;
    const Yarn__ReservationDefinition *definition;
    int64_t now_ms;
};

/* All the steps. The caller frees the result or puts it in the plan. NULL means that `refusal` is filled, with the
 * earliest window that would be admitted if there is one. */
struct reservation *admit(struct plan *plan, const struct petition *petition, struct refusal *refusal);

/* The steps by themselves, as Hadoop's own tests take them. */
bool admission_validate(const struct plan *plan, const struct petition *petition, struct refusal *refusal);
struct reservation *admission_place(struct plan *plan, const struct petition *petition, struct refusal *refusal);
bool admission_approve(struct plan *plan, const struct reservation *reservation, struct refusal *refusal);

#endif
