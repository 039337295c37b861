#include "scheduler/scheduler.h"
#include "tests/records/fixtures.h"

static struct scheduler *scheduler;

static void set_up(void)
{
    scheduler = scheduler_create(&(struct scheduler_options){.survey = true});
}

static void tear_down(void)
{
    scheduler_destroy(scheduler);
    free_arena();
}

TestSuite(recovery, .timeout = 60, .init = set_up, .fini = tear_down);

static const char *recover(const char *id_text, bytes value)
{
    struct record_id id = id_of(id_text);
    return scheduler_recover(scheduler, &id, value, &error) == BOBBIN_OK ? "done" : error.message;
}

static const char *recover_sample(const char *id_text)
{
    struct record_id id = id_of(id_text);
    return recover(id_text, sample_record(&arena, &id));
}

static const char *recover_json(enum bobbin_kind kind, const char *text)
{
    json_t *json = json_loads(replaced(text, '\'', '"'), 0, NULL);
    struct record_id id = {.kind = kind};
    bytes value;
    cr_assert_eq(record_from_json(json, &id, false, &arena, &value, &error), BOBBIN_OK, "%s", error.message);
    json_decref(json);
    return scheduler_recover(scheduler, &id, value, &error) == BOBBIN_OK ? "done" : error.message;
}

static const char *counts(void)
{
    struct scheduler_counts count = scheduler_count(scheduler);
    return arena_printf(&arena, "%zu apps, %zu attempts, %zu reservations, %zu plans", count.apps, count.attempts,
                        count.reservations, count.plans);
}

static const char *app_text(size_t index)
{
    struct scheduler_app_summary app = scheduler_app(scheduler, index);
    return arena_printf(&arena, "%s %s %s %s %zu", RECORD_ID_SHOWN(&app.id), app.user, app.queue, app.state,
                        app.attempts);
}

static const char *plan_text(size_t index)
{
    struct scheduler_plan_summary plan = scheduler_plan(scheduler, index);
    return arena_printf(&arena, "%s: %zu, %lld MiB, %lld vcores", plan.name, plan.reservations,
                        (long long)plan.peak_memory_mb, (long long)plan.peak_vcores);
}

Test(recovery, hadoops_records_are_resumed_as_hadoop_does)
{
    EXPECT_TEXT(recover(APP_ID, from_hex(HADOOP_APP)), "done");
    EXPECT_TEXT(app_text(0), APP_ID " ann root.a SUBMITTED 0");
    EXPECT_TEXT(recover(ATTEMPT_ID, from_hex(HADOOP_ATTEMPT)), "done");
    EXPECT_TEXT(app_text(0), APP_ID " ann root.a ACCEPTED 1");
    EXPECT_TEXT(recover(RESERVATION_ID, from_hex(HADOOP_RESERVATION)), "done");
    EXPECT_TEXT(plan_text(0), "p: 1, 2048 MiB, 2 vcores");
    EXPECT_TEXT(counts(), "1 apps, 1 attempts, 1 reservations, 1 plans");
}

Test(recovery, finished_apps_their_attempts_and_other_kinds_are_passed_over)
{
    struct record_id finished = id_of("application_1_2");
    EXPECT_TEXT(recover_sample("appattempt_1_0_1"), "done");
    EXPECT_TEXT(recover_sample("application_1_1"), "done");
    EXPECT_TEXT(recover("application_1_2", sample_app(&arena, &finished, false, 0)), "done");
    EXPECT_TEXT(recover_sample("appattempt_1_2_1"), "done");
    EXPECT_TEXT(recover_sample("RMDelegationToken_1"), "done");
    EXPECT_TEXT(counts(), "1 apps, 0 attempts, 0 reservations, 0 plans");
}

Test(recovery, an_absent_queue_is_the_default_and_odd_names_are_escaped_whole)
{
    EXPECT_TEXT(recover_json(BOBBIN_APP, "{'id':'application_1_1','user':{'base64':'YQBi/w=='}}"), "done");
    EXPECT_TEXT(app_text(0), "application_1_0001 a\\x00b\\xff default SUBMITTED 0");
}

