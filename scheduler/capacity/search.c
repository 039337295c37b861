/* Goes down the queues, the least served first, to the first attempt within its limits that has a use for a machine.
 * Only queues and attempts with asks are visited, and a user who is over the limit is passed in one step. */
#include "scheduler/capacity/internal.h"

/* The most that the queue may hold in this pass, given what its parent can spare. */
static struct resource limit_in_pass(const struct queue_share *share, const struct offer *offer, struct resource limit)
{
    const struct capacity *capacity = share->queue->capacity;
    return offer->pass == PASS_GUEST ? capacity->partition_totals[share->partition]
                                     : cluster_lesser(capacity, share->maximum, limit);
}

/* Whether a queue that has reached its limit would be below it without these reservations. */
static bool is_excused(const struct queue_share *share, struct resource limit, struct resource reserved)
{
    const struct capacity *capacity = share->queue->capacity;
    return capacity->config->look_at_all_nodes &&
           cluster_compare(capacity, resource_subtract(share->usage.used, reserved), limit) < 0;
}

/* Hadoop discounts only the reservations in the default partition, whichever one is on offer. */
static struct resource discount_of(struct tenant *tenant)
{
    return tenant->reservations == 0 ? RESOURCE_NONE : tenant_share(tenant, PARTITION_DEFAULT)->reserved;
}

static bool user_is_excused(struct user *user, struct resource limit, struct resource reserved)
{
    const struct capacity *capacity = user->queue->capacity;
    struct resource used = resource_subtract(user_share(user, PARTITION_DEFAULT)->used, reserved);
    return capacity->config->look_at_all_nodes && cluster_compare(capacity, used, limit) <= 0;
}

/* Gives the turn to the next attempt unless this one has a verdict. */
static enum verdict take_turn(struct walk *walk, struct tenant *tenant, struct offer *offer)
{
    struct user *user = tenant->user;
    int partition = offer->machine->partition;
    struct resource limit = user_limit(user, partition, offer->pass), used = user_share(user, partition)->used;
    bool over = cluster_compare(user->queue->capacity, used, limit) > 0;
    if (over && !user_is_excused(user, limit, user_share(user, PARTITION_DEFAULT)->reserved)) {
        walk_pass_line(walk);
        return VERDICT_NOTHING;
    }
    offer->user_excess = over ? resource_subtract(used, limit) : RESOURCE_NONE;
    enum verdict verdict =
        over && !user_is_excused(user, limit, discount_of(tenant)) ? VERDICT_NOTHING : propose(tenant, offer);
    if (verdict == VERDICT_NOTHING)
        walk_pass(walk);
    return verdict;
}

/* A full leaf serves only the attempts at its front whose reservations excuse it. Returns the first that it does not
 * serve, or NULL. */
static const struct rank *find_barrier(const struct queue_share *leaf, struct resource limit)
{
    if (cluster_compare(leaf->queue->capacity, leaf->usage.used, limit) < 0)
        return NULL;
    RANKING_EACH (struct tenant, tenant, &leaf->queue->active, rank)
        if (!is_excused(leaf, limit, discount_of(tenant)))
            return &tenant->rank;
    return NULL;
}

static enum verdict search_leaf(struct queue_share *leaf, struct offer *offer, struct resource spared,
                                struct resource *blocked)
{
    struct queue *queue = leaf->queue;
    order_sort(queue);
    struct resource limit = limit_in_pass(leaf, offer, spared);
    const struct rank *barrier = find_barrier(leaf, limit);
    if (queue->active_attempts == 0 || (barrier != NULL && barrier == ranking_first(&queue->active)))
        return VERDICT_NOTHING;
    limit_remember(queue, spared);
    user_limit_unweighted(leaf, offer->pass);
    *blocked = offer->headroom = resource_subtract(limit, leaf->usage.used);

    enum verdict verdict = VERDICT_NOTHING;
    struct walk walk = {.lineup =
                            &queue->shares[offer->pass == PASS_GUEST ? PARTITION_DEFAULT : leaf->partition]->asking};
    for (const struct rank *turn; verdict == VERDICT_NOTHING && (turn = walk_turn(&walk)) != NULL;) {
        if (barrier != NULL && rank_key_compare(turn->key, barrier->key) >= 0)
            break;
        verdict = take_turn(&walk, RANKED(turn, struct tenant_share, rank)->tenant, offer);
    }
    walk_end(&walk);
    return verdict;
}

static bool parent_is_full(const struct queue_share *parent, const struct offer *offer, struct resource spared)
{
    struct resource limit = limit_in_pass(parent, offer, spared);
    if (cluster_compare(parent->queue->capacity, parent->usage.used, limit) < 0)
        return false;
    const int64_t *reserved =
        parent->queue->shares[PARTITION_DEFAULT]->usage.reserved.of; /* Custom types do not count. */
    return !is_excused(parent, limit, (struct resource){{reserved[RESOURCE_MEMORY], reserved[RESOURCE_VCORES]}});
}

/* With VERDICT_BLOCKED, *blocked is the room that the queues below are waiting to fill. */
static enum verdict search_queue(struct queue_share *share, struct offer *offer, struct resource spared,
                                 struct resource *blocked)
{
    const struct capacity *capacity = share->queue->capacity;
    if (queue_is_leaf(share->queue))
        return search_leaf(share, offer, spared, blocked);
    if (RB_EMPTY(&share->wanting[offer->pass]) || parent_is_full(share, offer, spared))
        return VERDICT_NOTHING;

    struct resource spare = resource_subtract(cluster_lesser(capacity, spared, share->maximum), share->usage.used);
    enum verdict verdict = VERDICT_NOTHING;
    *blocked = RESOURCE_NONE;
    RANKING_EACH (struct queue_share, child, &share->wanting[offer->pass], ranks[offer->pass]) {
        struct resource awaited;
        enum verdict answer =
            search_queue(child, offer, limit_of_child(child, resource_subtract(spare, *blocked)), &awaited);
        if (answer == VERDICT_BLOCKED)
            *blocked = resource_add(*blocked, cluster_greater(capacity, awaited, RESOURCE_NONE));
        else if (answer != VERDICT_NOTHING)
            return answer;
        verdict = answer == VERDICT_BLOCKED ? answer : verdict;
    }
    return verdict;
}

enum verdict search(struct offer *offer)
{
    const struct capacity *capacity = offer->machine->capacity;
    int partition = offer->machine->partition;
    struct resource total = capacity->partition_totals[offer->pass == PASS_GUEST ? PARTITION_DEFAULT : partition],
                    blocked;
    enum verdict verdict = search_queue(capacity->queues[0]->shares[partition], offer, total, &blocked);
    return verdict == VERDICT_BLOCKED ? VERDICT_NOTHING : verdict;
}
