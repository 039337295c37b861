/* The sums over each queue and those above it, and the order in which a parent serves its children. */
#include "scheduler/capacity/internal.h"

/* How much of `whole` the queue is using, by the shares of its partition. */
static inline float used_of(const struct queue_share *share, struct resource whole)
{
    const struct capacity *capacity = share->queue->capacity;
    struct resource total = capacity->partition_totals[share->partition];
    if (!calculator_any_positive(capacity->calculator, total))
        return 0;
    whole = calculator_greater(capacity->calculator, total, whole, capacity->calculator->step);
    return calculator_divide(capacity->calculator, total, share->usage.used, whole);
}

float share_used_of_partition(const struct queue_share *share)
{
    return used_of(share, share->queue->capacity->partition_totals[share->partition]);
}

/* Queues with a guarantee come first, the least served of them in front. Priorities count among those that are on the
 * same side of their guarantee. */
static struct rank_key service_key(const struct queue_share *share)
{
    const struct queue *queue = share->queue;
    bool guaranteed = share->absolute_capacity > 0, by_priority = queue->parent->config->children_by_priority;
    float used = guaranteed ? share->used_capacity : share_used_of_partition(share);
    int64_t class = !share->accessible << 2 | !guaranteed << 1 | (by_priority && used >= 1);
    if (queue_is_reservation(queue) && guaranteed && used < 1)
        class = -1; /* By dominant shares, the default leaf can look emptier while it holds the promised room. */
    return RANK_KEY(class, by_priority ? -(int64_t)queue->config->priority : 0, key_of_real(used), share->seniority);
}

static bool is_wanting(const struct queue_share *share, enum pass pass)
{
    if (pass == PASS_OWN)
        return share->usage.pending_containers > 0 && share->accessible;
    return share->partition != PARTITION_DEFAULT &&
           !share->queue->capacity->config->partitions[share->partition].exclusive &&
           share->queue->shares[PARTITION_DEFAULT]->usage.pending_containers > 0;
}

static void rank_for(struct queue_share *share, enum pass pass)
{
    if (share->queue->parent != NULL && is_wanting(share, pass))
        ranking_put(&share_parent(share)->orders[pass].awake, &share->orders[pass].rank, service_key(share));
    else
        rank_remove(&share->orders[pass].rank);
}

void share_rank(struct queue_share *share)
{
    share->used_capacity = used_of(share, share->guaranteed);
    for (enum pass pass = 0; pass < PASSES; pass++)
        rank_for(share, pass);
}

void share_charge(struct queue_share *leaf, struct resource size, int sign)
{
    for (struct queue_share *share = leaf; share != NULL; share = share_parent(share)) {
        share->usage.used = resource_add_times(share->usage.used, size, sign);
        share->usage.containers += sign;
        share_rank(share);
    }
}

void share_count_as_reserved(struct queue_share *leaf, struct resource size, int sign)
{
    for (struct queue_share *share = leaf; share != NULL; share = share_parent(share)) {
        share->usage.reserved = resource_add_times(share->usage.reserved, size, sign);
        share->usage.containers -= sign;
        share->usage.reservations += sign;
    }
}

static void rank_after_asks_came_or_went(struct queue_share *share)
{
    rank_for(share, PASS_OWN);
    for (int i = 1; share->partition == PARTITION_DEFAULT && i < share->queue->capacity->config->partition_count; i++)
        rank_for(share->queue->shares[i], PASS_GUEST);
}

void share_add_pending(struct queue_share *leaf, struct resource size, int64_t count)
{
    for (struct queue_share *share = leaf; share != NULL; share = share_parent(share)) {
        bool had_asks = share->usage.pending_containers > 0;
        share->usage.pending = resource_add_times(share->usage.pending, size, count);
        share->usage.pending_containers += count;
        if (had_asks != (share->usage.pending_containers > 0))
            rank_after_asks_came_or_went(share);
    }
}
