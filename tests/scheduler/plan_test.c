/* Curves and plans against plain arrays. Time is in whole steps of 1 ms, and every period divides CYCLE. */
#include "scheduler/plans/replan.h"
#include "tests/scheduler/one_plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

TestSuite(plan, .init = begin, .fini = end, .timeout = 60);

/* Whatever does not recur ends before HORIZON, and one more cycle and average window show all there is after it. */
enum { CYCLE = 60, HORIZON = 4 * CYCLE, TIMES = HORIZON + 4 * CYCLE };

static unsigned short seed[3] = {5};

static int64_t roll(int64_t below)
{
    return nrand48(seed) % below;
}

static int64_t random_period(void)
{
    static const int64_t periods[] = {12, 20, 30, 60};
    return roll(4) > 0 ? 0 : periods[roll(COUNT_OF(periods))];
}

static struct interval random_interval(int64_t longest)
{
    int64_t start = roll(HORIZON - longest);
    return (struct interval){{start, start + roll(longest + 1)}, {{roll(9), roll(9), roll(2)}}};
}

static void paint(struct resource levels[TIMES], struct interval interval, int64_t period, int sign)
{
    for (int64_t time = 0; time < TIMES; time++) {
        int64_t since = period == 0 ? time - interval.span.start : (time - interval.span.start + HORIZON) % period;
        if (since >= 0 && since < span_length(interval.span))
            levels[time] = resource_add_times(levels[time], interval.amount, sign);
    }
}

static bool agrees(struct curve curve, const struct resource levels[TIMES], struct span span)
{
    for (int64_t time = span.start; time < span.end; time++)
        if (!resource_equal(curve_at(curve, time), levels[time]))
            return false;
    for (size_t i = 1; i < curve.count; i++)
        if (!curve.points[i].undefined && resource_equal(curve.points[i].level, curve.points[i - 1].level))
            return false;
    return true;
}

static struct curve curve_or_cycle(struct interval interval, int64_t period)
{
    return period == 0 ? curve_of(&interval, 1, &it.arena) : cycle_of(period, &interval, 1, &it.arena).curve;
}

Test(plan, sums_and_merges_agree_with_a_plain_array)
{
    const struct curve_rule *rules[] = {&CURVE_ADD, &CURVE_SUBTRACT, &CURVE_LEAST, &CURVE_MOST};
    for (int round = 0; round < 400; round++, arena_reset(&it.arena)) {
        struct resource levels[2][TIMES] = {0}, merged[TIMES];
        struct span span = {roll(CYCLE), CYCLE + roll(HORIZON)};
        struct curve views[2];
        for (int side = 0; side < 2; side++) {
            struct interval intervals[12];
            size_t count = roll(COUNT_OF(intervals));
            for (size_t i = 0; i < count; i++)
                paint(levels[side], intervals[i] = random_interval(CYCLE), 0, 1);
            struct curve sum = curve_of(intervals, count, &it.arena);
            cr_assert(agrees(sum, levels[side], (struct span){0, TIMES}), "round %d", round);
            views[side] = curve_view(sum, span, &it.arena);
        }
        const struct curve_rule *rule = rules[round % COUNT_OF(rules)];
        int64_t first_excess = -1, when = -1;
        for (int64_t time = span.end - 1; time >= span.start; time--) {
            merged[time] = rule->combine(NULL, levels[0][time], levels[1][time]);
            first_excess = resource_within(levels[0][time], levels[1][time]) ? first_excess : time;
        }
        cr_assert(agrees(curve_merge(views[0], views[1], rule, span, &it.arena), merged, span), "round %d", round);
        cr_assert_eq(curve_exceeds(views[0], views[1], span, &when) ? when : -1, first_excess, "round %d", round);
    }
}

static void check_load(struct load *load, const struct resource levels[TIMES], int round)
{
    int64_t period = random_period() ?: CYCLE, start = roll(HORIZON);
    struct span span = {start, start + 1 + roll(period)};
    struct resource worst[TIMES] = {0}, peak = {0};
    for (int64_t time = 0; time < TIMES; time++) {
        peak = resource_most(peak, levels[time]);
        if (time >= start)
            worst[start + (time - start) % period] =
                resource_most(worst[start + (time - start) % period], levels[time]);
    }
    cr_assert(agrees(load_view(load, span, &(struct effort){0}, &it.arena), levels, span), "round %d", round);
    cr_assert(agrees(load_worst(load, span, period, &(struct effort){0}, &it.arena), worst, span), "round %d", round);
    cr_assert(resource_equal(load_peak(load), peak), "round %d", round);
}

