#include "records/message.h"
#include "tests/scheduler/cast.h"

#define RESERVATION(number) "reservation_1_000" #number
#define PLANS TWO_QUEUES MANAGER "reservation-system.enable=true\nroot.a.reservable=true\nroot.b.reservable=true\n"

/* Each plan has room for four containers. */
static void set_up(void)
{
    stage_start(PLANS);
    add_node("n1", "");
    written();
}

TestSuite(reservation_calls, .timeout = 60, .init = set_up, .fini = close_stage);

/* Containers of 1,024 MiB for just the ten seconds from `second`. */
static const char *definition(int containers, int second, const char *more)
{
    return arena_printf(
        &arena,
        "'definition':{'arrival':%d000,'deadline':%d000,'reservation_requests':{'reservation_resources':"
        "[{'capability':{'memory':1024,'virtual_cores':1},'num_containers':%d,'duration':10000}]}%s}",
        second, second + 10, containers, then(more));
}

static const char *reserve(const char *id, const char *user, const char *queue, const char *asked)
{
    return stage_call("submit_reservation", "'id':'%s','user':'%s','queue':'%s',%s", id, user, queue, asked);
}

static const char *update(const char *id, const char *asked)
{
    return stage_call("update_reservation", "'id':'%s',%s", id, asked);
}

static const char *matching(const char *filter)
{
    DO("list_reservations", "%s", filter);
    return answered("reservations.*.record.reservation_id");
}

#define EXPECT_DONE(result) EXPECT_TEXT(result, "done")

Test(reservation_calls, an_id_is_never_one_that_was_given_or_is_in_use)
{
    EXPECT_DONE(reserve("reservation_1000_0002", "ann", "a", definition(1, 100, "")));
    const char *expected[] = {"reservation_1000_0001", "reservation_1000_0003"};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        DO("new_reservation", " ");
        EXPECT_ANSWER("reservation_id", expected[i]);
    }
    stage_wait(1);
    stage_start(NULL);
    DO("new_reservation", " ");
    EXPECT_ANSWER("reservation_id", "reservation_1001_0001");
}

Test(reservation_calls, a_repeat_keeps_its_place_even_after_its_deadline_and_a_restart)
{
    EXPECT_DONE(reserve(RESERVATION(1), "ann", "a", definition(4, 100, "")));
    EXPECT_DONE(reserve(RESERVATION(2), "ann", "a", definition(1, 200, "")));
    EXPECT_DONE(update(RESERVATION(2), definition(2, 200, "")));
    stage_wait(300000);
    stage_start(NULL);
    written();
    EXPECT_DONE(reserve(RESERVATION(1), "ann", "root.a", definition(4, 100, "")));
    EXPECT_ANSWER("reservations.0.record.acceptance_time", "1000");
    EXPECT_DONE(update(RESERVATION(2), definition(2, 200, "")));
    EXPECT_ANSWER("reservations.0.record.acceptance_time", "1000");
    EXPECT_TEXT(written(), "");
}

Test(reservation_calls, an_id_in_use_takes_no_other_user_queue_or_definition)
{
    EXPECT_DONE(reserve(RESERVATION(1), "ann", "a", definition(1, 100, "")));
    EXPECT_WITHIN(reserve(RESERVATION(1), "bo", "a", definition(1, 100, "")), "exists");
    EXPECT_WITHIN(reserve(RESERVATION(1), "ann", "b", definition(1, 100, "")), "exists");
    EXPECT_WITHIN(reserve(RESERVATION(1), "ann", "a", definition(2, 100, "")), "exists");
    EXPECT_TEXT(written(), RESERVATION(1));
}

Test(reservation_calls, d16_updating_a_deleted_reservation_does_not_bring_it_back)
{
    EXPECT_DONE(reserve(RESERVATION(1), "ann", "a", definition(1, 100, "")));
    for (int i = 0; i < 2; i++)
        DO("delete_reservation", "'cluster_timestamp':1,'id':1");
    EXPECT_WITHIN(update(RESERVATION(1), definition(2, 100, "")), "there is no " RESERVATION(1));
    cr_expect_eq(stage.error.code, BOBBIN_NOT_FOUND);
    EXPECT_TEXT(written(), RESERVATION(1) " -" RESERVATION(1));
    EXPECT_TEXT(matching(""), "");
}

Test(reservation_calls, d18_an_update_is_one_put_that_keeps_the_owner)
{
    EXPECT_DONE(reserve(RESERVATION(1), "ann", "a", definition(3, 100, "")));
    written();
    EXPECT_DONE(update(RESERVATION(1), definition(4, 105, "")));
    EXPECT_TEXT(written(), RESERVATION(1));
    EXPECT_TEXT(stored(RESERVATION(1), "user"), "ann");
    EXPECT_TEXT(stored(RESERVATION(1), "allocation_requests.*.resource.memory"), "4096");
}

Test(reservation_calls, a_refusal_gives_the_limit_the_time_and_a_window_that_is_then_admitted)
{
    EXPECT_DONE(reserve(RESERVATION(1), "ann", "a", definition(4, 105, "")));
    EXPECT_DONE(reserve(RESERVATION(2), "bo", "a", definition(1, 50, "")));
    written();
    EXPECT_WITHIN(update(RESERVATION(2), definition(1, 100, "")), "1970-01-01T00:01:45Z");
    cr_expect_eq(stage.error.code, BOBBIN_FULL);
    EXPECT_ANSWER("", "{'refusal':{'limit':'LIMIT_CAPACITY','time':'105000','offered_arrival':'115000',"
                      "'offered_deadline':'125000'}}");
    EXPECT_TEXT(written(), "");
    EXPECT_TEXT(matching("'until':60000"), RESERVATION(2));
    EXPECT_DONE(update(RESERVATION(2), definition(1, 115, "")));
}

