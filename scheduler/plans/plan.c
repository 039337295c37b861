#include "scheduler/plans/plan.h"

#include "records/order.h"
#include "scheduler/array.h"
#include "scheduler/plans/cycle.h"

#include <search.h>

/* Bounds the work of laying different periods side by side. A day has 86,400 of Hadoop's default steps. */
enum { UNROLLED_STEPS_MAX = 1 << 20 };

struct plan *plan_create(bytes name)
{
    struct plan *plan = must(calloc(1, sizeof *plan));
    plan->name = name_copy(name);
    return plan;
}

void plan_destroy(struct plan *plan)
{
    tdestroy(plan->by_id, free);
    curve_free(&plan->one_off_load);
    free(plan->recurring);
    name_free(&plan->name);
    free(plan);
}

static int by_id(const void *a, const void *b)
{
    return record_id_compare(&((const struct reservation *)a)->id, &((const struct reservation *)b)->id);
}

bool plan_add(struct plan *plan, struct reservation *reservation)
{
    if (*(struct reservation **)must(tsearch(reservation, &plan->by_id, by_id)) != reservation)
        return false;
    plan->reservation_count++;
    plan->peak_is_known = false;
    if (reservation->period > 0)
        ARRAY_APPEND(plan->recurring, plan->recurring_count, reservation);
    else
        for (size_t i = 0; i < reservation->interval_count; i++)
            curve_add(&plan->one_off_load, reservation->intervals[i]);
    return true;
}

static int by_period(const void *a, const void *b)
{
    return ORDER((*(struct reservation *const *)a)->period, (*(struct reservation *const *)b)->period);
}

/* Sums the run of recurring reservations that share a period, and moves `at` past it. */
static struct cycle sum_one_period(const struct plan *plan, size_t *at)
{
    struct cycle sum = {.period = plan->recurring[*at]->period};
    for (; *at < plan->recurring_count && plan->recurring[*at]->period == sum.period; ++*at)
        for (size_t i = 0; i < plan->recurring[*at]->interval_count; i++)
            cycle_add(&sum, plan->recurring[*at]->intervals[i]);
    return sum;
}

static struct cycle recurring_load(struct plan *plan, struct amount *excess)
{
    ARRAY_SORT(plan->recurring, plan->recurring_count, by_period);
    size_t at = 0, budget = UNROLLED_STEPS_MAX;
    struct cycle load = plan->recurring_count == 0 ? (struct cycle){.period = 1} : sum_one_period(plan, &at);
    while (at < plan->recurring_count) {
        struct cycle next = sum_one_period(plan, &at);
        cycle_merge(&load, &next, &budget, excess);
        curve_free(&next.curve);
    }
    return load;
}

static struct amount find_peak(struct plan *plan)
{
    struct amount excess = {0};
    struct cycle recurring = recurring_load(plan, &excess);
    struct amount peak = cycle_peak(&recurring, 0, recurring.period);
    for (size_t i = 0; i < curve_step_count(&plan->one_off_load); i++) {
        struct interval step = curve_step(&plan->one_off_load, i);
        peak = amount_max(peak, amount_sum(step.amount, cycle_peak(&recurring, step.start, step.end)));
    }
    curve_free(&recurring.curve);
    return amount_sum(peak, excess);
}

struct amount plan_peak(struct plan *plan)
{
    if (!plan->peak_is_known)
        plan->peak = find_peak(plan);
    plan->peak_is_known = true;
    return plan->peak;
}
