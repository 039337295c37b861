/* A whole cluster in one loop: a node that only pretends to run its containers, and the master of one app.
 *
 *     cc examples/cluster.c -lbobbin -o cluster && ./cluster DIR
 *
 * A real node or master also repeats a call that fails, and registers again when it is told to. */
#include <bobbin.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TASKS = 3 };

static const struct bobbin_resource one_gigabyte = {.memory_mb = 1024, .vcores = 1};
static struct bobbin_error error;

static void check(enum bobbin_code code)
{
    if (code != BOBBIN_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void submit(struct bobbin *client)
{
    char id[BOBBIN_ID_MAX];
    check(bobbin_new_app(client, id, &error));
    struct bobbin_submission app = {
        .id = id, .user = "ann", .master = one_gigabyte, .command = (const char *[]){"run-master", NULL}};
    check(bobbin_submit(client, &app, &error));
    printf("submitted %s\n", id);
}

/* The node's heartbeats are what make the scheduler place containers on it. */
static struct bobbin_to_node heartbeat(struct bobbin_node *node, const struct bobbin_container *ended, size_t count)
{
    struct bobbin_to_node answer;
    check(bobbin_node_heartbeat(node, &(struct bobbin_heartbeat){.containers = ended, .container_count = count},
                                &answer, &error));
    usleep((useconds_t)answer.interval_ms * 1000);
    return answer;
}

static void run_master(struct bobbin *client, struct bobbin_node *node, const char *attempt)
{
    struct bobbin_master *master;
    struct bobbin_to_master answer;
    struct bobbin_ask ask = {.count = TASKS, .size = one_gigabyte};
    check(bobbin_master_open(client, attempt, &master, &error));
    check(bobbin_master_register(master, &(struct bobbin_master_info){.host = "localhost"}, &answer, &error));
    check(bobbin_master_allocate(master, &(struct bobbin_allocation){.asks = &ask, .ask_count = 1}, &answer, &error));
    for (size_t done = 0; done < TASKS && answer.order == BOBBIN_CONTINUE; done += answer.completed_count) {
        struct bobbin_container tasks[TASKS];
        for (size_t i = 0; i < answer.allocated_count; i++) {
            tasks[i] = answer.allocated[i];
            tasks[i].ended = true;
            printf("ran %s on %s\n", tasks[i].id, tasks[i].node);
        }
        heartbeat(node, tasks, answer.allocated_count);
        check(bobbin_master_allocate(master, &(struct bobbin_allocation){.progress = (float)done / TASKS}, &answer,
                                     &error));
    }
    check(bobbin_master_finish(master, BOBBIN_APP_SUCCEEDED, NULL, NULL, &answer, &error));
    bobbin_master_close(master);
}

int main(int argc, char **argv)
{
    struct bobbin *client;
    struct bobbin_node *node;
    struct bobbin_to_node answer;
    check(bobbin_connect(&(struct bobbin_options){.data = argc > 1 ? argv[1] : "."}, &client, &error));
    check(bobbin_node_open(client, "localhost:8041", &node, &error));
    check(bobbin_node_register(node, &(struct bobbin_node_info){.total = {.memory_mb = 8192, .vcores = 8}}, &answer,
                               &error));
    submit(client);
    while (answer.launch_count == 0)
        answer = heartbeat(node, NULL, 0);
    printf("launched %s: %s\n", answer.launches[0].container.id, answer.launches[0].command[0]);
    run_master(client, node, answer.launches[0].container.attempt);
    check(bobbin_node_unregister(node, &error));
    bobbin_node_close(node);
    bobbin_close(client);
    return 0;
}
