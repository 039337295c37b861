#include "scheduler/cluster/shunning.h"

#include "scheduler/array.h"
#include "scheduler/cluster/kept.h"

static bool may_be_the_nodes_fault(int32_t exit_status)
{
    return exit_status != 0 && (exit_status > EXIT_ABORTED || exit_status < EXIT_KILLED_AFTER_APP);
}

void shun_host(struct run *run, bytes host, int32_t exit_status)
{
    if (!may_be_the_nodes_fault(exit_status))
        return;
    for (size_t i = 0; i < run->shunned_host_count; i++)
        if (bytes_equal(run->shunned_hosts[i], host))
            return;
    bytes copy = {0};
    keep_bytes(&copy, host);
    ARRAY_APPEND(run->shunned_hosts, run->shunned_host_count, copy);
}

static bool is_named(const struct node *node, const struct ask_update *asks, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (asks[i].relax_locality &&
            (bytes_equal(asks[i].place, node->host) || bytes_equal(asks[i].place, node->rack)))
            return true;
    return false;
}

/* As RMServerUtils.getApplicableNodeCountForAM. */
static int64_t suitable_nodes(const struct cluster *cluster, const struct ask_update *asks, size_t count)
{
    int64_t in_partition = cluster->partition_nodes[asks[0].partition], named = 0, both = 0;
    if (count > 1)
        RANKING_EACH (struct node, node, &cluster->live_nodes, rank)
            if (node->machine != NULL && is_named(node, asks, count)) {
                named++;
                both += node->partition == asks[0].partition;
            }
    if (in_partition > 0)
        return named > 0 ? both : in_partition;
    return named > 0 ? named : cluster->capacity->machine_count;
}

void shunned_hosts_apply(const struct cluster *cluster, const struct run *run, const struct ask_update *asks,
                         size_t count)
{
    if (run->shunned_host_count == 0 || !cluster->config->blacklist_for_masters)
        return;
    double too_many = (double)cluster->config->master_blacklist_fraction * (double)suitable_nodes(cluster, asks, count);
    for (size_t i = 0; i < run->shunned_host_count && (double)run->shunned_host_count < too_many; i++)
        tenant_blacklist(run->tenant, run->shunned_hosts[i], true);
}
