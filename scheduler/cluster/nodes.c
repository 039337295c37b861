#include "scheduler/cluster/nodes.h"

#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/maximum.h"
#include "scheduler/preload.h"

#include <isa-l/crc64.h>
#include <sys/param.h>

enum bobbin_code node_id_check(const Yarn__NodeId *id, struct bobbin_error *error)
{
    if (id == NULL || id->host.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "it needs the node's id, with a host");
    return bound_text("its host", id->host, NAME_BYTES_MAX, error);
}

int64_t node_digest(bytes host)
{
    return (int64_t)crc64_ecma_refl(0, host.data, host.len);
}

static uint64_t hash_of(bytes host, int32_t port)
{
    return hash_add((uint64_t)node_digest(host), port);
}

static bool has_id(const void *member, const void *wanted)
{
    const struct node *node = member;
    const Yarn__NodeId *id = wanted;
    PRELOAD_BEFORE(node, rank);
    return node->port == id->port && bytes_equal(node->host, id->host);
}

struct node *node_find(const struct cluster *cluster, const Yarn__NodeId *id)
{
    return directory_find(&cluster->nodes_by_id, hash_of(id->host, id->port), has_id, id);
}

struct node *node_add(struct cluster *cluster, const Yarn__NodeId *id)
{
    struct node *node = pool_take(cluster_pool(cluster), sizeof *node + id->host.len);
    *node = (struct node){
        .state = NODE_STATE(RUNNING),
        .healthy = true,
        .health_ms = cluster->now_ms,
        .utilization = CLUSTER__UTILIZATION__INIT,
        .containers_utilization = CLUSTER__UTILIZATION__INIT,
        .opportunistic = CLUSTER__OPPORTUNISTIC__INIT,
        .port = id->port,
    };
    node->host = bytes_of(memcpy(node->host_text, id->host.data, id->host.len), id->host.len);
    directory_add(&cluster->nodes_by_id, hash_of(node->host, node->port), node);
    while (ranking_find(&cluster->live_nodes, RANK_KEY(++cluster->last_node_number)) != NULL)
        continue;
    ranking_put(&cluster->live_nodes, &node->rank, RANK_KEY(cluster->last_node_number));
    cluster->live_node_count++;
    cluster->tallies.nodes[node->state]++;
    return node;
}

void node_drop(struct cluster *cluster, struct node *node)
{
    directory_remove(&cluster->nodes_by_id, hash_of(node->host, node->port), node);
    rank_remove(&node->rank);
    cluster->inactive_node_count--;
    cluster->tallies.nodes[node->state]--;
    completions_rehome(node->unheard, NULL);
    directory_free(&node->containers);
    free(node->health_report.data);
    free(node->rack.data);
    free(node->http_address.data);
    free(node->profile.data);
    pool_give_back(cluster_pool(cluster), node, sizeof *node + node->host.len);
}

void node_set_state(struct cluster *cluster, struct node *node, Cluster__NodeState state)
{
    cluster->tallies.nodes[node->state]--;
    cluster->tallies.nodes[node->state = state]++;
}

/* Hadoop's way: the share of the physical machine that is in use, applied to what the node offers. */
static int64_t utilized_part(float used, int64_t physical, int64_t total)
{
    int64_t part = truncated(used / (float)(physical > 0 ? physical : MAX(total, 1)) * (float)total);
    return MIN(MAX(part, 0), RESOURCE_MAX);
}

void node_count_utilization(struct cluster *cluster, struct node *node)
{
    const struct resource *total = node->machine == NULL ? &RESOURCE_NONE : &node->total;
    int64_t memory_mb =
        utilized_part((float)node->utilization.physical_memory_mb, node->physical_mb, total->of[RESOURCE_MEMORY]);
    int64_t vcores = utilized_part(node->utilization.cpu, node->physical_cores, total->of[RESOURCE_VCORES]);
    cluster->tallies.utilized_mb += memory_mb - node->utilized_mb;
    cluster->tallies.utilized_vcores += vcores - node->utilized_vcores;
    node->utilized_mb = memory_mb;
    node->utilized_vcores = vcores;
}

static void count_in(struct cluster *cluster, const struct node *node)
{
    cluster->partition_nodes[node->partition]++;
    maximum_add_node(cluster, node->total);
}

static void count_out(struct cluster *cluster, const struct node *node)
{
    cluster->partition_nodes[node->partition]--;
    maximum_remove_node(cluster, node->total);
}

void node_join(struct cluster *cluster, struct node *node)
{
    node->machine = machine_add(cluster->capacity, node->host, node->rack, node->partition, node->total, node);
    count_in(cluster, node);
    node_count_utilization(cluster, node);
}

