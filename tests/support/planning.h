/* Plans and petitions for tests. A unit is 1024 MB with one vcore. Everything lasts until planning_end. */
#ifndef TESTS_SUPPORT_PLANNING_H
#define TESTS_SUPPORT_PLANNING_H

#include "scheduler/admission/request.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define UNITS(count) ((struct resource){{INT64_C(1024) * (count), (count)}})

struct planning {
    struct arena arena;
    struct config *config;
    struct plan *plan; /* With Hadoop's default rules. */
    struct refusal refusal;
    int64_t last_number;
};

struct wish_stage {
    int32_t containers, concurrency; /* A concurrency of 0 is 1. */
    int64_t duration;
    struct resource size; /* None is one unit. */
};

struct wish {
    int64_t number; /* 0 for a new id. */
    const char *user;
    int64_t now, arrival, deadline, period;
    bool any, order, no_gap; /* Otherwise R_ALL. */
    struct wish_stage stages[3];
};

void planning_begin(struct planning *planning, const char *conf, int64_t units);
void planning_end(struct planning *planning);

struct petition planning_petition(struct planning *planning, struct wish wish);
/* Admits it and puts it in the plan. NULL if it is refused. */
struct reservation *planning_submit(struct planning *planning, struct wish wish);
/* Puts a block in the plan, whatever its capacity. */
struct reservation *planning_hold(struct planning *planning, const char *user, int64_t units, struct span span,
                                  int64_t period);
/* Its runs in units and seconds, such as "0-5:50 5-10:100". */
const char *planning_runs(struct planning *planning, const struct reservation *reservation);

#endif
