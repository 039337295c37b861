#include "scheduler/plans/curve.h"

#include "records/order.h"
#include "scheduler/array.h"

/* Wide enough that sums stay exact, so a level comes back down rightly after one too large to report. */
struct change {
    int64_t time;
    __int128 memory_mb, vcores;
};

void curve_add(struct curve *curve, struct interval interval)
{
    if (interval.start >= interval.end)
        return;
    struct amount amount = interval.amount;
    ARRAY_APPEND(curve->changes, curve->count, (struct change){interval.start, amount.memory_mb, amount.vcores});
    ARRAY_APPEND(curve->changes, curve->count, (struct change){interval.end, -amount.memory_mb, -amount.vcores});
    free(curve->peaks);
    curve->peaks = NULL;
}

void curve_free(struct curve *curve)
{
    free(curve->changes);
    free(curve->peaks);
    *curve = (struct curve){0};
}

static int by_time(const void *a, const void *b)
{
    return ORDER(((const struct change *)a)->time, ((const struct change *)b)->time);
}

/* Leaves one change for each time at which the level moves. */
static void merge_changes(struct curve *curve)
{
    ARRAY_SORT(curve->changes, curve->count, by_time);
    size_t kept = 0;
    for (size_t at = 0; at < curve->count;) {
        struct change sum = {.time = curve->changes[at].time};
        for (; at < curve->count && curve->changes[at].time == sum.time; at++) {
            sum.memory_mb += curve->changes[at].memory_mb;
            sum.vcores += curve->changes[at].vcores;
        }
        if (sum.memory_mb != 0 || sum.vcores != 0)
            curve->changes[kept++] = sum;
    }
    curve->count = kept;
}

/* Node i of the tree has the children 2i and 2i + 1, and the leaves start at `count`. */
static void settle(struct curve *curve)
{
    if (curve->peaks != NULL)
        return;
    merge_changes(curve);
    struct amount *peaks = curve->peaks = must(calloc(2 * curve->count + 1, sizeof *peaks));
    __int128 memory_mb = 0, vcores = 0;
    for (size_t i = 0; i < curve->count; i++) {
        memory_mb += curve->changes[i].memory_mb;
        vcores += curve->changes[i].vcores;
        peaks[curve->count + i] = amount_clamped(memory_mb, vcores);
    }
    for (size_t node = curve->count; node-- > 1;)
        peaks[node] = amount_max(peaks[2 * node], peaks[2 * node + 1]);
}

static size_t changes_up_to(const struct curve *curve, int64_t time)
{
    size_t low = 0, high = curve->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (curve->changes[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct amount curve_peak(struct curve *curve, int64_t start, int64_t end)
{
    struct amount peak = {0};
    if (start >= end)
        return peak;
    settle(curve);
    size_t passed = changes_up_to(curve, start);
    size_t low = curve->count + (passed == 0 ? 0 : passed - 1), high = curve->count + changes_up_to(curve, end - 1);
    for (; low < high; low /= 2, high /= 2) {
        if (low % 2 == 1)
            peak = amount_max(peak, curve->peaks[low++]);
        if (high % 2 == 1)
            peak = amount_max(peak, curve->peaks[--high]);
    }
    return peak;
}

size_t curve_step_count(struct curve *curve)
{
    settle(curve);
    return curve->count == 0 ? 0 : curve->count - 1;
}

struct interval curve_step(struct curve *curve, size_t index)
{
    settle(curve);
    const struct change *change = &curve->changes[index];
    return (struct interval){change[0].time, change[1].time, curve->peaks[curve->count + index]};
}
