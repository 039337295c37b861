#include "records/ids.h"
#include "scheduler/cluster/bounds.h"
#include "tests/scheduler/cast.h"

#define CONF                                                                                                           \
    ONE_QUEUE "yarn.nm.liveness-monitor.expiry-interval-ms=60000\n" MANAGER                                            \
              "nodemanager-graceful-decommission-timeout-secs=30\n"
#define BOTH_RUNNING "'containers':[" LISTED(RUNNING(CONTAINER(1, 1, 1))) "," LISTED(RUNNING(CONTAINER(1, 1, 2))) "]"

static void set_up(void)
{
    stage_start(CONF);
}

TestSuite(nodes, .timeout = 60, .init = set_up, .fini = close_stage);

static const char *cluster_memory(void)
{
    return listed("queues", "0.partitions.0.guaranteed.memory");
}

Test(nodes, a_bad_or_small_one_is_refused)
{
#define NODE "'id':'n1:1','total':{'memory':1024,'virtual_cores':1}"
    EXPECT_WITHIN(stage_call("register_node", " "), "needs the node's id");
    EXPECT_WITHIN(stage_call("heartbeat", "'id':'%0256d:1'", 0), "its host has 256 bytes");
    EXPECT_WITHIN(stage_call("register_node", "'id':'n1:1','total':{'memory':-1}"), "its total: memory-mb is -1");
    EXPECT_WITHIN(stage_call("register_node", NODE ",'labels':['a','b']"), "may have one");
    EXPECT_WITHIN(stage_call("register_node", NODE ",'labels':['a']"), "yarn.node-labels.enabled is false");
    EXPECT_WITHIN(stage_call("register_node", NODE ",'rack':'*'"), "nor the rack");
    DO("register_node", "'id':'n1:1','total':{'memory':1023,'virtual_cores':1}");
    EXPECT_ANSWER("node.action", "SHUT_DOWN");
    beat("n1", "");
    EXPECT_ANSWER("node.action", "REGISTER");
    cr_expect_not(scheduler_has_nodes(stage.scheduler));
}

Test(nodes, a_list_past_the_limit_is_refused_unread)
{
    Cluster__Call join = stage_parse("register_node", NODE), heartbeat = stage_parse("heartbeat", "'id':'n1:1'");
    join.register_node->n_containers = heartbeat.heartbeat->n_containers = LIST_MAX + 1;
    EXPECT_TEXT(stage_send(&join), "register_node: it has 100001 containers, and the limit is 100000");
    EXPECT_WITHIN(stage_send(&heartbeat), "100001 containers");
    cr_expect_eq(stage.error.code, BOBBIN_TOO_LARGE);
}

Test(nodes, launches_that_would_make_an_answer_too_large_come_with_the_next)
{
    add_node("n1", "");
    for (int i = 1; i <= 3; i++)
        DO("submit",
           "'user':'ann','context':{'application_id':'application_1_%d','resource':{},"
           "'am_container_spec':{'command':['%0*d']}}",
           i, PAGE_BYTES / 2, 0);
    beat("n1", "");
    cr_expect_eq(stage.answer.node->n_launches, 2);
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(3, 1, 1));
}

Test(nodes, a_repeated_heartbeat_gets_the_lost_orders)
{
    run_app("");
    DO("kill", "'app':'" APP(1) "'");
    submit(APP(2), "");
    for (int i = 0; i < 2; i++) {
        DO("heartbeat", "'id':'n1:1','response_id':3");
        EXPECT_ANSWER("node.response_id", "4");
        EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(2, 1, 1));
        EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1) " " CONTAINER(1, 1, 2));
        EXPECT_ANSWER("node.finished_apps", APP(1));
    }
    beat("n1", "");
    EXPECT_ANSWER("node.response_id", "5");
    cr_expect_eq(stage.answer.node->n_launches + stage.answer.node->n_kills + stage.answer.node->n_finished_apps, 0);
}

Test(nodes, registering_again_brings_back_the_orders_of_a_lost_answer)
{
    run_app("");
    DO("kill", "'app':'" APP(1) "'");
    submit(APP(2), "");
    beat("n1", "");
    add_node("n1", BOTH_RUNNING);
    add_node("n1", BOTH_RUNNING);
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(2, 1, 1));
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1) " " CONTAINER(1, 1, 2));
    EXPECT_ANSWER("node.finished_apps", APP(1));
}

