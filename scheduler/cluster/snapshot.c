#include "scheduler/cluster/snapshot.h"

#include "scheduler/cluster/apps.h"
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
    for (struct tenant *tenant = queue->tenants; tenant != NULL; tenant = tenant->next_in_queue)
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
        container.attempt = app_attempt(run->app)->number;
        container.sequence = allocation->sequence;
    } else {
        const struct live_container *live = container.owner = allocation->owner;
        container.attempt = live->on_node.key.part[KEY_ATTEMPT];
        container.sequence = live->on_node.key.part[KEY_CONTAINER];
        container.master = container_is_master(live);
    }
    return container;
}

/* As the containers' owners. Each step waits for memory, so it walks from both ends at once. */
static void list_allocations(const struct tenant *tenant, struct snapshot_container *containers, size_t count)
{
    struct allocation *front = tenant->allocations, *back = front;
    for (size_t low = 0, high = count; low < high; front = front->next_of_tenant) {
        containers[low++].owner = front;
        containers[--high].owner = back = back->previous_of_tenant;
        PRELOAD(front);
        PRELOAD(back);
    }
}

static size_t fetch_containers(const struct snapshot_app *app, struct arena *arena, struct snapshot_container **out)
{
    const struct tenant *tenant = app->owner;
    size_t count = (size_t)(tenant->containers + tenant->reservations);
    struct snapshot_container *containers = *out = arena_alloc(arena, count * sizeof **out);
    list_allocations(tenant, containers, count);
    for (size_t i = 0; i < count; i++) {
        const struct allocation *allocation = containers[i].owner;
        PRELOAD(&allocation->machine->partition);
        if (allocation->reserved_for == NULL)
            PRELOAD((const struct live_container *)allocation->owner);
    }
    for (size_t i = 0; i < count; i++)
        containers[i] = container_of(containers[i].owner);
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
    for (int i = 0; i < (calculator->dominant ? calculator->types : 1); i++)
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
    for (const struct tenant *tenant = leaf->tenants; tenant != NULL; tenant = tenant->next_in_queue)
        for (const struct allocation *each = tenant->allocations; each != NULL; each = each->next_of_tenant)
            if (each->reserved_for != NULL && each->machine->partition == PARTITION_DEFAULT &&
                leaves_room(leaf, held)) {
                add_jam(snapshot, index, each, arena);
                held = resource_add(held, each->size);
            }
}

static size_t count_tree(const struct queue *queue)
{
    size_t count = 1;
    QUEUE_EACH_CHILD (child, queue)
        count += count_tree(child);
    return count;
}

static void add_tree(struct snapshot *snapshot, struct queue *queue, size_t parent, struct arena *arena)
{
    const struct queue_config *config = queue->config;
    struct snapshot_share *shares = arena_alloc(arena, (size_t)snapshot->partition_count * sizeof *shares);
    for (int i = 0; i < snapshot->partition_count; i++)
        shares[i] = share_of(queue->shares[i], &snapshot->partitions[i]);
    size_t index = snapshot->queue_count++;
    snapshot->queues[index] = (struct snapshot_queue){
        .owner = queue,
        .path = arena_text(arena, bytes_of_text(config->path)),
        .parent = parent,
        .priority = queue->parent != NULL && queue->parent->config->children_by_priority ? config->priority : 0,
        .shares = shares,
        .preemption_disabled = config->preemption_disabled,
        .intra_queue_disabled = config->intra_queue_preemption_disabled,
        .plans_default = queue->planned != NULL && !queue_is_reservation(queue),
        .fair = config->order != APP_ORDER_FIFO,
        .am_fraction = share_am_fraction(queue->shares[PARTITION_DEFAULT]),
    };
    if (queue_is_reservation(queue))
        add_promise(snapshot, index, arena);
    QUEUE_EACH_CHILD (child, queue)
        add_tree(snapshot, child, index, arena);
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
    struct queue *root = cluster->capacity->queues[0];
    snapshot->queues = arena_alloc(arena, count_tree(root) * sizeof *snapshot->queues);
    add_tree(snapshot, root, 0, arena);
    return snapshot;
}
