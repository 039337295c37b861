/* Plays a busy cluster with as many apps as nodes, and prints its node heartbeats a second. In a round every node and
 * every master calls once. A master keeps TASKS containers going, each of which runs for a few rounds, so about one
 * container is placed, one starts and one ends for each heartbeat. The echo side makes the same calls on the same
 * connections, but gets its own bytes back. */
#include "tests/bench/floor.h"

#include <bobbin.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTIONS = 16,
    TASKS = 10,
    TASK_ROUNDS = 8, /* With a round each to ask and to fetch, TASKS in all. */
    WARM_ROUNDS = 15,
    TIMED_ROUNDS = 15,
    NODE_SLOTS = 32,
    NODES_IN_A_RACK = 40,
    ECHO_BYTES = 160, /* The mean size of a call. */
};

static const struct bobbin_resource task_size = {.memory_mb = 4096, .vcores = 1};

struct task {
    char id[BOBBIN_ID_MAX];
    int age; /* In heartbeats. */
};

struct node {
    struct bobbin_node *handle;
    pthread_mutex_t mutex; /* Any connection's masters may start tasks here. */
    struct task tasks[NODE_SLOTS];
    size_t task_count;
};

struct app {
    struct bobbin_master *handle;
    int running, wanted;
};

static struct {
    bool echo;
    long size, parents, leaves_each;
    struct node *nodes;
    struct app *apps;
    pthread_barrier_t round_ends;
    double started;
    _Atomic long completed;
} cluster;

static _Thread_local struct bobbin_error error;

static void check(enum bobbin_code code)
{
    if (code != BOBBIN_OK)
        errx(1, "%s", error.message);
}

static void check_order(enum bobbin_order order, const char *reason)
{
    if (order != BOBBIN_CONTINUE)
        errx(1, "%s", reason);
}

static void add_node(struct bobbin *client, long number)
{
    struct node *node = &cluster.nodes[number];
    char id[64], rack[64];
    snprintf(id, sizeof id, "%ld.worker.example.com:8041", number);
    snprintf(rack, sizeof rack, "/rack%ld", number / NODES_IN_A_RACK);
    struct bobbin_node_info info = {.total = {.memory_mb = NODE_SLOTS * task_size.memory_mb, .vcores = NODE_SLOTS},
                                    .rack = rack};
    struct bobbin_to_node answer;
    pthread_mutex_init(&node->mutex, NULL);
    check(bobbin_node_open(client, id, &node->handle, &error));
    check(bobbin_node_register(node->handle, &info, &answer, &error));
    check_order(answer.order, answer.reason);
}

static void add_app(struct bobbin *client, long number)
{
    char id[BOBBIN_ID_MAX], attempt[2 * BOBBIN_ID_MAX], queue[64], user[64];
    snprintf(queue, sizeof queue, "root.p%ld.q%ld", number % cluster.parents,
             number / cluster.parents % cluster.leaves_each);
    snprintf(user, sizeof user, "user%ld", number % 997);
    check(bobbin_new_app(client, id, &error));
    check(bobbin_submit(client, &(struct bobbin_submission){.id = id, .user = user, .queue = queue, .unmanaged = true},
                        &error));
    snprintf(attempt, sizeof attempt, "appattempt%s_000001", strchr(id, '_'));
    struct bobbin_to_master answer;
    check(bobbin_master_open(client, attempt, &cluster.apps[number].handle, &error));
    check(bobbin_master_register(cluster.apps[number].handle, &(struct bobbin_master_info){0}, &answer, &error));
    check_order(answer.order, answer.reason);
}

/* Ages the tasks, and copies out those that start or end now. */
static size_t take_news(struct node *node, struct task news[NODE_SLOTS])
{
    size_t count = 0;
    pthread_mutex_lock(&node->mutex);
    for (size_t i = node->task_count; i-- > 0;) {
        struct task *task = &node->tasks[i];
        if (++task->age == 1 || task->age == TASK_ROUNDS)
            news[count++] = *task;
        if (task->age == TASK_ROUNDS)
            *task = node->tasks[--node->task_count];
    }
    pthread_mutex_unlock(&node->mutex);
    return count;
}

static void heartbeat(struct node *node)
{
    struct task news[NODE_SLOTS];
    struct bobbin_container containers[NODE_SLOTS];
    struct bobbin_utilization utilization = {.physical_memory_mb = 30000, .virtual_memory_mb = 50000, .cpu = 7.5F};
    struct bobbin_heartbeat beat = {containers,   take_news(node, news), &(struct bobbin_health){0},
                                    &utilization, &utilization,          NULL};
    for (size_t i = 0; i < beat.container_count; i++)
        containers[i] = (struct bobbin_container){.id = news[i].id, .ended = news[i].age == TASK_ROUNDS};
    struct bobbin_to_node answer;
    check(bobbin_node_heartbeat(node->handle, &beat, &answer, &error));
    check_order(answer.order, answer.reason);
}