Test(nodes, one_that_registers_again_keeps_what_it_lists_and_can_change_size)
{
    run_app("");
    DO("register_node", "'id':'n1:1','total':{'memory':4096,'virtual_cores':4},"
                        "'containers':[" LISTED(RUNNING(CONTAINER(1, 1, 1))) "]");
    EXPECT_TEXT(cluster_memory(), "4096");
    allocate(ATTEMPT(1, 1), "");
    EXPECT_ANSWER("master.completed.*.container_id", CONTAINER(1, 1, 2));
    EXPECT_TEXT(written(), "");
    add_node("n1", "");
    EXPECT_TEXT(written(), ATTEMPT(1, 1) "=FAILED");
    EXPECT_TEXT(listed("nodes", "*.available.memory"), "8192");
}

Test(nodes, one_that_loses_count_starts_empty)
{
    run_app("");
    DO("heartbeat", "'id':'n1:1','response_id':0");
    EXPECT_ANSWER("node.action", "REGISTER");
    EXPECT_TEXT(listed("nodes", "*.state"), "NODE_REBOOTED");
    EXPECT_TEXT(stored(ATTEMPT(1, 1), "am_container_exit_status"), "-100");
    add_node("n1", BOTH_RUNNING);
    beat("n1", "");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1) " " CONTAINER(1, 1, 2));
    EXPECT_TEXT(listed("nodes", "*.state"), "NODE_RUNNING");
}

Test(nodes, a_silent_one_is_lost)
{
    run_app("");
    stage_wait(40000);
    beat("n1", "");
    stage_wait(60000);
    EXPECT_TEXT(listed("nodes", "*.state"), "NODE_RUNNING");
    stage_wait(1);
    EXPECT_TEXT(listed("nodes", "*.state"), "NODE_LOST");
    EXPECT_ANSWER("nodes.0.http_address", "");
    EXPECT_ANSWER("nodes.0.used", "");
    EXPECT_ANSWER("nodes.0.total.memory", "8192");
    EXPECT_TEXT(cluster_memory(), "0");
    EXPECT_TEXT(app_part(APP(1), "currentApplicationAttemptId"), ATTEMPT(1, 2));
}

Test(nodes, an_unhealthy_one_loses_its_containers_and_offers_nothing_until_it_is_well)
{
    run_app("");
    DO("heartbeat", "'id':'n1:1','health':{'healthy':false,'report':'disk','time':5}");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1) " " CONTAINER(1, 1, 2));
    beat("n1", "");
    EXPECT_ANSWER("node.launches", "");
    add_node("n2", "'health':{'healthy':false}");
    EXPECT_TEXT(listed("nodes", "*.state"), "NODE_UNHEALTHY NODE_UNHEALTHY");
    EXPECT_ANSWER("nodes.0.health", "{'healthy':false,'report':'disk','time':'5'}");
    EXPECT_TEXT(cluster_memory(), "0");
    DO("heartbeat", "'id':'n1:1','health':{}");
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(1, 2, 1));
}

Test(nodes, an_excluded_one_takes_no_more_and_leaves_when_its_apps_are_done)
{
    run_app("");
    add_node("n2", "");
    EXPECT_TEXT(stage_configure(CONF, "n1"), "done");
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 1) "]");
    beat("n1", ENDED(CONTAINER(1, 1, 2), 0));
    EXPECT_TEXT(listed("nodes", "*.state"), "NODE_DECOMMISSIONING NODE_RUNNING");
    EXPECT_ANSWER("nodes.*.total.memory", "1024 8192");
    DO("finish_master", "'attempt':'" ATTEMPT(1, 1) "'");
    beat("n1", ENDED(CONTAINER(1, 1, 1), 0));
    EXPECT_ANSWER("node.action", "SHUT_DOWN");
    add_node("n1", "");
    EXPECT_ANSWER("node.action", "SHUT_DOWN");
    EXPECT_TEXT(listed("nodes", "*.state"), "NODE_RUNNING NODE_DECOMMISSIONED");
}

Test(nodes, decommissioning_waits_for_an_apps_files_until_the_timeout)
{
    run_app("");
    add_node("n2", "'apps':['" APP(1) "']");
    EXPECT_TEXT(stage_configure(CONF, "n2"), "done");
    stage_wait(29999);
    beat("n2", "");
    EXPECT_ANSWER("node.action", "CONTINUE");
    stage_wait(1);
    beat("n2", "");
    EXPECT_ANSWER("node.action", "SHUT_DOWN");
}

