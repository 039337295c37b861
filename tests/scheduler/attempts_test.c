#include "tests/scheduler/cast.h"

#define KEEPS "'keep_containers_across_application_attempts':true"

static void set_up(void)
{
    stage_start(ONE_QUEUE "yarn.am.liveness-monitor.expiry-interval-ms=60000\n" MANAGER "am.global.max-attempts=3");
}

TestSuite(attempts, .timeout = 60, .init = set_up, .fini = close_stage);

/* The next heartbeat then launches the master of any next attempt. */
static void end_master(int attempt, int status)
{
    beat("n1", "");
    DO("heartbeat",
       "'id':'n1:1','containers':[{'container_id':'container_1_1_%d_1','state':'c_complete',"
       "'exit_status':%d,'diagnostics':'oops'}]",
       attempt, status);
}

Test(attempts, a_failed_master_is_retried_up_to_the_limit)
{
    run_app("");
    beat("n1", ENDED(CONTAINER(1, 1, 1), 1));
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 2));
    EXPECT_ANSWER("node.launches", "");
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=FAILED");
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "am_container_exit_status"), "1");
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "master_container.id"), CONTAINER(1, 1, 1));
    EXPECT_TEXT(app_state(APP(1)), "ACCEPTED");
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.action", "SHUT_DOWN");

    end_master(2, 1);
    EXPECT_TEXT(written(), ATTEMPT(1, 2) " " APP(1) "=FAILED " ATTEMPT(1, 2) "=FAILED");
    EXPECT_TEXT(app_part(APP(1), "diagnostics"),
                "It has used its 2 attempt(s). The last failed: Its master exited with status 1. oops");
}

Test(attempts, an_apps_own_limit_is_capped_by_the_global_one)
{
    run_app("'maxAppAttempts':9");
    for (int attempt = 1; attempt <= 3; attempt++) {
        cr_expect_str_neq(app_state(APP(1)), "FAILED");
        end_master(attempt, 1);
    }
    EXPECT_TEXT(app_state(APP(1)), "FAILED");
}

Test(attempts, failures_that_are_not_the_apps_fault_do_not_count)
{
    run_app("");
    static const int statuses[] = {-100, -101, -102, -106, -104};
    for (int i = 0; i < (int)COUNT_OF(statuses); i++)
        end_master(i + 1, statuses[i]);
    EXPECT_TEXT(app_part(APP(1), "currentApplicationAttemptId"), ATTEMPT(1, 6));
    end_master(6, 0);
    EXPECT_TEXT(app_state(APP(1)), "FAILED");
}

Test(attempts, with_a_limit_of_one_there_is_never_a_retry)
{
    run_app("'maxAppAttempts':1");
    end_master(1, -102);
    EXPECT_TEXT(app_state(APP(1)), "FAILED");
}

Test(attempts, old_failures_are_forgiven_and_their_records_removed)
{
    run_app("'attempt_failures_validity_interval':1000");
    for (int attempt = 1; attempt <= 4; attempt++) {
        stage_wait(1001);
        written();
        end_master(attempt, 1);
    }
    EXPECT_TEXT(written(), ATTEMPT(1, 4) " " ATTEMPT(1, 4) "=FAILED -" ATTEMPT(1, 2));
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "id"), "");
    stage_wait(1000);
    end_master(5, 1);
    EXPECT_TEXT(app_state(APP(1)), "FAILED");
}

Test(attempts, beyond_a_hundred_the_earliest_that_do_not_count_are_removed)
{
    run_app("");
    end_master(1, 1);
    for (int attempt = 2; attempt <= 102; attempt++) {
        beat("n1", "");
        stage_wait(1000);
        written();
        end_master(attempt, -102);
    }
    EXPECT_TEXT(written(), "appattempt_1_0001_000102=FAILED -" ATTEMPT(1, 3));
    EXPECT_TEXT(app_part(APP(1), "app_resource_usage.vcore_seconds"), "101");
    EXPECT_ANSWER("apps.0.app_resource_usage.preempted_vcore_seconds", "101");
    end_master(103, 1);
    EXPECT_TEXT(app_state(APP(1)), "FAILED");
}

Test(attempts, under_a_validity_interval_none_is_removed_from_behind_a_failure_that_counts)
{
    run_app("'attempt_failures_validity_interval':100000");
    end_master(1, 1);
    for (int attempt = 2; attempt <= 102; attempt++) {
        beat("n1", "");
        end_master(attempt, -102);
    }
    cr_expect_str_neq(stored(ATTEMPT(1, 2), "id"), "");
    beat("n1", "");
    stage_wait(100001);
    end_master(103, -102);
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "id"), "");
    EXPECT_TEXT(stored(ATTEMPT(1, 2), "id"), "");
}

Test(attempts, a_silent_master_fails_and_that_counts)
{
    run_app("");
    stage_wait(50000);
    allocate(ATTEMPT(1, 1), "");
    stage_wait(60000);
    EXPECT_TEXT(written(), "");
    stage_wait(1);
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=FAILED");
    beat("n1", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1) " " CONTAINER(1, 1, 2));
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(1, 2, 1));
    stage_wait(60001);
    EXPECT_WITHIN(app_part(APP(1), "diagnostics"), "timed out");
}

Test(attempts, a_master_that_finishes_but_never_exits_is_killed_in_time)
{
    run_app("");
    for (int i = 0; i < 2; i++) {
        DO("finish_master", "'attempt':'" ATTEMPT(1, 1) "','status':'failed'");
        EXPECT_ANSWER("master.action", "CONTINUE");
    }
    DO("kill", "'app':'" APP(1) "'");
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=FINISHED " APP(1) "=FINISHED");
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 1) "]");
    beat("n1", "");
    EXPECT_ANSWER("node.kills", "");
    stage_wait(60001);
    beat("n1", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1) " " CONTAINER(1, 1, 2));
    EXPECT_TEXT(app_part(APP(1), "final_application_status"), "APP_FAILED");
    EXPECT_ANSWER("apps.0.app_resource_usage.vcore_seconds", "120");
    EXPECT_TEXT(written(), "");
}

