#include "tests/scheduler/cast.h"

#define MASTER ATTEMPT(1, 1)

static void set_up(void)
{
    stage_start(ONE_QUEUE MANAGER "rm.container-allocation.expiry-interval-ms=5000");
}

TestSuite(masters, .timeout = 60, .init = set_up, .fini = close_stage);

Test(masters, one_must_have_been_launched_and_must_register)
{
    add_master(MASTER);
    EXPECT_ANSWER("master.action", "SHUT_DOWN");
    submit(APP(1), "");
    add_master(MASTER);
    EXPECT_ANSWER("master.action", "SHUT_DOWN");
    add_node("n1", "");
    beat("n1", "");
    allocate(MASTER, "");
    EXPECT_ANSWER("master.action", "REGISTER");
    DO("finish_master", "'attempt':'" MASTER "'");
    EXPECT_ANSWER("master.action", "REGISTER");
    for (int i = 0; i < 2; i++) {
        add_master(MASTER);
        EXPECT_ANSWER("master.response_id", "0");
        EXPECT_ANSWER("master.queue", "root.default");
    }
    allocate(MASTER, "'progress':7");
    EXPECT_ANSWER("master.headroom.memory", "7168");
    EXPECT_ANSWER("master.cluster_nodes", "1");
    EXPECT_TEXT(app_part(APP(1), "progress"), "1.0");
    EXPECT_ANSWER("apps.0.host", "n1");
}

Test(masters, a_repeat_gets_the_lost_answer_and_asks_for_nothing_more)
{
    run_app("");
    allocate(MASTER, "'asks':[" ASK(1024, 1) "]");
    beat("n1", ENDED(CONTAINER(1, 1, 2), 0));
    for (int i = 0; i < 2; i++) {
        allocate(MASTER, "'response_id':3,'asks':[" ASK(1024, 1) "]");
        EXPECT_ANSWER("master.response_id", "4");
        EXPECT_ANSWER("master.allocated.*.id", CONTAINER(1, 1, 3));
        EXPECT_ANSWER("master.completed.*.container_id", CONTAINER(1, 1, 2));
        beat("n1", "");
    }
    allocate(MASTER, "");
    EXPECT_ANSWER("master.allocated.*.id", CONTAINER(1, 1, 4));
    EXPECT_WITHIN(stage_call("allocate", "'attempt':'" MASTER "','response_id':3"), "the last answer had 5");
}

Test(masters, a_repeat_still_has_a_container_whose_node_has_left)
{
    run_app("");
    add_node("n2", "");
    allocate(MASTER, "'asks':[" ASK(1024, 1) "]");
    beat("n2", "");
    for (int i = 0; i < 2; i++) {
        allocate(MASTER, "'response_id':3");
        EXPECT_ANSWER("master.allocated.*.id", CONTAINER(1, 1, 3));
        EXPECT_WITHIN(answered("master.allocated.0.node_http_address"), "n2");
        DO("unregister_node", "'host':'n2','port':1");
    }
}

