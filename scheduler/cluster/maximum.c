#include "scheduler/cluster/maximum.h"

/* How many nodes have one amount of one type. The key is the type, then the amount with the largest first. */
struct tally {
    struct rank rank;
    int64_t nodes;
};

static void count_amount(struct ranking *tallies, struct rank_key key, int change)
{
    struct tally *tally = RANKED(ranking_find(tallies, key), struct tally, rank);
    if (tally == NULL) {
        tally = must(calloc(1, sizeof *tally));
        ranking_put(tallies, &tally->rank, key);
    }
    tally->nodes += change;
    if (tally->nodes == 0) {
        rank_remove(&tally->rank);
        free(tally);
    }
}

static void count_node(struct cluster *cluster, struct resource total, int change)
{
    for (int type = 0; type < RESOURCE_TYPES_MAX; type++) {
        count_amount(&cluster->node_sizes, RANK_KEY(type, -total.of[type]), change);
        const struct rank *largest = ranking_from(&cluster->node_sizes, RANK_KEY(type, INT64_MIN));
        cluster->largest_node.of[type] = largest != NULL && largest->key.part[0] == type ? -largest->key.part[1] : 0;
    }
}

void maximum_add_node(struct cluster *cluster, struct resource total)
{
    count_node(cluster, total, 1);
}

void maximum_remove_node(struct cluster *cluster, struct resource total)
{
    count_node(cluster, total, -1);
}

struct resource maximum_allocation(const struct cluster *cluster, const struct queue_config *queue)
{
    const struct config *config = cluster->config;
    struct resource maximum = config->maximum_allocation;
    if (queue != NULL && queue->child_count == 0)
        maximum = resource_least(maximum, queue->maximum_allocation);
    bool nodes_are_known =
        cluster->capacity->machine_count > 0 && cluster->now_ms - cluster->start_ms > config->scheduling_wait_ms;
    return nodes_are_known ? resource_least(maximum, cluster->largest_node) : maximum;
}
