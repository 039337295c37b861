/* A node never looks at its own room, so only the scheduler keeps it from being overcommitted. It kills before it
 * launches, and starts no container that it was told to kill, that is of another epoch, or while a call is unanswered.
 */
#include "tests/scheduler/world.h"

enum { EXIT_KILLED = -106 };

struct world_container *world_find_container(struct world *world, struct rank_key id)
{
    for (struct world_node *node = world->nodes; node < world->nodes + WORLD_NODES; node++) {
        struct world_container *container;
        DL_FOREACH (node->containers, container) {
            if (rank_key_compare(container->id, id) == 0)
                return container;
        }
    }
    return NULL;
}

struct world_container *world_grant(struct world *world, const struct caller *told, const Yarn__Container *granted)
{
    struct world_container *container =
        ARENA_NEW(&world->arena, struct world_container, {.id = container_key(granted->id)});
    world_note_issued(world, container->id, ID_SHOWN(world, granted->id));
    container->job = world_find_job(world, container->id);
    container->node = &world->nodes[granted->nodeid->port - 1];
    container->granted_ms = told->called_ms;
    container->earlier_crashes = world->tally->crashes;
    size_read(world->config, granted->resource, &container->size, &(struct bobbin_error){0});
    return container;
}

void world_start_container(struct world *world, struct world_container *container)
{
    struct world_node *node = container->node;
    if (!node->registered || node->caller.waiting)
        return;
    if (container_id_epoch(container_id_of(&world->scratch, container->id)) != node->epoch ||
        ranking_find(&node->killed.members, container->id) != NULL) {
        container->state = ENDED;
        container->exit_status = EXIT_KILLED;
        container->declined = true;
        return;
    }
    container->state = RUNS;
    DL_APPEND(node->containers, container);
    world->tally->containers++;
}

void world_end_container(struct world_container *container, int32_t exit_status)
{
    if (container->state != RUNS)
        return;
    container->state = ENDED;
    container->exit_status = exit_status;
    if (container->master != NULL)
        container->master->stopped = true;
}

static Yarn__ContainerStatus *status_of(struct world *world, const struct world_container *container)
{
    Yarn__ContainerStatus *status = WORLD_NEW(world, Yarn__ContainerStatus, yarn__container_status);
    status->container_id = container_id_of(&world->scratch, container->id);
    status->capability = size_message(world->config, container->size, &world->scratch);
    MESSAGE_SET(status, state,
                container->state == RUNS ? YARN__CONTAINER_STATE__C_RUNNING : YARN__CONTAINER_STATE__C_COMPLETE);
    if (container->state == ENDED)
        MESSAGE_SET(status, exit_status, container->exit_status);
    return status;
}

static void register_node(struct world *world, struct world_node *node)
{
    Cluster__RegisterNode request = CLUSTER__REGISTER_NODE__INIT;
    request.id = node->id;
    request.total = size_message(world->config, node->total, &world->scratch);
    MESSAGE_SET(&request, rack, bytes_of_text(node->id->port % 2 == 0 ? "/even" : "/odd"));
    if (node->label[0] != '\0')
        ARENA_APPEND(&world->scratch, request.labels, request.n_labels, bytes_of_text(node->label));
    struct world_container *container;
    DL_FOREACH (node->containers, container) {
        Cluster__NodeContainer *listed = WORLD_NEW(world, Cluster__NodeContainer, cluster__node_container);
        listed->status = status_of(world, container);
        MESSAGE_SET(listed, label, bytes_of_text(container->job->labelled ? "x" : ""));
        ARENA_APPEND(&world->scratch, request.containers, request.n_containers, listed);
        world->tally->recovered_containers += container->state == RUNS && !container->forfeit;
    }
    world_call(world, &node->caller, CLUSTER__CALL__CALL_REGISTER_NODE, &request);
}

static void heartbeat(struct world *world, struct world_node *node)
{
    Cluster__Heartbeat request = CLUSTER__HEARTBEAT__INIT;
    request.id = node->id;
    request.health = WORLD_NEW(world, Cluster__NodeHealth, cluster__node_health);
    node->healthy = node->healthy ? !world_mishap(world, 200) : world_roll(world, 3) == 0;
    MESSAGE_SET(request.health, healthy, node->healthy);
    MESSAGE_SET(&request, response_id, node->response_id);
    struct world_container *container;
    DL_FOREACH (node->containers, container) {
        if (container->state == ENDED ? !container->reported_ended : !container->reported_running)
            ARENA_APPEND(&world->scratch, request.containers, request.n_containers, status_of(world, container));
    }
    world_call(world, &node->caller, CLUSTER__CALL__CALL_HEARTBEAT, &request);
}

