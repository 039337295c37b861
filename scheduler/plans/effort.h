/* A bound on the work of one job, so that no request holds up the store. A unit is a look at one run of a curve. */
#ifndef SCHEDULER_PLANS_EFFORT_H
#define SCHEDULER_PLANS_EFFORT_H

#include <stdbool.h>
#include <stdint.h>

enum {
    EFFORT_MAX = 32000000,
    EFFORT_OF_NEW_RUN = 32, /* It also takes memory. */
};

struct effort {
    int64_t spent;
};

static inline bool effort_is_out(const struct effort *effort)
{
    return effort->spent > EFFORT_MAX;
}

/* False if that was too much, and from then on. */
static inline bool effort_spend(struct effort *effort, __int128 units)
{
    effort->spent += units > EFFORT_MAX ? EFFORT_MAX + 1 : (int64_t)units;
    return !effort_is_out(effort);
}

#endif