Test(plan, a_load_agrees_with_a_plain_array_as_curves_come_and_go)
{
    for (int round = 0; round < 60; round++, arena_reset(&it.arena)) {
        struct load load = {0};
        struct resource levels[TIMES] = {0};
        struct {
            struct interval interval;
            int64_t period;
            bool is_in;
        } members[12] = {0};
        for (int change = 0; change < 40; change++) {
            __auto_type member = &members[roll(COUNT_OF(members))];
            if (!member->is_in) {
                member->period = random_period();
                member->interval = random_interval(member->period ?: CYCLE);
            }
            int sign = (member->is_in = !member->is_in) ? 1 : -1;
            load_count(&load, curve_or_cycle(member->interval, member->period), member->period, sign);
            paint(levels, member->interval, member->period, sign);
            if (roll(3) == 0)
                check_load(&load, levels, round);
        }
        load_free(&load);
    }
}

Test(plan, periods_with_no_workable_multiple_give_an_upper_bound_on_the_peak)
{
    planning_hold(&it, "ann", 3, (struct span){0, 1}, 2 * INT64_C(1000000007));
    planning_hold(&it, "ann", 4, (struct span){1, 2}, 2 * INT64_C(1000000009));
    cr_expect(resource_equal(plan_peak(it.plan), UNITS(7)));
}

/* Admission */

static const char *const users[] = {"ann", "bob", "cat"};

static void choose_rules(void)
{
    planning_end(&it);
    planning_begin(&it, "", 20 + roll(30));
    it.config->calculator.dominant = roll(2);
    RULES.step_ms = 1;
    RULES.max_period_ms = CYCLE;
    RULES.enforcement_ms = TIMES;
    RULES.greedy = roll(2);
    RULES.early = roll(2);
    RULES.smoothness = 1 + (int32_t)roll(10);
    RULES.limits_users = roll(4) > 0;
    RULES.instantaneous_percent = roll(2) ? 100 : 50;
    RULES.average_percent = roll(2) ? 100 : 25;
    RULES.window_ms = 10 + roll(CYCLE);
}

static struct wish random_wish(void)
{
    struct wish wish = {.number = 1 + roll(25), .user = users[roll(COUNT_OF(users))], .period = random_period()};
    wish.arrival = roll(HORIZON - CYCLE);
    wish.deadline = wish.arrival + 1 + roll(wish.period ?: CYCLE);
    int64_t interpreter = roll(4);
    wish.any = interpreter == 1;
    wish.order = interpreter == 2;
    wish.no_gap = interpreter == 3;
    for (int64_t i = roll(COUNT_OF(wish.stages)); i >= 0; i--) {
        int32_t concurrency = 1 + (int32_t)roll(4), gangs = 1 + (int32_t)roll(6);
        wish.stages[i] =
            (struct wish_stage){concurrency * gangs, concurrency, 1 + roll(12), {{1024 * (1 + roll(3)), 1 + roll(2)}}};
    }
    return wish;
}

/* NULL for everyone. */
static void sum_levels(const char *user, struct resource levels[TIMES])
{
    memset(levels, 0, TIMES * sizeof *levels);
    RANKING_EACH (struct reservation, reservation, &it.plan->by_id, by_id)
        for (int64_t time = 0; time < TIMES && (user == NULL || bytes_equal(reservation->user, bytes_of_text(user)));
             time++)
            levels[time] = resource_add(levels[time], reservation_at(reservation, time));
}

static bool within_limits(const char *user)
{
    struct resource capacity = it.plan->terms.capacity, levels[TIMES], sum = {0};
    bool is_limited = user != NULL && RULES.limits_users;
    struct resource most = is_limited ? resource_scale(capacity, RULES.instantaneous_percent / 100) : capacity;
    struct resource average = is_limited ? resource_scale(capacity, RULES.average_percent / 100) : capacity;
    sum_levels(user, levels);
    for (int64_t time = 0; time < TIMES; time++) {
        sum = resource_add(sum, levels[time]);
        sum = time < RULES.window_ms ? sum : resource_subtract(sum, levels[time - RULES.window_ms]);
        if (!resource_within(levels[time], most) || !resource_within(sum, resource_scale(average, RULES.window_ms)))
            return false;
    }
    return true;
}

