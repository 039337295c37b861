/* What preemption needs to know of a leaf. Nothing here wakes a queue or leaves a trace in later placements. */
#include "scheduler/capacity/internal.h"

static struct demand demand_of_user(const struct line *asking)
{
    struct demand sum = {0};
    RANKING_EACH (struct tenant_share, share, &asking->members, rank) {
        sum.pending = resource_add(sum.pending, share->pending);
        sum.unreserved = resource_add(sum.unreserved,
                                      resource_most(resource_subtract(share->pending, share->reserved), RESOURCE_NONE));
    }
    return sum;
}

struct demand leaf_demand(struct queue_share *leaf)
{
    struct demand sum = {0};
    if (ranking_is_empty(&leaf->asking))
        return sum;
    struct resource unweighted = user_limit_peek(leaf);
    RANKING_EACH (struct user_share, share, &leaf->asking, asking.rank) {
        struct resource limit =
            calculator_scale_down(leaf->queue->capacity->calculator, unweighted, share->user->weight);
        struct resource room = resource_most(resource_subtract(limit, share->used), RESOURCE_NONE);
        struct demand asked = demand_of_user(&share->asking);
        sum.pending = resource_add(sum.pending, resource_least(room, asked.pending));
        sum.unreserved = resource_add(sum.unreserved, resource_least(room, asked.unreserved));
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
