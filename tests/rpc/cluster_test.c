/* libbobbin's calls to the scheduler, against a real server. */
#include "rpc/client/cluster.h"
#include "rpc/client/plain.h"
#include "tests/rpc/fixture.h"

#define TEXTS(...) ((const char *[]){__VA_ARGS__, NULL})

static const struct bobbin_amount one_gpu = {"yarn.io/gpu", 1, ""}, four_gpus = {"yarn.io/gpu", 4, ""};
static const struct bobbin_resource small = {.memory_mb = 1024, .vcores = 1}, large = {8192, 8, &four_gpus, 1};

static struct bobbin_node *node;
static struct bobbin_master *master;
static struct bobbin_to_node to_node;
static struct bobbin_to_master to_master;
static char app[BOBBIN_ID_MAX];
static struct bobbin_container master_container;

static void set_up(void)
{
    static const char settings[] =
        "root.queues=a,b\nroot.a.capacity=75\nroot.b.capacity=25\n"
        "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator\n"
        "yarn.resource-types=yarn.io/gpu\nyarn.cluster.max-application-priority=9\n"
        "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms=0\n";
    server_set_up_with(settings);
}

static void tear_down(void)
{
    bobbin_master_close(master);
    bobbin_node_close(node);
    server_tear_down();
}

TestSuite(library, .init = set_up, .fini = tear_down, .timeout = 60);

static void register_node(struct bobbin_node_info info)
{
    info.total = large;
    if (node == NULL)
        ASSERT_OK(bobbin_node_open(owner, "n1:8041", &node, &last_error));
    ASSERT_OK(bobbin_node_register(node, &info, &to_node, &last_error));
    cr_assert_eq(to_node.order, BOBBIN_CONTINUE, "%s", to_node.reason);
}

static void heartbeat(const struct bobbin_container *containers, size_t count)
{
    struct bobbin_heartbeat beat = {.containers = containers, .container_count = count};
    ASSERT_OK(bobbin_node_heartbeat(node, &beat, &to_node, &last_error));
}

static enum bobbin_code submit_app(struct bobbin_submission submission)
{
    ASSERT_OK(bobbin_new_app(owner, app, &last_error));
    submission.id = app;
    submission.user = "ann";
    submission.master = small;
    return bobbin_submit(owner, &submission, &last_error);
}

static void allocate(struct bobbin_allocation allocation)
{
    ASSERT_OK(bobbin_master_allocate(master, &allocation, &to_master, &last_error));
}

static void ask_for(struct bobbin_ask ask)
{
    allocate((struct bobbin_allocation){.asks = &ask, .ask_count = 1});
}

static const char *kept(const char *text)
{
    return arena_text(&scratch_arena, bytes_of_text(text));
}

static void start_master(void)
{
    register_node((struct bobbin_node_info){0});
    ASSERT_OK(submit_app((struct bobbin_submission){.queue = "a", .name = "sort", .tags = TEXTS("nightly")}));
    heartbeat(NULL, 0);
    cr_assert_eq(to_node.launch_count, 1);
    const struct bobbin_container *launched = &to_node.launches[0].container;
    master_container =
        (struct bobbin_container){.id = kept(launched->id), .attempt = kept(launched->attempt), .size = small};
    ASSERT_OK(bobbin_master_open(owner, launched->attempt, &master, &last_error));
    struct bobbin_master_info info = {.host = "n1", .tracking_url = "http://n1/sort", .rpc_port = 9};
    ASSERT_OK(bobbin_master_register(master, &info, &to_master, &last_error));
}

/* A report lasts only for its visit, so these put what the tests compare into words. */

#define DESCRIBE(out, ...) (*(const char **)(out) = arena_printf(&scratch_arena, __VA_ARGS__), (void)error, BOBBIN_OK)

static enum bobbin_code describe_app(void *out, const struct bobbin_app_report *report, struct bobbin_error *error)
{
    return DESCRIBE(out, "%s %s %s %s %s p%d %.1f %s:%d %ldMB %s", report->name, report->tags[0], report->queue,
                    report->state, report->final_status, report->priority, report->progress, report->host,
                    report->rpc_port, report->used.memory_mb, report->diagnostics);
}

static const char *app_now(void)
{
    const char *words = NULL;
    ASSERT_OK(bobbin_list_apps(owner, app, describe_app, &words, &last_error));
    return words;
}

