/* Resources over time: a sum of intervals, held as steps. A zeroed curve is empty.
 *
 * Adding takes constant time. The first question after that takes n log n, and each one after it log n. */
#ifndef SCHEDULER_CURVE_H
#define SCHEDULER_CURVE_H

#include "scheduler/plans/amount.h"

#include <stddef.h>

/* `amount` from `start` until just before `end`. */
struct interval {
    int64_t start, end;
    struct amount amount;
};

struct curve {
    struct change *changes;
    size_t count;
    struct amount *peaks; /* A tree whose leaves are the levels after each change. NULL while those are unsorted. */
};

void curve_add(struct curve *curve, struct interval interval); /* One without length adds nothing. */
void curve_free(struct curve *curve);                          /* Leaves it empty. */

/* The most of each resource from `start` until just before `end`. */
struct amount curve_peak(struct curve *curve, int64_t start, int64_t end);

/* The stretches of one level, in order of time. Before and after them the curve is zero. */
size_t curve_step_count(struct curve *curve);
struct interval curve_step(struct curve *curve, size_t index);

#endif
