/* What clients are told about queues, in the order of the configuration, and about the cluster as a whole. */
#include "scheduler/calls/pages.h"

#include "records/message.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/sizes.h"

#include <math.h>

static Cluster__QueueShare *share_report(const struct config *config, struct queue *queue, int partition,
                                         bool with_details, struct arena *arena)
{
    const struct queue_share *share = queue->shares[partition];
    Cluster__QueueShare *report = ARENA_NEW(arena, Cluster__QueueShare, CLUSTER__QUEUE_SHARE__INIT);
    report->partition = arena_text(arena, bytes_of_text(config->partitions[partition].name));
    MESSAGE_SET(report, absolute_capacity, share->absolute_capacity);
    MESSAGE_SET(report, absolute_maximum_capacity, share->absolute_maximum_capacity);
    MESSAGE_SET(report, used_capacity, isfinite(share->used_capacity) ? share->used_capacity : 0);
    report->guaranteed = size_message(config, share->guaranteed, arena);
    report->maximum = size_message(config, share->maximum, arena);
    report->used = size_message(config, share->usage.used, arena);
    report->reserved = size_message(config, share->usage.reserved, arena);
    report->pending = size_message(config, share->usage.pending, arena);
    MESSAGE_SET(report, containers, share->usage.containers);
    MESSAGE_SET(report, pending_containers, share->usage.pending_containers);
    MESSAGE_SET(report, reserved_containers, share->usage.reservations);
    MESSAGE_SET(report, configured, queue->config->shares[partition].configured);
    report->details = with_details ? share_details(queue->shares[partition], arena) : NULL;
    if (queue_is_leaf(queue)) {
        report->am_used = size_message(config, share->am_used, arena);
        report->am_limit = size_message(config, queue_am_limit(queue, partition), arena);
    }
    return report;
}

static Cluster__QueueReport *report_of(const struct cluster *cluster, struct queue *queue, int64_t apps,
                                       bool with_details, struct arena *arena)
{
    const struct config *config = cluster->config;
    Cluster__QueueReport *report = ARENA_NEW(arena, Cluster__QueueReport, CLUSTER__QUEUE_REPORT__INIT);
    Cluster__QueueState stopped = apps > 0 ? CLUSTER__QUEUE_STATE__QUEUE_DRAINING : CLUSTER__QUEUE_STATE__QUEUE_STOPPED;
    report->path = arena_text(arena, bytes_of_text(queue->config->path));
    MESSAGE_SET(report, state, queue->config->stopped ? stopped : CLUSTER__QUEUE_STATE__QUEUE_RUNNING);
    MESSAGE_SET(report, leaf, queue_is_leaf(queue));
    MESSAGE_SET(report, apps, apps);
    if (report->leaf) {
        MESSAGE_SET(report, active_apps, queue->active_attempts);
        MESSAGE_SET(report, pending_apps, apps - queue->attempts + queue->pending_attempts);
        MESSAGE_SET(report, max_apps, queue->max_apps);
        MESSAGE_SET(report, max_apps_per_user, queue->max_apps_per_user);
    }
    for (int partition = 0; partition < config->partition_count; partition++)
        if (partition == PARTITION_DEFAULT || queue->config->shares[partition].accessible ||
            !resource_is_none(queue->shares[partition]->usage.used))
            ARENA_APPEND(arena, report->partitions, report->n_partitions,
                         share_report(config, queue, partition, with_details, arena));
    if (queue->config->has_plan) {
        const struct plan *plan = plans_find(&cluster->plans, bytes_of_text(queue->config->path));
        MESSAGE_SET(report, reservations, plan == NULL ? 0 : (int64_t)plan->count);
    }
    if (queue->planned != NULL)
        MESSAGE_SET(report, planned, true);
    if (with_details)
        detail_queue(queue, report, arena);
    return report;
}

/* Before the start no app is in a queue, so they are counted by the names in their records. */
static int64_t *count_apps(struct cluster *cluster)
{
    const struct config *config = cluster->config;
    int64_t *counts = arena_alloc(&cluster->scratch, config->queue_count * sizeof *counts);
    for (size_t i = 0; i < config->queue_count; i++)
        counts[i] = cluster->capacity->queues[i]->apps;
    if (cluster->started)
        return counts;
    RANKING_EACH (struct app, app, &cluster->apps, rank) {
        const struct queue_config *queue;
        if (!app_has_ended(app) && find_leaf(config, app->queue.exact, &queue, &(struct bobbin_error){0}) == BOBBIN_OK)
            for (; queue != NULL; queue = queue->parent)
                counts[queue->index]++;
    }
    return counts;
}