static enum bobbin_code describe_node(void *out, const struct bobbin_node_report *report, struct bobbin_error *error)
{
    return DESCRIBE(out, "%s %s %s %s %s \"%s\" %ldMB %ldgpu %.0f%% %.0f%% %d %s=%s", report->id, report->state,
                    report->rack, report->http_address, report->version, report->health.report,
                    report->available.memory_mb, report->total.custom[0].value, report->memory_percent,
                    report->cpu_percent, report->opportunistic.queued, report->attributes[0].name,
                    report->attributes[0].value);
}

static enum bobbin_code describe_queue(void *out, const struct bobbin_queue_report *report, struct bobbin_error *error)
{
    return DESCRIBE(out, "%s%s %s %ld %.2f %ldMB, ", *(const char **)out, report->path, report->state, report->apps,
                    report->shares[0].absolute_capacity, report->shares[0].used.memory_mb);
}

static enum bobbin_code describe_container(void *out, const struct bobbin_container_report *report,
                                           struct bobbin_error *error)
{
    return DESCRIBE(out, "%s%s %s %s %d, ", *(const char **)out, report->container.node, report->queue, report->state,
                    report->master);
}

static const char *containers_now(void)
{
    const char *words = "";
    ASSERT_OK(bobbin_list_containers(owner, app, describe_container, &words, &last_error));
    return words;
}

Test(library, a_launch_carries_what_was_submitted)
{
    register_node((struct bobbin_node_info){0});
    ASSERT_OK(submit_app((struct bobbin_submission){
        .queue = "a", .command = TEXTS("run", "it"), .environment = TEXTS("A=b=c", "EMPTY")}));
    heartbeat(NULL, 0);
    const struct bobbin_launch *launch = to_node.launches;
    cr_assert_eq(to_node.launch_count, 1);
    cr_assert_str_eq(arena_printf(&scratch_arena, "%s %s %s %s %s %s", launch->user, launch->container.node,
                                  launch->command[0], launch->command[1], launch->environment[0],
                                  launch->environment[1]),
                     "ann n1:8041 run it A=b=c EMPTY=");
    cr_assert(launch->command[2] == NULL && launch->environment[2] == NULL && to_node.interval_ms == 1000);

    const char *id = kept(launch->container.id);
    heartbeat(&launch->container, 1);
    ASSERT_OK(bobbin_kill(owner, app, NULL, &last_error));
    heartbeat(NULL, 0);
    cr_assert(strcmp(to_node.kills[0], id) == 0 && to_node.kills[1] == NULL);
    cr_assert_str_eq(to_node.finished_apps[0], app);
}

Test(library, a_master_gets_containers_hears_of_their_end_and_finishes)
{
    start_master();
    cr_assert(strcmp(to_master.queue, "root.a") == 0 && to_master.maximum_allocation.memory_mb == 8192);
    ask_for((struct bobbin_ask){.count = 1, .size = {2048, 1, &one_gpu, 1}, .priority = 3, .request_id = 7});
    heartbeat(&master_container, 1);
    allocate((struct bobbin_allocation){.progress = 0.5F});
    cr_assert_eq(to_master.allocated_count, 1);
    struct bobbin_container task = to_master.allocated[0];
    cr_assert(task.size.memory_mb == 2048 && task.size.custom_count == 1 && task.size.custom[0].value == 1);
    cr_assert(task.priority == 3 && task.request_id == 7 && to_master.cluster_nodes == 1);
    cr_assert_str_eq(app_now(), "sort nightly root.a RUNNING UNDEFINED p0 0.5 n1:9 3072MB ");
    cr_assert_str_eq(containers_now(), "n1:8041 root.a RUNNING 1, n1:8041 root.a ACQUIRED 0, ");

    task = (struct bobbin_container){.id = kept(task.id), .ended = true, .exit_status = 3, .diagnostics = "oops"};
    heartbeat(&task, 1);
    allocate((struct bobbin_allocation){0});
    cr_assert(to_master.completed_count == 1 && to_master.completed[0].exit_status == 3);
    cr_assert(strcmp(to_master.completed[0].id, task.id) == 0 &&
              strcmp(to_master.completed[0].diagnostics, "oops") == 0);
    ASSERT_OK(bobbin_master_finish(master, BOBBIN_APP_FAILED, "a task failed", NULL, &to_master, &last_error));
    cr_assert(strstr(app_now(), "FINISHED FAILED") != NULL && strstr(app_now(), "a task failed") != NULL, "%s",
              app_now());
}