Test(recovery, a_record_that_fails_changes_nothing)
{
    EXPECT_TEXT(recover_sample("application_1_2"), "done");
    EXPECT_TEXT(recover_sample("appattempt_1_2_2"), "done");
    EXPECT_TEXT(recover_sample("reservation_1_1"), "done");

    EXPECT_TEXT(recover("application_1_3", from_hex("ff")), "recover application_1_0003: not a valid app record");
    EXPECT_WITHIN(recover("application_1_3", from_hex("")), "not a valid app record");
    EXPECT_WITHIN(recover("application_1_3", from_hex("1201ff")), "not a valid app record");
    EXPECT_WITHIN(recover("appattempt_1_2_3", from_hex("ff")), "not a valid attempt record");
    EXPECT_WITHIN(recover_sample("application_1_2"), "out of order");
    EXPECT_WITHIN(recover_sample("appattempt_1_2_2"), "out of order");
    EXPECT_WITHIN(recover_sample("reservation_1_1"), "holds it already");
    EXPECT_WITHIN(recover_json(BOBBIN_RESERVATION, "{'id':'reservation_1_2','plan':'new',"
                                                   "'reservation_definition':{'recurrence_expression':'daily'}}"),
                  "recurrence \"daily\" is not a number");
    EXPECT_TEXT(counts(), "1 apps, 1 attempts, 1 reservations, 1 plans");
    EXPECT_TEXT(plan_text(0), "p: 1, 2048 MiB, 2 vcores");
}

Test(recovery, a_count_finds_what_a_survey_finds_and_is_as_strict)
{
    scheduler_destroy(scheduler);
    scheduler = scheduler_create(&(struct scheduler_options){.survey = true, .only_counts = true});
    EXPECT_WITHIN(recover(APP_ID, from_hex("12044a0208ff")), "not a valid app record"); /* Its resource is cut short. */
    EXPECT_TEXT(recover(APP_ID, from_hex(HADOOP_APP)), "done");
    EXPECT_WITHIN(recover(ATTEMPT_ID, from_hex("120432020aff")), "not a valid attempt record"); /* So is its token. */
    EXPECT_TEXT(recover(ATTEMPT_ID, from_hex(HADOOP_ATTEMPT)), "done");
    EXPECT_TEXT(app_text(0), APP_ID " ann root.a ACCEPTED 1");
}

Test(recovery, plans_are_kept_apart_and_listed_by_name)
{
    EXPECT_TEXT(recover_sample("reservation_1_2"), "done");
    EXPECT_TEXT(plan_text(0), "p: 1, 2048 MiB, 2 vcores");
    EXPECT_TEXT(recover_json(BOBBIN_RESERVATION, "{'id':'reservation_1_2','plan':'a'}"), "done");
    EXPECT_TEXT(recover_sample("reservation_1_1"), "done");
    EXPECT_TEXT(plan_text(0), "a: 1, 0 MiB, 0 vcores");
    EXPECT_TEXT(plan_text(1), "p: 2, 4096 MiB, 4 vcores");
}

Test(recovery, a_recurring_reservation_meets_a_one_off_in_a_later_period)
{
    EXPECT_TEXT(recover(RESERVATION_ID, from_hex(HADOOP_RESERVATION)), "done"); /* Hourly, from 1,000 to 2,000. */
    EXPECT_TEXT(recover_json(BOBBIN_RESERVATION, "{'id':'reservation_1_1','plan':'p','allocation_requests':["
                                                 "{'start_time':7201999,'end_time':7203000,'resource':{'memory':1}}]}"),
                "done");
    EXPECT_TEXT(plan_text(0), "p: 2, 2049 MiB, 2 vcores");
}

Test(recovery, reversed_negative_and_replaced_intervals_reserve_nothing)
{
    EXPECT_TEXT(recover_json(BOBBIN_RESERVATION, "{'id':'reservation_1_1','plan':'p','allocation_requests':["
                                                 "{'start_time':1,'end_time':5,'resource':{'memory':100}},"
                                                 "{'start_time':9,'end_time':0,'resource':{'memory':100}},"
                                                 "{'start_time':0,'end_time':9,'resource':{'memory':-5}},"
                                                 "{'start_time':2,'end_time':3},"
                                                 "{'start_time':1,'end_time':5,'resource':{'memory':7}}]}"),
                "done");
    EXPECT_TEXT(plan_text(0), "p: 1, 7 MiB, 0 vcores");
}
