#include "tests/scheduler/planned.h"

#include "records/message.h"

TestSuite(follower, .timeout = 60, .fini = close_stage);

Test(follower, a_reservation_has_a_leaf_while_it_is_open_and_resources_to_the_millisecond)
{
    BOOK(1, .arrival = 10, .from = 20, .until = 30, .memory = 2048);
    start_with_nodes(PLANNED);
    EXPECT_TEXT(listed("queues", "*.path"), "root root.a " DEFAULT_LEAF " root.b");
    EXPECT_ANSWER("queues.*.leaf", "false false true true");
    wait_until(10);
    EXPECT_TEXT(listed("queues", "*.path"), "root root.a " DEFAULT_LEAF " " LEAF(1) " root.b");
    stage_wait(9999);
    EXPECT_GUARANTEES("8192 8192 0");
    stage_wait(1);
    EXPECT_GUARANTEES("8192 6144 2048");
    stage_wait(9999);
    EXPECT_GUARANTEES("8192 6144 2048");
    stage_wait(1);
    EXPECT_GUARANTEES("8192 8192");
}

Test(follower, one_reservation_may_grow_as_another_shrinks)
{
    BOOK(1, .from = 1, .until = 10, .memory = 8192);
    BOOK(2, .arrival = 1, .from = 10, .until = 20, .memory = 8192);
    start_with_nodes(PLANNED);
    EXPECT_GUARANTEES("8192 0 8192 0");
    wait_until(10);
    EXPECT_GUARANTEES("8192 0 8192");
}

Test(follower, an_app_can_use_all_of_its_reservation_whatever_the_limits_on_users)
{
    static const char *const limits[] = {"", DOMINANT, "root.a.user-limit-factor=0.1",
                                         "root.a.user-settings.ann.weight=0.1", "root.a.minimum-user-limit-percent=1"};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        stage_close();
        BOOK(1, .from = 1, .until = 100, .memory = 7168, .gangs = true);
        start_with_nodes(arena_printf(&arena, PLANNED "root.a.capacity=47\nroot.b.capacity=53\n%s", limits[i]));
        submit(APP(1), IN(1));
        take_all(ATTEMPT(1, 1));
        EXPECT_USE("7168 0 7168");
    }
}

Test(follower, masters_may_take_half_of_a_reservation)
{
    BOOK(1, .from = 1, .until = 100, .memory = 4096);
    start_with_nodes(PLANNED);
    submit(APP(1), IN(1));
    submit(APP(2), IN(1));
    submit(APP(3), IN(1));
    EXPECT_TEXT(listed("queues", "3.active_apps"), "2");
}

Test(follower, room_that_comes_free_goes_to_a_reservation_before_the_default_leaf)
{
    BOOK(1, .arrival = 1, .from = 10, .until = 100, .memory = 8192, .gangs = true);
    start_with_nodes(PLANNED "root.a.user-limit-factor=-1");
    submit(APP(1), "'queue':'a'");
    submit(APP(2), IN(1));
    take_all(ATTEMPT(1, 1));
    wait_until(10);
    EXPECT_USE("16384 16384 0");
    beat("n1", ENDED(CONTAINER(1, 1, 2), 0));
    beat("n1", "");
    EXPECT_USE("16384 15360 1024");
}

Test(follower, an_app_that_outlasts_its_reservation_moves_to_the_default_leaf_for_good)
{
    BOOK(1, .from = 1, .until = 10, .memory = 2048, .period = 60);
    stage_start(PLANNED "root.a.maximum-applications=1");
    run_app(IN(1));
    submit(APP(2), "'queue':'a'");
    written();
    wait_until(10);
    EXPECT_TEXT(written(), APP(1));
    EXPECT_TEXT(listed("containers", "*.queue"), DEFAULT_LEAF " " DEFAULT_LEAF);
    EXPECT_TEXT(app_part(APP(1), "diagnostics"),
                "It was moved to " DEFAULT_LEAF ", because " RESERVATION(1) " has ended.");
    EXPECT_TEXT(stored(APP(1), "application_submission_context.reservation_id"), "");
    wait_until(65);
    stage_start(NULL);
    EXPECT_APP_COUNTS("2 2 2 0 0");
}

