#include "records/apps.pb-c.h"
#include "records/message.h"
#include "tests/scheduler/cast.h"

#define KEEPS "'keep_containers_across_application_attempts':true"
#define MASTER_RUNS LISTED(RUNNING(CONTAINER(1, 1, 1)))
#define WORKER_RUNS LISTED(RUNNING(CONTAINER(1, 1, 2)))

static void set_up(void)
{
    stage_start(ONE_QUEUE);
}

TestSuite(restart, .timeout = 60, .init = set_up, .fini = close_stage);

static void restart(void)
{
    EXPECT_TEXT(stage_start(NULL), "");
    written();
}

Test(restart, running_containers_are_charged_again_and_new_ids_have_a_new_epoch)
{
    run_app("");
    stage_wait(2000);
    restart();
    EXPECT_TEXT(stored("epoch", "epoch"), "2");
    EXPECT_TEXT(app_state(APP(1)), "ACCEPTED");
    beat("n1", "");
    EXPECT_ANSWER("node.action", "REGISTER");
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.action", "REGISTER");

    for (int i = 0; i < 2; i++)
        add_node("n1",
                 "'containers':[" MASTER_RUNS ",{'status':" RUNNING(CONTAINER(1, 1, 2)) ",'creation_time':1000}]");
    EXPECT_ANSWER("node.epoch", "1");
    add_master(ATTEMPT(1, 1));
    EXPECT_TEXT(listed("containers", "*.master"), "true false");
    EXPECT_TEXT(listed("queues", "*.partitions.0.used.memory"), "2048 2048");
    EXPECT_TEXT(app_state(APP(1)), "RUNNING");
    EXPECT_ANSWER("apps.0.app_resource_usage.memory_seconds", "2048");

    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 1) "]");
    for (int i = 0; i < 2; i++) {
        stage_wait(i == 0 ? 10000 : 1);
        beat("n1", "");
        EXPECT_ANSWER("node.kills", "");
        allocate(ATTEMPT(1, 1), "");
        EXPECT_ANSWER("master.allocated.*.id", i == 0 ? "" : LATER_CONTAINER(1, 1, 1));
    }
    EXPECT_TEXT(written(), "");
}

Test(restart, the_epoch_wraps_within_its_range)
{
    stage_close();
    static const char *const epochs[] = {"10", "11", "12", "10"};
    for (size_t i = 0; i < COUNT_OF(epochs); i++) {
        stage_start(ONE_QUEUE MANAGER "epoch=10\n" MANAGER "epoch.range=3");
        add_node("n1", "");
        EXPECT_ANSWER("node.epoch", epochs[i]);
    }
}

Test(restart, nodes_are_given_the_epoch_as_ids_hold_it)
{
    stage_put(BOBBIN_EPOCH, "'epoch':%d", (1 << 24) + 5);
    restart();
    add_node("n1", "");
    EXPECT_ANSWER("node.epoch", "5");
    EXPECT_TEXT(stored("epoch", "epoch"), "16777222");
}

Test(restart, orphans_are_killed_and_ends_are_passed_on)
{
    run_app("");
    submit(APP(2), "");
    DO("kill", "'app':'" APP(2) "'");
    restart();
    add_node(
        "n1",
        "'apps':['" APP(4) "'],'containers':[" MASTER_RUNS "," LISTED(ENDED(CONTAINER(1, 1, 2), 3)) "," LISTED(RUNNING(
            CONTAINER(1, 2, 1))) "," LISTED(RUNNING(CONTAINER(2, 1, 1))) "," LISTED(RUNNING(CONTAINER(3, 1, 1))) "]");
    beat("n1", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 2, 1) " " CONTAINER(2, 1, 1) " " CONTAINER(3, 1, 1));
    EXPECT_ANSWER("node.finished_apps", APP(2) " " APP(3) " " APP(4));
    add_node("n2", "'containers':[" MASTER_RUNS "]");
    beat("n2", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1));
    add_master(ATTEMPT(1, 1));
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.completed.*.exit_status", "3");
}

static int kept_from(const char *statuses)
{
    beat("n1", statuses);
    return stage.answer.node->keep_ends_from;
}

static void expect_kept_until_acknowledged(int response_id)
{
    for (int i = 0; i < 2; i++) {
        cr_expect_eq(kept_from(""), response_id);
        allocate(ATTEMPT(1, 1), "");
        EXPECT_ANSWER("master.completed.*.container_id", i == 0 ? CONTAINER(1, 1, 2) : "");
    }
    int from = kept_from("");
    cr_expect_eq(from, stage.answer.node->response_id);
}