/* Whether its first window holds all of the stages, or exactly one of them. */
static bool is_granted(struct wish wish, const struct reservation *reservation)
{
    struct resource area = {0}, all = {0};
    for (int64_t time = wish.arrival; time < wish.deadline; time++)
        area = resource_add(area, reservation_at(reservation, time));
    for (const struct wish_stage *stage = wish.stages; stage < wish.stages + COUNT_OF(wish.stages); stage++) {
        struct resource one = resource_scale(stage->size, (double)(stage->containers * stage->duration));
        if (wish.any && stage->containers > 0 && resource_equal(one, area))
            return true;
        all = resource_add(all, one);
    }
    return !wish.any && resource_equal(all, area);
}

static bool is_admitted(struct wish wish, struct span window)
{
    wish.arrival = window.start;
    wish.deadline = window.end;
    struct petition petition = planning_petition(&it, wish);
    struct reservation *reservation = admission_validate(it.plan, &petition, &(struct refusal){0})
                                          ? admission_place(it.plan, &petition, &(struct refusal){0})
                                          : NULL;
    free(reservation);
    return reservation != NULL;
}

Test(plan, no_admitted_set_exceeds_capacity_or_quota_and_every_offer_is_good)
{
    int accepted = 0, offers = 0, limits[LIMIT_AVERAGE + 1] = {0};
    for (int round = 0; round < 60; round++) {
        choose_rules();
        for (int step = 0; step < 40; step++) {
            struct wish wish = random_wish();
            const struct reservation *reservation = planning_submit(&it, wish);
            accepted += reservation != NULL;
            limits[it.refusal.limit] += reservation == NULL;
            offers += reservation == NULL && it.refusal.has_offer;
            if (reservation != NULL)
                cr_assert(is_granted(wish, reservation) && within_limits(NULL) && within_limits(wish.user),
                          "round %d, step %d", round, step);
            else if (it.refusal.has_offer)
                cr_assert(is_admitted(wish, it.refusal.offer), "round %d, step %d", round, step);
        }
    }
    cr_expect(accepted > 500 && offers > 500, "%d accepted, %d offers", accepted, offers);
    for (size_t limit = 0; limit < COUNT_OF(limits); limit++)
        cr_expect_gt(limits[limit], 50, "limit %zu", limit);
}

Test(plan, a_block_is_offered_the_very_first_window_that_fits)
{
    int offers = 0;
    for (int round = 0; round < 40; round++) {
        choose_rules();
        RULES.average_percent = 100;
        for (int step = 0; step < 40; step++) {
            int32_t units = 1 + (int32_t)roll(20);
            int64_t start = roll(CYCLE), length = 1 + roll(12), first = start;
            struct wish wish = {.arrival = start,
                                .deadline = start + length,
                                .period = roll(20) == 0 ? CYCLE : 0,
                                .stages = {{units, units, length}}};
            if (planning_submit(&it, wish) != NULL || wish.period > 0)
                continue;
            while (first < HORIZON && !is_admitted(wish, (struct span){first, first + length}))
                first++;
            cr_assert_eq(it.refusal.has_offer ? it.refusal.offer.start : HORIZON, first, "round %d, step %d", round,
                         step);
            offers += it.refusal.has_offer;
        }
    }
    cr_expect_gt(offers, 300);
}

Test(plan, the_open_set_and_the_replanner_follow_time)
{
    size_t victim_count = 0;
    for (int round = 0; round < 30; round++) {
        choose_rules();
        RULES.limits_users = false;
        it.config->calculator.dominant = true;
        for (int step = 0; step < 40; step++)
            planning_submit(&it, random_wish());
        for (int64_t time = 0; time < TIMES; time += 1 + roll(9)) {
            plan_advance(it.plan, time);
            RANKING_EACH (struct reservation, reservation, &it.plan->by_id, by_id) {
                int64_t since = time - reservation->window.start;
                bool is_open = since >= 0 && since % (reservation->period ?: TIMES) < span_length(reservation->window);
                cr_assert_eq(reservation->among_open.ranking != NULL, is_open, "round %d at %" PRId64, round, time);
            }
        }
        it.plan->terms.capacity = resource_scale(it.plan->terms.capacity, 0.6);
        struct reservation **victims;
        for (size_t count = replan(it.plan, 0, &it.arena, &victims); count > 0; victim_count++)
            plan_remove(victims[--count]);
        cr_assert(within_limits(NULL), "round %d", round);
    }
    cr_expect_gt(victim_count, 60);
}
