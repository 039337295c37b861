/* An app's place in a queue, from one attempt to the next. */
#include "scheduler/capacity/internal.h"

struct tenant_share *tenant_share(struct tenant *tenant, int partition)
{
    struct tenant_share *share;
    LL_SEARCH_SCALAR(&tenant->share, share, partition, partition);
    if (share == NULL) {
        share = must(malloc(sizeof *share));
        *share = (struct tenant_share){.tenant = tenant, .partition = partition};
        LL_PREPEND(tenant->share.next, share);
    }
    return share;
}

static void count_app(struct queue *leaf, int sign)
{
    for (struct queue *queue = leaf; queue != NULL; queue = queue->parent)
        queue->apps += sign;
}

static void join(struct tenant *tenant, struct user *user)
{
    tenant->user = user;
    tenant->queue = user->queue;
    roster_add(&tenant->queue->tenants, &tenant->in_queue);
    count_app(tenant->queue, 1);
}

static void leave(struct tenant *tenant)
{
    user_set_demanding(tenant, false);
    user_leave(tenant->user);
    seat_leave(&tenant->in_queue);
    count_app(tenant->queue, -1);
}

struct tenant *tenant_add(struct queue *leaf, const struct record_id *app, bytes user, int32_t priority, void *owner)
{
    struct tenant *tenant = pool_take(&leaf->capacity->pool, sizeof *tenant);
    *tenant = (struct tenant){
        .owner = owner,
        .cluster_timestamp = app->cluster_timestamp,
        .number = app->number,
        .priority = priority,
        .share = {.tenant = tenant, .partition = PARTITION_DEFAULT},
    };
    join(tenant, user_join(leaf, user));
    return tenant;
}

void tenant_remove(struct tenant *tenant)
{
    leave(tenant);
    places_clear(&tenant->blacklist);
    roster_free(&tenant->allocations);
    struct tenant_share *share, *next;
    LL_FOREACH_SAFE (tenant->share.next, share, next)
        free(share);
    POOL_GIVE_BACK(&tenant->queue->capacity->pool, tenant);
}

static void charge_all(struct tenant *tenant, int sign)
{
    ROSTER_EACH (const struct allocation, each, &tenant->allocations, of_tenant)
        allocation_charge(each, sign);
    asks_add_pending(tenant, sign);
}

/* An attempt that was let past max-parallel-apps stays so, but it must be activated anew. */
void tenant_move(struct tenant *tenant, struct queue *leaf)
{
    enum standing standing = tenant->standing;
    struct user *user = user_join(leaf, tenant->user->account->name);
    charge_all(tenant, -1);
    if (standing != STANDING_NONE)
        activation_leave(tenant);
    leave(tenant);
    join(tenant, user);
    charge_all(tenant, 1);
    if (standing != STANDING_NONE)
        activation_enter(tenant, standing == STANDING_HELD);
    user_set_demanding(tenant, !ranking_is_empty(&tenant->open_asks));
    activation_release_held(leaf->capacity);
}

void tenant_set_priority(struct tenant *tenant, int32_t priority)
{
    tenant->priority = priority;
    activation_rank(tenant);
}

void tenant_begin_attempt(struct tenant *tenant, const struct attempt_terms *terms)
{
    tenant->serial = ++tenant->queue->capacity->serial;
    tenant->master = terms->master;
    tenant->master_partition = terms->master_partition;
    tenant->recovering = terms->recovering;
    tenant->awaits_master = !terms->unmanaged && !terms->recovering;
    tenant->last_sequence = 0;
    tenant->asked_partitions = 0;
    tenant->sorted_use = tenant->sorted_demand = 0;
    if (!terms->keeps_blacklist)
        places_clear(&tenant->blacklist);
    activation_enter(tenant, true);
}

void tenant_end_attempt(struct tenant *tenant)
{
    bool frees_a_place = tenant->standing != STANDING_HELD;
    tenant->queue->capacity->running_tenants -= tenant->has_run;
    tenant->has_run = false;
    asks_clear(tenant);
    places_clear(&tenant->master_blacklist);
    activation_leave(tenant);
    if (frees_a_place)
        activation_release_held(tenant->queue->capacity);
}

void tenant_blacklist(struct tenant *tenant, bytes place, bool listed)
{
    struct place **list = tenant->awaits_master ? &tenant->master_blacklist : &tenant->blacklist;
    struct place *entry = place_put(list, place_named(place));
    if (!listed)
        place_remove(list, entry);
}

size_t tenant_wishes(const struct tenant *tenant)
{
    return tenant->ask_entries + HASH_COUNT(tenant->blacklist);
}

/* Hadoop lets only the custom types go below zero. */
static struct resource left_of(struct resource limit, struct resource used)
{
    struct resource left = resource_subtract(limit, used);
    for (int i = RESOURCE_MEMORY; i <= RESOURCE_VCORES; i++)
        left.of[i] = left.of[i] < 0 ? 0 : left.of[i];
    return left;
}

static struct resource headroom_in(struct tenant *tenant, int partition)
{
    const struct capacity *capacity = tenant->queue->capacity;
    const struct queue_share *leaf = tenant->queue->shares[partition], *root = capacity->queues[0]->shares[partition];
    struct resource total = capacity->partition_totals[partition];
    struct resource of_user =
        left_of(user_limit(tenant->user, partition, PASS_OWN), user_share(tenant->user, partition)->used);
    struct resource of_queue =
        left_of(partition == PARTITION_DEFAULT ? tenant->queue->current_limit : leaf->maximum, leaf->usage.used);
    struct resource allowed = calculator_round_down(capacity->calculator, resource_least(of_user, of_queue));
    return calculator_lesser(capacity->calculator, total, resource_subtract(total, root->usage.used), allowed);
}

struct resource tenant_headroom(struct tenant *tenant)
{
    queue_wake(tenant->queue);
    struct resource headroom = RESOURCE_NONE;
    uint64_t partitions = tenant->asked_partitions == 0 ? 1 << PARTITION_DEFAULT : tenant->asked_partitions;
    for (; partitions != 0; partitions &= partitions - 1)
        headroom = resource_add(headroom, headroom_in(tenant, __builtin_ctzll(partitions)));
    if (headroom.of[RESOURCE_MEMORY] < 0)
        headroom.of[RESOURCE_MEMORY] = 0;
    return headroom;
}