void node_leave(struct cluster *cluster, struct node *node, const char *why)
{
    if (node->machine == NULL)
        return;
    struct live_container **containers;
    size_t count = containers_on_node(node, &cluster->scratch, &containers);
    for (size_t i = 0; i < count; i++) {
        struct live_container *container = containers[i];
        if (container->run != NULL && container->state != CONTAINER_STATE(ALLOCATED))
            key_set_add(&node->kills, container->rank.key);
        container_exit(cluster, container, EXIT_ABORTED, bytes_of_text(why));
    }
    count_out(cluster, node);
    machine_remove(node->machine);
    node->machine = NULL;
    node_count_utilization(cluster, node);
}

void node_reshape(struct cluster *cluster, struct node *node, struct resource total, int partition)
{
    if (node->machine != NULL) {
        count_out(cluster, node);
        if (partition != node->partition)
            machine_relabel(node->machine, partition);
        if (!resource_equal(total, node->total) && node->state != NODE_STATE(DECOMMISSIONING))
            machine_resize(node->machine, total);
    }
    node->total = total;
    node->partition = partition;
    if (node->machine != NULL)
        count_in(cluster, node);
}

static void expire(struct cluster *cluster, struct timer *timer)
{
    node_deactivate(cluster, TIMER_HOLDER(timer, struct node, silence), NODE_STATE(LOST), "Its node was lost.");
}

void node_hear(struct cluster *cluster, struct node *node)
{
    timer_set(cluster, &node->silence, time_after(cluster->now_ms, cluster->config->node_expiry_ms), expire);
}

void node_note_health(struct node *node, const Cluster__NodeHealth *health)
{
    if (health == NULL)
        return;
    node->healthy = health->healthy;
    if (health->has_time)
        node->health_ms = health->time;
    keep_bytes(&node->health_report, text_cut(health->report, TEXT_BYTES_MAX));
}

bool node_follow_health(struct cluster *cluster, struct node *node)
{
    if (node->state == NODE_STATE(DECOMMISSIONING) || node->healthy == (node->machine != NULL))
        return false;
    if (node->healthy)
        node_join(cluster, node);
    else
        node_leave(cluster, node, "Its node became unhealthy.");
    node->is_arriving = false;
    node_set_state(cluster, node, node->healthy ? NODE_STATE(RUNNING) : NODE_STATE(UNHEALTHY));
    return true;
}

void node_deactivate(struct cluster *cluster, struct node *node, Cluster__NodeState state, const char *why)
{
    node_leave(cluster, node, why);
    node_set_state(cluster, node, state);
    timer_cancel(&node->silence);
    timer_cancel(&node->grace);
    replies_clear(&node->replies);
    key_set_clear(&node->kills);
    key_set_clear(&node->finished_apps);
    ranking_put(&cluster->inactive_nodes, &node->rank, RANK_KEY(++cluster->serial));
    cluster->live_node_count--;
    if (++cluster->inactive_node_count > INACTIVE_NODES_MAX)
        node_drop(cluster, RANKED(ranking_first(&cluster->inactive_nodes), struct node, rank));
}

static void end_grace(struct cluster *cluster, struct timer *timer)
{
    node_deactivate(cluster, TIMER_HOLDER(timer, struct node, grace), NODE_STATE(DECOMMISSIONED),
                    "Its node was decommissioned.");
}

static void decommission(struct cluster *cluster, struct node *node)
{
    int64_t timeout_ms = cluster->config->decommission_timeout_ms;
    node_set_state(cluster, node, NODE_STATE(DECOMMISSIONING));
    if (node->machine != NULL)
        machine_set_draining(node->machine, true);
    if (timeout_ms >= 0)
        timer_set(cluster, &node->grace, time_after(cluster->now_ms, timeout_ms - 1), end_grace);
}

static void recommission(struct cluster *cluster, struct node *node)
{
    timer_cancel(&node->grace);
    node_set_state(cluster, node, node->machine != NULL ? NODE_STATE(RUNNING) : NODE_STATE(UNHEALTHY));
    if (node->machine != NULL) {
        machine_set_draining(node->machine, false);
        machine_resize(node->machine, node->total);
    }
    node_follow_health(cluster, node);
}

void nodes_follow_config(struct cluster *cluster)
{
    RANKING_EACH (struct node, node, &cluster->live_nodes, rank) {
        bool admitted = config_admits_host(cluster->config, node->host);
        if (!admitted && node->state != NODE_STATE(DECOMMISSIONING))
            decommission(cluster, node);
        else if (admitted && node->state == NODE_STATE(DECOMMISSIONING))
            recommission(cluster, node);
    }
}
