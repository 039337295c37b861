#include "records/message.h"
#include "scheduler/cluster/bounds.h"
#include "tests/scheduler/cast.h"

static void set_up(void)
{
    stage_start(ONE_QUEUE);
    written();
}

TestSuite(apps, .timeout = 60, .init = set_up, .fini = close_stage);

Test(apps, a_whole_life_is_stored_at_hadoops_moments)
{
    add_node("n1", "");
    submit(APP(1), "'application_name':'count'");
    EXPECT_ANSWER("apps.0.yarn_application_state", "ACCEPTED");
    EXPECT_TEXT(written(), APP(1));

    stage_wait(500);
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(1, 1, 1));
    EXPECT_ANSWER("node.launches.*.user", "ann");
    bytes context = stage.answer.node->launches[0]->context;
    cr_expect_not_null(memmem(context.data, context.len, SAMPLE_SECRET, strlen(SAMPLE_SECRET)));
    EXPECT_TEXT(written(), ATTEMPT(1, 1) " " APP(1));
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "master_container.nodeId"), "n1:1");
    EXPECT_TEXT(stored(APP(1), "launch_time"), "1500");

    add_master(ATTEMPT(1, 1));
    EXPECT_TEXT(app_state(APP(1)), "RUNNING");
    beat("n1", RUNNING(CONTAINER(1, 1, 1)));
    EXPECT_TEXT(written(), "");

    DO("finish_master", "'attempt':'" ATTEMPT(1, 1) "','status':'succeeded','diagnostics':'fine','tracking_url':'u'");
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=FINISHED " APP(1) "=FINISHED");
    EXPECT_TEXT(stored(APP(1), "application_submission_context.am_container_spec"), "{}");
    EXPECT_TEXT(app_state(APP(1)), "FINISHED");
    EXPECT_ANSWER("apps.0.final_application_status", "APP_SUCCEEDED");
    EXPECT_ANSWER("apps.0.diagnostics", "fine");
    EXPECT_ANSWER("apps.0.trackingUrl", "u");
    EXPECT_ANSWER("apps.0.name", "count");
    EXPECT_TEXT(listed("containers", "*.container.id"), CONTAINER(1, 1, 1));

    beat("n1", ENDED(CONTAINER(1, 1, 1), 0));
    EXPECT_ANSWER("node.finished_apps", APP(1));
    EXPECT_TEXT(written(), "");
    EXPECT_TEXT(app_part(APP(1), "app_resource_usage.num_used_containers"), "-1");
    EXPECT_TEXT(listed("queues", "*.apps"), "0 0");
}

Test(apps, new_ids_pass_over_those_in_use_and_come_after_all_that_are_stored)
{
    submit("application_1000_0002", "");
    DO("new_app", " ");
    EXPECT_ANSWER("app_id", "application_1000_0001");
    EXPECT_ANSWER("maximum_allocation.memory", "8192");
    DO("new_app", " ");
    EXPECT_ANSWER("app_id", "application_1000_0003");
    stage_start(NULL);
    DO("new_app", " ");
    EXPECT_ANSWER("app_id", "application_1002_0001");
    stage_start(NULL);
    DO("new_app", " ");
    EXPECT_ANSWER("app_id", "application_1003_0001");
    submit("application_9223372036854775807_0001", "");
    stage_wait(500);
    stage_start(NULL);
    DO("new_app", " ");
    EXPECT_ANSWER("app_id", "application_1500_0001");
}

Test(apps, a_repeated_submission_is_known_after_a_move_a_restart_and_the_end)
{
    new_stage(TWO_QUEUES);
    submit(APP(1), "'queue':'a'");
    DO("move", "'app':'" APP(1) "','queue':'b'");
    for (int round = 0; round < 3; round++) {
        written();
        submit(APP(1), "'queue':'a'");
        EXPECT_ANSWER("apps.0.queue", "root.b");
        EXPECT_WITHIN(try_submit(APP(1), "'queue':'b'"), "is another app's id");
        EXPECT_WITHIN(stage_call("submit", "'user':'bob','context':{'application_id':'" APP(1) "'}"), "another app's");
        EXPECT_TEXT(written(), "");
        if (round == 1)
            DO("kill", "'app':'" APP(1) "'");
        stage_start(NULL);
    }
}