Test(follower, without_move_on_expiry_it_is_killed_unless_it_has_finished)
{
    BOOK(1, .from = 1, .until = 10, .memory = 4096);
    stage_start(PLANNED "root.a.reservation-move-on-expiry=false");
    run_app(IN(1));
    DO("finish_master", "'attempt':'" ATTEMPT(1, 1) "','status':'succeeded'");
    submit(APP(2), IN(1));
    wait_until(10);
    EXPECT_TEXT(listed("apps", "*.yarn_application_state"), "FINISHED KILLED");
    EXPECT_ANSWER("apps.1.diagnostics", "It was killed, because " RESERVATION(1) " has ended.");
    EXPECT_USE("2048 2048");
}

/* Containers of 1 GiB, for just the ten seconds from `second`. */
static void reserve(const char *call, const char *more, int containers, int second)
{
    DO(call,
       "'id':'" RESERVATION(
           1) "','definition':{'arrival':%d000,'deadline':%d000,'reservation_requests':{"
              "'reservation_resources':[{'capability':{'memory':1024,'virtual_cores':1},'num_containers':%d,"
              "'duration':10000}]}}%s",
       second, second + 10, containers, then(more));
}

Test(follower, a_submission_an_update_and_a_deletion_each_tell_at_once)
{
    start_with_nodes(PLANNED);
    reserve("submit_reservation", "'user':'ann','queue':'a'", 2, 1);
    EXPECT_TEXT(written(), RESERVATION(1));
    EXPECT_GUARANTEES("8192 6144 2048");
    submit(APP(1), IN(1));
    reserve("update_reservation", "", 8, 1);
    EXPECT_GUARANTEES("8192 0 8192");
    EXPECT_APP_COUNTS("1 1 0 1 0");
    reserve("update_reservation", "", 3, 50);
    EXPECT_APP_COUNTS("1 1 1 0");
    wait_until(50);
    EXPECT_GUARANTEES("8192 5120 3072");
    submit(APP(2), IN(1));
    written();
    DO("delete_reservation", "'cluster_timestamp':1,'id':1");
    EXPECT_TEXT(written(), "-" RESERVATION(1) " " APP(2));
    EXPECT_GUARANTEES("8192 8192");
}

Test(follower, when_the_cluster_shrinks_the_newest_go_and_the_operator_is_told)
{
    BOOK(1, .from = 1, .until = 9000, .memory = 4096);
    BOOK(2, .from = 1, .until = 9000, .memory = 2048);
    BOOK(3, .from = 8000, .until = 9000, .memory = 2048);
    start_with_nodes(PLANNED);
    beat_until(1000, 2);
    submit(APP(1), IN(2));
    DO("unregister_node", "'host':'n2','port':1");
    beat_until(1000 + NODE_EXPIRY_S - 1, 1);
    written();
    scheduler_tick(stage.scheduler, stage.now_ms += 1000);
    const struct scheduler_change *changes;
    cr_assert_eq(scheduler_take_changes(stage.scheduler, &changes), 2);
    cr_expect(changes->remove && changes->id.number == 2);
    EXPECT_TEXT(changes->warning, "was given up when root.a had shrunk to 4G, 4 vcores");
    cr_expect_not_null(strstr(app_part(APP(1), "diagnostics"), RESERVATION(2) " was given up"));
    EXPECT_GUARANTEES("4096 0 4096");
    beat_until(7999, 1);
    written();
    wait_until(8000);
    EXPECT_TEXT(written(), "-" RESERVATION(3));
}

Test(follower, a_rolling_restart_costs_no_reservation)
{
    BOOK(1, .from = 1, .until = 3600, .period = 3600, .memory = 8192);
    start_with_nodes(PLANNED);
    for (int second = 1000; second < 5000; second += 400) {
        beat_until(second, 2);
        DO("unregister_node", "'host':'n2','port':1");
        beat_until(second + 300, 1);
        EXPECT_GUARANTEES("4096 0 4096");
        add_node("n2", "");
    }
    EXPECT_GUARANTEES("8192 0 8192");
    EXPECT_TEXT(written(), "");
}

