#include "tools/simulate/series.h"

#include "base/arena.h"

#include <stdlib.h>
#include <sys/param.h>

int64_t series_step_ms(const struct series *series)
{
    return INT64_C(1) << series->doublings;
}

static void double_steps(struct series *series)
{
    series->doublings++;
    for (size_t step = 0; series->sums != NULL && step < SERIES_STEPS; step++) {
        for (int type = 0; type < RESOURCE_TYPES_MAX; type++)
            series->sums[step][type] =
                step < SERIES_STEPS / 2 ? series->sums[2 * step][type] + series->sums[2 * step + 1][type] : 0;
    }
}

void series_reach(struct series *series, int64_t end_ms)
{
    while ((end_ms - 1) / series_step_ms(series) >= SERIES_STEPS)
        double_steps(series);
}

void series_add(struct series *series, struct resource held, int64_t from_ms, int64_t until_ms)
{
    if (from_ms >= until_ms || resource_is_none(held))
        return;
    series_reach(series, until_ms);
    if (series->sums == NULL)
        series->sums = must(calloc(SERIES_STEPS, sizeof *series->sums));
    int64_t step_ms = series_step_ms(series);
    for (int64_t step = from_ms / step_ms; step * step_ms < until_ms; step++) {
        int64_t held_ms = MIN(until_ms, (step + 1) * step_ms) - MAX(from_ms, step * step_ms);
        for (int type = 0; type < RESOURCE_TYPES_MAX; type++)
            series->sums[step][type] += (double)held.of[type] * (double)held_ms;
    }
}

void series_free(struct series *series)
{
    free(series->sums);
}
