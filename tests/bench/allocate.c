/* Plays the nodes and masters of a workload that Workload.java wrote. For each line of input it runs one tick, and
 * prints the containers granted, the seconds that the heartbeats took, and the seconds that the masters' calls took.
 * For the line "round" it runs a round of preemption instead, and prints the victims and the seconds.
 * HadoopCluster.java does the same with Hadoop's scheduler. */
#include "base/file.h"
#include "records/ids.h"
#include "records/resources.h"
#include "tests/bench/rig.h"

#include <err.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

enum { TICK_MS = 1000, HOSTS_MAX = 3, CONTAINERS_PER_NODE_MAX = 64 };

struct task {
    Yarn__ApplicationAttemptId *attempt;
    int64_t id;
    int64_t first_tick, last_tick;
};

/* Its port is its place in the list, plus one. */
struct node {
    Yarn__NodeId *id;
    const char *rack;
    int32_t response_id;
    struct task tasks[CONTAINERS_PER_NODE_MAX];
    size_t task_count;
};

struct master {
    Yarn__ApplicationAttemptId *attempt;
    int32_t response_id;
    int start_tick, task_ticks;
    Yarn__ResourceRequest *asks[2 * HOSTS_MAX + 1];
    size_t ask_count;
    bool must_ask;
};

