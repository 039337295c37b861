#include "scheduler/cluster/snapshot.h"

#include "scheduler/cluster/containers.h"
#include "scheduler/preload.h"

static struct snapshot_app app_of(struct tenant *tenant, struct arena *arena)
{
    return (struct snapshot_app){
        .owner = tenant,
        .cluster_timestamp = tenant->cluster_timestamp,
        .number = tenant->number,
        .user = arena_bytes(arena, user_name(tenant->user)),
        .priority = tenant->priority,
        .active = tenant->standing == STANDING_ACTIVE,
        .awaits_master = tenant->awaits_master,
        .fair_use = tenant_fair_use(tenant),
        .started = tenant->serial,
    };
}

static size_t fetch_apps(const struct snapshot_queue *leaf, struct arena *arena, struct snapshot_app **out)
{
    const struct queue *queue = leaf->owner;
    size_t count = 0;
    *out = arena_alloc(arena, (size_t)queue->apps * sizeof **out);
    ROSTER_EACH (const struct tenant, tenant, &queue->tenants, in_queue)
        PRELOAD_BEFORE(tenant, used);
    ROSTER_EACH (const struct tenant, tenant, &queue->tenants, in_queue) {
        user_preload_name(tenant->user);
        preload_line(tenant->allocations.places);
    }
    ROSTER_EACH (struct tenant, tenant, &queue->tenants, in_queue)
        if (tenant->standing == STANDING_ACTIVE || tenant->standing == STANDING_PENDING)
            (*out)[count++] = app_of(tenant, arena);
    return count;
}

static struct snapshot_container container_of(struct allocation *allocation)
{
    struct snapshot_container container = {
        .owner = allocation,
        .size = allocation->size,
        .priority = allocation->priority,
        .request_id = allocation->request_id,
        .node = allocation->machine->serial,
        .partition = allocation->machine->partition,
        .asked_partition = allocation->asked_partition,
        .reserved = allocation->reserved_for != NULL,
    };
    if (container.reserved) {
        const struct run *run = allocation->tenant->owner;
        container.attempt = run->master.attempt;
        container.sequence = allocation->sequence;
    } else {
        const struct live_container *live = container.owner = allocation->owner;
        container.attempt = live->rank.key.part[KEY_ATTEMPT];
        container.sequence = live->rank.key.part[KEY_CONTAINER];
        container.master = container_is_master(live);
    }
    return container;
}

static void preload_containers(const struct tenant *tenant)
{
    const struct run *run = tenant->owner;
    roster_preload(&tenant->allocations);
    PRELOAD(&run->master.container);
    PRELOAD_BEFORE(&tenant->share, pending_containers); /* This and the next are for its usage as a debtor. */
    PRELOAD(&tenant->master);
    ROSTER_EACH (const struct allocation, each, &tenant->allocations, of_tenant)
        PRELOAD_BEFORE(each, locality);
    ROSTER_EACH (const struct allocation, each, &tenant->allocations, of_tenant) {
        preload_line(each->machine);
        preload_line(each->owner);
    }
}

static size_t fetch_containers(const struct snapshot_app *app, struct arena *arena, struct snapshot_container **out)
{
    const struct tenant *tenant = app->owner;
    preload_containers(tenant);
    size_t count = (size_t)(tenant->containers + tenant->reservations), left = count;
    *out = arena_alloc(arena, count * sizeof **out);
    ROSTER_EACH (struct allocation, each, &tenant->allocations, of_tenant)
        (*out)[--left] = container_of(each); /* The newest first, which is nearly the order that a round needs. */
    return count;
}

static struct app_usage usage_of_app(const struct snapshot_app *app, int partition)
{
    const struct tenant *tenant = app->owner;
    struct usage_figures usage = tenant_usage(tenant, partition);
    return (struct app_usage){
        .used = resource_subtract(usage.used, usage.reserved),
        .am = partition == tenant->master_partition ? tenant->master : RESOURCE_NONE,
        .reserved = usage.reserved,
        .pending = usage.pending,
    };
}

static struct user_usage usage_of_user(const struct snapshot_app *app, int partition)
{
    const struct tenant *tenant = app->owner;
    struct usage_figures usage = user_usage(tenant->user, partition);
    return (struct user_usage){usage.used, usage.reserved, user_limit_among_all(tenant->user, partition)};
}

/* A queue that has no maximum in a partition that takes guests may fill it with those. */
static struct snapshot_share share_of(struct queue_share *share, const struct snapshot_partition *partition)
{
    struct demand demand = leaf_demand(share);
    return (struct snapshot_share){
        .guaranteed = share->guaranteed,
        .maximum = resource_is_none(share->maximum) && !partition->exclusive ? partition->total : share->maximum,
        .used = share->usage.used,
        .absolute_capacity = share->absolute_capacity,
        .used_capacity = share->used_capacity,
        .pending = demand.pending,
        .pending_unreserved = demand.unreserved,
    };
}

