#include "tests/scheduler/cast.h"

#define LOADABLE "'am_container_spec':{},'resource':{'memory':1024}"
#define PLAN TWO_QUEUES "root.a.reservable=true\n" MANAGER "reservation-system.enable=true\n"

TestSuite(losses, .timeout = 60, .fini = close_stage);

static void put_app(const char *id, const char *queue, const char *more)
{
    stage_put(BOBBIN_APP, "'id':'%s','user':'ann','application_submission_context':{'queue':'%s'," LOADABLE "%s}", id,
              queue, then(more));
}

static void put_attempt(const char *id, const char *more)
{
    stage_put(BOBBIN_ATTEMPT, "'id':'%s'%s", id, then(more));
}

/* Each line up to its reason. */
static const char *outcomes(const char *losses)
{
    const char *text = "";
    for (; *losses != '\0'; losses = strchr(losses, '\n') + 1)
        text = arena_printf(&arena, "%s%.*s;", text, (int)strcspn(losses, ":"), losses);
    return text;
}

Test(losses, an_app_without_a_leaf_ends_alone_and_is_stored_so)
{
    static const char *const queues[] = {"gone", "root.b", "x", "root..a", "\\u001b[2J", "", "a"};
    for (int i = 1; i <= (int)COUNT_OF(queues); i++) {
        put_app(arena_printf(&arena, "application_1_%d", i), queues[i - 1], "");
        if (i <= 3)
            put_attempt(arena_printf(&arena, "appattempt_1_%d_1", i), "");
    }
    const char *losses = stage_start("root.queues=a,b,x\nroot.a.capacity=50\nroot.b.capacity=50\n"
                                     "root.b.queues=x\nroot.b.x.capacity=100\nroot.x.queues=y\n");
    EXPECT_TEXT(outcomes(losses), APP(1) " KILLED;" APP(2) " KILLED;" APP(3) " KILLED;" APP(4) " FAILED;" APP(
                                      5) " FAILED;" APP(6) " FAILED;");
    EXPECT_WITHIN(losses, "root.b is a parent");
    EXPECT_WITHIN(losses, "ambiguous");
    EXPECT_WITHIN(losses, "\\x1b[2J");
    EXPECT_WITHIN(stored(APP(1), "diagnostics"), "It could not be recovered: ");
    EXPECT_TEXT(app_state(APP(7)), "ACCEPTED");
    EXPECT_TEXT(stage_start(NULL), "");
}

Test(losses, a_master_above_a_lowered_maximum_is_cut_to_it)
{
    put_app(APP(1), "default", "'am_container_resource_request':[{'resource_name':'*','capability':{'memory':8192}}]");
    EXPECT_TEXT(stage_start(ONE_QUEUE "yarn.scheduler.maximum-allocation-mb=2048"), "");
    add_node("n1", "");
    stage_wait(10001);
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.resource.memory", "2048");
}

Test(losses, a_lost_label_fails_an_app_once_it_needs_a_master)
{
    put_app(APP(1), "default", "'node_label_expression':'gpu'");
    put_app(APP(2), "default", "'node_label_expression':'gpu'");
    put_attempt(ATTEMPT(2, 1), "");
    EXPECT_TEXT(outcomes(stage_rehearse(ONE_QUEUE)), "");
    const char *losses = stage_start(ONE_QUEUE);
    EXPECT_TEXT(outcomes(losses), APP(1) " FAILED;");
    EXPECT_WITHIN(losses, "label \"gpu\"");
    stage_wait(900001);
    EXPECT_WITHIN(app_part(APP(2), "diagnostics"), "No other master can be started");
}

Test(losses, attempts_go_on_after_a_gap_and_one_with_a_successor_has_failed)
{
    put_app(APP(1), "default", "'maxAppAttempts':3");
    put_attempt(ATTEMPT(1, 2), "");
    put_attempt(ATTEMPT(1, 5), "'app_attempt_state':'failed'");
    put_app(APP(2), "default", "'maxAppAttempts':2");
    put_attempt(ATTEMPT(2, 2), "");
    put_attempt(ATTEMPT(2, 5), "'app_attempt_state':'failed'");
    put_app(APP(3), "default", "");
    put_attempt("appattempt_1_3_2147483647", "'app_attempt_state':'failed'");
    EXPECT_TEXT(outcomes(stage_start(ONE_QUEUE MANAGER "am.global.max-attempts=3")),
                APP(2) " FAILED;" APP(3) " FAILED;");
    EXPECT_TEXT(app_part(APP(1), "currentApplicationAttemptId"), ATTEMPT(1, 6));
}

