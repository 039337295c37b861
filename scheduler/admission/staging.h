/* The two ways to place one stage. */
#ifndef SCHEDULER_ADMISSION_STAGING_H
#define SCHEDULER_ADMISSION_STAGING_H

#include "scheduler/admission/request.h"

/* So one stage has at most INTERVALS_MAX pieces. */
enum { EFFORT_OF_PIECE = EFFORT_MAX / INTERVALS_MAX };

struct staging {
    const struct plan_terms *terms;
    const struct stage *stage;
    bool early;
    struct span window;      /* Long enough for the stage. */
    struct curve load, room; /* Views of the window, with the stages placed before. Only `place_aligned` has a load. */
    struct effort *effort;
    struct arena *arena;

    struct interval *pieces; /* The result, in any order. Each is as long as the stage, and no two start together. */
    size_t piece_count;
};

/* Whether all the gangs found room. */
bool place_greedily(struct staging *staging);
bool place_aligned(struct staging *staging);

/* How many gangs fit in `room`, by the types that the calculator counts; at most all of them. */
int64_t gangs_within(const struct plan_terms *terms, const struct stage *stage, struct resource room);
void staging_add(struct staging *staging, int64_t start, int64_t gangs);

#endif
