/* What preemption needs to know of a leaf. Nothing here wakes a queue or leaves a trace in later placements. */
#include "scheduler/capacity/internal.h"

static struct resource unreserved_of(const struct user_share *user)
{
    if (resource_is_none(user->reserved))
        return user->pending;
    struct resource sum = RESOURCE_NONE;
    RANKING_EACH (struct tenant_share, share, &user->asking.members, rank)
        sum = resource_add(sum, resource_most(resource_subtract(share->pending, share->reserved), RESOURCE_NONE));
    return sum;
}

struct demand leaf_demand(struct queue_share *leaf)
{
    struct demand sum = {0};
    if (ranking_is_empty(&leaf->asking))
        return sum;
    RANKING_PRELOAD(&leaf->asking, struct user_share, asking.rank);
    struct resource unweighted = user_limit_peek(leaf);
    RANKING_EACH (struct user_share, share, &leaf->asking, asking.rank) {
        struct resource limit =
            calculator_scale_down(leaf->queue->capacity->calculator, unweighted, share->user->weight);
        struct resource room = resource_most(resource_subtract(limit, share->used), RESOURCE_NONE);
        sum.pending = resource_add(sum.pending, resource_least(room, share->pending));
        sum.unreserved = resource_add(sum.unreserved, resource_least(room, unreserved_of(share)));
    }
    return sum;
}

struct usage_figures tenant_usage(const struct tenant *tenant, int partition)
{
    const struct tenant_share *share;
    LL_SEARCH_SCALAR(tenant->shares, share, partition, partition);
    if (share == NULL)
        return (struct usage_figures){0};
    return (struct usage_figures){.used = share->used, .reserved = share->reserved, .pending = share->pending};
}

struct usage_figures user_usage(const struct user *user, int partition)
{
    const struct user_share *share;
    LL_SEARCH_SCALAR(user->shares, share, partition, partition);
    if (share == NULL)
        return (struct usage_figures){0};
    return (struct usage_figures){.used = share->used, .reserved = share->reserved};
}

bytes user_name(const struct user *user)
{
    return user->account->name;
}
