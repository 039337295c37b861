/* Resources over time, as runs of one level. A curve is a value: none of these changes one, and results lie in `arena`
 * or borrow from an argument. A zeroed curve is empty. */
#ifndef SCHEDULER_PLANS_CURVE_H
#define SCHEDULER_PLANS_CURVE_H

#include "base/arena.h"
#include "scheduler/resource.h"

/* From `start` until just before `end`. */
struct span {
    int64_t start, end;
};

#define ALL_TIME ((struct span){INT64_MIN, INT64_MAX})
/* The end of the year 9999. Times and lengths in a plan stay within it, so their sums cannot overflow. */
#define TIME_MAX INT64_C(253402300799999)

int64_t time_bounded(int64_t time);
/* To a multiple of `step`. */
int64_t time_round_down(int64_t time, int64_t step);
int64_t time_round_up(int64_t time, int64_t step);

static inline int64_t span_length(struct span span)
{
    return span.end - span.start;
}

struct interval {
    struct span span;
    struct resource amount;
};

/* The level holds until the next point. */
struct point {
    int64_t time;
    struct resource level;
    bool undefined; /* It marks the end of what was worked out. Its level is none. */
};

struct curve {
    struct point *points; /* In order of time. */
    size_t count;
};

/* The sum of the intervals, which may overlap. It ends on a point of none. */
struct curve curve_of(const struct interval *intervals, size_t count, struct arena *arena);
/* For building one from empty, in order of time: a level that is no change is left out. */
void curve_append(struct curve *curve, int64_t time, struct resource level, struct arena *arena);

/* How many points lie at or before `time`. */
size_t curve_points_until(struct curve curve, int64_t time);
struct resource curve_at(struct curve curve, int64_t time);  /* None before the first point. */
int64_t curve_next_change(struct curve curve, int64_t time); /* The first point after it, or INT64_MAX. */
/* The run from point `index` to the next, which must exist. */
struct interval curve_run(struct curve curve, size_t index);
struct span curve_extent(struct curve curve);   /* From the first point to the last, which must exist. */
struct resource curve_peak(struct curve curve); /* The most of each type. */

/* The part within `span`, which must not be empty: from a point at its start to an undefined one at its end. */
struct curve curve_view(struct curve curve, struct span span, struct arena *arena);
struct curve curve_flat(struct resource level, struct span span, struct arena *arena); /* Such a view of one level. */
struct curve curve_closed(struct curve curve, int64_t end, struct arena *arena); /* Appends the undefined point. */

struct curve_rule {
    struct resource (*combine)(const void *context, struct resource a, struct resource b);
    const void *context;
    bool negates; /* Where only b is defined, the result is -b, and not b. */
};

extern const struct curve_rule CURVE_ADD, CURVE_SUBTRACT, CURVE_LEAST, CURVE_MOST;

/* Combines the two over `span`, and ends on an undefined point. Where only one is defined, that one counts. If one has
 * no point up to the span's end, the result is the other's points from the last at or before the start. */
struct curve curve_merge(struct curve a, struct curve b, const struct curve_rule *rule, struct span span,
                         struct arena *arena);
/* Whether `load` is above `room` in any type, where both are defined within `span`. *when is the first such time. */
bool curve_exceeds(struct curve load, struct curve room, struct span span, int64_t *when);

#endif
