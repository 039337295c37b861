/* Warnings, kills and the report of a round through libbobbin, against a real server. */
#include "tests/rpc/fixture.h"

#include <unistd.h>

#define KEY "yarn.resourcemanager.monitor.capacity.preemption."

static struct bobbin_node *node;
static struct bobbin_master *borrower, *claimant;
static struct bobbin_to_master to_master;

static void set_up(void)
{
    server_set_up_with("root.queues=a,b\nroot.a.capacity=50\nroot.b.capacity=50\nroot.a.user-limit-factor=2\n"
                       "yarn.resourcemanager.scheduler.monitor.enable=true\n" KEY "monitoring_interval=10\n" KEY
                       "max_wait_before_kill=1000\n" KEY "natural_termination_factor=1\n" KEY
                       "total_preemption_per_round=1");
}

static void tear_down(void)
{
    bobbin_master_close(borrower);
    bobbin_master_close(claimant);
    bobbin_node_close(node);
    server_tear_down();
}

TestSuite(library_preemption, .init = set_up, .fini = tear_down, .timeout = 60);

/* It asks for one container of 2 GiB for each count. */
static void start_master(const char *queue, int32_t count, struct bobbin_master **out)
{
    char app[BOBBIN_ID_MAX];
    ASSERT_OK(bobbin_new_app(owner, app, &last_error));
    struct bobbin_submission submission = {.id = app, .user = "ann", .queue = queue, .unmanaged = true};
    ASSERT_OK(bobbin_submit(owner, &submission, &last_error));
    const char *attempt = arena_printf(&scratch_arena, "appattempt%s_000001", strchr(app, '_'));
    ASSERT_OK(bobbin_master_open(owner, attempt, out, &last_error));
    cr_assert_null(bobbin_master_warnings(*out)->containers[0]);
    ASSERT_OK(bobbin_master_register(*out, &(struct bobbin_master_info){0}, &to_master, &last_error));
    struct bobbin_ask ask = {.count = count, .size = {.memory_mb = 2048, .vcores = 1}};
    ASSERT_OK(bobbin_master_allocate(*out, &(struct bobbin_allocation){.asks = &ask, .ask_count = 1}, &to_master,
                                     &last_error));
}

static struct bobbin_to_node beat(void)
{
    struct bobbin_to_node to_node;
    ASSERT_OK(bobbin_node_heartbeat(node, &(struct bobbin_heartbeat){0}, &to_node, &last_error));
    return to_node;
}

static const struct bobbin_warnings *poll_borrower(void)
{
    usleep(2000);
    ASSERT_OK(bobbin_master_allocate(borrower, &(struct bobbin_allocation){0}, &to_master, &last_error));
    return bobbin_master_warnings(borrower);
}

static enum bobbin_code describe(void *context, const struct bobbin_preemption_report *report,
                                 struct bobbin_error *error)
{
    (void)error;
    const char **words = context;
    cr_expect(report->time > 0 && !report->observe_only);
    *words =
        arena_printf(&scratch_arena, "%s%s %s %s %ld/%ld %s %s;", *words, report->subject, report->queue, report->user,
                     report->used.memory_mb, report->ideal.memory_mb, report->cause, report->for_queue);
    return BOBBIN_OK;
}

Test(library_preemption, a_master_is_warned_and_then_loses_the_container)
{
    struct bobbin_node_info info = {.total = {.memory_mb = 4096, .vcores = 4}};
    ASSERT_OK(bobbin_node_open(owner, "n1:1", &node, &last_error));
    ASSERT_OK(bobbin_node_register(node, &info, &(struct bobbin_to_node){0}, &last_error));
    start_master("a", 2, &borrower);
    beat();
    beat();
    start_master("b", 1, &claimant);

    const struct bobbin_warnings *warnings;
    while ((warnings = poll_borrower())->containers[0] == NULL)
        cr_assert_eq(to_master.completed_count, 0);
    const char *warned = arena_text(&scratch_arena, bytes_of_text(warnings->containers[0])), *words = "";
    cr_assert(warnings->containers[1] == NULL && warnings->asked_back_count == 1);
    cr_expect(warnings->asked_back[0].count == 2 && warnings->asked_back[0].size.memory_mb == 1024);
    ASSERT_OK(bobbin_list_preemption(connect_as(RPC__ROLE__READER, TCP), describe, &words, &last_error));
    cr_expect_str_eq(words,
                     "QUEUE root  4096/4096  ;QUEUE root.a  4096/2048  ;QUEUE root.b  0/2048  ;"
                     "APP root.a ann 4096/0  ;CONTAINER root.a ann 2048/0 GUARANTEE root.b;",
                     "%s", words);

    while (to_master.completed_count == 0)
        cr_assert_null(poll_borrower()->containers[0]);
    cr_expect(strcmp(to_master.completed[0].id, warned) == 0 && to_master.completed[0].exit_status == -102);
    cr_expect_str_eq(beat().kills[0], warned);
}