Test(library, a_master_can_release_what_its_last_answer_gave)
{
    start_master();
    ask_for((struct bobbin_ask){.count = 1, .size = small});
    heartbeat(NULL, 0);
    allocate((struct bobbin_allocation){0});
    const char *const *releases = TEXTS(to_master.allocated[0].id);
    struct bobbin_allocation wrong = {.releases = releases, .blacklist_additions = TEXTS("*")};
    ASSERT_FAILS(bobbin_master_allocate(master, &wrong, &to_master, &last_error), BOBBIN_MALFORMED, "blacklisted");
    allocate((struct bobbin_allocation){.releases = releases});
    cr_assert(to_master.completed_count == 1 && to_master.completed[0].exit_status == -100);
}

Test(library, after_a_failure_neither_the_lost_answer_nor_the_next_call_goes_unheard)
{
    start_master();
    ask_for((struct bobbin_ask){.count = 1, .size = small, .request_id = 1});
    heartbeat(NULL, 0);
    struct bobbin_allocation wrong = {.blacklist_additions = TEXTS("*")};
    cr_assert_neq(bobbin_master_allocate(master, &wrong, &to_master, &last_error), BOBBIN_OK);
    Cluster__Allocate unanswered = CLUSTER__ALLOCATE__INIT; /* As if that call had got through after all. */
    Cluster__Answer *lost;
    MESSAGE_SET(&unanswered, response_id, 1);
    ASSERT_OK(attempt_id_from_text(&scratch_arena, master_container.attempt, &unanswered.attempt, &last_error));
    ASSERT_OK(cluster_call(owner, &(Cluster__Call){CLUSTER_CALL(ALLOCATE, allocate, &unanswered)}, &scratch_arena,
                           &lost, &last_error));
    cr_assert_eq(lost->master->n_allocated, 1);

    ask_for((struct bobbin_ask){.count = 1, .size = small, .request_id = 2});
    cr_assert(to_master.allocated_count == 1 && to_master.allocated[0].request_id == 1);
    heartbeat(NULL, 0);
    allocate((struct bobbin_allocation){0});
    cr_assert(to_master.allocated_count == 1 && to_master.allocated[0].request_id == 2);
}

Test(library, after_a_restart_a_node_and_a_master_are_told_to_register_and_carry_on)
{
    start_master();
    stop_server();
    start_server();
    heartbeat(NULL, 0);
    allocate((struct bobbin_allocation){0});
    cr_assert(to_node.order == BOBBIN_REGISTER && to_master.order == BOBBIN_REGISTER && *to_master.reason != '\0');
    register_node((struct bobbin_node_info){.containers = &master_container, .container_count = 1, .apps = TEXTS(app)});
    cr_assert_eq(to_node.epoch, 1);
    ASSERT_OK(bobbin_master_register(master, &(struct bobbin_master_info){0}, &to_master, &last_error));
    allocate((struct bobbin_allocation){0});
    cr_assert_eq(to_master.order, BOBBIN_CONTINUE);
    cr_assert_str_eq(containers_now(), "n1:8041 root.a RUNNING 1, ");
}

static void restart_and_register(void)
{
    stop_server();
    start_server();
    register_node((struct bobbin_node_info){.containers = &master_container, .container_count = 1});
    heartbeat(NULL, 0);
    ASSERT_OK(bobbin_master_register(master, &(struct bobbin_master_info){0}, &to_master, &last_error));
}

Test(library, a_node_brings_an_end_back_after_each_restart_until_its_master_has_it)
{
    start_master();
    ask_for((struct bobbin_ask){.count = 1, .size = small});
    heartbeat(&master_container, 1);
    allocate((struct bobbin_allocation){0});
    struct bobbin_container task = {
        .id = kept(to_master.allocated[0].id), .ended = true, .exit_status = 3, .diagnostics = "oops"};
    heartbeat(&task, 1);
    restart_and_register();
    restart_and_register();
    allocate((struct bobbin_allocation){0});
    cr_assert(to_master.completed_count == 1 && to_master.completed[0].exit_status == 3);
    cr_assert(strcmp(to_master.completed[0].id, task.id) == 0 &&
              strcmp(to_master.completed[0].diagnostics, "oops") == 0);

    allocate((struct bobbin_allocation){0});
    heartbeat(NULL, 0);
    restart_and_register();
    allocate((struct bobbin_allocation){0});
    cr_assert(to_master.order == BOBBIN_CONTINUE && to_master.completed_count == 0);
}

