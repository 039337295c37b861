/* The right answer to each of Hadoop's defects that lies in a plan. docs/hadoop-differences.md numbers them. */
#include "records/message.h"
#include "scheduler/plans/replan.h"
#include "tests/scheduler/one_plan.h"

#include <stdlib.h>

TestSuite(plan_defects, .init = begin, .fini = end, .timeout = 60);

static bool holds(const struct reservation *reservation, int64_t time, int64_t units)
{
    return resource_equal(reservation_at(reservation, time), UNITS(units));
}

static struct reservation *recovered(const struct reservation *reservation)
{
    struct reservation *copy;
    cr_assert_eq(
        reservation_read(it.config, &reservation->id, reservation->record, &it.arena, &copy, &(struct bobbin_error){0}),
        BOBBIN_OK);
    return copy;
}

Test(plan_defects, d01_a_stage_that_lasts_no_time_is_refused)
{
    for (int run = 0; run < 4; run++) {
        RULES.greedy = run / 2;
        EXPECT_RUNS(SUBMIT(.deadline = HOUR, .stages = {{1, 1, -(run % 2)}}), "stage 1 lasts no time");
        cr_expect_eq(it.refusal.reason, REFUSED_BAD_STAGE);
    }
}

Test(plan_defects, d02_a_recurring_request_meets_a_one_off_however_far_ahead)
{
    cr_assert_not_null(block(75, 3650 * DAY, 3650 * DAY + MINUTE));
    cr_expect_null(SUBMIT(.deadline = MINUTE, .period = 2 * MINUTE, .stages = {{75, 75, MINUTE}}));
    EXPECT_RUNS(SUBMIT(.deadline = 2 * MINUTE, .period = 2 * MINUTE, .stages = {{75, 75, MINUTE}}), "60-120:75");
}

Test(plan_defects, d03_a_placement_across_a_period_boundary_is_held_whole)
{
    struct reservation *held = SUBMIT(.arrival = 2 * HOUR - MINUTE, .deadline = 2 * HOUR + MINUTE, .period = 2 * HOUR,
                                      .stages = {{100, 100, 2 * MINUTE}});
    EXPECT_RUNS(held, "0-60:100 7140-7200:100");
    cr_expect(holds(held, 2 * HOUR + MINUTE - 1, 100));
    cr_expect_null(block(1, 4 * HOUR, 4 * HOUR + MINUTE));
}

Test(plan_defects, d04_a_recurring_reservation_holds_its_resources_in_later_periods)
{
    struct reservation *held =
        SUBMIT(.arrival = DAY, .deadline = DAY + MINUTE, .period = HOUR, .stages = {{9, 9, MINUTE}});
    cr_expect(holds(held, DAY, 9) && holds(held, 400 * DAY + HOUR, 9));
    cr_expect(holds(held, DAY - HOUR, 0) && holds(held, 400 * DAY + MINUTE, 0));
}

Test(plan_defects, d05_a_recurring_reservation_is_never_archived)
{
    SUBMIT(.deadline = MINUTE, .period = HOUR, .stages = {{1, 1, MINUTE}});
    struct reservation *once = block(1, 0, MINUTE);
    plan_advance(it.plan, DAY + MINUTE - 1);
    cr_expect_null(plan_stale(it.plan));
    cr_expect_eq(plan_next_news(it.plan), DAY + MINUTE);
    plan_advance(it.plan, 1000 * DAY);
    cr_assert_eq(plan_stale(it.plan), once);
    plan_remove(once);
    cr_expect_null(plan_stale(it.plan));
}

Test(plan_defects, d06_a_window_as_long_as_its_period_is_always_open)
{
    struct reservation *held =
        SUBMIT(.arrival = MINUTE, .deadline = HOUR + MINUTE, .period = HOUR, .stages = {{1, 1, HOUR}});
    for (int64_t time = MINUTE; time < 3 * HOUR; time += MINUTE) {
        plan_advance(it.plan, time);
        cr_assert_eq(ranking_first(&it.plan->open), &held->among_open);
        cr_assert(holds(held, time, 1));
    }
}

Test(plan_defects, d07_any_stage_with_a_gang_sets_the_flag)
{
    cr_expect_not(SUBMIT(.deadline = HOUR, .stages = {{4, 1, MINUTE}})->contains_gangs);
    struct reservation *gangs = SUBMIT(.deadline = HOUR, .stages = {{4, 1, MINUTE}, {4, 2, MINUTE}});
    Yarn__ReservationAllocationState *record =
        arena_unpack(&it.arena, &yarn__reservation_allocation_state__descriptor, gangs->record);
    cr_expect(gangs->contains_gangs && record->contains_gangs);

    record->contains_gangs = false; /* As a ResourceManager stores it. */
    struct reservation *theirs = recovered(&(struct reservation){.record = arena_pack(&it.arena, &record->base)});
    cr_expect(theirs->contains_gangs);
    free(theirs);
}

Test(plan_defects, d08_an_overfull_stretch_blocks_only_itself)
{
    planning_hold(&it, "bob", 150, (struct span){0, 10 * SECOND}, 0);
    EXPECT_RUNS(SUBMIT(.deadline = 20 * SECOND, .stages = {{100, 100, 10 * SECOND}}), "10-20:100");
}

Test(plan_defects, d09_the_average_limit_is_exact)
{
    cr_expect_not_null(block(100, 10 * DAY, 10 * DAY + 25 * HOUR));
    RULES.average_percent = 25;
    cr_expect_not_null(block(25, 5 * DAY, 5 * DAY + 25 * HOUR));
    cr_expect_not_null(block(75, DAY, DAY + HOUR));
    cr_expect_null(block(24, DAY + HOUR, 2 * DAY + HOUR));
    cr_expect_eq(it.refusal.limit, LIMIT_AVERAGE);
    cr_expect_not_null(block(22, DAY + HOUR, 2 * DAY + HOUR));
}

