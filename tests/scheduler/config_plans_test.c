#include "tests/scheduler/config_checks.h"

#define SYSTEM "yarn.resourcemanager.reservation-system."
#define PACKAGE "org.apache.hadoop.yarn.server.resourcemanager.reservation."
#define RESERVABLE TWO_QUEUES "root.a.reservable=true\n"

CONFIG_SUITE(config_plans);

Test(config_plans, a_plan_needs_a_reservable_queue_and_the_system_on)
{
    const struct config *on = accepted(RESERVABLE SYSTEM "enable=true");
    cr_expect(queue_in(on, "a")->has_plan && !queue_in(on, "b")->has_plan);
    cr_expect_eq(on->unimplemented_count, 0);
    cr_expect(!queue_in(accepted(RESERVABLE), "a")->has_plan);
}

Test(config_plans, the_defaults_are_hadoops)
{
    const char *text = RESERVABLE SYSTEM "planfollower.time-step=-1\n" SYSTEM "max-periodicity=0";
    struct plan_config plan = queue_in(accepted(text), "a")->plan;
    cr_expect(plan.step_ms == 1000 && plan.max_period_ms == 86400000 && plan.smoothness == 10);
    cr_expect(!plan.greedy && plan.early && plan.limits_users && plan.moves_on_expiry);
    cr_expect(plan.instantaneous_percent == 100 && plan.average_percent == 100);
    cr_expect(plan.window_ms == 86400000 && plan.enforcement_ms == 3600000);
}

Test(config_plans, every_setting_is_read)
{
    const struct config *config =
        accepted(RESERVABLE SYSTEM "planfollower.time-step=5s\n" SYSTEM "max-periodicity=604800000\n" SYSTEM
                                   "favor-early-allocation=false\n" SYSTEM "smoothness-factor=3\n"
                                   "root.a.reservation-agent=" PACKAGE "planning.GreedyReservationAgent\n"
                                   "root.a.reservation-policy=" PACKAGE "NoOverCommitPolicy\n"
                                   "root.a.reservation-planner=" PACKAGE "planning.SimpleCapacityReplanner\n"
                                   "root.a.instantaneous-max-capacity=50\nroot.a.average-capacity=12.5\n"
                                   "root.a.reservation-window=2h\nroot.a.reservation-enforcement-window=60000\n"
                                   "root.a.reservation-move-on-expiry=false");
    struct plan_config plan = queue_in(config, "a")->plan;
    cr_expect(plan.step_ms == 5000 && plan.max_period_ms == 604800000 && plan.smoothness == 3);
    cr_expect(plan.greedy && !plan.early && !plan.limits_users && !plan.moves_on_expiry);
    cr_expect(plan.instantaneous_percent == 50 && plan.average_percent == 12.5);
    cr_expect(plan.window_ms == 7200000 && plan.enforcement_ms == 60000);
    cr_expect_eq(config->unimplemented_count, 0);
}

Test(config_plans, a_bad_value_is_refused_by_its_key)
{
    EXPECT_REFUSALS(NULL, {SYSTEM "planfollower.time-step=0", "time-step: a plan's step cannot be 0"},
                    {SYSTEM "max-periodicity=weekly", "max-periodicity: \"weekly\""},
                    {SYSTEM "smoothness-factor=0", "smoothness-factor: \"0\""},
                    {RESERVABLE "root.a.reservation-agent=greedy", "or .planning.GreedyReservationAgent"},
                    {RESERVABLE "root.a.reservation-policy=" PACKAGE "NoOvercommitPolicy", "or .NoOverCommitPolicy"},
                    {RESERVABLE "root.a.reservation-planner=none", "reservation-planner: it must be"},
                    {RESERVABLE "root.a.average-capacity=-5", "average-capacity: \"-5\""},
                    {RESERVABLE "root.a.reservation-window=0", "reservation-window: \"0\""},
                    {RESERVABLE "root.a.reservation-move-on-expiry=kill", "neither true nor false"});
}
