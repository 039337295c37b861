#include "scheduler/plans/curve.h"

#include "records/order.h"
#include "scheduler/array.h"

#include <sys/param.h>

int64_t time_bounded(int64_t time)
{
    return MAX(-TIME_MAX, MIN(time, TIME_MAX));
}

int64_t time_round_down(int64_t time, int64_t step)
{
    int64_t rest = time % step;
    return time - rest - (rest < 0 ? step : 0);
}

int64_t time_round_up(int64_t time, int64_t step)
{
    return -time_round_down(-time, step);
}

static bool is_change(struct curve curve, struct resource level)
{
    return curve.count == 0 || !resource_equal(curve.points[curve.count - 1].level, level);
}

void curve_append(struct curve *curve, int64_t time, struct resource level, struct arena *arena)
{
    if (is_change(*curve, level))
        ARENA_APPEND(arena, curve->points, curve->count, ((struct point){time, level, false}));
}

struct curve curve_closed(struct curve curve, int64_t end, struct arena *arena)
{
    ARENA_APPEND(arena, curve.points, curve.count, ((struct point){.time = end, .undefined = true}));
    return curve;
}

struct edge {
    int64_t time, sign;
    const struct resource *amount;
};

static int by_time(const void *a, const void *b)
{
    return ORDER(((const struct edge *)a)->time, ((const struct edge *)b)->time);
}

struct curve curve_of(const struct interval *intervals, size_t count, struct arena *arena)
{
    struct edge *edges = arena_alloc(arena, 2 * count * sizeof *edges);
    size_t edge_count = 0;
    for (const struct interval *interval = intervals; count-- > 0; interval++) {
        if (interval->span.start >= interval->span.end || resource_is_none(interval->amount))
            continue;
        edges[edge_count++] = (struct edge){interval->span.start, 1, &interval->amount};
        edges[edge_count++] = (struct edge){interval->span.end, -1, &interval->amount};
    }
    ARRAY_SORT(edges, edge_count, by_time);
    struct curve curve = {0};
    struct resource level = RESOURCE_NONE;
    for (size_t i = 0; i < edge_count; i++) {
        level = resource_add_times(level, *edges[i].amount, edges[i].sign);
        if (i + 1 == edge_count || edges[i + 1].time > edges[i].time)
            curve_append(&curve, edges[i].time, level, arena);
    }
    return curve;
}

size_t curve_points_until(struct curve curve, int64_t time)
{
    size_t low = 0, high = curve.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (curve.points[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct resource curve_at(struct curve curve, int64_t time)
{
    size_t passed = curve_points_until(curve, time);
    return passed == 0 ? RESOURCE_NONE : curve.points[passed - 1].level;
}

int64_t curve_next_change(struct curve curve, int64_t time)
{
    size_t passed = curve_points_until(curve, time);
    return passed < curve.count ? curve.points[passed].time : INT64_MAX;
}

struct interval curve_run(struct curve curve, size_t index)
{
    const struct point *point = &curve.points[index];
    return (struct interval){{point[0].time, point[1].time}, point->level};
}

struct span curve_extent(struct curve curve)
{
    return (struct span){curve.points[0].time, curve.points[curve.count - 1].time};
}

struct resource curve_peak(struct curve curve)
{
    struct resource peak = RESOURCE_NONE;
    for (size_t i = 0; i < curve.count; i++)
        peak = resource_most(peak, curve.points[i].level);
    return peak;
}

struct curve curve_view(struct curve curve, struct span span, struct arena *arena)
{
    struct curve view = {0};
    curve_append(&view, span.start, curve_at(curve, span.start), arena);
    for (size_t i = curve_points_until(curve, span.start); i < curve.count && curve.points[i].time < span.end; i++)
        curve_append(&view, curve.points[i].time, curve.points[i].level, arena);
    return curve_closed(view, span.end, arena);
}

struct curve curve_flat(struct resource level, struct span span, struct arena *arena)
{
    return curve_view((struct curve){&(struct point){span.start, level, false}, 1}, span, arena);
}

/* Merging */

#define RULE(name, function, negating)                                                                                 \
    static struct resource by_##function(__attribute__((unused)) const void *context, struct resource a,               \
                                         struct resource b)                                                            \
    {                                                                                                                  \
        return function(a, b);                                                                                         \
    }                                                                                                                  \
    const struct curve_rule name = {by_##function, NULL, negating}

RULE(CURVE_ADD, resource_add, false);
RULE(CURVE_SUBTRACT, resource_subtract, true);
RULE(CURVE_LEAST, resource_least, false);
RULE(CURVE_MOST, resource_most, false);

/* A walk along one curve, from its last point at or before a span's start to its last at or before the end. */
struct walk {
    const struct point *passed, *next, *end;
};

static const struct point nowhere = {.undefined = true};

static struct walk walk_over(struct curve curve, struct span span)
{
    size_t first = curve_points_until(curve, span.start), end = curve_points_until(curve, span.end);
    const struct point *points = curve.count == 0 ? &nowhere : curve.points;
    return (struct walk){&nowhere, points + (first == 0 ? 0 : first - 1), points + end};
}

static size_t points_left(struct walk walk)
{
    return walk.next < walk.end ? (size_t)(walk.end - walk.next) : 0;
}

/* Moves both to the next time at which either has a point, which is never before `start`. */
static bool walk_on(struct walk *a, struct walk *b, int64_t start, int64_t *time)
{
    if (a->next >= a->end && b->next >= b->end)
        return false;
    *time = MIN(a->next < a->end ? a->next->time : INT64_MAX, b->next < b->end ? b->next->time : INT64_MAX);
    *time = MAX(*time, start);
    if (a->next < a->end && a->next->time <= *time)
        a->passed = a->next++;
    if (b->next < b->end && b->next->time <= *time)
        b->passed = b->next++;
    return true;
}

static struct point combined(int64_t time, const struct point *a, const struct point *b, const struct curve_rule *rule)
{
    if (b->undefined)
        return (struct point){time, a->level, a->undefined};
    if (a->undefined && !rule->negates)
        return (struct point){time, b->level, false};
    return (struct point){time, rule->combine(rule->context, a->level, b->level), false};
}

struct curve curve_merge(struct curve a, struct curve b, const struct curve_rule *rule, struct span span,
                         struct arena *arena)
{
    struct walk in_a = walk_over(a, span), in_b = walk_over(b, span);
    bool is_lone = points_left(in_a) == 0 || points_left(in_b) == 0;
    struct curve out = {arena_alloc(arena, (points_left(in_a) + points_left(in_b) + 1) * sizeof *out.points), 0};
    for (int64_t time; walk_on(&in_a, &in_b, is_lone ? INT64_MIN : span.start, &time);) {
        struct point point = combined(time, in_a.passed, in_b.passed, rule);
        bool is_new = is_change(out, point.level) || point.undefined != out.points[out.count - 1].undefined;
        if (is_lone || (is_new && time < span.end))
            out.points[out.count++] = point;
    }
    if (!is_lone)
        out.points[out.count++] = (struct point){.time = span.end, .undefined = true};
    return out;
}

bool curve_exceeds(struct curve load, struct curve room, struct span span, int64_t *when)
{
    struct walk in_load = walk_over(load, span), in_room = walk_over(room, span);
    while (walk_on(&in_load, &in_room, span.start, when))
        if (!in_load.passed->undefined && !in_room.passed->undefined &&
            !resource_within(in_load.passed->level, in_room.passed->level))
            return true;
    return false;
}