Test(masters, a_bad_request_changes_nothing)
{
    new_stage(ONE_QUEUE DOMINANT "yarn.resource-types=disk\nyarn.resource-types.disk.units=Mi\n"
                                 "yarn.resource-types.disk.maximum-allocation=4096");
    run_app("");
#define GOOD "'releases':['" CONTAINER(1, 1, 2) "'],'asks':[" ASK(1024, 1)
#define DISK(value, units)                                                                                             \
    "{'resource_name':'*','num_containers':1,'capability':{'resource_value_map':[{'key':'disk','value':" #value        \
    ",'units':'" units "'}]}}"
    static const char *const cases[][2] = {
        {GOOD "," ASK(-1, 1) "]", "allocate: ask 2: memory-mb is -1"},
        {GOOD "," ASK(8193, 1) "]", "above the maximum allocation of 8192"},
        {GOOD "," ASK(1024, -1) "]", "its count is -1"},
        {GOOD "," DISK(5, "Gi") "]", "disk is 5120, above"},
        {GOOD "," DISK(1, "furlongs") "]", "in units of \"furlongs\""},
        {GOOD ",{}]", "must be a host, a rack or \"*\""},
        {GOOD ",{'resource_name':'n1','node_label_expression':'gpu'}]", "only a request for \"*\""},
        {GOOD ",{'resource_name':'*','node_label_expression':'gpu'}]", "yarn.node-labels.enabled is false"},
        {GOOD ",{'resource_name':'*','execution_type_request':{'execution_type':2,'enforce_execution_type':true}}]",
         "only guaranteed"},
        {GOOD "],'blacklist_additions':['*']", "cannot be blacklisted"},
        {"'releases':['" CONTAINER(1, 1, 2) "','" CONTAINER(2, 1, 1) "']", "not this attempt's"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_WITHIN(stage_call("allocate", "'attempt':'" MASTER "',%s", cases[i][0]), cases[i][1]);
        cr_expect_eq(stage.error.code, BOBBIN_MALFORMED);
    }
    beat("n1", "");
    EXPECT_TEXT(listed("containers", "*.container.id"), CONTAINER(1, 1, 1) " " CONTAINER(1, 1, 2));

    DO("register_node", "'id':'n2:1','total':{'memory':1024,'virtual_cores':1,"
                        "'resource_value_map':[{'key':'disk','value':4,'units':'Gi'}]}");
    allocate(MASTER, "'asks':[" DISK(2, "Gi") "]");
    beat("n2", "");
    allocate(MASTER, "");
    EXPECT_ANSWER("master.allocated.0.resource.resource_value_map", "{'key':'disk','value':'2048','units':'Mi'}");
}

Test(masters, after_the_wait_the_largest_node_lowers_the_maximum)
{
    DO("register_node", "'id':'small:1','total':{'memory':2048,'virtual_cores':2}");
    DO("register_node", "'id':'large:1','total':{'memory':4096,'virtual_cores':1}");
    static const char *const maxima[] = {"8192 4", "4096 2", "2048 2", "8192 4"};
    for (size_t step = 0; step < COUNT_OF(maxima); step++) {
        if (step >= 2)
            DO("unregister_node", "'host':'%s','port':1", step == 2 ? "large" : "small");
        stage_wait(step == 0 ? 10000 : 1);
        DO("new_app", " ");
        EXPECT_TEXT(arena_printf(&arena, "%s %s", answered("maximum_allocation.memory"),
                                 answered("maximum_allocation.virtual_cores")),
                    maxima[step]);
    }
}

Test(masters, an_ask_takes_the_apps_label_and_then_the_queues)
{
    new_stage(TWO_QUEUES GPU_LABEL "root.a.default-node-label-expression=gpu");
    submit(APP(1), "'queue':'a','unmanaged_am':true");
    submit(APP(2), "'queue':'a','unmanaged_am':true,'node_label_expression':''");
    add_master(ATTEMPT(1, 1));
    add_master(ATTEMPT(2, 1));
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 1) "]");
    allocate(ATTEMPT(2, 1), "'asks':[" ASK(1024, 2) "]");
    EXPECT_TEXT(listed("queues", "1.partitions.*.pending_containers"), "2 1");
}

Test(masters, a_released_container_keeps_its_room_only_while_it_runs)
{
    run_app("");
    allocate(MASTER, "'asks':[" ASK(2048, 1) "]");
    beat("n1", "");
    allocate(MASTER, "");
    allocate(MASTER, "'releases':['" CONTAINER(1, 1, 2) "','" CONTAINER(1, 1, 3) "']");
    EXPECT_ANSWER("master.completed.*.exit_status", "-100 -100");
    EXPECT_TEXT(listed("queues", "1.partitions.0.used.memory"), "1024");
    EXPECT_TEXT(listed("nodes", "0.used.memory"), "2048");
    beat("n1", RUNNING(CONTAINER(1, 1, 3)));
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 2) " " CONTAINER(1, 1, 3));
    beat("n1", ENDED(CONTAINER(1, 1, 2), 143));
    EXPECT_TEXT(listed("nodes", "0.used.memory"), "1024");
    allocate(MASTER, "");
    EXPECT_ANSWER("master.completed", "");
}

