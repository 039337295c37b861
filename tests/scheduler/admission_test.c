#include "tests/scheduler/one_plan.h"

#include <stdlib.h>

TestSuite(admission, .init = begin, .fini = end, .timeout = 60);

Test(admission, a_full_plan_is_named_with_the_time_and_the_earliest_window)
{
    block(95, HOUR, 3 * HOUR);
    EXPECT_RUNS(SUBMIT(.arrival = HOUR - MINUTE, .deadline = 2 * HOUR - MINUTE, .stages = {{10, 10, 30 * MINUTE}}),
                "stage 1, 10 x (1G, 1 vcore) for 30m, does not fit between 1970-01-01T00:59:00Z and "
                "1970-01-01T01:59:00Z: at 1970-01-01T01:00:00Z the plan's capacity of (100G, 100 vcores) has only "
                "(5G, 5 vcores) left; the earliest window that fits is from 1970-01-01T03:00:00Z to "
                "1970-01-01T04:00:00Z");
    cr_expect(it.refusal.error.code == BOBBIN_FULL && it.refusal.limit == LIMIT_CAPACITY && it.refusal.at_ms == HOUR);
    cr_expect(it.refusal.has_offer && it.refusal.offer.start == 3 * HOUR && it.refusal.offer.end == 4 * HOUR);
}

Test(admission, a_users_limit_is_told_from_the_plans)
{
    RULES.instantaneous_percent = 50;
    block(45, 0, HOUR);
    cr_assert_null(block(10, MINUTE, HOUR));
    cr_expect(it.refusal.limit == LIMIT_INSTANTANEOUS && it.refusal.at_ms == MINUTE && it.refusal.offer.start == HOUR);
    cr_expect_not_null(
        strstr(it.refusal.error.message, "instantaneous-max-capacity of 50% leaves ann only (5G, 5 vcores)"));
    cr_expect_not_null(SUBMIT(.user = "bob", .deadline = HOUR, .stages = {{50, 50, HOUR}}));

    cr_assert_null(block(51, DAY, DAY + HOUR));
    cr_expect_not(it.refusal.has_offer);
}

Test(admission, the_offer_waits_just_until_the_average_allows_it)
{
    RULES.average_percent = 25;
    block(100, 0, 6 * HOUR);
    cr_assert_null(block(100, 7 * HOUR, 8 * HOUR));
    cr_expect_eq(it.refusal.limit, LIMIT_AVERAGE);
    cr_expect(it.refusal.offer.start == DAY && it.refusal.offer.end == DAY + HOUR);
    cr_expect_null(block(100, DAY - SECOND, DAY - SECOND + HOUR));
}

Test(admission, the_offer_is_longer_if_the_work_needs_it_and_never_in_the_past)
{
    cr_assert_null(SUBMIT(.now = HOUR + 1, .deadline = 2 * HOUR, .stages = {{1000, 1, HOUR}}));
    cr_expect(it.refusal.offer.start == HOUR + SECOND && it.refusal.offer.end == 11 * HOUR + SECOND);
    cr_assert_null(SUBMIT(.deadline = MINUTE, .stages = {{1, 1, HOUR}}));
    cr_expect(it.refusal.reason == REFUSED_WINDOW_TOO_SHORT && it.refusal.offer.end == HOUR);
}

Test(admission, a_plan_that_is_too_small_even_when_empty_says_so)
{
    cr_assert_null(SUBMIT(.deadline = HOUR, .stages = {{101, 1, HOUR}}));
    cr_expect_not_null(strstr(it.refusal.error.message, "the plan's whole capacity is only (100G, 100 vcores)"));
}

Test(admission, the_offer_closes_a_gap)
{
    block(60, MINUTE, 5 * MINUTE);
    cr_assert_null(SUBMIT(.deadline = 2 * MINUTE, .no_gap = true, .stages = {{10, 10, MINUTE}, {50, 50, MINUTE}}));
    cr_expect(it.refusal.offer.start == 4 * MINUTE && it.refusal.offer.end == 6 * MINUTE);
}

Test(admission, a_recurring_request_is_offered_a_start_after_what_blocks_it)
{
    block(100, 10 * DAY, 11 * DAY);
    cr_assert_null(SUBMIT(.deadline = HOUR, .period = HOUR, .stages = {{1, 1, HOUR}}));
    cr_expect(it.refusal.offer.start == 11 * DAY && it.refusal.offer.end == 11 * DAY + HOUR);
}

