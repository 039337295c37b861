#include "records/message.h"
#include "scheduler/cluster/bounds.h"
#include "tests/scheduler/cast.h"
#include "tests/support/conf.h"

static void set_up(void)
{
    stage_start(ONE_QUEUE);
}

TestSuite(reports, .timeout = 60, .init = set_up, .fini = close_stage);

/* Expects several pages, each of about the stated size. */
static size_t count_over_pages(const char *name)
{
    Cluster__Call call = stage_parse(name, " ");
    const Cluster__Answer *answer = &stage.answer;
    size_t items = 0, pages = 0;
    do {
        cr_assert_str_eq(stage_send(&call), "done");
        cr_expect_lt(cluster__answer__get_packed_size(answer), PAGE_BYTES * 1.1);
        items += answer->n_apps + answer->n_nodes + answer->n_queues + answer->n_containers;
        pages++;
        MESSAGE_SET(call.list_apps, cursor, answer->cursor);
    } while (answer->has_cursor);
    cr_expect_gt(pages, 1);
    return items;
}

Test(reports, a_running_app_is_shown_with_what_it_holds_and_no_secret)
{
    run_app("'applicationTags':['t'],'applicationType':'SPARK'");
    EXPECT_TEXT(app_part(APP(1), "app_resource_usage.used_resources"), "{'memory':'2048','virtual_cores':2}");
    EXPECT_ANSWER("apps.0.app_resource_usage.num_used_containers", "2");
    EXPECT_ANSWER("apps.0.app_resource_usage.cluster_usage_percentage", "25.0");
    EXPECT_ANSWER("apps.0.final_application_status", "APP_UNDEFINED");
    EXPECT_ANSWER("apps.0.trackingUrl", "http://n1/");
    EXPECT_ANSWER("apps.0.applicationTags", "t");
    EXPECT_ANSWER("apps.0.applicationType", "SPARK");
    cr_expect_null(strstr(answered(""), SAMPLE_SECRET));
    EXPECT_WITHIN(stage_call("list_apps", "'cursor':'x'"), "not one from an earlier page");
}

Test(reports, apps_without_containers_fill_a_page_of_containers_too)
{
    run_app("");
    for (int number = 2; number < 30; number++)
        submit(arena_printf(&arena, "application_1_%04d", number), "");
    Cluster__Call call = stage_parse("list_containers", " ");
    MESSAGE_SET(call.list_containers, page_bytes, 300);
    size_t containers = 0, pages = 0;
    do {
        cr_assert_str_eq(stage_send(&call), "done");
        containers += stage.answer.n_containers;
        MESSAGE_SET(call.list_containers, cursor, stage.answer.cursor);
    } while (++pages < 100 && stage.answer.has_cursor);
    cr_expect_eq(containers, 2);
    cr_expect(pages >= 4 && pages < 100, "%zu pages", pages);
}

Test(reports, a_reservation_is_listed_after_its_apps_containers)
{
    run_app("");
    add_node("n2", "");
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(8192, 1) "]");
    beat("n1", "");
    EXPECT_TEXT(listed("containers", "*.state"), "CONTAINER_RUNNING CONTAINER_RUNNING CONTAINER_RESERVED");
    EXPECT_ANSWER("containers.2.container.id", CONTAINER(1, 1, 3));
    EXPECT_TEXT(listed("queues", "1.partitions.0.reserved.memory"), "8192");
}

Test(reports, apps_come_in_pages)
{
    for (int i = 1; i <= 150; i++)
        submit(arena_printf(&arena, "application_1_%d", i), arena_printf(&arena, "'application_name':'%016000d'", i));
    cr_expect_eq(count_over_pages("list_apps"), 150);
}

Test(reports, nodes_come_in_pages)
{
    for (int i = 0; i < 200; i++) {
        add_node(arena_printf(&arena, "n%d", i), arena_printf(&arena, "'health':{'report':'%020000d'}", i));
        if (i % 2 == 0)
            DO("unregister_node", "'host':'n%d','port':1", i);
    }
    cr_expect_eq(count_over_pages("list_nodes"), 200);
}

Test(reports, queues_come_in_pages)
{
    enum { COUNT = 4000 };
    char *conf = arena_alloc(&arena, COUNT * 256), *end = stpcpy(conf, "root.a.capacity=100\nroot.queues=a");
    for (int i = 0; i < COUNT; i++)
        end += sprintf(end, ",%0250d", i);
    new_stage(conf);
    cr_expect_eq(count_over_pages("list_queues"), COUNT + 2);
}

Test(reports, containers_come_in_pages_and_a_master_gets_a_long_list_in_parts)
{
    enum { COUNT = 15000 };
    new_stage("root.queues=default\nroot.default.capacity=100\nper-node-heartbeat.maximum-container-assignments=-1\n"
              "per-node-heartbeat.maximum-offswitch-assignments=100000");
    DO("register_node", "'id':'n1:1','total':{'memory':100000000,'virtual_cores':100000}");
    submit(APP(1), "'unmanaged_am':true");
    add_master(ATTEMPT(1, 1));
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 15000) "]");
    beat("n1", "");
    cr_expect_eq(count_over_pages("list_containers"), COUNT);
    allocate(ATTEMPT(1, 1), "");
    cr_expect_eq(stage.answer.master->n_allocated, ANSWER_CONTAINERS_MAX);
    allocate(ATTEMPT(1, 1), "");
    cr_expect_eq(stage.answer.master->n_allocated, COUNT - ANSWER_CONTAINERS_MAX);
}

Test(reports, a_survey_answers_with_what_it_has_and_takes_no_other_call)
{
    struct config *config = conf_new(TWO_QUEUES);
    struct record_id id = id_of(APP_ID);
    scheduler_destroy(stage.scheduler);
    stage.scheduler = scheduler_create(&(struct scheduler_options){.config = config, .survey = true});
    cr_assert_eq(scheduler_recover(stage.scheduler, &id, from_hex(HADOOP_APP), &error), BOBBIN_OK);
    EXPECT_TEXT(listed("apps", "0.name"), "word count");
    EXPECT_ANSWER("apps.0.yarn_application_state", "SUBMITTED");
    EXPECT_TEXT(listed("queues", "*.apps"), "1 1 0");
    EXPECT_TEXT(listed("nodes", ""), "");
    EXPECT_TEXT(listed("containers", ""), "");
    EXPECT_WITHIN(stage_call("list_apps", "'app':'" APP(9) "'"), "is not live, and finished apps have no reports");
    EXPECT_TEXT(stage_call("new_app", " "), "new_app: the scheduler has not started");
    stage_close();
    config_free(config);
}