Test(apps, a_bad_submission_names_its_fault_and_stores_nothing)
{
    new_stage(TWO_QUEUES GPU_LABEL "root.b.maximum-allocation-mb=2048");
    written();
#define MASTER(fields) "'queue':'b','am_container_resource_request':[{" fields "}]"
    static const char *const cases[][2] = {
        {MASTER("'resource_name':'*','capability':{'memory':-1}"), "memory-mb is -1, which is negative"},
        {MASTER("'resource_name':'*','capability':{'memory':2049}"), "above the maximum allocation of 2048"},
        {MASTER("'resource_name':'*','capability':{'resource_value_map':[{'key':'x','value':1}]}"), "type \"x\""},
        {MASTER("'resource_name':'*'"), "with a capability"},
        {MASTER("'resource_name':'n1','capability':{}"), "exactly one request for \"*\""},
        {MASTER("'capability':{}"), "no resource_name"},
        {"'queue':'b','node_label_expression':'gpu'", "root.b has no access to the label \"gpu\""},
        {"'queue':'a','node_label_expression':'ssd'", "there is no label \"ssd\""},
        {"'queue':'a','node_label_expression':'gpu&&ssd'", "more than one label"},
        {"'queue':''", "its queue is empty"},
        {"'queue':'a','application_timeouts':[{'timeout':0}]", "positive number of seconds"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_WITHIN(try_submit(APP(1), cases[i][0]), cases[i][1]);
        cr_expect_eq(stage.error.code, BOBBIN_MALFORMED);
    }
    EXPECT_WITHIN(stage_call("submit", "'user':'ann','context':{'application_id':'" APP(1) "'}"), "no resources");
    EXPECT_WITHIN(stage_call("submit", "'user':'ann','context':{}"), "needs an application_id");
    EXPECT_WITHIN(stage_call("submit", "'user':'a\\u001b','context':{}"), "needs a user");
    EXPECT_WITHIN(stage_call("submit", "'user':'%0256d'", 0), "its user has 256 bytes, and the limit is 255");
    Cluster__Call call = stage_parse("submit", "'user':'ann'");
    MESSAGE_SET(call.submit, context, from_hex("ff"));
    EXPECT_WITHIN(stage_send(&call), "not an ApplicationSubmissionContext");
    call.submit->context = bytes_of(arena_alloc(&arena, CONTEXT_BYTES_MAX + 1), CONTEXT_BYTES_MAX + 1);
    EXPECT_WITHIN(stage_send(&call), "its context has 32505857 bytes");
    EXPECT_WITHIN(stage_send(&(Cluster__Call)CLUSTER__CALL__INIT), "the call is empty");
    EXPECT_TEXT(written(), "");
    EXPECT_TEXT(listed("apps", ""), "");
}

Test(apps, one_that_its_queue_refuses_is_stored_as_failed)
{
    new_stage(TWO_QUEUES "root.a.maximum-applications=1\nroot.b.state=STOPPED");
    submit(APP(1), "'queue':'a'");
    written();
    static const char *const cases[][2] = {
        {"a", "its maximum of 1"}, {"b", "stopped"}, {"root", "parent"}, {"c", "\"c\""}};
    for (int i = 0; i < (int)COUNT_OF(cases); i++) {
        const char *app = arena_printf(&arena, "application_1_000%d", i + 2);
        submit(app, arena_printf(&arena, "'queue':'%s'", cases[i][0]));
        EXPECT_ANSWER("apps.0.yarn_application_state", "FAILED");
        EXPECT_WITHIN(answered("apps.0.diagnostics"), cases[i][1]);
        EXPECT_TEXT(written(), arena_printf(&arena, "%s=FAILED", app));
    }
}

Test(apps, mappings_choose_the_queue_and_the_queue_the_priority)
{
    new_stage(TWO_QUEUES "queue-mappings=u:ann:b\nroot.b.default-application-priority=3\n"
                         "yarn.cluster.max-application-priority=5");
    submit(APP(1), "");
    submit(APP(2), "'queue':'a','priority':{'priority':9}");
    EXPECT_TEXT(listed("apps", "*.queue"), "root.b root.a");
    EXPECT_ANSWER("apps.*.priority.priority", "3 5");
}

Test(apps, a_new_priority_is_stored_and_changes_the_order)
{
    new_stage("root.queues=default\nroot.default.capacity=100\nmaximum-am-resource-percent=1\n"
              "yarn.cluster.max-application-priority=5");
    add_node("n1", "");
    submit(APP(1), "");
    submit(APP(2), "");
    written();
    for (int i = 0; i < 2; i++)
        DO("reprioritise", "'app':'" APP(2) "','priority':9");
    EXPECT_TEXT(written(), APP(2));
    EXPECT_TEXT(stored(APP(2), "application_submission_context.priority.priority"), "5");
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(2, 1, 1));
}