Test(follower, a_reload_keeps_the_leaves_and_gives_them_the_new_settings)
{
    BOOK(1, .from = 1, .until = 100, .memory = 2048);
    stage_start(PLANNED);
    run_app(IN(1));
    EXPECT_TEXT(stage_configure(PLANNED "root.queues=c,a,b\nroot.c.capacity=0\nroot.a.capacity=75\nroot.b.capacity=25\n"
                                        "root.a.ordering-policy=fair\nroot.a.maximum-applications=7\n" GPU_LABEL
                                        "yarn.node-labels.enabled=false",
                                ""),
                "done");
    EXPECT_TEXT(listed("queues", "*.partitions.0.guaranteed.memory"), "8192 0 6144 4096 2048 2048");
    EXPECT_ANSWER("queues.4.max_apps", "7");
    EXPECT_TEXT(listed("containers", "*.queue"), LEAF(1) " " LEAF(1));
}

Test(follower, a_queue_gains_and_loses_its_plan_with_its_apps_running)
{
    BOOK(1, .from = 1, .until = 100, .memory = 2048);
    stage_start(ROOMY PLANNED);
    run_app(IN(1));
    submit(APP(2), "'queue':'a'");
    beat("n1", "");
    written();
    EXPECT_TEXT(stage_configure(ROOMY HALVES, ""), "done");
    EXPECT_USE("3072");
    EXPECT_TEXT(listed("queues", "1.active_apps"), "2");
    EXPECT_TEXT(stage_configure(ROOMY PLANNED, ""), "done");
    EXPECT_USE("3072 1024 2048");
    EXPECT_TEXT(written(), "");
}

Test(follower, a_queue_with_a_plan_may_go_or_become_a_parent_once_it_has_no_apps)
{
    static const char parent[] = HALVES "root.a.state=STOPPED\nroot.a.queues=x\nroot.a.x.capacity=100";
    BOOK(1, .from = 1, .until = 100, .memory = 2048);
    start_with_nodes(PLANNED);
    submit(APP(1), IN(1));
    cr_expect_not_null(strstr(stage_configure(parent, ""), "root.a still has 1 app(s), so it cannot become a parent"));
    DO("kill", "'app':'" APP(1) "'");
    EXPECT_TEXT(stage_configure(parent, ""), "done");
    EXPECT_TEXT(listed("queues", "*.path"), "root root.a root.a.x root.b");
    EXPECT_TEXT(stage_configure(PLANNED, ""), "done");
    EXPECT_GUARANTEES("8192 6144 2048");
    EXPECT_TEXT(stage_configure("root.queues=b\nroot.b.capacity=100\nroot.a.state=STOPPED", ""), "done");
    wait_until(200);
    EXPECT_TEXT(listed("queues", "*.path"), "root root.b");
}

Test(follower, the_default_leaf_keeps_the_queues_share_of_a_label)
{
    BOOK(1, .from = 1, .until = 100, .memory = 8192);
    start_with_nodes(PLANNED GPU_LABEL);
    add_node("n3", "'labels':['gpu']");
    EXPECT_TEXT(listed("queues", "*.partitions.1.guaranteed.memory"), "8192 8192 8192 0");
    EXPECT_GUARANTEES("8192 0 8192");
}

Test(follower, a_plan_under_a_last_name_is_stored_under_the_path_and_no_crash_loses_any_of_it)
{
    for (size_t kept = 0; kept <= 5; kept++) {
        stage_close();
        BOOK(1, .from = 1, .until = 100, .memory = 2048, .plan = "a");
        BOOK(2, .from = 1, .until = 100, .memory = 1024, .plan = "a");
        stage_start(HALVES);
        stage.changes_until_crash = kept;
        EXPECT_TEXT(stage_configure(PLANNED, ""), "done");
        start_with_nodes(NULL);
        EXPECT_GUARANTEES("8192 5120 2048 1024");
        EXPECT_TEXT(stage_rehearse(NULL), "");
    }
}

Test(follower, a_report_of_many_leaves_comes_in_pages)
{
    enum { COUNT = 12000 };
    for (int i = 1; i <= COUNT; i++)
        BOOK(i, .arrival = 1, .from = 50, .until = 100, .memory = 1);
    stage_start(PLANNED);
    Cluster__Call call = stage_parse("list_queues", " ");
    size_t pages = 0, queues = 0;
    do {
        EXPECT_TEXT(stage_send(&call), "done");
        MESSAGE_SET(call.list_queues, cursor, stage.answer.cursor);
        queues += stage.answer.n_queues;
        pages++;
    } while (stage.answer.has_cursor);
    cr_expect(pages > 1 && queues == COUNT + 4, "%zu queues in %zu pages", queues, pages);
}