Test(reservation_calls, a_refusal_for_want_of_nodes_says_so)
{
    stage_start(NULL);
    EXPECT_WITHIN(reserve(RESERVATION(1), "ann", "a", definition(1, 100, "")), "no node has registered");
}

Test(reservation_calls, a_bad_submission_is_named_and_stores_nothing)
{
    const char *sound = definition(1, 100, "");
    EXPECT_WITHIN(stage_call("submit_reservation", "'user':'ann','queue':'a',%s", sound), "needs an id");
    EXPECT_WITHIN(reserve(RESERVATION(1), "", "a", sound), "needs a user");
    EXPECT_WITHIN(reserve(RESERVATION(1), "ann", "", sound), "names no queue");
    EXPECT_WITHIN(reserve(RESERVATION(1), "ann", "c", sound), "\"c\"");
    EXPECT_WITHIN(reserve(RESERVATION(1), "ann", "root", sound), "reservable");
    EXPECT_WITHIN(stage_call("submit_reservation", "'id':'" RESERVATION(1) "','user':'ann','queue':'a'"),
                  "no definition");
    EXPECT_WITHIN(reserve(RESERVATION(1), "ann", "a",
                          definition(1, 100, arena_printf(&arena, "'reservation_name':'%16385d'", 1))),
                  "the limit is 16384");
    EXPECT_WITHIN(reserve(RESERVATION(1), "ann", "a",
                          definition(1, 100, arena_printf(&arena, "'recurrence_expression':'%01048576d'", 0))),
                  "the limit is 1048576");
    EXPECT_WITHIN(stage_call("update_reservation", "%s", sound), "names no reservation");
    EXPECT_TEXT(written(), "");
}

Test(reservation_calls, d21_a_reservation_whose_plan_is_gone_can_be_listed_and_deleted)
{
    EXPECT_DONE(reserve(RESERVATION(1), "ann", "a", definition(1, 100, "")));
    stage_start(ONE_QUEUE);
    written();
    EXPECT_TEXT(matching("'queue':'a'"), RESERVATION(1));
    cr_expect_str_neq(update(RESERVATION(1), definition(2, 100, "")), "done");
    DO("delete_reservation", "'cluster_timestamp':1,'id':1");
    EXPECT_TEXT(written(), "-" RESERVATION(1));
    EXPECT_TEXT(stored(RESERVATION(1), "user"), "");
}

Test(reservation_calls, the_list_has_the_newest_first_and_takes_filters)
{
    EXPECT_DONE(reserve(RESERVATION(3), "ann", "a", definition(1, 100, "")));
    stage_wait(1);
    EXPECT_DONE(reserve(RESERVATION(1), "bo", "b", definition(1, 200, "'recurrence_expression':'3600000'")));
    EXPECT_DONE(reserve(RESERVATION(2), "bo", "a", definition(1, 300, "")));
    EXPECT_TEXT(matching(""), RESERVATION(2) " " RESERVATION(1) " " RESERVATION(3));
    EXPECT_TEXT(matching("'queue':'root.a'"), RESERVATION(2) " " RESERVATION(3));
    EXPECT_TEXT(matching("'queue':'a','user':'bo'"), RESERVATION(2));
    EXPECT_TEXT(matching("'from':110000,'until':200000"), RESERVATION(1));
    EXPECT_TEXT(matching("'from':7405000,'until':7405000"), RESERVATION(1));
    EXPECT_TEXT(matching("'from':7410000,'until':7500000"), "");
    EXPECT_TEXT(matching("'reservation':'" RESERVATION(3) "','user':'bo'"), RESERVATION(3));
    EXPECT_WITHIN(answered("reservations.0.text"), RESERVATION(3) " in root.a");
    EXPECT_WITHIN(stage_call("list_reservations", "'queue':'c'"), "\"c\"");
    EXPECT_WITHIN(stage_call("list_reservations", "'from':2,'until':1"), "ends before it starts");
}

Test(reservation_calls, pages_lose_nothing_even_where_plans_hold_the_same_ids)
{
    enum { IDS = 100, PLAN_COUNT = 3 };
    for (int i = 0; i < IDS * PLAN_COUNT; i++)
        stage_put(BOBBIN_RESERVATION, "'id':'reservation_1_%d','plan':'root.gone%d','user':'%16000d'", i % IDS, i / IDS,
                  i);
    stage_start(NULL);
    Cluster__Call call = stage_parse("list_reservations", " ");
    int seen = 0, pages = 0;
    do {
        EXPECT_DONE(stage_send(&call));
        for (size_t i = 0; i < stage.answer.n_reservations; i++, seen++)
            cr_assert_eq(strtol(arena_text(&arena, stage.answer.reservations[i]->record->user), NULL, 10),
                         seen % PLAN_COUNT * IDS + IDS - 1 - seen / PLAN_COUNT);
        MESSAGE_SET(call.list_reservations, cursor, stage.answer.cursor);
        pages++;
    } while (stage.answer.has_cursor);
    cr_expect_eq(seen, IDS * PLAN_COUNT);
    cr_expect_gt(pages, 3);
}
