/* What an attempt wants. The count for "*" is the demand; those for hosts and racks say where it would rather be. */
#include "scheduler/capacity/internal.h"

/* An ask that is met keeps its missed offers for the next one with its priority and id. Hadoop keeps them all. */
enum { IDLE_ASKS_KEPT = 256 };

static void wake(struct ask *ask)
{
    if (ask->previous_idle == NULL)
        return;
    DL_DELETE2(ask->tenant->idle_asks, ask, previous_idle, next_idle);
    ask->previous_idle = NULL;
    ask->tenant->idle_ask_count--;
}

static void count_places(struct ask *ask)
{
    ask->tenant->ask_entries += HASH_COUNT(ask->places) - ask->place_count;
    ask->place_count = HASH_COUNT(ask->places);
}

static struct place *find_or_add_place(struct ask *ask, struct place_name name)
{
    struct place *place = place_put(&ask->places, name);
    ask->place_bits |= place_bit(name);
    count_places(ask);
    return place;
}

static void forget_places(struct ask *ask)
{
    places_clear(&ask->places);
    ask->place_bits = 0;
    count_places(ask);
}

static void free_ask(struct ask *ask)
{
    wake(ask);
    rank_remove(&ask->rank);
    rank_remove(&ask->open_rank);
    forget_places(ask);
    ask->tenant->ask_entries--;
    POOL_GIVE_BACK(&ask->tenant->queue->capacity->pool, ask);
}

void ask_settle(struct ask *ask)
{
    if (ask->count > 0 || ask->reservation_count > 0 || ask->previous_idle != NULL)
        return;
    DL_APPEND2(ask->tenant->idle_asks, ask, previous_idle, next_idle);
    ask->tenant->idle_ask_count++;
}

static void forget_idle_asks(struct tenant *tenant)
{
    for (struct ask *ask = tenant->idle_asks, *next; ask != NULL && tenant->idle_ask_count > IDLE_ASKS_KEPT;
         ask = next) {
        next = ask->next_idle;
        free_ask(ask);
    }
}

static struct ask *find_or_add(struct tenant *tenant, int32_t priority, int64_t request_id)
{
    struct ask *ask = RANKED(ranking_find(&tenant->asks, RANK_KEY(priority, request_id)), struct ask, rank);
    if (ask == NULL) {
        ask = pool_take(&tenant->queue->capacity->pool, sizeof *ask);
        *ask = (struct ask){.tenant = tenant, .priority = priority, .request_id = request_id};
        ranking_put(&tenant->asks, &ask->rank, RANK_KEY(priority, request_id));
        tenant->ask_entries++;
    }
    wake(ask);
    return ask;
}

static void add_pending(struct tenant *tenant, int partition, struct resource size, int64_t count)
{
    if (count == 0)
        return;
    queue_wake(tenant->queue);
    struct tenant_share *share = tenant_share(tenant, partition);
    bool had_asks = share->pending_containers > 0;
    tenant->pending = resource_add_times(tenant->pending, size, count);
    share->pending = resource_add_times(share->pending, size, count);
    if (share->asking_as != NULL)
        share->asking_as->pending = resource_add_times(share->asking_as->pending, size, count);
    share->pending_containers += count;
    share_add_pending(tenant->queue->shares[partition], size, count);
    if (had_asks != (share->pending_containers > 0))
        order_update_asking(share);
}

static void close_ask(struct ask *ask)
{
    rank_remove(&ask->open_rank);
    if (ranking_is_empty(&ask->tenant->open_asks))
        user_set_demanding(ask->tenant, false);
}