/* It forgets all that it ran, and is away for a while. */
static void lose_power(struct world *world, struct world_node *node)
{
    struct world_container *container;
    DL_FOREACH (node->containers, container) {
        world_end_container(container, EXIT_KILLED);
        container->vanished = true;
    }
    node->containers = NULL;
    node->registered = false;
    node->caller.silent_till_ms = world->now_ms + world_roll(world, 15000);
    world->tally->lost_nodes++;
}

/* A task whose job is over hangs until it is killed. */
static void act(struct world *world, struct caller *caller)
{
    struct world_node *node = (struct world_node *)caller;
    struct world_container *container;
    DL_FOREACH (node->containers, container) {
        if (container->master == NULL && !container->job->done && world_roll(world, 4) == 0)
            world_end_container(container, world_mishap(world, 10));
    }
    if (caller->waiting)
        return;
    if (world_mishap(world, 50))
        lose_power(world, node);
    else if (node->registered)
        heartbeat(world, node);
    else
        register_node(world, node);
}

static void note_reported(struct world *world, const Yarn__ContainerStatus *status, int32_t response_id)
{
    struct world_container *container = world_find_container(world, container_key(status->container_id));
    container->reported_running = true;
    container->reported_ended = status->state == YARN__CONTAINER_STATE__C_COMPLETE;
    container->reported_in = response_id;
}

static void drop_ends_before(struct world_node *node, int32_t response_id)
{
    struct world_container *container, *next;
    DL_FOREACH_SAFE (node->containers, container, next) {
        if (container->reported_ended && container->reported_in < response_id)
            DL_DELETE(node->containers, container);
    }
}

static void obey(struct world *world, struct world_node *node, const Cluster__ToNode *orders)
{
    for (size_t i = 0; i < orders->n_kills; i++) {
        struct world_container *container = world_find_container(world, container_key(orders->kills[i]));
        key_set_add(&node->killed, container_key(orders->kills[i]));
        if (container != NULL)
            world_end_container(container, EXIT_KILLED);
    }
    for (size_t i = 0; i < orders->n_launches; i++) {
        struct world_container *container = world_grant(world, &node->caller, orders->launches[i]->container);
        container->master =
            world_add_master(world, container->job, attempt_key(orders->launches[i]->container->id->app_attempt_id));
        container->master->own = container;
        world_start_container(world, container);
        container->master->stopped = container->state != RUNS;
    }
}

static void hear(struct world *world, struct caller *caller, const Cluster__Call *call, const Cluster__Answer *answer)
{
    struct world_node *node = (struct world_node *)caller;
    WORLD_REQUIRE(world, answer->node->action != CLUSTER__ACTION__SHUT_DOWN, "%s", answer->node->reason);
    node->registered = answer->node->action == CLUSTER__ACTION__CONTINUE;
    if (!node->registered)
        return;
    node->response_id = answer->node->response_id;
    if (call->call_case == CLUSTER__CALL__CALL_REGISTER_NODE) {
        if (node->epoch == answer->node->epoch)
            node->out_of_service_ms = world->now_ms;
        node->epoch = answer->node->epoch;
        for (size_t i = 0; i < call->register_node->n_containers; i++)
            note_reported(world, call->register_node->containers[i]->status, 0);
    } else {
        for (size_t i = 0; i < call->heartbeat->n_containers; i++)
            note_reported(world, call->heartbeat->containers[i], call->heartbeat->response_id);
        drop_ends_before(node, answer->node->keep_ends_from);
    }
    obey(world, node, answer->node);
}

void world_add_node(struct world *world, int number)
{
    static const struct conduct conduct = {.act = act, .hear = hear};
    struct world_node *node = &world->nodes[number];
    node->id = node_id_new(&world->arena, bytes_of_text(arena_printf(&world->arena, "host%d", number)), number + 1);
    node->label = number < 2 ? "x" : "";
    node->total.of[RESOURCE_MEMORY] = 1024 * (6 + world_roll(world, 3));
    node->total.of[RESOURCE_VCORES] = 6 + world_roll(world, 3);
    node->healthy = true;
    node->epoch = -1;
    world_join(world, &node->caller, &conduct);
}
