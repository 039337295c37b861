#include "scheduler/calls/summaries.h"

#include "records/app.h"
#include "records/message.h"
#include "records/summary.h"
#include "scheduler/calls/app_figures.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/sizes.h"

enum { LISTED_MAX = 100 }; /* A page holds many apps. */

static bytes label_of(const struct config *config, int partition)
{
    return bytes_of_text(config->partitions[partition].name);
}

static void add_asks(const struct config *config, const struct tenant *tenant, Summary__Activity *activity,
                     struct arena *arena)
{
    struct ask_update *asks;
    size_t count = tenant_list_asks(tenant, LISTED_MAX, arena, &asks);
    for (size_t i = 0; i < count; i++) {
        Yarn__ResourceRequest *request = ARENA_NEW(arena, Yarn__ResourceRequest, YARN__RESOURCE_REQUEST__INIT);
        request->priority = priority_new(arena, asks[i].priority);
        request->capability = size_message(config, asks[i].size, arena);
        MESSAGE_SET(request, resource_name, asks[i].place);
        MESSAGE_SET(request, num_containers, asks[i].count);
        MESSAGE_SET(request, relax_locality, asks[i].relax_locality);
        MESSAGE_SET(request, node_label_expression, label_of(config, asks[i].partition));
        MESSAGE_SET(request, allocation_request_id, asks[i].request_id);
        ARENA_APPEND(arena, activity->asks, activity->n_asks, request);
    }
}

static void add_holding(const struct config *config, const struct tenant *tenant, int partition,
                        Summary__Activity *activity, struct arena *arena)
{
    struct usage_figures usage = tenant_usage(tenant, partition);
    bool has_master = partition == tenant->master_partition;
    if (partition != PARTITION_DEFAULT && !has_master && resource_is_none(usage.used) &&
        resource_is_none(usage.pending))
        return;
    Summary__Holding *holding = ARENA_NEW(arena, Summary__Holding, SUMMARY__HOLDING__INIT);
    MESSAGE_SET(holding, partition, label_of(config, partition));
    holding->used = size_message(config, resource_subtract(usage.used, usage.reserved), arena);
    holding->reserved = size_message(config, usage.reserved, arena);
    holding->pending = size_message(config, usage.pending, arena);
    holding->master =
        size_message(config, has_master && tenant->standing == STANDING_ACTIVE ? tenant->master : RESOURCE_NONE, arena);
    ARENA_APPEND(arena, activity->partitions, activity->n_partitions, holding);
}

static Summary__Activity *activity_of(const struct cluster *cluster, const struct run *run, struct arena *arena)
{
    const struct config *config = cluster->config;
    const struct tenant *tenant = run->tenant;
    Summary__Activity *activity = ARENA_NEW(arena, Summary__Activity, SUMMARY__ACTIVITY__INIT);
    MESSAGE_SET(activity, progress, run->master.progress);
    if (run->master.registered) {
        MESSAGE_SET(activity, master_host, run->master.host);
        MESSAGE_SET(activity, master_port, run->master.rpc_port);
    }
    MESSAGE_SET(activity, containers, tenant->containers);
    activity->used = size_message(config, tenant->used, arena);
    activity->reserved = size_message(config, tenant->reserved, arena);
    MESSAGE_SET(activity, queue_percent, run_percent_of_queue(cluster, run));
    MESSAGE_SET(activity, cluster_percent, run_percent_of_cluster(cluster, run));
    for (int partition = 0; partition < config->partition_count; partition++)
        add_holding(config, tenant, partition, activity, arena);
    add_asks(config, tenant, activity, arena);
    activity->n_blacklist = places_list(tenant->blacklist, LISTED_MAX, arena, &activity->blacklist);
    activity->n_master_blacklist =
        places_list(tenant->master_blacklist, LISTED_MAX, arena, &activity->master_blacklist);
    return activity;
}

/* An attempt is stored only once it has a master. */
static void update_attempt(const struct app *app, Summary__App *summary, struct arena *arena)
{
    const struct attempt *current = app_attempt(app);
    const struct master *master = &app->run->master;
    Summary__Attempt *attempt = summary_last_attempt(summary);
    if (attempt == NULL || attempt->number != current->number) {
        attempt = ARENA_NEW(arena, Summary__Attempt, SUMMARY__ATTEMPT__INIT);
        attempt->number = current->number;
        MESSAGE_SET(attempt, start_time, master->start_ms);
        ARENA_APPEND(arena, summary->attempts, summary->n_attempts, attempt);
    }
    MESSAGE_SET(attempt, state, master->registered ? ATTEMPT_STATE(RUNNING) : current->state);
    if (master->tracking_url.len > 0)
        MESSAGE_SET(attempt, tracking_url, master->tracking_url);
}

static void update_live(struct cluster *cluster, const struct app *app, Summary__App *summary, struct arena *arena)
{
    const struct config *config = cluster->config;
    struct seconds seconds = app_seconds(cluster, app);
    summary->state = app_public_state(app->state);
    summary->n_seconds = summary->n_preempted_seconds = config->calculator.types;
    summary->seconds = usage_map_new(arena, seconds_usage(config, seconds.used, arena));
    summary->preempted_seconds = usage_map_new(arena, seconds_usage(config, seconds.preempted, arena));
    summary->activity = activity_of(cluster, app->run, arena);
    update_attempt(app, summary, arena);
}

/* A record names it only if the submission did. */
static void supply_master_label(const struct config *config, const struct app *app, Summary__App *summary)
{
    const struct queue_config *queue;
    if (summary->unmanaged || summary->has_master_label)
        return;
    if (app->run != NULL)
        MESSAGE_SET(summary, master_label, label_of(config, app->run->master_partition));
    else if (!summary->has_label &&
             config_find_queue(config, app->queue.exact, &queue, &(struct bobbin_error){0}) == BOBBIN_OK)
        MESSAGE_SET(summary, master_label, label_of(config, queue->default_partition));
}

void update_summary(struct cluster *cluster, Summary__App *summary, struct arena *arena)
{
    const struct app *app = app_find(cluster, RANK_KEY(summary->cluster_timestamp, summary->number));
    if (app == NULL)
        return;
    summary->preempted = ARENA_NEW(arena, Summary__Preempted, SUMMARY__PREEMPTED__INIT);
    MESSAGE_SET(summary->preempted, memory_mb, app->preempted.memory_mb);
    MESSAGE_SET(summary->preempted, vcores, app->preempted.vcores);
    MESSAGE_SET(summary->preempted, containers, app->preempted.containers);
    supply_master_label(cluster->config, app, summary);
    summary->master_label = arena_bytes(arena, summary->master_label);
    if (app->run == NULL || app_has_ended(app) || app->attempt_count == 0)
        return;
    Summary__App borrowing = *summary;
    update_live(cluster, app, &borrowing, &cluster->scratch);
    *summary = *(Summary__App *)arena_clone(arena, &borrowing);
}