Test(masters, one_that_releases_its_own_container_ends_its_attempt)
{
    run_app("");
    allocate(MASTER, "'releases':['" CONTAINER(1, 1, 1) "']");
    EXPECT_TEXT(written(), MASTER "=FAILED");
}

Test(masters, a_container_that_is_not_started_expires)
{
    run_app("");
    allocate(MASTER, "'asks':[" ASK(1024, 1) "]");
    beat("n1", "");
    stage_wait(9000);
    allocate(MASTER, "");
    stage_wait(5000);
    EXPECT_TEXT(listed("containers", "2.state"), "CONTAINER_ACQUIRED");
    stage_wait(1);
    allocate(MASTER, "");
    EXPECT_ANSWER("master.completed.*.container_id", CONTAINER(1, 1, 3));
    EXPECT_TEXT(listed("nodes", "0.used.memory"), "2048");
}

Test(masters, a_container_lost_before_its_master_knew_is_asked_for_again)
{
    run_app("");
    add_node("n2", "");
    allocate(MASTER, "'asks':[" ASK(1024, 1) "]");
    beat("n2", "");
    DO("unregister_node", "'host':'n2','port':1");
    beat("n1", "");
    allocate(MASTER, "");
    EXPECT_ANSWER("master.allocated.*.id", CONTAINER(1, 1, 4));
}

Test(masters, a_blacklisted_node_is_passed_over)
{
    run_app("");
    allocate(MASTER, "'asks':[" ASK(1024, 1) "],'blacklist_additions':['n1']");
    beat("n1", "");
    allocate(MASTER, "'blacklist_removals':['n1']");
    EXPECT_ANSWER("master.allocated", "");
    beat("n1", "");
    allocate(MASTER, "");
    EXPECT_ANSWER("master.allocated.*.id", CONTAINER(1, 1, 3));
}

/* Sends 100,000 new hosts, as asks or for the blacklist. */
static const char *name_hosts(int32_t round, bool blacklisted)
{
    enum { HOSTS = 100000 };
    Cluster__Call call =
        stage_parse("allocate", "'attempt':'" MASTER "','response_id':%d,'asks':[" ASK(1024, 1) "]", 2 + round);
    Cluster__Allocate *request = call.allocate;
    Yarn__ResourceRequest ask = *request->asks[0];
    request->n_asks = 0;
    request->asks = NULL;
    for (int i = 0; i < HOSTS; i++) {
        ask.resource_name = bytes_of_text(arena_printf(&arena, "h%d-%d", round, i));
        if (blacklisted)
            ARENA_APPEND(&arena, request->blacklist_additions, request->n_blacklist_additions, ask.resource_name);
        else
            ARENA_APPEND(&arena, request->asks, request->n_asks, arena_copy(&arena, &ask, sizeof ask));
    }
    return stage_send(&call);
}

Test(masters, one_with_a_million_places_must_withdraw_some_before_it_names_more)
{
    run_app("");
    for (int32_t round = 0; round < 10; round++)
        EXPECT_TEXT(name_hosts(round, round > 0), "done");
    EXPECT_WITHIN(name_hosts(10, true), "already has 1000002 groups");
    EXPECT_WITHIN(name_hosts(10, false), "the limit is 1000000");
    allocate(MASTER, "'response_id':12,'asks':[" ASK(1024, 0) "]");
    EXPECT_TEXT(name_hosts(11, false), "done");
}
