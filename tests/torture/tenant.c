/* A node and the master of one app, which keep three tasks running until their input ends, and then finish. It prints
 * each container that it starts, and each time that it has registered anew. Usage: tenant URLS CREDENTIALS_FILE */
#include "base/arena.h"

#include <bobbin.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum { TASKS = 3, PAUSE_MS = 10 };

static const struct bobbin_resource size = {.memory_mb = 1024, .vcores = 1};
static struct arena arena;
static struct bobbin_error error;
static struct bobbin_node *node;
static struct bobbin_master *master;
static struct bobbin_container containers[1 + TASKS]; /* The master's comes first. */
static size_t started, completed;

static void expect(bool condition, const char *otherwise)
{
    if (!condition) {
        fprintf(stderr, "%s\n", otherwise);
        exit(1);
    }
}

static void check(enum bobbin_code code)
{
    expect(code == BOBBIN_OK, error.message);
}

static void start(const struct bobbin_container *container)
{
    expect(started < COUNT_OF(containers), "one container too many");
    containers[started++] = (struct bobbin_container){.id = arena_printf(&arena, "%s", container->id), .size = size};
    puts(container->id);
}

static void register_node(void)
{
    struct bobbin_node_info info = {.total = {.memory_mb = 8192, .vcores = 8}};
    info.containers = containers;
    info.container_count = started;
    struct bobbin_to_node answer;
    check(bobbin_node_register(node, &info, &answer, &error));
    expect(answer.order == BOBBIN_CONTINUE, answer.reason);
    puts("node registered");
}

static void register_master(void)
{
    struct bobbin_to_master answer;
    check(bobbin_master_register(master, &(struct bobbin_master_info){0}, &answer, &error));
    expect(answer.order == BOBBIN_CONTINUE, answer.reason);
    puts("master registered");
}

static void heartbeat(struct bobbin *client)
{
    struct bobbin_heartbeat beat = {.containers = containers, .container_count = started};
    struct bobbin_to_node answer;
    check(bobbin_node_heartbeat(node, &beat, &answer, &error));
    expect(answer.order != BOBBIN_SHUT_DOWN, answer.reason);
    expect(answer.kills[0] == NULL, "a container was killed");
    if (answer.order == BOBBIN_REGISTER) {
        register_node();
    } else if (answer.launch_count > 0) {
        expect(master == NULL, "a second master was launched");
        start(&answer.launches[0].container);
        check(bobbin_master_open(client, answer.launches[0].container.attempt, &master, &error));
        register_master();
    }
}

static void allocate(size_t wanted)
{
    struct bobbin_ask ask = {.count = (int32_t)wanted, .size = size};
    struct bobbin_allocation allocation = {.asks = &ask, .ask_count = wanted > 0};
    struct bobbin_to_master answer;
    check(bobbin_master_allocate(master, &allocation, &answer, &error));
    expect(answer.order != BOBBIN_SHUT_DOWN, answer.reason);
    for (size_t i = 0; i < answer.allocated_count; i++)
        start(&answer.allocated[i]);
    completed += answer.completed_count;
    if (answer.order == BOBBIN_REGISTER)
        register_master();
}

static void run_app(struct bobbin *client)
{
    while (master == NULL)
        heartbeat(client);
    allocate(TASKS);
    while (completed < TASKS) {
        bool input_ended = poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, PAUSE_MS) > 0;
        expect(input_ended || completed == 0, "a task was lost");
        for (size_t i = 1; i < started; i++)
            containers[i].ended = input_ended;
        heartbeat(client);
        allocate(0);
    }
    check(bobbin_master_finish(master, BOBBIN_APP_SUCCEEDED, NULL, NULL, &(struct bobbin_to_master){0}, &error));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    setlinebuf(stdout);
    struct bobbin *client;
    char id[BOBBIN_ID_MAX];
    check(bobbin_connect(&(struct bobbin_options){.url = argv[1], .credentials = argv[2]}, &client, &error));
    check(bobbin_node_open(client, "n1:8041", &node, &error));
    register_node();
    check(bobbin_new_app(client, id, &error));
    check(bobbin_submit(client, &(struct bobbin_submission){.id = id, .user = "ann", .master = size}, &error));
    run_app(client);
    bobbin_master_close(master);
    bobbin_node_close(node);
    bobbin_close(client);
    arena_free(&arena);
    return 0;
}