Test(restart, a_node_keeps_an_end_over_any_restarts_until_its_master_has_it)
{
    run_app("");
    cr_expect_eq(kept_from(ENDED(CONTAINER(1, 1, 2), 3)), 3);
    allocate(ATTEMPT(1, 1), "");
    cr_expect_eq(kept_from(""), 3);
    for (int i = 0; i < 2; i++) {
        restart();
        add_node("n1", "'containers':[" MASTER_RUNS "," LISTED(ENDED(CONTAINER(1, 1, 2), 3)) "]");
        cr_expect_eq(kept_from(""), 0);
    }
    add_master(ATTEMPT(1, 1));
    expect_kept_until_acknowledged(0);
}

Test(restart, a_node_keeps_the_end_of_a_released_container)
{
    run_app("");
    allocate(ATTEMPT(1, 1), "'releases':['" CONTAINER(1, 1, 2) "']");
    beat("n1", "");
    beat("n1", ENDED(CONTAINER(1, 1, 2), 137));
    add_master(ATTEMPT(1, 1)); /* So it may have missed the answer to its release. */
    expect_kept_until_acknowledged(3);
}

Test(restart, a_node_that_comes_back_keeps_the_ends_from_before_it_left)
{
    add_node("n1", "");
    submit(APP(1), "'unmanaged_am':true");
    add_master(ATTEMPT(1, 1));
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 1) "]");
    beat("n1", "");
    allocate(ATTEMPT(1, 1), "");
    DO("heartbeat", "'id':'n1:1','response_id':9");
    add_node("n1", "'containers':[" LISTED(ENDED(CONTAINER(1, 1, 1), 0)) "]");
    cr_expect_eq(kept_from(""), 0);
    DO("kill", "'app':'" APP(1) "'");
    cr_expect_eq(kept_from(""), 2);
}

Test(restart, a_repeated_registration_may_bring_more_containers_but_no_end_twice)
{
    run_app("");
    restart();
    add_node("n1", "'containers':[" MASTER_RUNS "," LISTED(ENDED(CONTAINER(1, 1, 3), 0)) "]");
    add_node("n1", "'containers':[" MASTER_RUNS "," LISTED(ENDED(CONTAINER(1, 1, 3), 0)) "," WORKER_RUNS "]");
    beat("n1", "");
    EXPECT_ANSWER("node.kills", "");
    add_master(ATTEMPT(1, 1));
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.completed.*.container_id", CONTAINER(1, 1, 3));
}

Test(restart, the_containers_of_a_node_that_comes_back_unhealthy_are_aborted_for_good)
{
    run_app("");
    restart();
    add_node("n2", "'health':{'healthy':false},'containers':[" WORKER_RUNS "]");
    for (int i = 0; i < 2; i++)
        add_node("n2", "'health':{},'containers':[" WORKER_RUNS "]");
    beat("n2", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 2));
    EXPECT_TEXT(listed("containers", ""), "");
    add_master(ATTEMPT(1, 1));
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.completed.*.exit_status", "-100");
}

Test(restart, a_release_waits_for_its_container_to_come_back)
{
    run_app("");
    restart();
    add_master(ATTEMPT(1, 1));
    allocate(ATTEMPT(1, 1), "'releases':['" CONTAINER(1, 1, 2) "']");
    add_node("n1", "'containers':[" MASTER_RUNS "," WORKER_RUNS "]");
    beat("n1", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 2));
    EXPECT_TEXT(listed("nodes", "0.used.memory"), "2048");
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.completed.*.container_id", CONTAINER(1, 1, 2));
}

Test(restart, a_master_that_its_node_no_longer_has_is_replaced_at_once)
{
    run_app("");
    restart();
    add_node("n2", "");
    EXPECT_TEXT(written(), "");
    add_node("n1", "'containers':[" WORKER_RUNS "]");
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=FAILED");
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "am_container_exit_status"), "-100");
    stage_wait(10001);
    beat("n1", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 2));
    EXPECT_ANSWER("node.launches.*.container.id", LATER_CONTAINER(1, 2, 1));
}

Test(restart, a_master_that_ended_meanwhile_keeps_its_exit_status)
{
    run_app("");
    restart();
    add_node("n1", "'containers':[" LISTED(ENDED(CONTAINER(1, 1, 1), 9)) "]");
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "am_container_exit_status"), "9");
}

Test(restart, a_master_that_never_comes_back_times_out)
{
    run_app("");
    restart();
    stage_wait(900001);
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=FAILED");
}

Test(restart, kept_containers_reach_the_next_master_whenever_they_come_back_but_the_old_master_does_not)
{
    run_app(KEEPS);
    stage_wait(500000);
    beat("n1", "");
    stage_wait(400001);
    restart();
    add_node("n2", "");
    stage_wait(10001);
    beat("n2", "");
    add_master(ATTEMPT(1, 2));
    EXPECT_ANSWER("master.inherited", "");
    add_node("n1", "'containers':[" MASTER_RUNS "," WORKER_RUNS "]");
    beat("n1", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1));
    allocate(ATTEMPT(1, 2), "");
    EXPECT_ANSWER("master.inherited.*.id", CONTAINER(1, 1, 2));
}