/* A reservation is used up once any one type of it is. */
static bool leaves_room(const struct queue *leaf, struct resource held)
{
    const struct calculator *calculator = leaf->capacity->calculator;
    struct resource promised = leaf->shares[PARTITION_DEFAULT]->guaranteed;
    for (int i = 0; i < types_counted(calculator); i++)
        if (promised.of[i] > 0 && held.of[i] >= promised.of[i])
            return false;
    return !resource_is_none(promised);
}

static void add_jam(struct snapshot *snapshot, size_t leaf, const struct allocation *waiting, struct arena *arena)
{
    const struct machine *machine = waiting->machine;
    struct resource lacking = resource_subtract(resource_add(machine->used, waiting->size), machine->total);
    ARENA_APPEND(arena, snapshot->jams, snapshot->jam_count,
                 ((struct snapshot_jam){machine->serial, leaf, resource_most(lacking, RESOURCE_NONE)}));
}

/* Until it has its room, it goes before the plan's other leaves. What is only reserved on a node is not yet given. */
static void add_promise(struct snapshot *snapshot, size_t index, struct arena *arena)
{
    const struct queue *leaf = snapshot->queues[index].owner;
    const struct usage_figures *usage = &leaf->shares[PARTITION_DEFAULT]->usage;
    struct resource held = resource_subtract(usage->used, usage->reserved);
    if (resource_is_none(usage->pending) || !leaves_room(leaf, held))
        return;
    snapshot->promise_unmet = true;
    snapshot->queues[index].priority = 1;
    ROSTER_EACH (const struct tenant, tenant, &leaf->tenants, in_queue)
        ROSTER_EACH (const struct allocation, each, &tenant->allocations, of_tenant)
            if (each->reserved_for != NULL && each->machine->partition == PARTITION_DEFAULT &&
                leaves_room(leaf, held)) {
                add_jam(snapshot, index, each, arena);
                held = resource_add(held, each->size);
            }
}

static size_t list_queue(struct snapshot *snapshot, struct queue *queue, size_t parent, struct arena *arena)
{
    ARENA_APPEND(arena, snapshot->queues, snapshot->queue_count,
                 ((struct snapshot_queue){.owner = queue, .parent = parent}));
    return snapshot->queue_count - 1;
}

/* In the order of the configuration, each followed by the leaves of its plan. */
static void list_queues(struct snapshot *snapshot, const struct capacity *capacity, struct arena *arena)
{
    const struct config *config = capacity->config;
    size_t *listed_at = arena_alloc(arena, config->queue_count * sizeof *listed_at);
    for (size_t i = 0; i < config->queue_count; i++) {
        const struct queue_config *parent = config->queues[i]->parent;
        struct queue *queue = capacity->queues[i];
        listed_at[i] = list_queue(snapshot, queue, parent == NULL ? 0 : listed_at[parent->index], arena);
        if (config->queues[i]->has_plan)
            QUEUE_EACH_CHILD (leaf, queue)
                list_queue(snapshot, leaf, listed_at[i], arena);
    }
}

static void describe_queue(struct snapshot *snapshot, size_t index, struct arena *arena)
{
    struct snapshot_queue *described = &snapshot->queues[index];
    struct queue *queue = described->owner;
    const struct queue_config *config = queue->config;
    described->path = arena_text(arena, bytes_of_text(config->path));
    described->priority = queue->parent != NULL && queue->parent->config->children_by_priority ? config->priority : 0;
    described->preemption_disabled = config->preemption_disabled;
    described->intra_queue_disabled = config->intra_queue_preemption_disabled;
    described->plans_default = queue->planned != NULL && !queue_is_reservation(queue);
    described->fair = config->order != APP_ORDER_FIFO;
    described->am_fraction = share_am_fraction(queue->shares[PARTITION_DEFAULT]);
    described->shares = arena_alloc(arena, (size_t)snapshot->partition_count * sizeof *described->shares);
    for (int i = 0; i < snapshot->partition_count; i++)
        described->shares[i] = share_of(queue->shares[i], &snapshot->partitions[i]);
    if (queue_is_reservation(queue))
        add_promise(snapshot, index, arena);
}

static void preload_queues_after(const struct snapshot *snapshot, size_t index)
{
    for (int step = DEMAND_PRELOADS; step-- > 0 && ++index < snapshot->queue_count;)
        queue_preload_demand(snapshot->queues[index].owner, step);
}

struct snapshot *snapshot_take(const struct cluster *cluster, struct arena *arena)
{
    static const struct snapshot_source source = {fetch_apps, fetch_containers, usage_of_app, usage_of_user};
    const struct config *config = cluster->config;
    struct snapshot *snapshot = ARENA_NEW(arena, struct snapshot, {.source = &source});
    snapshot->config = config->preemption;
    snapshot->calculator = config->calculator;
    snapshot->partition_count = config->partition_count;
    for (int i = 0; i < config->partition_count; i++)
        snapshot->partitions[i] = (struct snapshot_partition){
            cluster->capacity->partition_totals[i], i == PARTITION_DEFAULT || config->partitions[i].exclusive};
    list_queues(snapshot, cluster->capacity, arena);
    for (size_t i = 0; i < snapshot->queue_count; i++) {
        preload_queues_after(snapshot, i);
        describe_queue(snapshot, i, arena);
    }
    return snapshot;
}