Test(apps, a_move_takes_the_containers_along)
{
    new_stage(TWO_QUEUES);
    run_app("'queue':'a'");
    for (int i = 0; i < 2; i++)
        DO("move", "'app':'" APP(1) "','queue':'b'");
    EXPECT_TEXT(written(), APP(1));
    EXPECT_TEXT(stored(APP(1), "application_submission_context.queue"), "root.b");
    EXPECT_TEXT(listed("queues", "*.partitions.0.used.memory"), "2048 0 2048");
}

Test(apps, a_move_that_is_refused_changes_nothing)
{
    new_stage(TWO_QUEUES GPU_LABEL);
    submit(APP(1), "'queue':'a','node_label_expression':'gpu'");
    submit(APP(2), "'queue':'a'");
    EXPECT_TEXT(stage_configure(TWO_QUEUES GPU_LABEL "root.b.state=STOPPED", ""), "done");
    written();
    EXPECT_WITHIN(stage_call("move", "'app':'" APP(1) "','queue':'b'"), "no access to the app's label \"gpu\"");
    EXPECT_WITHIN(stage_call("move", "'app':'" APP(2) "','queue':'b'"), "stopped");
    EXPECT_WITHIN(stage_call("move", "'app':'" APP(2) "','queue':'root'"), "is a parent");
    EXPECT_TEXT(stage_call("move", "'app':'" APP(3) "','queue':'a'"), "move: there is no " APP(3));
    EXPECT_TEXT(written(), "");
    EXPECT_TEXT(listed("apps", "*.queue"), "root.a root.a");
}

Test(apps, a_move_needs_access_to_the_masters_label_also_after_a_restart)
{
    new_stage(TWO_QUEUES GPU_LABEL);
    add_node("n1", "'labels':['gpu']");
    submit(APP(1), "'queue':'a','node_label_expression':'gpu'");
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(1, 1, 1));
    stage_start(NULL);
    EXPECT_WITHIN(stage_call("move", "'app':'" APP(1) "','queue':'b'"), "no access to the app's label \"gpu\"");
}

Test(apps, a_kill_ends_the_containers_and_can_be_repeated)
{
    run_app("");
    for (int i = 0; i < 2; i++) {
        DO("kill", "'app':'" APP(1) "','diagnostics':'enough'");
        EXPECT_ANSWER("apps.0.final_application_status", "APP_KILLED");
        EXPECT_ANSWER("apps.0.diagnostics", "enough");
    }
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=KILLED " APP(1) "=KILLED");
    beat("n1", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1) " " CONTAINER(1, 1, 2));
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.action", "SHUT_DOWN");
}

Test(apps, long_diagnostics_are_cut_between_characters)
{
    submit(APP(1), "");
    DO("kill", "'app':'" APP(1) "','diagnostics':'%0*d\\u20ac and more'", DIAGNOSTICS_MAX - 1, 0);
    cr_expect_eq(strlen(stored(APP(1), "diagnostics")), DIAGNOSTICS_MAX - 1);
    cr_expect_eq(strlen(stored(ATTEMPT(1, 1), "diagnostics")), DIAGNOSTICS_MAX - 1);
}