struct cluster {
    struct rig rig;
    struct arena arena;
    struct node *nodes;
    struct master *masters;
    size_t node_count, master_count;
    int64_t tick;
};

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int number_at(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static Yarn__Resource *size_of(struct cluster *cluster, const json_t *object)
{
    return resource_new(&cluster->arena, number_at(object, "memory"), number_at(object, "vcores"));
}

static void add_node(struct cluster *cluster, const json_t *plan)
{
    struct node *node = &cluster->nodes[cluster->node_count++];
    node->id = node_id_new(&cluster->arena, bytes_of_text(text_at(plan, "host")), (int32_t)cluster->node_count);
    node->rack = text_at(plan, "rack");
    rig_register_node(&cluster->rig, node->id, node->rack, size_of(cluster, plan));
    arena_reset(&cluster->rig.arena);
}

static void plan_asks(struct cluster *cluster, struct master *master, const json_t *plan)
{
    const json_t *places = json_object_get(plan, "places");
    if (json_array_size(places) > COUNT_OF(master->asks))
        errx(1, "an app names too many places");
    for (size_t i = 0; i < json_array_size(places); i++) {
        bytes place = bytes_of_text(json_string_value(json_array_get(places, i)));
        master->asks[master->ask_count++] =
            resource_request_new(&cluster->arena, 1, place, size_of(cluster, plan), number_at(plan, "backlog"));
    }
    master->must_ask = true;
}

static void add_master(struct cluster *cluster, const json_t *plan)
{
    struct master *master = &cluster->masters[cluster->master_count++];
    Yarn__ApplicationId *app = rig_submit(&cluster->rig, text_at(plan, "user"), text_at(plan, "queue"), NULL);
    master->attempt = attempt_id_new(&cluster->arena, arena_copy(&cluster->arena, app, sizeof *app), 1);
    master->start_tick = number_at(plan, "start");
    master->task_ticks = number_at(plan, "ticks");
    plan_asks(cluster, master, plan);

    Cluster__RegisterMaster registration = CLUSTER__REGISTER_MASTER__INIT;
    registration.attempt = master->attempt;
    RIG_CALL(&cluster->rig, REGISTER_MASTER, register_master, &registration);
    arena_reset(&cluster->rig.arena);
}

/* The cluster borrows its names from the workload. */
static void populate(struct cluster *cluster, const json_t *workload)
{
    const json_t *nodes = json_object_get(workload, "nodes");
    const json_t *apps = json_object_get(workload, "apps");
    cluster->nodes = must(calloc(json_array_size(nodes), sizeof *cluster->nodes));
    cluster->masters = must(calloc(json_array_size(apps), sizeof *cluster->masters));
    for (size_t i = 0; i < json_array_size(nodes); i++)
        add_node(cluster, json_array_get(nodes, i));
    for (size_t i = 0; i < json_array_size(apps); i++)
        add_master(cluster, json_array_get(apps, i));
}

static Yarn__ContainerStatus *status_of(struct arena *arena, const struct task *task, bool ended)
{
    Yarn__ContainerStatus *status = ARENA_NEW(arena, Yarn__ContainerStatus, YARN__CONTAINER_STATUS__INIT);
    status->container_id = container_id_new(arena, task->attempt, 0, task->id);
    status->has_state = true;
    status->state = ended ? YARN__CONTAINER_STATE__C_COMPLETE : YARN__CONTAINER_STATE__C_RUNNING;
    status->has_exit_status = ended;
    status->exit_status = 0;
    return status;
}

static void send_heartbeat(struct cluster *cluster, struct node *node)
{
    Yarn__ContainerStatus *statuses[CONTAINERS_PER_NODE_MAX];
    Cluster__Heartbeat heartbeat = CLUSTER__HEARTBEAT__INIT;
    heartbeat.id = node->id;
    heartbeat.has_response_id = true;
    heartbeat.response_id = node->response_id;
    heartbeat.containers = statuses;
    size_t kept = 0;
    for (size_t i = 0; i < node->task_count; i++) {
        struct task task = node->tasks[i];
        bool ended = task.last_tick == cluster->tick;
        if (ended || task.first_tick == cluster->tick)
            statuses[heartbeat.n_containers++] = status_of(&cluster->rig.arena, &task, ended);
        if (!ended)
            node->tasks[kept++] = task;
    }
    node->task_count = kept;
    node->response_id = RIG_CALL(&cluster->rig, HEARTBEAT, heartbeat, &heartbeat).node->response_id;
    arena_reset(&cluster->rig.arena);
}

static void start_task(struct cluster *cluster, const struct master *master, const Yarn__Container *container)
{
    struct node *node = &cluster->nodes[container->nodeid->port - 1];
    if (node->task_count == CONTAINERS_PER_NODE_MAX)
        errx(1, "a node has too many containers");
    node->tasks[node->task_count++] = (struct task){.attempt = master->attempt,
                                                    .id = container->id->id,
                                                    .first_tick = cluster->tick + 1,
                                                    .last_tick = cluster->tick + 1 + master->task_ticks};
}

/* A master that has been granted something fills up its backlog at its next call. */
static size_t call_as_master(struct cluster *cluster, struct master *master)
{
    Cluster__Allocate allocate = CLUSTER__ALLOCATE__INIT;
    allocate.attempt = master->attempt;
    allocate.has_response_id = true;
    allocate.response_id = master->response_id;
    allocate.asks = master->asks;
    allocate.n_asks = master->must_ask ? master->ask_count : 0;
    const Cluster__ToMaster *answer = RIG_CALL(&cluster->rig, ALLOCATE, allocate, &allocate).master;
    size_t granted = answer->n_allocated;
    for (size_t i = 0; i < granted; i++)
        start_task(cluster, master, answer->allocated[i]);
    master->response_id = answer->response_id;
    master->must_ask = granted > 0;
    arena_reset(&cluster->rig.arena);
    return granted;
}

static void run_tick(struct cluster *cluster)
{
    cluster->tick++;
    cluster->rig.now_ms += TICK_MS;
    double start = rig_seconds();
    scheduler_tick(cluster->rig.scheduler, cluster->rig.now_ms);
    for (size_t i = 0; i < cluster->node_count; i++)
        send_heartbeat(cluster, &cluster->nodes[i]);
    double middle = rig_seconds();
    size_t granted = 0;
    for (size_t i = 0; i < cluster->master_count; i++)
        if (cluster->tick >= cluster->masters[i].start_tick)
            granted += call_as_master(cluster, &cluster->masters[i]);
    printf("%zu %.9f %.9f\n", granted, middle - start, rig_seconds() - middle);
    fflush(stdout);
}

static size_t count_victims(struct rig *rig)
{
    Cluster__List list = CLUSTER__LIST__INIT;
    list.has_only_victims = list.only_victims = true;
    size_t count = 0;
    do {
        Cluster__Answer answer = RIG_CALL(rig, LIST_PREEMPTION, list_preemption, &list);
        count += answer.n_preemption;
        list.has_cursor = answer.has_cursor;
        list.cursor = answer.cursor;
    } while (list.has_cursor);
    arena_reset(&rig->arena);
    return count;
}

static void run_round(struct rig *rig, const struct config *config)
{
    rig->now_ms += config->preemption.interval_ms;
    double start = rig_seconds();
    scheduler_tick(rig->scheduler, rig->now_ms);
    double seconds = rig_seconds() - start;
    printf("%zu %.9f\n", count_victims(rig), seconds);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: yes | head -n TICKS | allocate WORKLOAD_DIRECTORY");
    json_error_t error;
    const json_t *workload = json_load_file(PATH_IN(argv[1], "workload.json"), 0, &error);
    if (workload == NULL)
        errx(1, "%s", error.text);
    static struct cluster cluster;
    const struct config *config = rig_load_config(argv[1]);
    cluster.rig = rig_create(config);
    rig_start(&cluster.rig);
    populate(&cluster, workload);
    for (char line[16]; fgets(line, sizeof line, stdin) != NULL;) {
        if (strcmp(line, "round\n") == 0)
            run_round(&cluster.rig, config);
        else
            run_tick(&cluster);
    }
    return 0;
}
