/* Settings for the whole cluster, reloading, and naming what bobbin lacks. */
#include "tests/scheduler/config_checks.h"

CONFIG_SUITE(config);

Test(config, without_a_directory_there_are_hadoops_defaults_and_one_queue)
{
    struct config *config;
    ASSERT_OK(config_load(&(struct config_source){0}, NULL, &config, &last_error));
    config_kept(config);
    cr_expect_eq(config->queue_count, 2);
    cr_expect_eq(queue_in(config, "root.default")->shares[PARTITION_DEFAULT].capacity, 1);
    cr_expect_eq(queue_in(config, "root.default")->shares[PARTITION_DEFAULT].am_fraction, 0.1f);
    cr_expect(resource_equal(config->calculator.step, (struct resource){{1024, 1}}));
    cr_expect(resource_equal(config->maximum_allocation, (struct resource){{8192, 4}}));
    cr_expect(!config->calculator.dominant && config->calculator.types == 2 && config->partition_count == 1);
    cr_expect(config->node_locality_delay == 40 && config->assignments_per_heartbeat == 100);
    cr_expect(config->max_apps == 10000 && config->max_attempts == 2 && config->master_expiry_ms == 900000);
    cr_expect_eq(config->unimplemented_count, 0);
}

Test(config, values_may_be_spelled_in_any_way_that_hadoop_takes)
{
    const struct config *config = accepted("maximum-applications= 0x10 \nnode-locality-delay=+010\n"
                                           "rack-locality-full-reset=\tFALSE\nmaximum-am-resource-percent=.5f\n"
                                           "per-node-heartbeat.multiple-assignments-enabled=false\n"
                                           "yarn.am.liveness-monitor.expiry-interval-ms=10m\n");
    cr_expect(config->max_apps == 16 && config->node_locality_delay == 10 && !config->rack_locality_full_reset);
    cr_expect_eq(queue_in(config, "default")->shares[PARTITION_DEFAULT].am_fraction, 0.5f);
    cr_expect(config->assignments_per_heartbeat == 1 && config->master_expiry_ms == 600000);
}

Test(config, some_settings_follow_others)
{
    const struct config *config = accepted("yarn.resourcemanager.am.max-attempts=5\n"
                                           "yarn.resourcemanager.max-completed-applications=7\n"
                                           "yarn.resourcemanager.state-store.max-completed-applications=9\n");
    cr_expect(config->default_max_attempts == 5 && config->max_attempts == 5);
    cr_expect(config->max_finished_apps == 7 && config->max_stored_finished_apps == 7);
}

Test(config, a_bad_value_is_refused_with_its_file_line_and_key)
{
    EXPECT_REFUSALS(
        NULL,
        {"\n\nmaximum-applications=1,000",
         "conf/capacity-scheduler.xml:3: yarn.scheduler.capacity.maximum-applications: \"1,000\" is not a whole"},
        {"\nyarn.node-labels.enabled=yes", "conf/yarn-site.xml:2: yarn.node-labels.enabled: \"yes\" is neither"},
        {"maximum-applications=2147483648", "to 2147483647"}, {"maximum-applications=${unset}", "\"${unset}\""},
        {"maximum-applications=1\xe2\x80\xae", "\"1\\xe2\\x80\\xae\""}, {"maximum-am-resource-percent=0,1", "\"0,1\""},
        {"maximum-am-resource-percent=NaN", "not a number"}, {"maximum-am-resource-percent=10%", "not a number"},
        {"resource-calculator=Dominant", "DominantResourceCalculator"},
        {"per-node-heartbeat.maximum-offswitch-assignments=0", "from 1"},
        {"yarn.resourcemanager.am.max-attempts=0", "from 1"}, {"yarn.scheduler.minimum-allocation-mb=0", "from 1"},
        {"yarn.scheduler.minimum-allocation-mb=9000", "9000, is above the maximum, 8192"},
        {"yarn.nm.liveness-monitor.expiry-interval-ms=999", "between their heartbeats"});
}