Test(losses, only_hadoop_puts_apps_without_attempts_through_admission_again)
{
    put_app(APP(1), "a", "");
    put_app(APP(2), "a", "");
    put_attempt(ATTEMPT(2, 1), "");
    put_app(APP(3), "a", "");
    put_app(APP(4), "b", "");
    put_app(APP(5), "b", "");
    put_attempt(ATTEMPT(5, 1), "");
    EXPECT_TEXT(outcomes(stage_rehearse(TWO_QUEUES "root.a.maximum-applications=1")), APP(3) " FAILED;");
    EXPECT_TEXT(outcomes(stage_rehearse(TWO_QUEUES "root.b.state=STOPPED")), APP(4) " FAILED;");
    EXPECT_TEXT(outcomes(stage_rehearse(TWO_QUEUES "maximum-applications=3\nglobal-queue-max-application=9")),
                APP(4) " FAILED;");
    EXPECT_TEXT(stage_start(TWO_QUEUES "maximum-applications=1\nroot.b.state=STOPPED"), "");
    EXPECT_TEXT(listed("queues", "2.state"), "QUEUE_DRAINING");
}

Test(losses, a_mapping_settles_an_ambiguous_name_and_moves_no_app)
{
    static const char conf[] = TWO_QUEUES "root.a.queues=x\nroot.a.x.capacity=100\nroot.b.queues=x\n"
                                          "root.b.x.capacity=100\nqueue-mappings=u:ann:b.x";
    put_app(APP(1), "gone", "");
    put_app(APP(2), "x", "");
    put_app(APP(3), "root.a.x", "");
    EXPECT_TEXT(outcomes(stage_rehearse(conf)), APP(1) " FAILED;");
    EXPECT_TEXT(outcomes(stage_start(conf)), APP(1) " FAILED;");
    EXPECT_TEXT(listed("apps", "*.queue"), "gone root.b.x root.a.x");
}

Test(losses, what_keeps_hadoop_from_starting_is_marked)
{
    put_app(APP(1), "gone", "");
    put_app(APP(2), "gone", "");
    put_attempt(ATTEMPT(2, 1), "");
    put_app(APP(3), "", "");
    put_app(APP(4), "a", "'am_container_resource_request':[{'resource_name':'n1'}]");
    stage_put(BOBBIN_APP, "'id':'" APP(5) "','application_submission_context':{'queue':'a'," LOADABLE "}");
    stage_put(BOBBIN_APP, "'id':'" APP(6) "','user':'ann','application_state':'finished'");
#define STOPS " and stops Hadoop;"
    EXPECT_TEXT(outcomes(stage_rehearse(TWO_QUEUES "yarn.scheduler.capacity.application.fail-fast=true")),
                APP(1) " FAILED;" APP(2) " KILLED" STOPS APP(3) " FAILED" STOPS APP(4) " FAILED" STOPS APP(
                    5) " FAILED" STOPS APP(6) " FAILED" STOPS);
    EXPECT_TEXT(outcomes(stage_start(TWO_QUEUES)),
                APP(1) " FAILED;" APP(2) " KILLED;" APP(3) " FAILED;" APP(4) " FAILED;");
}

Test(losses, a_reservation_needs_its_plan_and_for_hadoop_a_new_app_needs_its_reservation)
{
    for (int i = 1; i <= 2; i++) {
        stage_put(BOBBIN_RESERVATION,
                  "'id':'reservation_1_%d','plan':'root.a','end_time':%d,'allocation_requests':["
                  "{'start_time':0,'end_time':%d,'resource':{'memory':1}}]",
                  i, i * 1000, i * 1000);
        put_app(arena_printf(&arena, "application_1_%d", i), "root.a",
                arena_printf(&arena, "'reservation_id':'reservation_1_%d'", i));
    }
#define DROPPED "reservation_1_0001 DROPPED;reservation_1_0002 DROPPED;"
    EXPECT_TEXT(outcomes(stage_rehearse(PLAN)), APP(1) " FAILED;");
    EXPECT_TEXT(outcomes(stage_rehearse(TWO_QUEUES "root.a.reservable=true")),
                APP(1) " FAILED;" APP(2) " FAILED;" DROPPED);
    EXPECT_TEXT(outcomes(stage_start(TWO_QUEUES MANAGER "reservation-system.enable=true")), DROPPED);
    EXPECT_TEXT(stage_start(PLAN), "");
}

Test(losses, hadoop_finds_a_plan_under_only_one_of_its_names)
{
    put_app(APP(1), "a", "");
    put_attempt(ATTEMPT(1, 1), "");
    put_app(APP(2), "root.a", "");
    EXPECT_TEXT(outcomes(stage_rehearse(PLAN)), APP(1) " KILLED;");
    EXPECT_TEXT(outcomes(stage_rehearse(TWO_QUEUES "root.a.reservable=true")), APP(2) " FAILED;");
    EXPECT_TEXT(stage_start(PLAN), "");
}