Test(plan_defects, d10_an_update_replaces_the_old_version_in_the_average)
{
    RULES.average_percent = 25;
    struct wish wish = {.number = 7, .deadline = 12 * HOUR, .stages = {{50, 50, 12 * HOUR}}};
    for (int time = 0; time < 3; time++)
        EXPECT_RUNS(planning_submit(&it, wish), "0-43200:50");
    cr_expect_eq(it.plan->count, 1);
    cr_expect(resource_equal(plan_peak(it.plan), UNITS(50)));
}

Test(plan_defects, d11_load_at_the_edge_of_the_average_window_does_no_harm)
{
    int64_t today = INT64_C(1800000000000);
    RULES.average_percent = 50;
    cr_expect_not_null(block(1, today + 30 * HOUR, today + 32 * HOUR));
    cr_expect_not_null(block(1, today + 6 * HOUR, today + 7 * HOUR));
}

Test(plan_defects, d12_greedy_rounds_do_not_spend_the_same_room_twice)
{
    RULES.greedy = true;
    block(50, 0, 5 * SECOND);
    EXPECT_RUNS(SUBMIT(.deadline = 30 * SECOND, .stages = {{150, 1, 10 * SECOND}}), "0-5:50 5-15:100 15-20:50");
}

Test(plan_defects, d13_late_greedy_ignores_the_run_that_ends_where_it_starts)
{
    RULES.greedy = true;
    RULES.early = false;
    block(100, 0, 10 * SECOND);
    EXPECT_RUNS(SUBMIT(.deadline = 20 * SECOND, .stages = {{1, 1, 10 * SECOND}}), "10-20:1");
}

Test(plan_defects, d14_the_replanner_spares_one_that_holds_nothing_then)
{
    struct reservation *older = block(100, 0, 10 * SECOND), **victims;
    EXPECT_RUNS(SUBMIT(.now = 1, .deadline = 20 * SECOND, .stages = {{50, 50, 10 * SECOND}}), "10-20:50");
    it.plan->terms.capacity = UNITS(50);
    cr_assert_eq(replan(it.plan, 0, &it.arena, &victims), 1);
    cr_expect_eq(victims[0], older);
}

Test(plan_defects, d15_the_replanner_repairs_a_plan_of_recurring_reservations)
{
    SUBMIT(.deadline = MINUTE, .period = HOUR, .stages = {{40, 40, MINUTE}});
    struct reservation *newer = SUBMIT(.now = 1, .deadline = MINUTE, .period = HOUR, .stages = {{40, 40, MINUTE}}),
                       **victims;
    cr_assert_not_null(SUBMIT(.now = 2, .arrival = 9 * DAY, .deadline = 9 * DAY + MINUTE, .period = HOUR,
                              .stages = {{20, 20, MINUTE}}));
    it.plan->terms.capacity = UNITS(50);
    cr_assert_eq(replan(it.plan, 3 * DAY, &it.arena, &victims), 1);
    cr_expect_eq(victims[0], newer);
}

Test(plan_defects, d17_recovery_keeps_the_order_of_acceptance_and_loses_none_on_a_tie)
{
    static const struct {
        int64_t accepted, number, timestamp;
    } order[] = {{9, 1, 1}, {5, 3, 1}, {5, 2, 8}, {5, 2, 1}, {2, 4, 1}};
    struct plan *again = plan_create(it.plan->name.exact);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        size_t at = i * 2 % COUNT_OF(order);
        struct petition petition = planning_petition(&it, (struct wish){order[at].number, .now = order[at].accepted,
                                                                        .deadline = HOUR, .stages = {{1, 1, MINUTE}}});
        petition.id.cluster_timestamp = order[at].timestamp;
        struct reservation *admitted = admit(it.plan, &petition, &it.refusal);
        plan_put(it.plan, admitted);
        plan_put(again, recovered(admitted));
    }
    size_t place = 0;
    RANKING_EACH (struct reservation, reservation, &again->by_acceptance, by_acceptance) {
        cr_expect(reservation->accepted_ms == order[place].accepted && reservation->id.number == order[place].number &&
                  reservation->id.cluster_timestamp == order[place].timestamp);
        place++;
    }
    cr_expect_eq(place, COUNT_OF(order));
    plan_destroy(again);
}

Test(plan_defects, d22_a_record_keeps_the_priority_and_every_resource_type)
{
    planning_end(&it);
    planning_begin(&it,
                   "yarn.resource-types=gpu\n"
                   "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
                   100);
    it.plan->terms.capacity.of[2] = it.plan->terms.maximum_allocation.of[2] = 4;
    struct petition petition =
        planning_petition(&it, (struct wish){.deadline = HOUR, .stages = {{2, 2, HOUR, {{1024, 1, 2}}}}});
    ((Yarn__ReservationDefinition *)petition.definition)->priority =
        ARENA_NEW(&it.arena, Yarn__Priority, YARN__PRIORITY__INIT);
    MESSAGE_SET(petition.definition->priority, priority, 7);
    struct reservation *admitted = admit(it.plan, &petition, &it.refusal), *copy = recovered(admitted);
    free(admitted);
    plan_put(it.plan, copy);
    cr_expect_eq(reservation_record(copy, &it.arena)->reservation_definition->priority->priority, 7);
    cr_expect_eq(reservation_at(copy, 0).of[2], 4);
    cr_expect_null(SUBMIT(.deadline = HOUR, .stages = {{1, 1, HOUR, {{1024, 1, 1}}}}));
}
