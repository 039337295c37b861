#include "scheduler/scheduler.h"

#include "scheduler/calls/calls.h"
#include "scheduler/calls/summaries.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/changes.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/follower.h"
#include "scheduler/cluster/history.h"
#include "scheduler/cluster/nodes.h"
#include "scheduler/cluster/routing.h"
#include "scheduler/recovery/recovery.h"

#include <assert.h>

struct scheduler {
    struct cluster cluster;
    struct recovery recovery; /* Empty once it has started. */
};

struct scheduler *scheduler_create(const struct scheduler_options *options)
{
    struct scheduler *scheduler = must(calloc(1, sizeof *scheduler));
    scheduler->cluster.options = *options;
    scheduler->cluster.config = options->config;
    if (options->config != NULL)
        scheduler->cluster.capacity = capacity_create(options->config, options->as_hadoop);
    return scheduler;
}

static void empty_cluster(struct cluster *cluster)
{
    RANKING_EACH (struct app, app, &cluster->apps, rank)
        if (app->run != NULL)
            app_abandon(cluster, app->run);
    for (struct rank *rank; (rank = ranking_first(&cluster->apps)) != NULL;)
        app_drop(RANKED(rank, struct app, rank));
    for (struct rank *rank; (rank = ranking_first(&cluster->live_nodes)) != NULL;)
        node_deactivate(cluster, RANKED(rank, struct node, rank), NODE_STATE(SHUTDOWN), "");
    for (struct rank *rank; (rank = ranking_first(&cluster->inactive_nodes)) != NULL;)
        node_drop(cluster, RANKED(rank, struct node, rank));
    directory_free(&cluster->nodes_by_id);
    history_free(cluster);
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (scheduler == NULL)
        return;
    struct cluster *cluster = &scheduler->cluster;
    empty_cluster(cluster);
    monitor_free(&cluster->monitor);
    timers_free(&cluster->timers);
    if (cluster->capacity != NULL)
        capacity_destroy(cluster->capacity);
    arena_free(&cluster->changes.arena);
    arena_free(&cluster->scratch);
    plans_free(&cluster->plans);
    free(scheduler->recovery.live);
    free(scheduler);
}

enum bobbin_code scheduler_recover(struct scheduler *scheduler, const struct record_id *id, bytes value,
                                   struct bobbin_error *error)
{
    struct cluster *cluster = &scheduler->cluster;
    assert(!cluster->started);
    enum bobbin_code code = BOBBIN_OK;
    if (id->kind == BOBBIN_APP)
        code = recover_app(cluster, &scheduler->recovery, id, value, error);
    else if (id->kind == BOBBIN_ATTEMPT)
        code = recover_attempt(cluster, &scheduler->recovery, id, value, error);
    else if (id->kind == BOBBIN_EPOCH)
        code = recover_epoch(cluster, &scheduler->recovery, value, error);
    else if (id->kind == BOBBIN_RESERVATION)
        code = plans_recover(&cluster->plans, cluster->config, id, value, &cluster->scratch, error);
    arena_reset(&cluster->scratch);
    return code == BOBBIN_OK ? code : error_prefix(error, "recover %s", RECORD_ID_SHOWN(id));
}

void scheduler_forget_reservation(struct scheduler *scheduler, const struct record_id *id)
{
    assert(!scheduler->cluster.started);
    plans_forget(&scheduler->cluster.plans, id);
}

/* Follows up whatever has just happened. */
static void settle(struct cluster *cluster)
{
    attempts_settle(cluster);
    history_trim(cluster);
    follower_notice(cluster);
    arena_reset(&cluster->scratch);
}

size_t scheduler_start(struct scheduler *scheduler, int64_t now_ms, struct arena *arena, struct scheduler_loss **losses)
{
    struct cluster *cluster = &scheduler->cluster;
    assert(!cluster->started && !cluster->options.survey);
    cluster->now_ms = now_ms;
    size_t count = cluster_start(cluster, &scheduler->recovery, arena, losses);
    free(scheduler->recovery.live);
    scheduler->recovery = (struct recovery){0};
    monitor_follow_config(cluster);
    settle(cluster);
    return count;
}

static const struct call_type {
    const char *name;
    call_handler *handle;
    bool is_report;
} call_types[] = {
    [CLUSTER__CALL__CALL_NEW_APP] = {"new_app", handle_new_app, false},
    [CLUSTER__CALL__CALL_SUBMIT] = {"submit", handle_submit, false},
    [CLUSTER__CALL__CALL_KILL] = {"kill", handle_kill, false},
    [CLUSTER__CALL__CALL_MOVE] = {"move", handle_move, false},
    [CLUSTER__CALL__CALL_REPRIORITISE] = {"reprioritise", handle_reprioritise, false},
    [CLUSTER__CALL__CALL_REGISTER_MASTER] = {"register_master", handle_register_master, false},
    [CLUSTER__CALL__CALL_ALLOCATE] = {"allocate", handle_allocate, false},
    [CLUSTER__CALL__CALL_FINISH_MASTER] = {"finish_master", handle_finish_master, false},
    [CLUSTER__CALL__CALL_REGISTER_NODE] = {"register_node", handle_register_node, false},
    [CLUSTER__CALL__CALL_HEARTBEAT] = {"heartbeat", handle_heartbeat, false},
    [CLUSTER__CALL__CALL_UNREGISTER_NODE] = {"unregister_node", handle_unregister_node, false},
    [CLUSTER__CALL__CALL_LIST_APPS] = {"list_apps", handle_list_apps, true},
    [CLUSTER__CALL__CALL_LIST_NODES] = {"list_nodes", handle_list_nodes, true},
    [CLUSTER__CALL__CALL_LIST_QUEUES] = {"list_queues", handle_list_queues, true},
    [CLUSTER__CALL__CALL_LIST_CONTAINERS] = {"list_containers", handle_list_containers, true},
    [CLUSTER__CALL__CALL_LIST_TOTALS] = {"list_totals", handle_list_totals, true},
    [CLUSTER__CALL__CALL_LIST_PREEMPTION] = {"list_preemption", handle_list_preemption, true},
    [CLUSTER__CALL__CALL_NEW_RESERVATION] = {"new_reservation", handle_new_reservation, false},
    [CLUSTER__CALL__CALL_SUBMIT_RESERVATION] = {"submit_reservation", handle_submit_reservation, false},
    [CLUSTER__CALL__CALL_UPDATE_RESERVATION] = {"update_reservation", handle_update_reservation, false},
    [CLUSTER__CALL__CALL_DELETE_RESERVATION] = {"delete_reservation", handle_delete_reservation, false},
    [CLUSTER__CALL__CALL_LIST_RESERVATIONS] = {"list_reservations", handle_list_reservations, true},
};