Test(nodes, one_that_is_admitted_again_gets_its_size_back)
{
    run_app("");
    EXPECT_TEXT(stage_configure(CONF, "n1"), "done");
    beat("n1", "");
    EXPECT_TEXT(cluster_memory(), "2048");
    EXPECT_TEXT(stage_configure(CONF, ""), "done");
    stage_wait(30001);
    EXPECT_TEXT(cluster_memory(), "8192");
    submit(APP(2), "");
    beat("n1", "");
    EXPECT_ANSWER("node.launches.*.container.id", CONTAINER(2, 1, 1));
}

Test(nodes, a_label_puts_it_in_a_partition)
{
    new_stage(TWO_QUEUES GPU_LABEL);
    run_app("'queue':'a'");
    add_node("n1", BOTH_RUNNING ",'labels':['gpu']");
    EXPECT_TEXT(listed("nodes", "0.labels"), "gpu");
    EXPECT_TEXT(listed("queues", "1.partitions.*.used.memory"), "0 2048");
}

Test(nodes, an_unknown_container_is_killed_unless_it_is_opportunistic)
{
    add_node("n1", "");
    beat("n1", RUNNING(CONTAINER(1, 1, 1)) ",{'container_id':'" CONTAINER(1, 1, 2) "','executionType':2},{}");
    EXPECT_ANSWER("node.kills", CONTAINER(1, 1, 1));
    EXPECT_ANSWER("node.finished_apps", APP(1));
}

Test(nodes, the_report_has_every_field_of_node_info)
{
    run_app("");
    stage_start(NULL);
    add_node("n1", "'rack':'/r','version':'3.4','physical':{'memory':16000,'virtual_cores':8},"
                   "'attributes':[{'prefix':'p','name':'os','value':'linux'}],'containers':["
                   "{'status':" RUNNING(CONTAINER(1, 1, 1)) ",'allocation_tags':['z','a']},"
                                                            "{'status':" RUNNING(
                                                                CONTAINER(1, 1, 2)) ",'allocation_tags':['z']}]");
    DO("heartbeat", "'id':'n1:1','node_utilization':{'physical_memory_mb':4000,'virtual_memory_mb':5,'cpu':4},"
                    "'containers_utilization':{'cpu':1},'opportunistic':{'running':1,'used_memory_gb':2}");
    beat("n1", "");
    EXPECT_TEXT(listed("nodes", "0"),
                "{'id':'n1:1','rack':'/r','state':'NODE_RUNNING','http_address':'n1:80','version':'3.4',"
                "'health':{'healthy':true,'report':'','time':'1000'},'containers':2,"
                "'used':{'memory':'2048','virtual_cores':2},'available':{'memory':'6144','virtual_cores':6},"
                "'total':{'memory':'8192','virtual_cores':8},'memory_utilization':25.0,'cpu_utilization':50.0,"
                "'opportunistic':{'running':1,'queued':0,'used_memory_gb':'2','used_vcores':0},"
                "'attributes':[{'prefix':'p','name':'os','type':'STRING','value':'linux'}],"
                "'allocation_tags':[{'tag':'a','count':'1'},{'tag':'z','count':'2'}],"
                "'node_utilization':{'physical_memory_mb':4000,'virtual_memory_mb':5,'cpu':4.0},"
                "'containers_utilization':{'physical_memory_mb':0,'virtual_memory_mb':0,'cpu':1.0}}");
}

Test(nodes, utilisation_falls_back_on_the_total_and_one_core)
{
    add_node("n1", "");
    add_node("n2", "'physical':{'memory':0,'virtual_cores':0}");
    for (int i = 1; i <= 2; i++)
        DO("heartbeat", "'id':'n%d:1','node_utilization':{'physical_memory_mb':4096,'cpu':4}", i);
    EXPECT_TEXT(listed("nodes", "*.memory_utilization"), "50.0 0.0");
    EXPECT_ANSWER("nodes.*.cpu_utilization", "400.0 0.0");
}

Test(nodes, only_the_latest_inactive_ones_are_kept)
{
    Cluster__Call join = stage_parse("register_node", NODE), leave = stage_parse("unregister_node", "'host':'n1'");
    for (int port = 1; port <= INACTIVE_NODES_MAX + 1; port++) {
        join.register_node->id->port = leave.unregister_node->port = port;
        stage_send(&join);
        stage_send(&leave);
    }
    DO("list_nodes", " ");
    cr_expect_eq(stage.answer.nodes[0]->id->port, 2);
    cr_expect_eq(stage.answer.nodes[0]->state, CLUSTER__NODE_STATE__NODE_SHUTDOWN);
}
