#include "scheduler/plans/plan.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(plan, .timeout = 60);

/* Every period divides SPAN. */
enum { SPAN = 60, HORIZON = 4 * SPAN };

static struct interval random_interval(unsigned short seed[3], int64_t longest)
{
    int64_t start = nrand48(seed) % (HORIZON - longest);
    return (struct interval){start, start + nrand48(seed) % (longest + 1), {nrand48(seed) % 9, nrand48(seed) % 9}};
}

static void paint(struct amount levels[HORIZON], struct interval interval, int64_t period)
{
    for (int64_t time = 0; time < HORIZON; time++) {
        int64_t since = period == 0 ? time - interval.start : (time - interval.start + HORIZON) % period;
        if (since >= 0 && since < interval.end - interval.start)
            levels[time] = amount_sum(levels[time], interval.amount);
    }
}

static bool is_peak(struct amount actual, const struct amount levels[HORIZON], int64_t start, int64_t end)
{
    struct amount peak = {0};
    for (int64_t time = start; time < end; time++)
        peak = amount_max(peak, levels[time]);
    return actual.memory_mb == peak.memory_mb && actual.vcores == peak.vcores;
}

static void reserve(struct plan *plan, struct interval interval, int64_t period)
{
    struct reservation *reservation = must(malloc(sizeof *reservation + sizeof interval));
    *reservation = (struct reservation){.id.number = plan->reservation_count, .period = period, .interval_count = 1};
    reservation->intervals[0] = interval;
    if (!plan_add(plan, reservation))
        abort();
}

Test(plan, a_curve_agrees_with_a_plain_array)
{
    unsigned short seed[3] = {4};
    for (int round = 0; round < 200; round++) {
        struct curve curve = {0};
        struct amount levels[HORIZON] = {0};
        for (int i = 0; i < 20; i++) {
            struct interval added = random_interval(seed, SPAN), asked = random_interval(seed, SPAN);
            cr_assert(is_peak(curve_peak(&curve, asked.start, asked.end), levels, asked.start, asked.end));
            curve_add(&curve, added);
            paint(levels, added, 0);
        }
        for (size_t i = 0; i < curve_step_count(&curve); i++) {
            struct interval step = curve_step(&curve, i);
            cr_assert(is_peak(step.amount, levels, step.start, step.end), "round %d", round);
        }
        curve_free(&curve);
    }
}

Test(plan, a_curve_comes_back_down_after_a_level_too_large_to_report)
{
    struct curve curve = {0};
    for (int i = 0; i < 3; i++)
        curve_add(&curve, (struct interval){INT64_MIN, 0, {INT64_MAX, 1}});
    curve_add(&curve, (struct interval){-1, INT64_MAX, {5, 1}});
    cr_expect_eq(curve_peak(&curve, INT64_MIN, INT64_MAX).memory_mb, INT64_MAX);
    cr_expect_eq(curve_peak(&curve, 0, INT64_MAX).memory_mb, 5);
    curve_free(&curve);
}

Test(plan, the_peak_of_one_off_and_recurring_load_agrees_with_a_plain_array)
{
    static const int64_t periods[] = {0, 0, 0, 4, 6, 15, 20, SPAN};
    unsigned short seed[3] = {5};
    for (int round = 0; round < 500; round++) {
        struct plan *plan = plan_create(bytes_of_text("p"));
        struct amount levels[HORIZON] = {0};
        for (int i = 0; i < 8; i++) {
            int64_t period = periods[nrand48(seed) % COUNT_OF(periods)];
            struct interval interval = random_interval(seed, period == 0 ? 10 : period / 2);
            reserve(plan, interval, period);
            paint(levels, interval, period);
            cr_assert(is_peak(plan_peak(plan), levels, 0, HORIZON), "round %d", round);
        }
        plan_destroy(plan);
    }
}

Test(plan, absurd_periods_give_an_upper_bound_without_delay)
{
    struct plan *plan = plan_create(bytes_of_text("p"));
    reserve(plan, (struct interval){0, 1, {1, 0}}, 2);
    reserve(plan, (struct interval){INT64_MIN, INT64_MAX, {10, 0}}, INT64_MAX);
    reserve(plan, (struct interval){-5, 5, {100, 0}}, INT64_MAX - 1);
    reserve(plan, (struct interval){INT64_MIN, INT64_MAX, {1000, 0}}, 0);
    cr_expect_eq(plan_peak(plan).memory_mb, 1111);
    plan_destroy(plan);
}

Test(plan, a_hundred_thousand_reservations_finish_within_the_timeout)
{
    enum { COUNT = 100000 };
    struct plan *plan = plan_create(bytes_of_text("p"));
    for (int64_t i = 0; i < COUNT; i++)
        reserve(plan, (struct interval){i, i + COUNT, {2, 1}}, i % 2 == 0 ? 0 : 86400000);
    cr_expect_eq(plan_peak(plan).vcores, COUNT);
    plan_destroy(plan);
}
