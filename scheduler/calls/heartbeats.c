/* A node's heartbeat, which is when containers are placed. The steps come in the order of Hadoop's events. */
#include "scheduler/calls/calls.h"

#include "records/message.h"
#include "scheduler/cluster/attempts.h"
#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/nodes.h"
#include "scheduler/cluster/preloads.h"
#include "scheduler/cluster/records.h"
#include "scheduler/cluster/statuses.h"

Cluster__ToNode *answer_node(struct exchange *exchange, Cluster__Action action, const char *reason)
{
    Cluster__ToNode *answer = ARENA_NEW(exchange->arena, Cluster__ToNode, CLUSTER__TO_NODE__INIT);
    MESSAGE_SET(answer, action, action);
    answer->reason = (char *)reason;
    return exchange->answer->node = answer;
}

/* Keeps a message of plain numbers, if it was given. */
#define KEEP_FIGURES(kept, given)                                                                                      \
    ((given) == NULL ? (void)0 : (void)((kept) = *(given), (kept).base.n_unknown_fields = 0))

static void apply_statuses(struct cluster *cluster, struct node *node, const Cluster__Heartbeat *beat, bool complete)
{
    for (size_t i = 0; i < beat->n_containers; i++)
        if (status_counts(beat->containers[i]) && status_is_complete(beat->containers[i]) == complete)
            status_apply(cluster, node, beat->containers[i]);
}

static void offer(struct cluster *cluster, struct node *node)
{
    struct allocation **granted;
    size_t count = machine_offer(node->machine, &granted);
    for (size_t i = 0; i < count; i++)
        attempt_take_grant(cluster, node, granted[i]);
}

static void take_heartbeat(struct cluster *cluster, struct node *node, const Cluster__Heartbeat *beat)
{
    preload_heartbeat(node, beat);
    node->is_arriving = false;
    KEEP_FIGURES(node->utilization, beat->node_utilization);
    KEEP_FIGURES(node->containers_utilization, beat->containers_utilization);
    KEEP_FIGURES(node->opportunistic, beat->opportunistic);
    if (beat->node_utilization != NULL)
        node_count_utilization(cluster, node);
    node_note_health(node, beat->health);
    apply_statuses(cluster, node, beat, false);
    apply_statuses(cluster, node, beat, true);
    if (!node_follow_health(cluster, node) && node->machine != NULL && cluster->now_ms > cluster->wait_ends_ms)
        offer(cluster, node);
    if (node->state == NODE_STATE(DECOMMISSIONING) && node->machine != NULL &&
        !resource_equal(node->machine->total, node->machine->used))
        machine_resize(node->machine, node->machine->used);
    attempts_settle(cluster);
}

/* An app may still fetch files from a node where it has no container left. */
static bool is_drained(const struct node *node)
{
    if (node->machine != NULL)
        ROSTER_EACH (const struct allocation, each, &node->machine->allocations, on_machine)
            if (each->tenant != NULL)
                return false;
    return node->live_apps == 0;
}

static Cluster__Launch *launch_of(struct cluster *cluster, const struct live_container *container, struct arena *arena)
{
    const struct app *app = container->run->app;
    const Yarn__ContainerLaunchContext *context =
        app_record(cluster, app)->application_submission_context->am_container_spec;
    Cluster__Launch *launch = ARENA_NEW(arena, Cluster__Launch, CLUSTER__LAUNCH__INIT);
    launch->container = container_describe(cluster, container, arena);
    MESSAGE_SET(launch, user, arena_bytes(arena, app->user.exact));
    MESSAGE_SET(launch, context, context == NULL ? bytes_of_text("") : arena_pack(arena, &context->base));
    return launch;
}

static void give_orders(struct cluster *cluster, struct node *node, Cluster__ToNode *answer, struct arena *arena)
{
    for (size_t size = 0; node->launches != NULL && size < PAGE_BYTES; container_enlist(node->launches, NULL)) {
        Cluster__Launch *launch = launch_of(cluster, node->launches, arena);
        ARENA_APPEND(arena, answer->launches, answer->n_launches, launch);
        size += launch->context.len;
    }
    struct rank_key key;
    while (answer->n_kills < LIST_MAX && key_set_take_first(&node->kills, &key))
        ARENA_APPEND(arena, answer->kills, answer->n_kills, container_id_of(arena, key));
    while (answer->n_finished_apps < LIST_MAX && key_set_take_first(&node->finished_apps, &key))
        ARENA_APPEND(arena, answer->finished_apps, answer->n_finished_apps, app_id_of(arena, key));
    bool has_news = answer->n_launches + answer->n_kills + answer->n_finished_apps > 0;
    replies_add(&node->replies, has_news ? &answer->base : NULL);
}

static void answer_live_node(struct cluster *cluster, struct exchange *exchange, struct node *node, bool is_repeat)
{
    if (is_repeat)
        exchange->answer->node = kept_message(exchange->arena, &cluster__to_node__descriptor, node->replies.last);
    else
        give_orders(cluster, node, answer_node(exchange, CLUSTER__ACTION__CONTINUE, NULL), exchange->arena);
    MESSAGE_SET(exchange->answer->node, action, CLUSTER__ACTION__CONTINUE);
    MESSAGE_SET(exchange->answer->node, response_id, node->replies.last_id);
    MESSAGE_SET(exchange->answer->node, interval_ms, cluster->config->heartbeat_interval_ms);
    MESSAGE_SET(exchange->answer->node, keep_ends_from, completions_keep_from(node));
    node_hear(cluster, node);
}

enum bobbin_code handle_heartbeat(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__Heartbeat *beat = exchange->call->heartbeat;
    if (node_id_check(beat->id, exchange->error) != BOBBIN_OK ||
        bound_list("containers", beat->n_containers, LIST_MAX, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    struct node *node = node_find(cluster, beat->id);
    enum echo echo = node_is_live(node) ? replies_judge(&node->replies, beat->response_id) : ECHO_ASTRAY;
    if (echo == ECHO_CURRENT)
        take_heartbeat(cluster, node, beat);
    if (echo == ECHO_CURRENT && node->state == NODE_STATE(DECOMMISSIONING) && is_drained(node))
        node_deactivate(cluster, node, NODE_STATE(DECOMMISSIONED), "Its node was decommissioned.");
    if (echo == ECHO_ASTRAY && node_is_live(node))
        node_deactivate(cluster, node, NODE_STATE(REBOOTED), "Its node lost count of its heartbeats.");

    if (node_is_live(node))
        answer_live_node(cluster, exchange, node, echo == ECHO_REPEAT);
    else if (config_admits_host(cluster->config, beat->id->host))
        answer_node(exchange, CLUSTER__ACTION__REGISTER, "the node is not registered");
    else
        answer_node(exchange, CLUSTER__ACTION__SHUT_DOWN, NOT_ADMITTED);
    return BOBBIN_OK;
}
