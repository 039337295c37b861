#include "tests/scheduler/planned.h"

#define STORED_RESERVATION(app) stored(app, "application_submission_context.reservation_id")
#define STORED_QUEUE(app) stored(app, "application_submission_context.queue")

TestSuite(routing, .timeout = 60, .fini = close_stage);

static const char *move_to(const char *queue)
{
    return stage_call("move", "'app':'" APP(1) "','queue':'%s'", queue);
}

Test(routing, however_an_app_names_its_leaf_it_is_stored_as_hadoop_expects)
{
    static const char *const reserved[] = {IN(1), "'reservation_id':'" RESERVATION(1) "'",
                                           "'queue':'" RESERVATION(1) "'", "'queue':'" LEAF(1) "'"};
    static const char *const others[] = {"a", "a-default", DEFAULT_LEAF, "root.a-default"};
    BOOK(1, .from = 1, .until = 100, .memory = 2048);
    start_with_nodes(PLANNED);
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        const char *with = arena_printf(&arena, "application_1_%04zu", 2 * i + 1);
        const char *without = arena_printf(&arena, "application_1_%04zu", 2 * i + 2);
        submit(with, reserved[i]);
        submit(without, arena_printf(&arena, "'queue':'%s'", others[i]));
        EXPECT_TEXT(STORED_RESERVATION(with), RESERVATION(1));
        EXPECT_TEXT(STORED_RESERVATION(without), "");
        EXPECT_TEXT(STORED_QUEUE(with), "root.a");
        EXPECT_TEXT(STORED_QUEUE(without), "root.a");
    }
    EXPECT_APP_COUNTS("8 8 4 4 0");
    EXPECT_TEXT(app_part(APP(1), "queue"), "root.a");
    EXPECT_TEXT(stage_rehearse(NULL), "");
    EXPECT_TEXT(stage_start(NULL), "");
    EXPECT_APP_COUNTS("8 8 4 4 0");
}

Test(routing, an_app_fails_with_the_cause_if_its_reservation_is_not_open_in_its_queue)
{
    BOOK(1, .from = 1, .until = 5, .memory = 1024);
    BOOK(2, .from = 60, .until = 70, .memory = 1024);
    BOOK(3, .from = 1, .until = 70, .memory = 1024, .plan = "root.b");
    start_with_nodes(PLANNED "root.b.reservable=true");
    wait_until(10);
    submit(APP(1), IN(1));
    EXPECT_ANSWER("apps.0.diagnostics", RESERVATION(1) " ended at 1970-01-01T00:00:05Z");
    submit(APP(2), IN(2));
    EXPECT_ANSWER("apps.0.diagnostics", RESERVATION(2) " takes no apps until 1970-01-01T00:01:00Z");
    submit(APP(3), IN(3));
    EXPECT_ANSWER("apps.0.diagnostics", RESERVATION(3) " belongs to the queue root.b, not to root.a");
    submit(APP(4), IN(4));
    EXPECT_ANSWER("apps.0.diagnostics", "root.a has no " RESERVATION(4));
    EXPECT_TEXT(listed("apps", "*.yarn_application_state"), "FAILED FAILED FAILED FAILED");
}

Test(routing, an_app_is_let_in_during_the_step_before_its_reservation_opens)
{
    BOOK(1, .from = 10, .until = 20, .memory = 1024);
    start_with_nodes(PLANNED);
    stage_wait(8001);
    submit(APP(1), IN(1));
    EXPECT_GUARANTEES("8192 8192 0");
    wait_until(10);
    EXPECT_GUARANTEES("8192 7168 1024");
    EXPECT_APP_COUNTS("1 1 0 1 0");
}

Test(routing, a_queue_without_a_plan_ignores_a_reservation)
{
    start_with_nodes(PLANNED);
    submit(APP(1), "'queue':'b','reservation_id':'" RESERVATION(1) "'");
    EXPECT_APP_COUNTS("1 0 0 1");
}

Test(routing, a_move_takes_an_app_into_and_out_of_a_reservation)
{
    BOOK(1, .from = 1, .until = 100, .memory = 2048);
    stage_start(PLANNED);
    run_app("'queue':'b'");
    EXPECT_TEXT(move_to(RESERVATION(1)), "done");
    EXPECT_USE("2048 0 2048");
    EXPECT_TEXT(STORED_RESERVATION(APP(1)), RESERVATION(1));
    EXPECT_TEXT(move_to(LEAF(2)), "move: root.a has no " RESERVATION(2));
    EXPECT_TEXT(move_to("a"), "done");
    EXPECT_USE("2048 2048 0");
    EXPECT_TEXT(STORED_RESERVATION(APP(1)), "");
}

Test(routing, recovery_keeps_an_app_whatever_became_of_its_reservation)
{
    static const char *const places[] = {IN(1), "'queue':'" LEAF(1) "'",      "'queue':'" RESERVATION(1) "'",
                                         IN(2), "'queue':'" DEFAULT_LEAF "'", "'queue':'root.a'",
                                         IN(3), "'queue':'" LEAF(3) "'"};
    BOOK(1, .from = 1, .until = 100, .memory = 2048);
    BOOK(2, .from = 0, .until = 1, .memory = 2048);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        stage_put(BOBBIN_APP,
                  "'id':'application_1_%zu','user':'ann','application_submission_context':{'unmanaged_am':true,%s}",
                  i + 1, places[i]);
    EXPECT_TEXT(stage_start(PLANNED "root.a.reservation-move-on-expiry=false"), "");
    EXPECT_APP_COUNTS("8 8 5 3 0");
}

Test(routing, containers_come_back_to_their_reservation_after_a_restart)
{
    BOOK(1, .from = 1, .until = 100, .memory = 2048);
    stage_start(PLANNED);
    run_app(IN(1));
    stage_start(NULL);
    add_node("n1", "'containers':[" LISTED(RUNNING(CONTAINER(1, 1, 1))) "," LISTED(RUNNING(CONTAINER(1, 1, 2))) "]");
    EXPECT_USE("2048 0 2048");
}