static void start_task(const struct bobbin_container *container)
{
    struct node *node = &cluster.nodes[atol(container->node)];
    pthread_mutex_lock(&node->mutex);
    if (node->task_count == NODE_SLOTS)
        errx(1, "%s is overcommitted", container->node);
    struct task *task = &node->tasks[node->task_count++];
    task->age = 0;
    strcpy(task->id, container->id); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    pthread_mutex_unlock(&node->mutex);
}

/* It asks for one more in each round, so that its tasks do not all end together. */
static void allocate(struct app *app)
{
    app->wanted += app->running + app->wanted < TASKS;
    struct bobbin_ask ask = {.count = app->wanted, .size = task_size, .priority = 20};
    struct bobbin_to_master answer;
    check(bobbin_master_allocate(
        app->handle, &(struct bobbin_allocation){.progress = 0.5F, .asks = &ask, .ask_count = 1}, &answer, &error));
    check_order(answer.order, answer.reason);
    for (size_t i = 0; i < answer.allocated_count; i++) {
        start_task(&answer.allocated[i]);
        app->wanted -= app->wanted > 0;
    }
    app->running += (int)answer.allocated_count - (int)answer.completed_count;
    cluster.completed += (long)answer.completed_count;
}

static void end_round(int round)
{
    // NOLINTNEXTLINE(bugprone-posix-return): one thread does get a negative result.
    if (pthread_barrier_wait(&cluster.round_ends) == PTHREAD_BARRIER_SERIAL_THREAD && round + 1 == WARM_ROUNDS) {
        cluster.started = now();
        cluster.completed = 0;
    }
}

static void *call_bobbin(void *first)
{
    struct bobbin *client;
    check(bobbin_connect(&(struct bobbin_options){.data = "."}, &client, &error));
    for (long i = *(long *)first; i < cluster.size; i += CONNECTIONS) {
        add_node(client, i);
        add_app(client, i);
    }
    pthread_barrier_wait(&cluster.round_ends);
    for (int round = 0; round < WARM_ROUNDS + TIMED_ROUNDS; end_round(round++)) {
        for (long i = *(long *)first; i < cluster.size; i += CONNECTIONS) {
            heartbeat(&cluster.nodes[i]);
            allocate(&cluster.apps[i]);
        }
    }
    return NULL;
}

static void *call_echo(void *first)
{
    nng_socket socket = dial_echo();
    char call[ECHO_BYTES] = {0};
    for (int round = 0; round < WARM_ROUNDS + TIMED_ROUNDS; end_round(round++)) {
        for (long i = *(long *)first; i < cluster.size; i += CONNECTIONS) {
            echo(socket, call, sizeof call);
            echo(socket, call, sizeof call);
        }
    }
    return NULL;
}

static double timed_seconds(void)
{
    pthread_t threads[CONNECTIONS];
    long firsts[CONNECTIONS];
    pthread_barrier_init(&cluster.round_ends, NULL, CONNECTIONS);
    for (long i = 0; i < CONNECTIONS; i++) {
        firsts[i] = i;
        if (pthread_create(&threads[i], NULL, cluster.echo ? call_echo : call_bobbin, &firsts[i]) != 0)
            errx(1, "cannot start a thread");
    }
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_join(threads[i], NULL);
    return now() - cluster.started;
}

int main(int argc, char **argv)
{
    if (argc != 6 || (strcmp(argv[1], "bobbin") != 0 && strcmp(argv[1], "echo") != 0))
        errx(2, "usage: heartbeat bobbin|echo DIRECTORY NODES PARENT_QUEUES LEAVES_EACH");
    cluster.echo = strcmp(argv[1], "echo") == 0;
    cluster.size = atol(argv[3]);
    cluster.parents = atol(argv[4]);
    cluster.leaves_each = atol(argv[5]);
    cluster.nodes = calloc(cluster.size, sizeof *cluster.nodes);
    cluster.apps = calloc(cluster.size, sizeof *cluster.apps);
    if (cluster.nodes == NULL || cluster.apps == NULL || chdir(argv[2]) != 0)
        err(1, "set up in %s", argv[2]);
    if (cluster.echo)
        start_echo_server();
    double seconds = timed_seconds();
    long heartbeats = cluster.size * TIMED_ROUNDS;
    if (!cluster.echo && cluster.completed < heartbeats / 2)
        errx(1, "only %ld containers ended in %ld heartbeats", (long)cluster.completed, heartbeats);
    printf("%.1f\n", (double)heartbeats / seconds);
    return 0;
}