Test(config, custom_types_have_units_and_bounds)
{
    const struct config *config = accepted(DOMINANT "yarn.resource-types=yarn.io/gpu, disk\n"
                                                    "yarn.resource-types.disk.units=Gi\n"
                                                    "yarn.resource-types.disk.minimum-allocation=2\n"
                                                    "yarn.resource-types.yarn.io/gpu.maximum-allocation=8\n"
                                                    "yarn.resource-types.memory-mb.maximum-allocation=4096\n"
                                                    "yarn.scheduler.maximum-allocation-mb=2048\n"
                                                    "root.maximum-allocation=memory=2g, vcores=2, gpu=3, disk=1 Ti\n");
    cr_expect_str_eq(config->types[3].units, "Gi");
    cr_expect(resource_equal(config->calculator.step, (struct resource){{1024, 1, 0, 2}}));
    cr_expect(resource_equal(config->maximum_allocation, (struct resource){{4096, 4, 8, RESOURCE_MAX}}));
    cr_expect(resource_equal(queue_in(config, "default")->maximum_allocation, (struct resource){{2048, 2, 3, 1024}}));
    EXPECT_REFUSALS(NULL, {"yarn.resource-types=a", "custom resource types need"},
                    {"yarn.resource-types=a,a", "listed twice"}, {"yarn.resource-types=memory", "built in"},
                    {"yarn.resource-types=a b", "not a name"}, {"yarn.resource-types=a,b,c,d,e,f,g", "at most 6"},
                    {"yarn.resource-types=a\nyarn.resource-types.a.units=GB", "not a unit"});
}