static bool add_report(const struct cluster *cluster, struct page *page, struct queue *queue, struct rank_key key,
                       int64_t apps)
{
    struct exchange *exchange = page->exchange;
    if (!page_has_room(page, key))
        return false;
    Cluster__QueueReport *report =
        report_of(cluster, queue, apps, exchange->call->list_queues->with_details, exchange->arena);
    ARENA_APPEND(exchange->arena, exchange->answer->queues, exchange->answer->n_queues, report);
    page_count(page, &report->base);
    return true;
}

/* A planned leaf's key is its queue's index, then its key among its siblings. Returns whether the page has room. */
static bool add_reports(const struct cluster *cluster, struct page *page, struct queue *queue, int64_t apps)
{
    int64_t index = (int64_t)queue->config->index;
    const int64_t *from = page->from.part;
    bool resumes = from[0] == index && from[1] > 0;
    if (!resumes && !add_report(cluster, page, queue, RANK_KEY(index), apps))
        return false;
    if (!queue->config->has_plan)
        return true;
    struct rank *rank = ranking_from(&queue->children, resumes ? RANK_KEY(from[1], from[2], from[3]) : RANK_KEY(0));
    for (; rank != NULL; rank = rank_next(rank)) {
        struct queue *leaf = RANKED(rank, struct queue, among_siblings);
        const int64_t *part = rank->key.part;
        /* Before the start, the default leaf stands for them all. */
        int64_t own = queue->apps == apps ? leaf->apps : apps;
        if (!add_report(cluster, page, leaf, RANK_KEY(index, part[0], part[1], part[2]), own))
            return false;
    }
    return true;
}

enum bobbin_code handle_list_queues(struct cluster *cluster, struct exchange *exchange)
{
    struct page page;
    if (page_open(&page, exchange, exchange->call->list_queues) != BOBBIN_OK)
        return error_code(exchange->error);
    if (cluster->capacity == NULL)
        return BOBBIN_OK;
    const int64_t *apps = count_apps(cluster);
    size_t index = page.from.part[0] < 0 ? 0 : (size_t)page.from.part[0];
    while (index < cluster->config->queue_count &&
           add_reports(cluster, &page, cluster->capacity->queues[index], apps[index]))
        index++;
    return BOBBIN_OK;
}

static void total_apps(const struct cluster *cluster, Cluster__Totals *totals)
{
    const struct tallies *tallies = &cluster->tallies;
    MESSAGE_SET(totals, running_apps, cluster->capacity->running_tenants);
    MESSAGE_SET(totals, pending_apps, totals->root->apps - totals->running_apps);
    MESSAGE_SET(totals, submitted_apps, cluster->started ? tallies->submitted_apps : totals->root->apps);
    MESSAGE_SET(totals, finished_apps, tallies->finished_apps);
    MESSAGE_SET(totals, failed_apps, tallies->failed_apps);
    MESSAGE_SET(totals, killed_apps, tallies->killed_apps);
    MESSAGE_SET(totals, allocations, cluster->capacity->grants);
    MESSAGE_SET(totals, preemptions, tallies->preemptions);
}

static void total_room(const struct cluster *cluster, const struct queue *root, Cluster__Totals *totals,
                       struct arena *arena)
{
    const struct config *config = cluster->config;
    struct resource used = RESOURCE_NONE, reserved = RESOURCE_NONE;
    for (int partition = 0; partition < config->partition_count; partition++) {
        used = resource_add(used, root->shares[partition]->usage.used);
        reserved = resource_add(reserved, root->shares[partition]->usage.reserved);
    }
    totals->total = size_message(config, cluster->capacity->total, arena);
    totals->used = size_message(config, used, arena);
    totals->reserved = size_message(config, reserved, arena);
    totals->utilized = size_message(
        config, (struct resource){{cluster->tallies.utilized_mb, cluster->tallies.utilized_vcores}}, arena);
}

enum bobbin_code handle_list_totals(struct cluster *cluster, struct exchange *exchange)
{
    if (cluster->capacity == NULL)
        return error_set(exchange->error, BOBBIN_NOT_FOUND, "there is no configuration");
    struct arena *arena = exchange->arena;
    struct queue *root = cluster->capacity->queues[0];
    Cluster__Totals *totals = exchange->answer->totals = ARENA_NEW(arena, Cluster__Totals, CLUSTER__TOTALS__INIT);
    totals->nodes = arena_copy(arena, cluster->tallies.nodes, sizeof cluster->tallies.nodes);
    totals->n_nodes = COUNT_OF(cluster->tallies.nodes);
    totals->root = report_of(cluster, root, count_apps(cluster)[0], false, arena);
    total_room(cluster, root, totals, arena);
    total_apps(cluster, totals);
    return BOBBIN_OK;
}
