#include "scheduler/plans/cycle.h"

/* Where a stretch of time falls: from `start` to `end` in one period, and up to `wrapped_end` in the next. */
struct phase {
    int64_t start, end, wrapped_end;
};

static struct phase phase_of(int64_t start, int64_t end, int64_t period)
{
    __int128 length = (__int128)end - start;
    if (length <= 0 || length >= period)
        return (struct phase){0, length <= 0 ? 0 : period, 0};
    int64_t first = start % period + (start % period < 0 ? period : 0);
    int64_t beyond = (int64_t)(first + length - period);
    return beyond > 0 ? (struct phase){first, period, beyond} : (struct phase){first, period + beyond, 0};
}

void cycle_add(struct cycle *cycle, struct interval interval)
{
    struct phase phase = phase_of(interval.start, interval.end, cycle->period);
    curve_add(&cycle->curve, (struct interval){phase.start, phase.end, interval.amount});
    curve_add(&cycle->curve, (struct interval){0, phase.wrapped_end, interval.amount});
}

struct amount cycle_peak(struct cycle *cycle, int64_t start, int64_t end)
{
    struct phase phase = phase_of(start, end, cycle->period);
    return amount_max(curve_peak(&cycle->curve, phase.start, phase.end),
                      curve_peak(&cycle->curve, 0, phase.wrapped_end));
}

static __int128 least_common_multiple(int64_t a, int64_t b)
{
    int64_t divisor = a;
    for (int64_t rest = b, next; rest != 0; rest = next) {
        next = divisor % rest;
        divisor = rest;
    }
    return (__int128)(a / divisor) * b;
}

static __int128 steps_within(struct cycle *cycle, __int128 span)
{
    return span / cycle->period * curve_step_count(&cycle->curve);
}

static void unroll(struct cycle *cycle, struct cycle *into)
{
    for (size_t i = 0; i < curve_step_count(&cycle->curve); i++) {
        struct interval step = curve_step(&cycle->curve, i);
        for (int64_t offset = 0; offset < into->period; offset += cycle->period)
            curve_add(&into->curve, (struct interval){step.start + offset, step.end + offset, step.amount});
    }
}

void cycle_merge(struct cycle *cycle, struct cycle *other, size_t *budget, struct amount *excess)
{
    __int128 period = least_common_multiple(cycle->period, other->period);
    __int128 steps = steps_within(cycle, period) + steps_within(other, period);
    if (period > INT64_MAX || steps > *budget) {
        *excess = amount_sum(*excess, cycle_peak(other, 0, other->period));
        return;
    }
    *budget -= steps;
    struct cycle merged = {.period = (int64_t)period};
    unroll(cycle, &merged);
    unroll(other, &merged);
    curve_free(&cycle->curve);
    *cycle = merged;
}
