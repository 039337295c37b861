/* The agents, which choose when each gang of a request runs. They never move what the plan already holds. */
#ifndef SCHEDULER_ADMISSION_AGENT_H
#define SCHEDULER_ADMISSION_AGENT_H

#include "scheduler/admission/request.h"
#include "scheduler/admission/sharing.h"

struct agent {
    bool greedy; /* Takes the first room that it finds. Otherwise it spreads the gangs where the load is least. */
    bool early;  /* Works from the arrival forward. Otherwise from the deadline back. */
};

struct placement {
    struct curve curve; /* In plain time, also if the request recurs. */
    int64_t retry_ms;   /* After a gap in an early R_ORDER_NO_GAP, an arrival that may close it; otherwise 0. */
};

bool agent_place(struct agent agent, const struct request *request, const struct outlook *outlook,
                 struct effort *effort, struct arena *arena, struct placement *out, struct refusal *refusal);

#endif
