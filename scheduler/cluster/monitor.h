/* Runs the rounds of preemption, and acts on them: a container that a round picks is warned, and it is killed if a
 * round picks it again after its wait. */
#ifndef SCHEDULER_CLUSTER_MONITOR_H
#define SCHEDULER_CLUSTER_MONITOR_H

#include "scheduler/calls.pb-c.h"
#include "scheduler/cluster/timers.h"
#include "scheduler/preemption/round.h"

/* What became of a victim. */
struct fate {
    Cluster__Fate state;
    int64_t kill_ms; /* The earliest time for it, or 0. */
};

/* A round, kept to say why. It points to nothing outside its arena. */
struct minutes {
    struct arena arena;
    int64_t time_ms;
    const struct round *round; /* NULL if there has been none. */
    struct fate *fates;        /* As its victims. */
};

struct monitor {
    struct timer timer; /* Not set while preemption is off. */
    int64_t previous_round_ms;
    struct minutes last;
    bool last_is_paged;   /* A report of it has more pages. */
    struct minutes paged; /* The latest earlier round of which that was true. */
};

/* After the start, and after each reload. */
void monitor_follow_config(struct cluster *cluster);
void monitor_free(struct monitor *monitor);

#endif
