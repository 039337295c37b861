/* Curves that repeat for ever in both directions. One period is held, counted from time 0 as Hadoop does. */
#ifndef SCHEDULER_PLANS_CYCLE_H
#define SCHEDULER_PLANS_CYCLE_H

#include "scheduler/plans/curve.h"
#include "scheduler/plans/effort.h"

struct cycle {
    int64_t period;     /* Positive. */
    struct curve curve; /* From 0 to the period. */
};

/* The sum of the intervals, each repeated. One that is longer than the period is cut to it. */
struct cycle cycle_of(int64_t period, const struct interval *intervals, size_t count, struct arena *arena);

struct resource cycle_at(struct cycle cycle, int64_t time);
/* The first time after `time` at which the level may change. */
int64_t cycle_next_change(struct cycle cycle, int64_t time);
/* As curve_view. If the effort runs out, the view is of nothing. */
struct curve cycle_view(struct cycle cycle, struct span span, struct effort *effort, struct arena *arena);

/* A view of the first period of `span`, with the most that the curve has at the same phase in any period of it. */
struct curve curve_fold(struct curve curve, struct span span, int64_t period, struct arena *arena);

#endif
