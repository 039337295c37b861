#include "scheduler/cluster/statuses.h"

#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/nodes.h"
#include "scheduler/cluster/records.h"
#include "scheduler/cluster/requests.h"
#include "scheduler/cluster/shunning.h"
#include "scheduler/cluster/visits.h"
#include "scheduler/sizes.h"

#define NOT_ON_NODE bytes_of_text("Its node registered again without it.")

bool status_counts(const Yarn__ContainerStatus *status)
{
    return status != NULL && status->container_id != NULL &&
           status->executiontype != YARN__EXECUTION_TYPE__OPPORTUNISTIC;
}

bool status_is_complete(const Yarn__ContainerStatus *status)
{
    return status->state == YARN__CONTAINER_STATE__C_COMPLETE;
}

static bytes diagnostics_of(const Yarn__ContainerStatus *status)
{
    return status->has_diagnostics ? status->diagnostics : (bytes){0};
}

static void apply_exit(struct cluster *cluster, struct live_container *container, const Yarn__ContainerStatus *status)
{
    if (container->run != NULL && container->state != CONTAINER_STATE(RUNNING))
        visit_add(container->run, container->node);
    if (container_is_master(container))
        shun_host(container->run, container->node->host, status->exit_status);
    container_exit(cluster, container, status->exit_status, diagnostics_of(status));
}

void status_apply(struct cluster *cluster, struct node *node, const Yarn__ContainerStatus *status)
{
    struct rank_key key = container_key(status->container_id);
    struct live_container *container = container_on_node(node, key);
    if (container == NULL && !status_is_complete(status)) {
        key_set_add(&node->kills, key);
        visit_note(cluster, key, node);
    } else if (container != NULL && status_is_complete(status)) {
        apply_exit(cluster, container, status);
    } else if (container != NULL && container->state == CONTAINER_STATE(ACQUIRED)) {
        container_start(container);
    }
}

/* NULL for an orphan. A container of this epoch is known unless it has ended. */
static struct run *owner_of(const struct cluster *cluster, const Yarn__ContainerId *id)
{
    struct rank_key key = container_key(id);
    const struct app *app = app_find(cluster, key);
    if (app == NULL || app->run == NULL || container_id_epoch(id) == cluster->epoch ||
        container_of_run(app->run, key) != NULL)
        return NULL;
    const struct attempt *current = app_attempt(app);
    if (key.part[KEY_ATTEMPT] == current->number)
        return current->state == ATTEMPT_STATE(SCHEDULED) ? NULL : app->run;
    return app->run->keeps_containers && key.part[KEY_ATTEMPT] < current->number ? app->run : NULL;
}

static bool was_earlier_master(struct cluster *cluster, const struct app *app, struct rank_key key)
{
    for (size_t i = 0; i + 1 < app->attempt_count; i++)
        if (app->attempts[i].number == key.part[KEY_ATTEMPT]) {
            const Yarn__Container *master = attempt_record(cluster, &app->attempts[i])->master_container;
            return master != NULL && rank_key_compare(container_key(master->id), key) == 0;
        }
    return false;
}

static void keep_tags(struct live_container *container, const Cluster__NodeContainer *listed)
{
    Yarn__Container tags = YARN__CONTAINER__INIT;
    tags.n_allocation_tags = listed->n_allocation_tags;
    tags.allocation_tags = listed->allocation_tags;
    keep_message(&container->tags, &tags.base);
}

/* A type or label that the configuration has lost is no reason to lose the container. */
static void recover(struct cluster *cluster, struct node *node, struct run *run, const Cluster__NodeContainer *listed)
{
    struct rank_key key = container_key(listed->status->container_id);
    struct bobbin_error ignored;
    struct resource size;
    int partition;
    (void)size_read(cluster->config, listed->status->capability, &size, &ignored);
    (void)partition_read(cluster->config, listed->label, &partition, &ignored);
    struct allocation *allocation = allocation_recover(run->tenant, node->machine, size, partition, listed->priority,
                                                       listed->allocation_request_id);
    int64_t creation_ms = listed->creation_time > 0 ? listed->creation_time : cluster->now_ms;
    struct live_container *container = container_add(cluster, run, node, key, allocation, creation_ms);
    keep_tags(container, listed);
    container_start(container);
    if (container_is_master(container))
        rank_remove(&run->master.awaited);
    if (key.part[KEY_ATTEMPT] != app_attempt(run->app)->number && run->master.registered)
        container_enlist(container, &run->untold);
    if (key_set_remove(&run->master.early_releases, key))
        container_abort(cluster, container, "Its master released it.");
}

/* When one ended is not known, so it is not charged. */
static void report_end(struct cluster *cluster, struct node *node, struct run *run, const Yarn__ContainerStatus *status)
{
    struct rank_key key = container_key(status->container_id);
    if (rank_key_compare(key, run->master.container) == 0)
        shun_host(run, node->host, status->exit_status);
    completion_add(cluster, run, node, key, status->exit_status, diagnostics_of(status));
}

static void take_listed(struct cluster *cluster, struct node *node, const Cluster__NodeContainer *listed,
                        bool is_repeat)
{
    const Yarn__ContainerStatus *status = listed->status;
    struct rank_key key = container_key(status->container_id);
    const struct live_container *known = container_on_node(node, key);
    bool is_news =
        known == NULL && node->is_arriving && node->machine != NULL && !(is_repeat && status_is_complete(status));
    struct run *run = is_news ? owner_of(cluster, status->container_id) : NULL;
    if (known != NULL && known->run == NULL && !status_is_complete(status))
        key_set_add(&node->kills, key);
    visit_note(cluster, key, node);
    if (run == NULL || was_earlier_master(cluster, run->app, key))
        status_apply(cluster, node, status);
    else if (status_is_complete(status))
        report_end(cluster, node, run, status);
    else
        recover(cluster, node, run, listed);
}

/* A master whose launch went astray with an answer is launched again. */
static void lose_unlisted(struct cluster *cluster, struct node *node, const struct key_set *listed)
{
    struct live_container **containers;
    size_t count = containers_on_node(node, &cluster->scratch, &containers);
    for (size_t i = 0; i < count; i++) {
        struct live_container *container = containers[i];
        if (ranking_find(&listed->members, container->rank.key) != NULL)
            continue;
        if (container->state == CONTAINER_STATE(RUNNING))
            container_exit(cluster, container, EXIT_ABORTED, NOT_ON_NODE);
        else if (container_is_master(container))
            container_enlist(container, &node->launches);
    }
}

static void lose_awaited_masters(struct cluster *cluster, struct node *node)
{
    struct rank_key from = RANK_KEY(node_digest(node->host), node->port);
    for (struct rank *rank; (rank = ranking_from(&cluster->awaited_masters, from)) != NULL;) {
        if (rank->key.part[0] != from.part[0] || rank->key.part[1] != from.part[1])
            return;
        struct run *run = RANKED(rank, struct run, master.awaited);
        rank_remove(rank);
        completion_add(cluster, run, node, run->master.container, EXIT_ABORTED, NOT_ON_NODE);
    }
}

void statuses_reconcile(struct cluster *cluster, struct node *node, Cluster__NodeContainer *const *listed, size_t count,
                        bool is_repeat)
{
    struct key_set keys = {0};
    for (size_t i = 0; i < count; i++)
        if (status_counts(listed[i]->status) && key_set_add(&keys, container_key(listed[i]->status->container_id)))
            take_listed(cluster, node, listed[i], is_repeat);
    lose_unlisted(cluster, node, &keys);
    lose_awaited_masters(cluster, node);
    key_set_clear(&keys);
}
