/* What clients are told about nodes: Hadoop's NodeInfo. Live nodes come first, in the order of their registration. */
#include "scheduler/calls/pages.h"

#include "records/message.h"
#include "scheduler/array.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/nodes.h"
#include "scheduler/sizes.h"

#include <math.h>

static int by_text(const void *a, const void *b)
{
    return bytes_compare(*(const bytes *)a, *(const bytes *)b);
}

static void add_tags(struct cluster *cluster, const struct node *node, Cluster__NodeReport *report, struct arena *arena)
{
    if (node->machine == NULL)
        return;
    bytes *tags = NULL;
    size_t count = 0;
    ROSTER_EACH (const struct allocation, each, &node->machine->allocations, on_machine) {
        const struct live_container *container = each->owner;
        if (container->tags.len == 0)
            continue;
        const Yarn__Container *kept = kept_message(&cluster->scratch, &yarn__container__descriptor, container->tags);
        for (size_t i = 0; i < kept->n_allocation_tags; i++)
            ARENA_APPEND(&cluster->scratch, tags, count, kept->allocation_tags[i]);
    }
    ARRAY_SORT(tags, count, by_text);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && bytes_equal(tags[end], tags[first]))
            end++;
        Cluster__AllocationTag *tag = ARENA_NEW(arena, Cluster__AllocationTag, CLUSTER__ALLOCATION_TAG__INIT);
        MESSAGE_SET(tag, tag, arena_bytes(arena, tags[first]));
        MESSAGE_SET(tag, count, (int64_t)(end - first));
        ARENA_APPEND(arena, report->allocation_tags, report->n_allocation_tags, tag);
    }
}

static void add_room(const struct config *config, const struct node *node, Cluster__NodeReport *report,
                     struct arena *arena)
{
    const struct machine *machine = node->machine;
    MESSAGE_SET(report, containers, node->containers.count);
    report->total = size_message(config, machine == NULL ? node->total : machine->total, arena);
    if (machine == NULL)
        return;
    report->used = size_message(config, machine->used, arena);
    report->available = size_message(config, resource_subtract(machine->total, machine->used), arena);
}

static float percent(float part, float whole)
{
    float result = whole > 0 ? part * 100 / whole : 0;
    return isfinite(result) ? result : 0;
}

/* A figure that the node has not given is shown as 0. */
static Cluster__Utilization *utilization_of(Cluster__Utilization figures, struct arena *arena)
{
    figures.has_physical_memory_mb = figures.has_virtual_memory_mb = figures.has_cpu = true;
    figures.cpu = isfinite(figures.cpu) ? figures.cpu : 0;
    return arena_copy(arena, &figures, sizeof figures);
}

static Cluster__Opportunistic *opportunistic_of(Cluster__Opportunistic figures, struct arena *arena)
{
    figures.has_running = figures.has_queued = figures.has_used_memory_gb = figures.has_used_vcores = true;
    return arena_copy(arena, &figures, sizeof figures);
}

/* Without a physical size, Hadoop divides by the node's total memory and by one core. */
static void add_utilization(const struct node *node, Cluster__NodeReport *report, struct arena *arena)
{
    int64_t memory_mb = 0, cores = 0;
    if (node->machine != NULL) {
        memory_mb = node->has_physical ? node->physical_mb : node->machine->total.of[RESOURCE_MEMORY];
        cores = node->has_physical ? node->physical_cores : 1;
    }
    MESSAGE_SET(report, memory_utilization, percent((float)node->utilization.physical_memory_mb, (float)memory_mb));
    MESSAGE_SET(report, cpu_utilization, percent(node->utilization.cpu, (float)cores));
    report->node_utilization = utilization_of(node->utilization, arena);
    report->containers_utilization = utilization_of(node->containers_utilization, arena);
    report->opportunistic = opportunistic_of(node->opportunistic, arena);
}

static Cluster__NodeReport *report_of(struct cluster *cluster, const struct node *node, struct arena *arena)
{
    const Cluster__RegisterNode *profile = kept_message(arena, &cluster__register_node__descriptor, node->profile);
    Cluster__NodeReport *report = ARENA_NEW(arena, Cluster__NodeReport, CLUSTER__NODE_REPORT__INIT);
    report->id = node_id_new(arena, arena_bytes(arena, node->host), node->port);
    MESSAGE_SET(report, rack, arena_bytes(arena, node->rack));
    MESSAGE_SET(report, state, node->state);
    MESSAGE_SET(report, http_address, arena_bytes(arena, node_is_live(node) ? node->http_address : (bytes){0}));
    MESSAGE_SET(report, version, arena_bytes(arena, profile->version));
    report->n_attributes = profile->n_attributes;
    report->attributes = profile->attributes;
    if (node->partition != PARTITION_DEFAULT)
        ARENA_APPEND(arena, report->labels, report->n_labels,
                     arena_bytes(arena, bytes_of_text(cluster->config->partitions[node->partition].name)));

    report->health = ARENA_NEW(arena, Cluster__NodeHealth, CLUSTER__NODE_HEALTH__INIT);
    MESSAGE_SET(report->health, healthy, node->healthy);
    MESSAGE_SET(report->health, report, arena_bytes(arena, node->health_report));
    MESSAGE_SET(report->health, time, node->health_ms);
    add_room(cluster->config, node, report, arena);
    add_utilization(node, report, arena);
    add_tags(cluster, node, report, arena);
    return report;
}

static void add_report(struct cluster *cluster, struct page *page, const struct node *node)
{
    struct exchange *exchange = page->exchange;
    Cluster__NodeReport *report = report_of(cluster, node, exchange->arena);
    ARENA_APPEND(exchange->arena, exchange->answer->nodes, exchange->answer->n_nodes, report);
    page_count(page, &report->base);
    page_count_glances(page, report->containers);
    arena_reset(&cluster->scratch);
}

static void add_named(struct cluster *cluster, struct page *page, const Yarn__NodeId *id)
{
    const struct node *node = node_id_check(id, &(struct bobbin_error){0}) == BOBBIN_OK ? node_find(cluster, id) : NULL;
    if (node != NULL)
        add_report(cluster, page, node);
}

enum bobbin_code handle_list_nodes(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__List *list = exchange->call->list_nodes;
    struct page page;
    if (page_open(&page, exchange, list) != BOBBIN_OK)
        return error_code(exchange->error);
    if (list->node != NULL) {
        add_named(cluster, &page, list->node);
        return BOBBIN_OK;
    }
    const struct ranking *tables[] = {&cluster->live_nodes, &cluster->inactive_nodes};
    for (int64_t table = page.from.part[0] == 1; table < (int64_t)COUNT_OF(tables); table++) {
        struct rank *rank = ranking_from(tables[table], RANK_KEY(table == page.from.part[0] ? page.from.part[1] : 0));
        for (; rank != NULL; rank = rank_next(rank)) {
            if (!page_has_room(&page, RANK_KEY(table, rank->key.part[0])))
                return BOBBIN_OK;
            add_report(cluster, &page, RANKED(rank, struct node, rank));
        }
    }
    return BOBBIN_OK;
}