/* NULL if it is empty or unknown. All the calls share one pointer. */
static const struct call_type *type_of(const Cluster__Call *call)
{
    size_t index = call->call_case;
    return index < COUNT_OF(call_types) && call_types[index].handle != NULL && call->new_app != NULL
               ? &call_types[index]
               : NULL;
}

bool scheduler_call_is_report(const Cluster__Call *call)
{
    const struct call_type *type = type_of(call);
    return type != NULL && type->is_report;
}

enum bobbin_code scheduler_call(struct scheduler *scheduler, const Cluster__Call *call, int64_t now_ms,
                                struct arena *arena, Cluster__Answer *answer, struct bobbin_error *error)
{
    struct cluster *cluster = &scheduler->cluster;
    assert(!cluster->options.only_counts);
    const struct call_type *type = type_of(call);
    if (type == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the call is empty, or unknown to this scheduler");
    if (!type->is_report && !cluster->started)
        return error_set(error, BOBBIN_UNAVAILABLE, "%s: the scheduler has not started", type->name);
    cluster->now_ms = now_ms;
    enum bobbin_code code = type->handle(cluster, &(struct exchange){call, answer, arena, error});
    if (type->is_report)
        arena_reset(&cluster->scratch);
    else
        settle(cluster);
    return code == BOBBIN_OK ? code : error_prefix(error, "%s", type->name);
}

int64_t scheduler_timestamp(const struct scheduler *scheduler)
{
    return scheduler->cluster.timestamp;
}

void scheduler_update_summary(struct scheduler *scheduler, Summary__App *summary, int64_t now_ms, struct arena *arena)
{
    scheduler->cluster.now_ms = now_ms;
    update_summary(&scheduler->cluster, summary, arena);
    arena_reset(&scheduler->cluster.scratch);
}

void scheduler_tick(struct scheduler *scheduler, int64_t now_ms)
{
    scheduler->cluster.now_ms = now_ms;
    while (timers_run_next(&scheduler->cluster))
        settle(&scheduler->cluster);
}

enum bobbin_code scheduler_configure(struct scheduler *scheduler, const struct config *config, int64_t now_ms,
                                     struct bobbin_error *error)
{
    struct cluster *cluster = &scheduler->cluster;
    if (cluster->capacity == NULL)
        cluster->capacity = capacity_create(config, cluster->options.as_hadoop);
    else if ((!cluster->started && apps_check_leaves(cluster, config, error) != BOBBIN_OK) ||
             capacity_configure(cluster->capacity, config, error) != BOBBIN_OK)
        return error_code(error);
    cluster->config = cluster->options.config = config;
    if (!cluster->started)
        return BOBBIN_OK;
    cluster->now_ms = now_ms;
    nodes_follow_config(cluster);
    follower_adopt(cluster);
    route_anew(cluster);
    monitor_follow_config(cluster);
    settle(cluster);
    return BOBBIN_OK;
}

bool scheduler_has_nodes(const struct scheduler *scheduler)
{
    return scheduler->cluster.live_node_count > 0;
}

size_t scheduler_take_changes(struct scheduler *scheduler, const struct scheduler_change **changes)
{
    return changes_take(&scheduler->cluster.changes, changes);
}

struct scheduler_counts scheduler_count(const struct scheduler *scheduler)
{
    return (struct scheduler_counts){
        .apps = scheduler->recovery.live_count,
        .attempts = scheduler->recovery.attempt_count,
        .reservations = plans_count_reservations(&scheduler->cluster.plans),
        .plans = scheduler->cluster.plans.count,
    };
}

struct scheduler_app_summary scheduler_app(const struct scheduler *scheduler, size_t index)
{
    assert(index < scheduler->recovery.live_count);
    const struct app *app = scheduler->recovery.live[index];
    return (struct scheduler_app_summary){
        .id = app_record_id(app),
        .user = app->user.shown,
        .queue = app->queue.shown,
        .state = app->attempt_count == 0 ? "SUBMITTED" : "ACCEPTED",
        .attempts = app->attempt_count,
    };
}

struct scheduler_plan_summary scheduler_plan(struct scheduler *scheduler, size_t index)
{
    assert(index < scheduler->cluster.plans.count);
    struct plan *plan = plans_at(&scheduler->cluster.plans, index);
    struct resource peak = plan_peak(plan);
    return (struct scheduler_plan_summary){plan->name.shown, plan->count, peak.of[RESOURCE_MEMORY],
                                           peak.of[RESOURCE_VCORES]};
}
