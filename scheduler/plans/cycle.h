/* A curve that repeats for ever in both directions, counted from time 0 as Hadoop does. */
#ifndef SCHEDULER_CYCLE_H
#define SCHEDULER_CYCLE_H

#include "scheduler/plans/curve.h"

struct cycle {
    int64_t period;     /* Positive. */
    struct curve curve; /* From 0 to the period. */
};

/* Adds the interval to every period. One that is longer than the period is cut to it. */
void cycle_add(struct cycle *cycle, struct interval interval);

/* Adds `other` to `cycle`, whose period grows to the least that both divide. The steps written are taken off `budget`;
 * if that is too small, the peak of `other` is added to `excess` instead. */
void cycle_merge(struct cycle *cycle, struct cycle *other, size_t *budget, struct amount *excess);

/* The most of each resource from `start` until just before `end`. */
struct amount cycle_peak(struct cycle *cycle, int64_t start, int64_t end);

#endif