Test(library, an_app_is_moved_reprioritised_and_killed)
{
    start_master();
    ASSERT_FAILS(bobbin_move(owner, app, "c", &last_error), BOBBIN_NOT_FOUND, "\"c\"");
    ASSERT_OK(bobbin_move(owner, app, "b", &last_error));
    ASSERT_OK(bobbin_reprioritise(owner, app, 4, &last_error));
    const char *queues = "";
    ASSERT_OK(bobbin_list_queues(owner, describe_queue, &queues, &last_error));
    cr_assert_str_eq(queues, "root RUNNING 1 1.00 1024MB, root.a RUNNING 0 0.75 0MB, root.b RUNNING 1 0.25 1024MB, ");
    ASSERT_OK(bobbin_kill(owner, app, "enough", &last_error));
    cr_assert(strstr(app_now(), "root.b KILLED KILLED p4") != NULL && strstr(app_now(), "enough") != NULL, "%s",
              app_now());
    allocate((struct bobbin_allocation){0});
    cr_assert_eq(to_master.order, BOBBIN_SHUT_DOWN);
}

Test(library, a_node_report_has_what_the_node_said)
{
    register_node((struct bobbin_node_info){.physical = {.memory_mb = 10000, .vcores = 10},
                                            .http_port = 8042,
                                            .rack = "/r1",
                                            .version = "3.4",
                                            .attributes = &(struct bobbin_attribute){"nm.yarn.io", "os", "linux"},
                                            .attribute_count = 1});
    struct bobbin_heartbeat beat = {.health = &(struct bobbin_health){.report = "fine"},
                                    .node_utilization = &(struct bobbin_utilization){2500, 0, 5},
                                    .opportunistic = &(struct bobbin_opportunistic){.queued = 6}};
    ASSERT_OK(bobbin_node_heartbeat(node, &beat, &to_node, &last_error));
    const char *words = NULL;
    ASSERT_OK(bobbin_list_nodes(connect_as(RPC__ROLE__READER, TLS), describe_node, &words, &last_error));
    cr_assert_str_eq(words, "n1:8041 RUNNING /r1 n1:8042 3.4 \"fine\" 8192MB 4gpu 25% 50% 6 os=linux");
    ASSERT_OK(bobbin_node_unregister(node, &last_error));
    cr_assert_not(status_now().holder_live);
}

static enum bobbin_code count_app(void *count, const struct bobbin_app_report *report, struct bobbin_error *error)
{
    return ++*(int *)count < 1000 ? BOBBIN_OK : error_set(error, BOBBIN_FAILED, "%s is one too many", report->id);
}

Test(library, a_list_goes_on_over_pages_and_ends_when_a_visit_fails)
{
    char *name = memset(arena_alloc(&scratch_arena, 16000), 'x', 16000);
    name[15999] = '\0';
    for (int i = 0; i < 150; i++)
        ASSERT_OK(submit_app((struct bobbin_submission){.queue = "a", .name = name}));
    int count = 0;
    ASSERT_OK(bobbin_list_apps(owner, NULL, count_app, &count, &last_error));
    cr_assert_eq(count, 150);
    count = 998;
    ASSERT_FAILS(bobbin_list_apps(owner, NULL, count_app, &count, &last_error), BOBBIN_FAILED, "_0002 is one too many");
}

Test(library, refusals_and_bad_ids_are_named)
{
    ASSERT_FAILS(submit_app((struct bobbin_submission){.queue = "root"}), BOBBIN_DENIED, "was refused");
    ASSERT_FAILS(submit_app((struct bobbin_submission){.context = "\xff", .context_size = 1}), BOBBIN_MALFORMED,
                 "context");
    ASSERT_FAILS(bobbin_submit(owner, &(struct bobbin_submission){0}, &last_error), BOBBIN_MALFORMED, "application_");
    ASSERT_FAILS(bobbin_kill(owner, NULL, NULL, &last_error), BOBBIN_MALFORMED, "application_");
    ASSERT_FAILS(bobbin_master_open(owner, app, &master, &last_error), BOBBIN_MALFORMED, "appattempt_");
    ASSERT_FAILS(bobbin_node_open(owner, "n1", &node, &last_error), BOBBIN_MALFORMED, "host:8041");
    register_node((struct bobbin_node_info){0});
    struct bobbin_heartbeat beat = {.containers = &(struct bobbin_container){.id = "c\n1"}, .container_count = 1};
    ASSERT_FAILS(bobbin_node_heartbeat(node, &beat, &to_node, &last_error), BOBBIN_MALFORMED, "\"c\\x0a1\"");
}