Test(config, what_bobbin_lacks_is_named_with_what_it_does_instead)
{
    static const struct example examples[] = {
        {"\nyarn.federation.enabled=True", "conf/yarn-site.xml:2: yarn.federation.enabled: bobbin schedules one"},
        {"yarn.resourcemanager.scheduler.class=org.example.FairScheduler", "as the CapacityScheduler"},
        {"root.default.reservable=true\nroot.default.reservation-agent=com.example.Agent", "acts as planning.Aligned"},
        {"yarn.acl.enable=true\nroot.acl_submit_applications=alice", "no ACLs"},
        {"net.topology.script.file.name=/etc/racks", "which rack"},
        {"schedule-asynchronously.enable=true\nschedule-asynchronously.maximum-threads=4", "heartbeats"},
        {"mapping-rule-format=json\nmapping-rule-json={}", "no JSON rules"},
        {"yarn.scheduler.queue-placement-rules=user-group,org.example.Rule", "only the rules"},
        {"root.default.ordering-policy=fifo-for-pending-apps", "as fifo"},
        {"root.default.auto-queue-creation-v2.enabled=true\nqueue-mappings=u:%user:default.%user", "on demand"},
        {"root.default.maximum-capacty=50", "maximum-capacty: bobbin does not use it"},
        {"root.unlisted.capacity=50", "its queue is listed"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const struct config *config = accepted(examples[i].text);
        cr_assert_eq(config->unimplemented_count, 1, "%s", examples[i].text);
        cr_expect_not_null(strstr(config->unimplemented[0], examples[i].words), "%s", config->unimplemented[0]);
    }
}

/* The first lines are the settings of the capacity-scheduler.xml that Hadoop ships. */
Test(config, settings_that_change_nothing_are_not_named)
{
    const struct config *config = accepted(
        "maximum-applications=10000\nmaximum-am-resource-percent=0.1\nroot.queues=default\nroot.default.capacity=100\n"
        "resource-calculator=org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator\n"
        "root.default.user-limit-factor=1\nroot.default.maximum-capacity=100\nroot.default.state=RUNNING\n"
        "root.default.acl_submit_applications=*\nroot.default.acl_administer_queue=*\n"
        "root.default.acl_application_max_priority=*\nroot.default.maximum-application-lifetime=-1\n"
        "root.default.default-application-lifetime=-1\nnode-locality-delay=40\nrack-locality-additional-delay=-1\n"
        "queue-mappings=\nqueue-mappings-override.enable=false\nper-node-heartbeat.maximum-offswitch-assignments=1\n"
        "application.fail-fast=false\nworkflow-priority-mappings=\nworkflow-priority-mappings-override.enable=false\n"

        "root.capacity=100\nroot.accessible-node-labels=*\nroot.user-limit-factor=2\nroot.disable_preemption=true\n"
        "yarn.acl.enable=FALSE\nyarn.nodemanager.local-dirs=/data\nlegacy-queue-mode.enabled=true\n");
    cr_expect_eq(config->unimplemented_count, 0, "%s", config->unimplemented_count ? config->unimplemented[0] : "");
}

Test(config, fail_fast_counts_only_in_the_site_file)
{
    cr_expect(accepted("yarn.scheduler.capacity.application.fail-fast=true")->fail_fast);
    const struct config *config = accepted("application.fail-fast=true");
    cr_expect_not(config->fail_fast);
    cr_assert_eq(config->unimplemented_count, 1);
    cr_expect_not_null(strstr(config->unimplemented[0], "only in yarn-site.xml"));
}

Test(config, a_reload_refuses_what_cannot_change_while_running)
{
    EXPECT_REFUSALS(
        accepted(TWO_QUEUES), {TWO_QUEUES DOMINANT, "resource-calculator: changing it takes a restart"},
        {TWO_QUEUES "yarn.resource-types=disk", "yarn.resource-types: changing the types"},
        {TWO_QUEUES "yarn.scheduler.minimum-allocation-mb=512", "minimum-allocation-mb: changing it from 1024"},
        {TWO_QUEUES "yarn.node-labels.enabled=true", "takes a restart"},
        {TWO_QUEUES "yarn.scheduler.maximum-allocation-vcores=3", "yarn-site.xml:4: yarn.scheduler.maximum-alloc"},
        {TWO_QUEUES "root.b.maximum-allocation-mb=4096", "root.b.maximum-allocation-mb: lowering"},
        {"root.queues=b\nroot.b.capacity=100", "root.queues: root.a cannot be removed"},
        {"root.queues=b\nroot.b.capacity=100\nroot.b.queues=a\nroot.b.a.capacity=100", "root.a cannot be removed"},
        {TWO_QUEUES "root.a.queues=x\nroot.a.x.capacity=100", "root.a.queues: root.a cannot become a parent"});
    EXPECT_REFUSALS(accepted(DOMINANT), {"", "conf: yarn.scheduler.capacity.resource-calculator: changing it"});
}

Test(config, a_stopped_queue_may_go_or_become_a_parent)
{
    const struct config *running = accepted(TWO_QUEUES),
                        *stopped = config_after(running, TWO_QUEUES "root.a.state=STOPPED");
    cr_expect_eq(config_after(stopped, "root.queues=b\nroot.b.capacity=100")->queue_count, 2);
    cr_expect_eq(config_after(running, "root.queues=b\nroot.b.capacity=100\nroot.a.state=STOPPED")->queue_count, 2);
    cr_expect_not(queue_in(config_after(stopped, TWO_QUEUES "root.a.queues=x\nroot.a.x.capacity=100"), "x")->stopped);
}

Test(config, a_reload_starts_a_queue_only_if_it_says_running)
{
    const struct config *stopped = accepted(TWO_QUEUES "root.a.state=STOPPED");
    cr_expect(queue_in(config_after(stopped, TWO_QUEUES), "a")->stopped);
    cr_expect_not(queue_in(config_after(stopped, TWO_QUEUES "root.a.state=RUNNING"), "a")->stopped);
}

Test(config, a_reload_keeps_partitions_where_they_are)
{
    const struct config *first = accepted("bobbin.node-labels=gpu, ssd( Exclusive = false )");
    const struct config *second = config_after(first, "bobbin.node-labels=big,gpu(exclusive=true)");
    cr_expect_eq(config_find_partition(second, bytes_of_text("")), PARTITION_DEFAULT);
    cr_expect_eq(config_find_partition(second, bytes_of_text("ssd")), 2);
    cr_expect_eq(config_find_partition(second, bytes_of_text("big")), 3);
    cr_expect_eq(config_find_partition(second, bytes_of_text("other")), -1);
    cr_expect(second->partitions[1].exclusive && !second->partitions[2].exclusive);
    EXPECT_REFUSALS(first, {"bobbin.node-labels=ssd", "ssd is already not exclusive"},
                    {"bobbin.node-labels=a(shared)", "LABEL(exclusive=false)"},
                    {"bobbin.node-labels=_a", "not a label"});
}
