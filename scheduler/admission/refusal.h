/* Why a plan does not take a reservation. */
#ifndef SCHEDULER_ADMISSION_REFUSAL_H
#define SCHEDULER_ADMISSION_REFUSAL_H

#include "base/error.h"
#include "scheduler/plans/curve.h"

enum refusal_reason {
    REFUSED_NO_STAGES, /* Or no definition. */
    REFUSED_DEADLINE_PAST,
    REFUSED_WINDOW_TOO_SHORT,
    REFUSED_GANG_TOO_LARGE,
    REFUSED_PERIOD_NOT_A_NUMBER,
    REFUSED_PERIOD_NEGATIVE,
    REFUSED_WINDOW_EXCEEDS_PERIOD,
    REFUSED_PERIOD_NOT_DIVISOR,
    REFUSED_BAD_STAGE,
    REFUSED_OUT_OF_BOUNDS, /* Past one of bobbin's own limits. */
    REFUSED_NO_FIT,        /* By the agent. */
    REFUSED_OVERCOMMIT,    /* By the policy, when it does not limit users. */
    REFUSED_QUOTA,         /* By the policy, when it does. */
};

enum plan_limit { LIMIT_NONE, LIMIT_CAPACITY, LIMIT_INSTANTANEOUS, LIMIT_AVERAGE };

struct refusal {
    enum refusal_reason reason;
    enum plan_limit limit; /* LIMIT_NONE if the definition is at fault. */
    int64_t at_ms;         /* When the limit is hit. For the average, the start of the window that holds too much. */
    bool has_offer;
    struct span offer; /* An arrival and a deadline with which the same stages would be admitted now. */
    /* All of that for people. The code is BOBBIN_FULL for a limit, BOBBIN_TOO_LARGE for bobbin's own bounds, and
     * otherwise BOBBIN_MALFORMED. */
    struct bobbin_error error;
};

/* These return false, for the caller to pass on. */
__attribute__((format(printf, 3, 4))) bool refuse(struct refusal *refusal, enum refusal_reason reason,
                                                  const char *format, ...);
bool refuse_for_effort(struct refusal *refusal);
/* Adds the limit to one that is filled. */
bool refusal_at(struct refusal *refusal, enum plan_limit limit, int64_t at_ms);

#endif
