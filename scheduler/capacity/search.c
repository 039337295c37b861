/* Goes down the queues, the least served first, to the first attempt within its limits that has a use for a machine.
 * Only queues and attempts with asks are visited, and a user who is over the limit is passed in one step. */
#include "scheduler/capacity/internal.h"

/* The most that the queue may hold in this pass, given what its parent can spare. */
static struct resource limit_in_pass(const struct queue_share *share, enum pass pass, struct resource spared)
{
    const struct capacity *capacity = share->queue->capacity;
    return pass == PASS_GUEST ? capacity->partition_totals[share->partition]
                              : cluster_lesser(capacity, share->maximum, spared);
}

static bool is_full(const struct queue_share *share, struct resource limit)
{
    return cluster_compare(share->queue->capacity, share->usage.used, limit) >= 0;
}

/* Whether a full queue would be below its limit without these reservations. */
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

/* Gives the turn to the next attempt unless this one wants the machine. */
static enum verdict take_turn(struct walk *walk, const struct line *line, struct offer *offer)
{
    struct user *user = RANKED(&line->rank, struct user_share, asking.rank)->user;
    int partition = offer->machine->partition;
    struct resource limit = user_limit(user, partition, offer->pass), used = user_share(user, partition)->used;
    bool over = cluster_compare(user->queue->capacity, used, limit) > 0;
    if (over && !user_is_excused(user, limit, user_share(user, PARTITION_DEFAULT)->reserved)) {
        walk_pass_line(walk);
        return VERDICT_STUCK;
    }
    const struct tenant_share *turn = RANKED(line->turn, struct tenant_share, rank);
    preload_turn(turn);
    struct tenant *tenant = turn->tenant;
    offer->user_excess = over ? resource_subtract(used, limit) : RESOURCE_NONE;
    enum verdict verdict =
        over && !user_is_excused(user, limit, discount_of(tenant)) ? VERDICT_NOTHING : propose(tenant, offer);
    if (verdict == VERDICT_NOTHING)
        walk_pass(walk);
    return verdict;
}

/* A full leaf serves only the attempts at its front whose reservations excuse it. */
static struct rank_key end_of_service(const struct queue_share *leaf, struct resource limit)
{
    if (is_full(leaf, limit))
        RANKING_EACH (struct tenant, tenant, &leaf->queue->active, rank)
            if (!is_excused(leaf, limit, discount_of(tenant)))
                return tenant->rank.key;
    return SERVICE_END;
}

bool search_would_enter(const struct queue_share *leaf, enum pass pass, struct resource spared)
{
    struct resource limit = limit_in_pass(leaf, pass, spared);
    return leaf->queue->active_attempts > 0 &&
           (!is_full(leaf, limit) ||
            is_excused(leaf, limit, discount_of(RANKED(ranking_first(&leaf->queue->active), struct tenant, rank))));
}

static enum verdict search_leaf(struct queue_share *leaf, struct offer *offer, struct resource spared)
{
    struct queue *queue = leaf->queue;
    order_sort(queue);
    if (!search_would_enter(leaf, offer->pass, spared))
        return VERDICT_STUCK;
    limit_remember(queue, spared, queue->capacity->serial);
    user_limit_call_for(leaf, offer->pass);
    struct resource limit = limit_in_pass(leaf, offer->pass, spared);
    struct rank_key end = end_of_service(leaf, limit);
    offer->headroom = resource_subtract(limit, leaf->usage.used);

    enum verdict verdict = VERDICT_STUCK;
    struct walk walk = {.lineup =
                            &queue->shares[offer->pass == PASS_GUEST ? PARTITION_DEFAULT : leaf->partition]->asking};
    for (const struct line *line;
         verdict <= VERDICT_NOTHING && (line = walk_line(&walk)) != NULL && rank_key_compare(line->rank.key, end) < 0;)
        verdict = verdict_stronger(verdict, take_turn(&walk, line, offer));
    walk_end(&walk);
    return verdict;
}

static bool parent_is_closed(const struct queue_share *parent, enum pass pass, struct resource spared)
{
    struct resource limit = limit_in_pass(parent, pass, spared);
    const int64_t *reserved =
        parent->queue->shares[PARTITION_DEFAULT]->usage.reserved.of; /* Custom types do not count. */
    return is_full(parent, limit) &&
           !is_excused(parent, limit, (struct resource){{reserved[RESOURCE_MEMORY], reserved[RESOURCE_VCORES]}});
}

static enum verdict search_queue(struct queue_share *share, struct offer *offer, struct resource spared);

/* The room that a child is blocked from using is kept from the rest. Until then, those that are stuck may sleep. */
static enum verdict search_children(struct queue_share *parent, struct offer *offer, struct resource spare)
{
    enum pass pass = offer->pass;
    bool may_sleep = sleep_has_room(parent->queue, spare);
    if (!may_sleep)
        sleep_wake_from(parent, pass, SERVICE_START);
    enum verdict verdict = may_sleep ? VERDICT_STUCK : VERDICT_NOTHING;
    struct resource blocked = RESOURCE_NONE;
    for (struct rank *rank = ranking_first(&parent->orders[pass].awake); rank != NULL && verdict <= VERDICT_BLOCKED;) {
        struct queue_share *child = RANKED(rank, struct queue_share, orders[pass].rank);
        enum verdict answer = search_queue(child, offer, limit_of_child(child, resource_subtract(spare, blocked)));
        verdict = verdict_stronger(verdict, answer);
        if (may_sleep && answer >= VERDICT_BLOCKED) {
            sleep_note_passage(parent, pass, spare, rank->key);
            may_sleep = false;
        }
        if (answer == VERDICT_BLOCKED) {
            sleep_wake_from(parent, pass, rank->key);
            blocked = resource_add(blocked, cluster_greater(parent->queue->capacity, offer->headroom, RESOURCE_NONE));
        }
        rank = rank_next(rank);
        if (may_sleep && answer == VERDICT_STUCK)
            sleep_begin(child, pass);
    }
    if (may_sleep)
        sleep_note_passage(parent, pass, spare, SERVICE_END);
    offer->headroom = blocked;
    return verdict;
}

/* A parent sleeps only if its own maximum leaves its children room, whatever it is spared. */
static enum verdict search_queue(struct queue_share *share, struct offer *offer, struct resource spared)
{
    if (queue_is_leaf(share->queue))
        return search_leaf(share, offer, spared);
    if (parent_is_closed(share, offer->pass, spared))
        return VERDICT_NOTHING;
    enum verdict verdict = search_children(share, offer, limit_spare(share, spared));
    if (verdict == VERDICT_STUCK && !sleep_has_room(share->queue, resource_subtract(share->maximum, share->usage.used)))
        return VERDICT_NOTHING;
    return verdict;
}

enum verdict search(struct offer *offer)
{
    struct capacity *capacity = offer->machine->capacity;
    struct queue_share *root = capacity->queues[0]->shares[offer->machine->partition];
    if (ranking_is_empty(&root->orders[offer->pass].awake) && ranking_is_empty(&root->orders[offer->pass].asleep))
        return VERDICT_NOTHING;
    capacity->serial++;
    preload_next_leaves(root);
    enum verdict verdict = search_queue(
        root, offer, capacity->partition_totals[offer->pass == PASS_GUEST ? PARTITION_DEFAULT : root->partition]);
    return verdict > VERDICT_BLOCKED ? verdict : VERDICT_NOTHING;
}
