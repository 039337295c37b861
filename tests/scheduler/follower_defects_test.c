/* Where Hadoop's plan follower goes wrong. The numbers are those of docs/hadoop-differences.md. */
#include "tests/scheduler/planned.h"

#define DEFECT(name) Test(defects, name, .timeout = 60, .fini = close_stage)

DEFECT(d04_a_recurring_reservation_gets_its_resources_in_every_period)
{
    BOOK(1, .from = 10, .until = 20, .memory = 2048, .period = 60);
    start_with_nodes(PLANNED);
    for (int period = 0; period < 180; period += 60) {
        wait_until(period + 10);
        EXPECT_GUARANTEES("8192 6144 2048");
        wait_until(period + 20);
        EXPECT_GUARANTEES("8192 8192");
    }
}

DEFECT(d05_the_follower_never_archives_a_recurring_reservation)
{
    BOOK(1, .from = 10, .until = 20, .memory = 2048, .period = 60);
    BOOK(2, .from = 10, .until = 20, .memory = 2048);
    start_with_nodes(PLANNED "root.a.reservation-window=100s");
    beat_until(3 * 60 + 15, 2);
    EXPECT_TEXT(written(), "-" RESERVATION(2));
    EXPECT_GUARANTEES("8192 6144 2048");
}

DEFECT(d06_a_reservation_that_fills_its_period_keeps_its_leaf_and_its_apps)
{
    BOOK(1, .from = 0, .until = 60, .memory = 2048, .period = 60);
    start_with_nodes(PLANNED);
    submit(APP(1), IN(1));
    for (int second = 59; second <= 121; second++) {
        wait_until(second);
        EXPECT_GUARANTEES("8192 6144 2048");
    }
    EXPECT_APP_COUNTS("1 1 0 1 0");
}

DEFECT(d07_a_reservation_with_gangs_takes_no_more_than_it_holds)
{
    BOOK(1, .from = 1, .until = 100, .memory = 3072, .gangs = true);
    BOOK(2, .from = 1, .until = 100, .memory = 3072);
    start_with_nodes(PLANNED "root.a.user-limit-factor=-1");
    submit(APP(1), IN(1));
    take_all(ATTEMPT(1, 1));
    EXPECT_USE("3072 0 3072 0");
    submit(APP(2), IN(2));
    take_all(ATTEMPT(2, 1));
    EXPECT_USE("16384 0 3072 13312");
}

DEFECT(d20_after_a_start_reservations_are_scaled_until_nodes_have_had_time_to_return)
{
    BOOK(1, .from = 1, .until = 9000, .memory = 2048);
    BOOK(2, .from = 1, .until = 9000, .memory = 6144);
    stage_start(PLANNED);
    add_node("n1", "");
    written();
    beat_until(NODE_EXPIRY_S, 1);
    EXPECT_GUARANTEES("4096 0 1024 3072");
    EXPECT_TEXT(written(), "");
    wait_until(NODE_EXPIRY_S + 1);
    EXPECT_TEXT(written(), "-" RESERVATION(2));
    EXPECT_GUARANTEES("4096 2048 2048");
}

DEFECT(d20_a_cluster_without_nodes_gives_up_nothing_nor_does_one_whose_nodes_are_coming_back)
{
    BOOK(1, .from = 1, .until = 9000, .memory = 8192);
    start_with_nodes(PLANNED);
    beat_until(1000, 2);
    for (int second = 1100; second <= 3000; second += 100)
        wait_until(second);
    EXPECT_GUARANTEES("0 0 0");
    add_node("n1", "");
    beat_until(3100, 1);
    add_node("n2", "");
    beat_until(5000, 2);
    EXPECT_GUARANTEES("8192 0 8192");
    EXPECT_TEXT(written(), "");
}

DEFECT(d21_reservations_without_a_plan_are_reported_and_come_back_into_force)
{
    BOOK(1, .from = 1, .until = 100, .memory = 2048);
    EXPECT_TEXT(stage_start(HALVES SYSTEM_ON),
                RESERVATION(1) " DROPPED: its plan's queue is no longer a reservable leaf\n");
    add_node("n1", "");
    submit(APP(1), IN(1));
    wait_until(50);
    EXPECT_GUARANTEES("4096");
    EXPECT_TEXT(stage_configure(PLANNED, ""), "done");
    EXPECT_GUARANTEES("4096 2048 2048");
    EXPECT_APP_COUNTS("1 1 0 1 0");
}

DEFECT(d21_reservations_without_a_plan_are_archived_when_stale)
{
    BOOK(1, .from = 1, .until = 100, .memory = 2048, .plan = "root.gone");
    stage_start(PLANNED);
    written();
    wait_until(DAY_S);
    EXPECT_TEXT(written(), "");
    wait_until(DAY_S + 200);
    EXPECT_TEXT(written(), "-" RESERVATION(1));
}
