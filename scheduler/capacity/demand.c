/* What preemption needs to know of a leaf. Nothing here wakes a queue or leaves a trace in later placements. */
#include "scheduler/capacity/internal.h"

#include <sys/param.h>

static struct resource unreserved_of(const struct user_share *user)
{
    struct resource sum = RESOURCE_NONE;
    RANKING_EACH (struct tenant_share, share, &user->asking.members, rank)
        sum = resource_add(sum, resource_most(resource_subtract(share->pending, share->reserved), RESOURCE_NONE));
    return sum;
}

/* Adds as much of `asked` as the limit allows. A round does this for every user, so it reads no more types than exist.
 */
static void add_allowed(struct resource *sum, const struct resource *asked, const struct user_share *user,
                        const struct resource *limit, int types)
{
    for (int i = 0; i < types; i++) {
        int64_t allowed = MIN(MAX(limit->of[i] - user->used.of[i], 0), asked->of[i]);
        sum->of[i] = (int64_t)((uint64_t)sum->of[i] + (uint64_t)allowed); /* It wraps, as resource_add does. */
    }
}

struct demand leaf_demand(struct queue_share *leaf)
{
    struct demand sum = {0};
    if (ranking_is_empty(&leaf->asking))
        return sum;
    const struct calculator *calculator = leaf->queue->capacity->calculator;
    struct resource unweighted = user_limit_peek(leaf);
    ROSTER_EACH (const struct user_share, user, &leaf->askers, among_askers) {
        struct resource limit = user_weigh_limit(user->user, unweighted), unreserved;
        bool has_reserved = leaf->usage.reservations > 0 && !resource_is_none(user->reserved);
        if (has_reserved)
            unreserved = unreserved_of(user);
        add_allowed(&sum.pending, &user->pending, user, &limit, calculator->types);
        add_allowed(&sum.unreserved, has_reserved ? &unreserved : &user->pending, user, &limit, calculator->types);
    }
    return sum;
}

struct usage_figures tenant_usage(const struct tenant *tenant, int partition)
{
    const struct tenant_share *share;
    LL_SEARCH_SCALAR(&tenant->share, share, partition, partition);
    if (share == NULL)
        return (struct usage_figures){0};
    return (struct usage_figures){.used = share->used, .reserved = share->reserved, .pending = share->pending};
}

struct usage_figures user_usage(const struct user *user, int partition)
{
    const struct user_share *share;
    LL_SEARCH_SCALAR(&user->share, share, partition, partition);
    if (share == NULL)
        return (struct usage_figures){0};
    return (struct usage_figures){.used = share->used, .reserved = share->reserved};
}

bytes user_name(const struct user *user)
{
    return user->account->name;
}