Test(attempts, only_running_containers_pass_to_the_next_attempt)
{
    run_app(KEEPS);
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 2) "]");
    beat("n1", "");
    allocate(ATTEMPT(1, 1), "");
    beat("n1", ENDED(CONTAINER(1, 1, 4), 3));
    allocate(ATTEMPT(1, 1), "");
    beat("n1", ENDED(CONTAINER(1, 1, 1), 1));
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 3));
    beat("n1", "");
    add_master(ATTEMPT(1, 2));
    EXPECT_ANSWER("master.inherited.*.id", CONTAINER(1, 1, 2));
    allocate(ATTEMPT(1, 2), "'releases':['" CONTAINER(1, 1, 2) "']");
    EXPECT_ANSWER("master.completed.*.container_id", CONTAINER(1, 1, 3) " " CONTAINER(1, 1, 4) " " CONTAINER(1, 1, 2));
}

Test(attempts, kept_containers_go_when_no_retry_is_left)
{
    run_app(KEEPS ",'maxAppAttempts':1");
    beat("n1", ENDED(CONTAINER(1, 1, 1), 1));
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 2));
}

Test(attempts, resource_seconds_run_from_the_grant_and_are_summed_over_attempts)
{
    run_app(KEEPS);
    stage_wait(2500);
    EXPECT_TEXT(app_part(APP(1), "app_resource_usage.memory_seconds"), "5120");
    EXPECT_ANSWER("apps.0.app_resource_usage.vcore_seconds", "4");
    stage_wait(500);
    beat("n1", ENDED(CONTAINER(1, 1, 1), 1));
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "memory_seconds"), "6144");
    stage_wait(4000);
    beat("n1", ENDED(CONTAINER(1, 1, 2), -102));
    stage_wait(1000);
    DO("kill", "'app':'" APP(1) "'");
    EXPECT_TEXT(stored(ATTEMPT(1, 2), "application_resource_usage_map.*.value"), "5120 5");
    EXPECT_TEXT(stored(ATTEMPT(1, 2), "preempted_resource_usage_map.*.value"), "4096 4");
    stage_start(NULL);
    EXPECT_TEXT(app_part(APP(1), "app_resource_usage.memory_seconds"), "11264");
    EXPECT_ANSWER("apps.0.app_resource_usage.preempted_memory_seconds", "4096");
}

Test(attempts, an_unmanaged_master_needs_no_container_and_gets_no_retry)
{
    written();
    submit(APP(1), "'unmanaged_am':true");
    submit(APP(2), "'unmanaged_am':true");
    EXPECT_TEXT(written(), APP(1) " " ATTEMPT(1, 1) " " APP(1) " " APP(2) " " ATTEMPT(2, 1) " " APP(2));
    add_node("n1", "");
    add_master(ATTEMPT(1, 1));
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 1) "]");
    beat("n1", "");
    EXPECT_ANSWER("node.launches", "");
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.allocated.*.id", CONTAINER(1, 1, 1));
    DO("finish_master", "'attempt':'" ATTEMPT(1, 1) "','status':'succeeded'");
    EXPECT_TEXT(listed("containers", ""), "");
    stage_wait(60001);
    EXPECT_TEXT(listed("apps", "*.yarn_application_state"), "FINISHED FAILED");
}

Test(attempts, the_next_master_shuns_the_host_where_one_failed_unless_too_few_are_left)
{
    for (int nodes = 2; nodes <= 3; nodes++) {
        new_stage(ONE_QUEUE MANAGER "am-scheduling.node-blacklisting-enabled=true\n" MANAGER
                                    "am-scheduling.node-blacklisting-disable-threshold=0.5");
        for (int i = 2; i <= nodes; i++)
            add_node(arena_printf(&arena, "n%d", i), "");
        run_app("");
        end_master(1, 1);
        beat("n1", "");
        EXPECT_ANSWER("node.launches.*.container.id", nodes == 2 ? CONTAINER(1, 2, 1) : "");
    }
    beat("n2", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(1, 2, 1));
}

Test(attempts, a_master_can_be_tied_to_a_host)
{
    add_node("n1", "");
    add_node("n2", "");
    submit(APP(1), "'am_container_resource_request':[{'resource_name':'n2'},"
                   "{'resource_name':'/default-rack','relax_locality':false},"
                   "{'resource_name':'*','relax_locality':false,'capability':{'memory':1500}}]");
    for (int i = 0; i < 5; i++)
        beat("n1", "");
    beat("n2", "");
    EXPECT_ANSWER("node.launches.*.container.resource.memory", "2048");
}

/* Had the other gone first, its retry would be waiting by the time that there is room, and would go ahead of app 3. */
Test(attempts, of_masters_lost_together_one_that_had_finished_makes_room_first)
{
    new_stage(ONE_QUEUE "root.default.maximum-am-resource-percent=0.125");
    add_node("n1", "");
    add_node("n2", "");
    submit(APP(1), "");
    submit(APP(2), "");
    submit(APP(3), "");
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(1, 1, 1) " " CONTAINER(2, 1, 1));
    add_master(ATTEMPT(2, 1));
    DO("finish_master", "'attempt':'" ATTEMPT(2, 1) "','status':'succeeded'");
    DO("heartbeat", "'id':'n1:1','health':{'healthy':false}");
    beat("n2", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(3, 1, 1));
}