Test(admission, a_search_that_runs_out_of_effort_offers_nothing)
{
    RULES.average_percent = 50;
    block(100, 0, HOUR);
    block(1, 20000 * DAY, 20000 * DAY + HOUR);
    cr_assert_null(SUBMIT(.deadline = 90 * SECOND, .period = 90 * SECOND, .stages = {{1, 1, 90 * SECOND}}));
    cr_expect(it.refusal.limit == LIMIT_CAPACITY && !it.refusal.has_offer);
}

Test(admission, gangs_are_counted_by_the_scarcest_type)
{
    planning_end(&it);
    planning_begin(&it, "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator", 100);
    RULES.greedy = true;
    SUBMIT(.deadline = MINUTE, .stages = {{45, 45, MINUTE, {{1, 2}}}});
    EXPECT_RUNS(SUBMIT(.deadline = 2 * MINUTE, .stages = {{30, 1, MINUTE}}), "0-60:10 60-120:20");
}

Test(admission, a_window_of_centuries_costs_no_more_than_the_runs_in_it)
{
    block(100, 0, 100000 * DAY);
    for (int agent = 0; agent < 2; agent++) {
        RULES.greedy = agent;
        EXPECT_RUNS(SUBMIT(.number = 9, .deadline = TIME_MAX, .stages = {{1, 1, SECOND}}), "8640000000-8640000001:1");
    }
}

Test(admission, what_is_past_a_bound_is_refused_as_too_large)
{
    EXPECT_RUNS(SUBMIT(.deadline = INT64_MAX, .stages = {{1, 1, HOUR}}), "it reaches beyond the year 9999");
    EXPECT_RUNS(SUBMIT(.deadline = DAY, .stages = {{CONTAINERS_MAX, 1, HOUR}, {1, 1, HOUR}}),
                "it has more than 100000000 containers");
    cr_expect_null(SUBMIT(.deadline = TIME_MAX, .stages = {{CONTAINERS_MAX, 1, SECOND}}));
    cr_expect_eq(it.refusal.error.code, BOBBIN_TOO_LARGE);

    struct petition petition = planning_petition(&it, (struct wish){.deadline = DAY, .stages = {{1, 1, SECOND}}});
    Yarn__ReservationRequests *stages = petition.definition->reservation_requests;
    Yarn__ReservationRequest *same[STAGES_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(same); i++)
        same[i] = stages->reservation_resources[0];
    stages->reservation_resources = same;
    stages->n_reservation_resources = STAGES_MAX;
    struct reservation *longest = admit(it.plan, &petition, &it.refusal);
    EXPECT_RUNS(longest, "0-1000:1");
    free(longest);
    stages->n_reservation_resources++;
    EXPECT_RUNS(admit(it.plan, &petition, &it.refusal), "it has more than 1000 stages");

    SUBMIT(.deadline = SECOND, .period = 2 * SECOND, .stages = {{1, 1, SECOND}});
    cr_expect_null(SUBMIT(.deadline = 3650 * DAY, .stages = {{1, 1, SECOND}}));
    cr_expect_eq(it.refusal.error.code, BOBBIN_TOO_LARGE);
}

Test(admission, a_refused_update_leaves_the_old_version)
{
    struct reservation *old = SUBMIT(.number = 5, .deadline = HOUR, .stages = {{60, 60, HOUR}});
    block(30, 0, HOUR);
    cr_expect_null(SUBMIT(.number = 5, .deadline = HOUR, .stages = {{80, 80, HOUR}}));
    cr_expect_eq(plan_find(it.plan, &old->id), old);
    cr_expect(resource_equal(plan_peak(it.plan), UNITS(90)));
}

Test(admission, a_record_reads_as_text)
{
    block(100, HOUR, HOUR + MINUTE);
    struct reservation *held = SUBMIT(.user = "b\033b", .now = 1500, .arrival = HOUR, .deadline = 2 * HOUR,
                                      .period = DAY, .order = true, .stages = {{4, 2, MINUTE}});
    cr_expect_str_eq(reservation_text(held, it.config, &it.arena),
                     "reservation_1_0002 in root.a, for b\\x1bb\n"
                     "accepted 1970-01-01T00:00:01.500Z, with gangs\n"
                     "from 1970-01-01T01:00:00Z to 1970-01-01T02:00:00Z, every 1d\n"
                     "  1970-01-01T01:01:00Z to 1970-01-01T01:03:00Z  2G, 2 vcores\n");
}