Test(apps, a_lifetime_comes_from_the_app_or_its_queue_and_outlasts_a_restart)
{
    new_stage(ONE_QUEUE "root.default.maximum-application-lifetime=30\nroot.default.default-application-lifetime=20");
    submit(APP(1), "'application_timeouts':[{'timeout':10}]");
    submit(APP(2), "");
    submit(APP(3), "'application_timeouts':[{'timeout':'9223372036854775807'}]");
    EXPECT_TEXT(listed("apps", "*.appTimeouts.0.application_timeout.remaining_time"), "10 20 30");
    EXPECT_ANSWER("apps.0.appTimeouts.0.application_timeout.expire_time", "1970-01-01T00:00:11.000+0000");
    stage_wait(10000);
    EXPECT_TEXT(listed("apps", "*.yarn_application_state"), "ACCEPTED ACCEPTED ACCEPTED");
    stage_wait(1);
    EXPECT_TEXT(listed("apps", "*.yarn_application_state"), "KILLED ACCEPTED ACCEPTED");
    stage_start(NULL);
    stage_wait(10000);
    EXPECT_TEXT(listed("apps", "*.yarn_application_state"), "KILLED KILLED ACCEPTED");
    EXPECT_WITHIN(answered("apps.1.diagnostics"), "lifetime");
}

Test(apps, the_earliest_finished_leave_the_store_and_then_memory)
{
    new_stage(ONE_QUEUE MANAGER "max-completed-applications=3\n" MANAGER "state-store.max-completed-applications=2");
    static const char *const apps[] = {APP(4), APP(3), APP(2), APP(1)};
    for (size_t i = 0; i < COUNT_OF(apps); i++) {
        submit(apps[i], "");
        stage_wait(1);
        written();
        DO("kill", "'app':'%s'", apps[i]);
    }
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=KILLED " APP(1) "=KILLED -" APP(3));
    EXPECT_TEXT(listed("apps", "*.applicationId"), APP(1) " " APP(2) " " APP(3));
    stage_start(ONE_QUEUE MANAGER "max-completed-applications=1");
    EXPECT_TEXT(written(), "epoch -" APP(2));
    EXPECT_TEXT(listed("apps", "*.applicationId"), APP(1));
}

Test(apps, an_app_whose_master_has_yet_to_exit_counts_among_the_stored_finished_ones)
{
    new_stage(ONE_QUEUE MANAGER "max-completed-applications=1");
    submit(APP(2), "");
    DO("kill", "'app':'" APP(2) "'");
    run_app("");
    DO("finish_master", "'attempt':'" ATTEMPT(1, 1) "','status':'succeeded'");
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=FINISHED " APP(1) "=FINISHED -" APP(2));
    stage_start(NULL);
    EXPECT_TEXT(written(), "epoch");
}

Test(apps, with_no_history_a_kill_is_answered_and_the_id_stays_used)
{
    new_stage(ONE_QUEUE MANAGER "max-completed-applications=0");
    run_app("");
    DO("kill", "'app':'" APP(1) "'");
    EXPECT_ANSWER("apps.0.yarn_application_state", "KILLED");
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=KILLED " APP(1) "=KILLED -" APP(1));
    EXPECT_WITHIN(try_submit(APP(1), ""), "has ended, and its report is no longer kept");
    submit(APP(2), "'unmanaged_am':true");
    beat("n1", ENDED(CONTAINER(1, 1, 1), 143) "," ENDED(CONTAINER(1, 1, 2), 143));
    EXPECT_TEXT(listed("nodes", "0.used.memory"), "0");
}

Test(apps, a_stopped_queue_drains)
{
    run_app("");
    EXPECT_TEXT(stage_configure(ONE_QUEUE "root.default.state=STOPPED", ""), "done");
    EXPECT_TEXT(listed("queues", "*.state"), "QUEUE_RUNNING QUEUE_DRAINING");
    EXPECT_WITHIN(stage_configure(TWO_QUEUES, ""), "root.default");
    DO("kill", "'app':'" APP(1) "'");
    EXPECT_TEXT(listed("queues", "*.state"), "QUEUE_RUNNING QUEUE_STOPPED");
    EXPECT_TEXT(stage_configure(TWO_QUEUES, ""), "done");
}