static void set_demand(struct ask *ask, const struct ask_update *update)
{
    struct tenant *tenant = ask->tenant;
    int32_t count = update->count < 0 ? 0 : update->count;
    add_pending(tenant, update->partition, update->size, count);
    add_pending(tenant, ask->partition, ask->size, -ask->count);
    tenant->asked_partitions |= UINT64_C(1) << update->partition;
    if (count == 0) {
        forget_places(ask);
        close_ask(ask);
    } else if (ask->count == 0) {
        ranking_put(&tenant->open_asks, &ask->open_rank, ask->rank.key);
        user_set_demanding(tenant, true);
    }
    ask->size = update->size;
    ask->partition = update->partition;
    ask->count = count;
    ask->relax_locality = update->relax_locality;
}

static bool is_anywhere(const struct ask_update *update)
{
    return bytes_equal(update->place, bytes_of_text("*"));
}

/* Hosts and racks go first, since a demand of zero drops even those that came with it. */
void tenant_ask(struct tenant *tenant, const struct ask_update *updates, size_t count)
{
    for (const struct ask_update *update = updates; update < updates + count; update++) {
        if (is_anywhere(update))
            continue;
        struct ask *ask = find_or_add(tenant, update->priority, update->request_id);
        struct place *place = find_or_add_place(ask, place_named(update->place));
        place->count = update->count;
        place->relax_locality = update->relax_locality;
        ask_settle(ask);
    }
    int64_t serial = ++tenant->queue->capacity->serial;
    for (size_t i = count; i-- > 0;) {
        if (!is_anywhere(&updates[i]))
            continue;
        struct ask *ask = find_or_add(tenant, updates[i].priority, updates[i].request_id);
        if (ask->last_update != serial)
            set_demand(ask, &updates[i]);
        ask->last_update = serial;
        ask_settle(ask);
        if (tenant->queue->config->order == APP_ORDER_FAIR_BY_SIZE && !tenant->awaits_master)
            order_note_change(tenant);
    }
    forget_idle_asks(tenant);
}

void ask_meet(struct ask *ask, struct allocation *allocation)
{
    for (enum locality near = allocation->locality; near < LOCALITY_ANY; near++) {
        struct place *place = place_find(ask->places, allocation->machine->places[near]);
        if (place == NULL) /* The host is named like its rack. */
            continue;
        allocation->relaxed[near] = place->relax_locality;
        if (--place->count == 0) {
            place_remove(&ask->places, place);
            count_places(ask);
        }
    }
    allocation->relaxed[LOCALITY_ANY] = ask->relax_locality;
    allocation->asked_partition = ask->partition; /* It may have changed during a reservation. */
    add_pending(ask->tenant, ask->partition, ask->size, -1);
    if (--ask->count == 0)
        close_ask(ask);
    ask_settle(ask);
}

static int32_t one_more(int32_t count)
{
    return count == INT32_MAX ? count : count + 1;
}

void allocation_ask_again(const struct allocation *allocation)
{
    struct tenant *tenant = allocation->tenant;
    if (tenant->standing == STANDING_NONE)
        return;
    struct ask *ask = find_or_add(tenant, allocation->priority, allocation->request_id);
    for (enum locality near = allocation->locality; near < LOCALITY_ANY; near++) {
        struct place *place = find_or_add_place(ask, allocation->machine->places[near]);
        place->count = one_more(place->count);
        place->relax_locality = allocation->relaxed[near];
    }
    set_demand(ask, &(struct ask_update){.count = one_more(ask->count),
                                         .relax_locality = allocation->relaxed[LOCALITY_ANY],
                                         .size = allocation->size,
                                         .partition = allocation->asked_partition});
}

void asks_add_pending(struct tenant *tenant, int sign)
{
    RANKING_EACH (struct ask, ask, &tenant->open_asks, open_rank)
        add_pending(tenant, ask->partition, ask->size, sign * (int64_t)ask->count);
}

void asks_clear(struct tenant *tenant)
{
    asks_add_pending(tenant, -1);
    for (struct ask *ask; (ask = RANKED(ranking_first(&tenant->asks), struct ask, rank)) != NULL;) {
        while (ask->reservation_count > 0)
            allocation_unreserve(RANKED(ranking_first(&ask->reservations), struct allocation, rank));
        free_ask(ask);
    }
}
