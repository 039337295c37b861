#include "scheduler/plans/cycle.h"

#include <sys/param.h>

struct cycle cycle_of(int64_t period, const struct interval *intervals, size_t count, struct arena *arena)
{
    struct interval *parts = arena_alloc(arena, 2 * count * sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        struct span span = intervals[i].span;
        int64_t start = span.start - time_round_down(span.start, period), end = start + MIN(span_length(span), period);
        parts[2 * i] = (struct interval){{start, MIN(end, period)}, intervals[i].amount};
        parts[2 * i + 1] = (struct interval){{0, end - period}, intervals[i].amount};
    }
    return (struct cycle){period, curve_of(parts, 2 * count, arena)};
}

struct resource cycle_at(struct cycle cycle, int64_t time)
{
    return curve_at(cycle.curve, time - time_round_down(time, cycle.period));
}

int64_t cycle_next_change(struct cycle cycle, int64_t time)
{
    int64_t origin = time_round_down(time, cycle.period);
    return origin + MIN(curve_next_change(cycle.curve, time - origin), cycle.period);
}

struct curve cycle_view(struct cycle cycle, struct span span, struct effort *effort, struct arena *arena)
{
    __int128 runs = (__int128)(span_length(span) / cycle.period) * (cycle.curve.count + 1);
    if (!effort_spend(effort, runs * EFFORT_OF_NEW_RUN))
        return curve_flat(RESOURCE_NONE, span, arena);
    struct curve view = {0};
    for (int64_t time = span.start; time < span.end; time = cycle_next_change(cycle, time))
        curve_append(&view, time, cycle_at(cycle, time), arena);
    return curve_closed(view, span.end, arena);
}

/* Folds each half and merges the two. A stretch without a change is one run, however many periods it has. */
static struct curve fold_onto(struct span first, struct curve curve, struct span span, struct arena *arena)
{
    int64_t period = span_length(first), periods = time_round_up(span_length(span), period) / period;
    if (periods == 1 || curve_next_change(curve, span.start) >= span.end) {
        struct curve view = curve_view(curve, (struct span){span.start, span.start + period}, arena);
        for (size_t i = 0; i < view.count; i++)
            view.points[i].time -= span.start - first.start;
        return view;
    }
    struct arena halves = {0};
    int64_t middle = span.start + periods / 2 * period;
    struct curve early = fold_onto(first, curve, (struct span){span.start, middle}, &halves);
    struct curve late = fold_onto(first, curve, (struct span){middle, span.end}, &halves);
    struct curve folded = curve_merge(early, late, &CURVE_MOST, first, arena);
    arena_free(&halves);
    return folded;
}

struct curve curve_fold(struct curve curve, struct span span, int64_t period, struct arena *arena)
{
    return fold_onto((struct span){span.start, span.start + period}, curve, span, arena);
}
