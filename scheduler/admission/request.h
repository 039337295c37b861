/* A definition in the plan's own terms, and the checks on it. */
#ifndef SCHEDULER_ADMISSION_REQUEST_H
#define SCHEDULER_ADMISSION_REQUEST_H

#include "scheduler/admission/admission.h"

#define INTERPRETER(name) YARN__RESERVATION_REQUEST_INTERPRETER__R_##name

enum { STAGES_MAX = 1000, CONTAINERS_MAX = 100000000, INTERVALS_MAX = 100000 };

struct stage {
    struct resource size, gang; /* Of one container, and of `concurrency` of them. */
    int32_t containers, concurrency;
    int64_t duration_ms, length_ms; /* As asked, and in whole steps. */
};

struct request {
    struct plan *plan;
    bytes user;
    struct span window;
    int64_t period;
    Yarn__ReservationRequestInterpreter interpreter;
    const struct stage *stages;
    size_t stage_count;
};

/* Refuses only what it cannot represent. *out borrows from the petition and `arena`. */
bool request_read(struct plan *plan, const struct petition *petition, struct arena *arena, struct request *out,
                  struct refusal *refusal);
/* Hadoop's checks of a stage, which it makes only when an agent reaches it. */
bool stage_check(const struct request *request, const struct stage *stage, struct refusal *refusal);

static inline size_t stage_number(const struct request *request, const struct stage *stage)
{
    return (size_t)(stage - request->stages) + 1;
}

#endif