Test(restart, a_crash_between_any_two_records_of_an_end_leaves_the_same_end)
{
    static const char *const cases[][3] = {
        {"kill", "'app':'" APP(1) "'", "APP_KILLED"},
        {"finish_master", "'attempt':'" ATTEMPT(1, 1) "','status':'succeeded'", "APP_SUCCEEDED"},
        {"heartbeat", "'id':'n1:1','containers':[" ENDED(CONTAINER(1, 1, 1), 1) "]", "APP_FAILED"},
    };
    for (size_t i = 0; i < COUNT_OF(cases) * 2; i++) {
        new_stage(ONE_QUEUE);
        run_app("'maxAppAttempts':1");
        stage.changes_until_crash = 1 + i % 2;
        DO(cases[i / 2][0], "%s", cases[i / 2][1]);
        restart();
        EXPECT_TEXT(app_part(APP(1), "final_application_status"), cases[i / 2][2]);
        cr_expect_str_neq(stored(APP(1), "application_state"), "");
        DO(cases[i / 2][0], "%s", cases[i / 2][1]);
        cr_expect(stage.answer.master == NULL || stage.answer.master->action == CLUSTER__ACTION__CONTINUE);
    }
}

static void put_hex(const char *id_text, const char *hex)
{
    struct record_id id = id_of(id_text);
    stage_put_bytes(&id, from_hex(hex));
}

Test(restart, hadoops_records_keep_what_bobbin_does_not_know)
{
    stage_close();
    put_hex(APP_ID, HADOOP_APP "f8070a");
    put_hex(ATTEMPT_ID, HADOOP_ATTEMPT "2063f8070b"); /* With a state that Java reads as none. */
    EXPECT_TEXT(stage_start(TWO_QUEUES), "");
    EXPECT_TEXT(stored("epoch", "epoch"), "19"); /* Its master's container is of epoch 17. */
    const char *launch = stored(APP_ID, "application_submission_context.am_container_spec");
    DO("move", "'app':'" APP_ID "','queue':'b'");
    EXPECT_TEXT(stored(APP_ID, "application_submission_context.am_container_spec"), launch);
    EXPECT_WITHIN(launch, SAMPLE_SECRET);

    const char *tokens = stored(ATTEMPT_ID, "app_attempt_tokens"), *master = stored(ATTEMPT_ID, "master_container");
    DO("kill", "'app':'" APP_ID "'");
    EXPECT_TEXT(stored(ATTEMPT_ID, "app_attempt_state"), "RMATTEMPT_KILLED");
    EXPECT_TEXT(stored(ATTEMPT_ID, "app_attempt_tokens"), tokens);
    EXPECT_TEXT(stored(ATTEMPT_ID, "master_container"), master);
    EXPECT_TEXT(stored(ATTEMPT_ID, "memory_seconds"), "4096");
    EXPECT_TEXT(stored(ATTEMPT_ID, "unknown_fields"), "+AcL");
    EXPECT_TEXT(stored(APP_ID, "unknown_fields"), "+AcK");
    EXPECT_TEXT(stored(APP_ID, "caller_context.context"), "cli");
    EXPECT_TEXT(stored(APP_ID, "application_submission_context.am_container_spec"),
                "{'application_ACLs':[{'accessType':'APPACCESS_VIEW_APP','acl':'bob'}]}");
}

Test(restart, a_record_at_the_limit_is_never_made_larger)
{
    struct record_id id = id_of(APP(1));
    Yarn__ApplicationStateData *record =
        arena_unpack(&arena, &yarn__application_state_data__descriptor, sample_record(&arena, &id));
    record->application_submission_context->unmanaged_am = record->application_submission_context->has_unmanaged_am =
        true;
    bytes name = bytes_of(memset(arena_alloc(&arena, BOBBIN_RECORD_MAX), 'n', BOBBIN_RECORD_MAX), BOBBIN_RECORD_MAX);
    MESSAGE_SET(record->application_submission_context, application_name, name);
    record->application_submission_context->application_name.len -=
        protobuf_c_message_get_packed_size(&record->base) - BOBBIN_RECORD_MAX;
    stage_put_bytes(&id, arena_pack(&arena, &record->base));
    restart();
    EXPECT_WITHIN(stage_call("reprioritise", "'app':'" APP(1) "','priority':-1"), "would pass the limit");
    DO("kill", "'app':'" APP(1) "','diagnostics':'%01000d'", 0);
    restart();
    EXPECT_TEXT(app_state(APP(1)), "KILLED");
}

Test(restart, a_finished_app_is_shown_with_the_full_path_of_its_queue)
{
    stage_put(BOBBIN_APP, "'id':'" APP(1) "','user':'ann','application_state':'killed'");
    restart();
    EXPECT_TEXT(app_part(APP(1), "queue"), "root.default");
}
