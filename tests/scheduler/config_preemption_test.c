#include "tests/scheduler/config_checks.h"

#define MONITOR "yarn.resourcemanager.scheduler.monitor."
#define ON MONITOR "enable=true\n"
#define KEY "yarn.resourcemanager.monitor.capacity.preemption."
#define INTRA KEY "intra-queue-preemption."
#define BALANCE KEY "preemption-to-balance-queue-after-satisfied."
#define PACKAGE "org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity."

CONFIG_SUITE(config_preemption);

Test(config_preemption, the_defaults_are_hadoops)
{
    cr_expect(!accepted("")->preemption.enabled);
    struct preemption_config config = accepted(ON)->preemption;
    cr_expect(config.enabled && !config.observe_only && config.interval_ms == 3000 && config.wait_ms == 15000);
    cr_expect(config.round_fraction == 0.1f && config.dead_zone == 0.1 && config.natural_termination == 0.2);
    cr_expect(!config.counts_reserved && !config.conservative_drf);
    cr_expect(!config.balances && config.balance_wait_ms == 300000);
    struct intra_queue_config intra = config.intra_queue;
    cr_expect(!intra.enabled && !intra.priority_first && intra.conservative_drf);
    cr_expect(intra.minimum_threshold == 0.5f && intra.max_allowable_limit == 0.2f);
}

Test(config_preemption, every_setting_is_read)
{
    const struct config *loaded = accepted(
        ON KEY "observe_only=true\n" KEY "monitoring_interval=7\n" KEY "max_wait_before_kill=0\n" KEY
               "total_preemption_per_round=1\n" KEY "max_ignored_over_capacity=1.3\n" KEY
               "natural_termination_factor=.7d\n" KEY "additional_res_balance_based_on_reserved_containers=true\n" KEY
               "conservative-drf=true\n" BALANCE "enabled=true\n" BALANCE "max-wait-before-kill=9\n" INTRA
               "enabled=true\n" INTRA "preemption-order-policy=Priority_First\n" INTRA "minimum-threshold=2\n" INTRA
               "max-allowable-limit=0.6\n" INTRA "conservative-drf=false");
    struct preemption_config config = loaded->preemption;
    cr_expect(config.observe_only && config.interval_ms == 7 && config.wait_ms == 0);
    cr_expect(config.round_fraction == 1 && config.dead_zone == 1.3 && config.natural_termination == 0.7);
    cr_expect(config.counts_reserved && config.conservative_drf && config.balances && config.balance_wait_ms == 9);
    struct intra_queue_config intra = config.intra_queue;
    cr_expect(intra.enabled && intra.priority_first && !intra.conservative_drf);
    cr_expect(intra.minimum_threshold == 2 && intra.max_allowable_limit == 0.6f);
    cr_expect_eq(loaded->unimplemented_count, 0);
}

Test(config_preemption, a_queue_inherits_each_exemption_unless_it_says_otherwise)
{
    const struct config *config = accepted(
        ON TWO_QUEUES "root.a.queues=c,d\nroot.a.c.capacity=50\nroot.a.d.capacity=50\nroot.a.disable_preemption=true\n"
                      "root.a.d.disable_preemption=false\nroot.intra-queue-preemption.disable_preemption=true\n"
                      "root.b.intra-queue-preemption.disable_preemption=false");
    cr_expect(queue_in(config, "c")->preemption_disabled && queue_in(config, "c")->intra_queue_preemption_disabled);
    cr_expect(!queue_in(config, "d")->preemption_disabled && queue_in(config, "d")->intra_queue_preemption_disabled);
    cr_expect(!queue_in(config, "b")->preemption_disabled && !queue_in(config, "b")->intra_queue_preemption_disabled);
    cr_expect_eq(config->unimplemented_count, 0);
}

Test(config_preemption, a_bad_value_is_refused_with_its_place)
{
    EXPECT_REFUSALS(
        NULL, {ON KEY "monitoring_interval=0", "conf/yarn-site.xml:2: " KEY "monitoring_interval: \"0\""},
        {MONITOR "enable=yes", "neither true nor false"}, {ON KEY "max_wait_before_kill=15s", "whole number"},
        {ON KEY "total_preemption_per_round=10", "from 0 to 1"},
        {ON KEY "natural_termination_factor=NaN", "from 0 to 1"}, {ON KEY "max_ignored_over_capacity=-1", "0 or more"},
        {ON INTRA "preemption-order-policy=fifo", "neither userlimit_first nor priority_first"},
        {ON "root.disable_preemption=1", "conf/capacity-scheduler.xml:2"});
}

Test(config_preemption, while_it_is_off_its_settings_are_not_read)
{
    const struct config *config =
        accepted(KEY "monitoring_interval=soon\nlazy-preemption-enabled=true\nroot.disable_preemption=1");
    cr_expect(!config->preemption.enabled && config->unimplemented_count == 0);
}

Test(config_preemption, what_is_not_built_is_named)
{
    static const struct example examples[] = {
        {ON "lazy-preemption-enabled=true", "as soon as its wait is over"},
        {ON KEY "select_based_on_reserved_containers=true", "clears no node"},
        {ON "ordering-policy.priority-utilization.underutilized-preemption.enabled=true", "higher priority"},
        {ON KEY "max_wait_before_kil=1", "check its spelling"},
        {ON "root.unlisted.disable_preemption=true", "its queue is listed"},
        {ON MONITOR "policies=" PACKAGE "ProportionalCapacityPreemptionPolicy, org.example.Other", "not Other"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const struct config *config = accepted(examples[i].text);
        cr_assert_eq(config->unimplemented_count, 1, "%s", examples[i].text);
        cr_expect(config->preemption.enabled && strstr(config->unimplemented[0], examples[i].words) != NULL, "%s",
                  config->unimplemented[0]);
    }
    cr_expect(!accepted(ON MONITOR "policies=org.example.Other")->preemption.enabled);
}
