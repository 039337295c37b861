/* Short ways to play clients, masters and nodes on the stage. Each asserts that its call is accepted. */
#ifndef TESTS_SCHEDULER_CAST_H
#define TESTS_SCHEDULER_CAST_H

#include "tests/records/fixtures.h"
#include "tests/support/stage.h"

#define APP(number) "application_1_000" #number
#define ATTEMPT(app, number) "appattempt_1_000" #app "_00000" #number
#define CONTAINER(app, attempt, number) "container_1_000" #app "_0" #attempt "_00000" #number
/* Of the run after one restart. */
#define LATER_CONTAINER(app, attempt, number) "container_e01_1_000" #app "_0" #attempt "_00000" #number

#define RUNNING(id) "{'container_id':'" id "','state':'c_running','capability':{'memory':1024,'virtual_cores':1}}"
#define ENDED(id, status) "{'container_id':'" id "','state':'c_complete','exit_status':" #status "}"
#define LISTED(status) "{'status':" status "}"
#define ASK(memory, count)                                                                                             \
    "{'priority':{'priority':1},'resource_name':'*','capability':{'memory':" #memory "},'num_containers':" #count "}"

#define MANAGER "yarn.resourcemanager."
#define ROOMY "maximum-am-resource-percent=1\nper-node-heartbeat.maximum-offswitch-assignments=100\n"
#define ONE_QUEUE ROOMY "root.queues=default\nroot.default.capacity=100\n"
#define TWO_QUEUES ROOMY "root.queues=a,b\nroot.a.capacity=50\nroot.b.capacity=50\n"
#define GPU_LABEL                                                                                                      \
    "yarn.node-labels.enabled=true\nroot.accessible-node-labels.gpu.capacity=100\nroot.a.accessible-node-labels=gpu\n" \
    "root.a.accessible-node-labels.gpu.capacity=100\nroot.b.accessible-node-labels= \n"
#define DOMINANT "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator\n"

#define DO(...)                                                                                                        \
    do {                                                                                                               \
        const char *result = stage_call(__VA_ARGS__);                                                                  \
        cr_assert_str_eq(result, "done", "%s", result);                                                                \
    } while (0)
#define EXPECT_ANSWER(path, expected) EXPECT_TEXT(answered(path), expected)

static inline void close_stage(void)
{
    stage_close();
    free_arena();
}

/* With an empty store. */
static inline void new_stage(const char *conf)
{
    stage_close();
    stage_start(conf);
}

static inline const char *then(const char *more)
{
    return arena_printf(&arena, "%s%s", more[0] == '\0' ? "" : ",", more);
}

/* Of user "ann", with a master of 1,024 MiB. `more` is further fields of the context. */
static inline const char *try_submit(const char *app, const char *more)
{
    return stage_call("submit",
                      "'user':'ann','context':{'application_id':'%s','resource':{'memory':1024,'virtual_cores':1},"
                      "'am_container_spec':{'command':['run " SAMPLE_SECRET "']}%s}",
                      app, then(more));
}

static inline void submit(const char *app, const char *more)
{
    cr_assert_str_eq(try_submit(app, more), "done", "%s", stage.error.message);
}

/* With 8 GiB, on port 1. */
static inline void add_node(const char *host, const char *more)
{
    DO("register_node", "'id':'%s:1','http_port':80,'total':{'memory':8192,'virtual_cores':8}%s", host, then(more));
}

static inline void beat(const char *host, const char *statuses)
{
    DO("heartbeat", "'id':'%s:1','containers':[%s]", host, statuses);
}

static inline void allocate(const char *attempt, const char *more)
{
    DO("allocate", "'attempt':'%s'%s", attempt, then(more));
}

static inline void add_master(const char *attempt)
{
    DO("register_master", "'attempt':'%s','host':'n1','rpc_port':7,'tracking_url':'http://n1/'", attempt);
}

static inline const char *app_part(const char *app, const char *path)
{
    DO("list_apps", "'app':'%s'", app);
    return answered(arena_printf(&arena, "apps.0.%s", path));
}

static inline const char *app_state(const char *app)
{
    return app_part(app, "yarn_application_state");
}

static inline const char *listed(const char *kind, const char *path)
{
    DO(arena_printf(&arena, "list_%s", kind), " ");
    return answered(arena_printf(&arena, "%s.%s", kind, path));
}

/* App 1, with its master and one more container running on node n1. */
static inline void run_app(const char *more)
{
    add_node("n1", "");
    submit(APP(1), more);
    beat("n1", "");
    add_master(ATTEMPT(1, 1));
    allocate(ATTEMPT(1, 1), "'asks':[" ASK(1024, 1) "]");
    beat("n1", RUNNING(CONTAINER(1, 1, 1)));
    allocate(ATTEMPT(1, 1), "");
    beat("n1", RUNNING(CONTAINER(1, 1, 2)));
    written();
}

#endif
