/* What each queue is guaranteed, the most that it may take, and how many apps it admits. */
#include "scheduler/capacity/internal.h"

#include "base/text.h"

#include <math.h>

/* If the children were promised more than their parent has, each type is scaled by itself. */
static struct resource absolute_guarantee(const struct queue_share *share, const struct queue_share *parent)
{
    struct resource minimum = share_config(share)->minimum, promised = parent->children_minimum;
    bool empty_root = parent->queue->parent == NULL && resource_is_none(parent->guaranteed);
    if (empty_root || cluster_compare(share->queue->capacity, parent->guaranteed, promised) >= 0)
        return minimum;
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++)
        if (promised.of[i] != 0)
            minimum.of[i] = truncated((float)minimum.of[i] * ((float)parent->guaranteed.of[i] / (float)promised.of[i]));
    return minimum;
}

static struct resource absolute_maximum(const struct queue_share *share, const struct queue_share *parent)
{
    const struct capacity *capacity = share->queue->capacity;
    struct resource own = share_config(share)->maximum, inherited = share_config(parent)->maximum;
    if (resource_is_none(inherited))
        inherited = parent->maximum;
    if (resource_is_none(own))
        return inherited;
    return calculator_lesser(capacity->calculator, capacity->partition_totals[share->partition], own, inherited);
}

static float fraction_of(const struct capacity *capacity, struct resource part, struct resource whole)
{
    float fraction = calculator_divide(capacity->calculator, capacity->total, part, whole);
    return isfinite(fraction) ? fraction : 0;
}

/* If more was promised than there is, each type is scaled by itself. The default leaf gets what is left. */
static struct resource planned_guarantee(const struct queue *leaf, struct resource whole)
{
    struct resource own = leaf->promised, all = leaf->parent->promised;
    if (!queue_is_reservation(leaf)) {
        struct resource left = resource_most(resource_subtract(whole, all), RESOURCE_NONE);
        return calculator_any_positive(leaf->capacity->calculator, left) ? left : RESOURCE_NONE;
    }
    for (int i = 0; leaf->parent->is_short && i < RESOURCE_TYPES_MAX; i++)
        if (all.of[i] > whole.of[i])
            own.of[i] = truncated((double)own.of[i] * (double)whole.of[i] / (double)all.of[i]);
    return own;
}

static float planned_fraction(const struct capacity *capacity, struct resource part, struct resource whole)
{
    return resource_equal(part, whole) ? 1 : fraction_of(capacity, part, whole);
}

/* Amounts come first and fractions follow, so nothing of a reservation is lost to rounding. */
static void refresh_planned_share(struct queue_share *share, const struct queue_share *parent)
{
    const struct queue *leaf = share->queue;
    const struct capacity *capacity = leaf->capacity;
    share->guaranteed = queue_is_reservation(leaf) ? RESOURCE_NONE : parent->guaranteed;
    share->maximum = parent->maximum;
    if (share->partition == PARTITION_DEFAULT) {
        struct resource cap = resource_most(leaf->promised, calculator_round_up(capacity->calculator, leaf->promised));
        share->guaranteed = planned_guarantee(leaf, parent->guaranteed);
        share->maximum = leaf->planned->capped ? resource_least(cap, parent->maximum) : parent->maximum;
    }
    bool gets_none = queue_is_reservation(leaf) && resource_is_none(share->guaranteed);
    share->absolute_capacity =
        gets_none ? 0 : planned_fraction(capacity, share->guaranteed, parent->guaranteed) * parent->absolute_capacity;
    share->absolute_maximum_capacity =
        planned_fraction(capacity, share->maximum, parent->maximum) * parent->absolute_maximum_capacity;
}

static void refresh_share(struct queue_share *share)
{
    const struct capacity *capacity = share->queue->capacity;
    const struct queue_share *parent = share_parent(share);
    struct resource total =
        share_config(share)->configured ? capacity->partition_totals[share->partition] : RESOURCE_NONE;
    if (parent == NULL) {
        share->guaranteed = share->maximum = total;
    } else if (share->queue->planned != NULL) {
        refresh_planned_share(share, parent);
    } else if (share->queue->config->absolute && share_config(share)->configured) {
        share->guaranteed = absolute_guarantee(share, parent);
        share->maximum = absolute_maximum(share, parent);
        share->absolute_capacity =
            fraction_of(capacity, share->guaranteed, parent->guaranteed) * parent->absolute_capacity;
        share->absolute_maximum_capacity =
            fraction_of(capacity, share->maximum, parent->maximum) * parent->absolute_maximum_capacity;
    } else {
        share->guaranteed = resource_scale(total, share->absolute_capacity);
        share->maximum = resource_scale(total, share->absolute_maximum_capacity);
    }
    share_rank(share);
}

static int64_t max_apps_of(const struct queue *leaf)
{
    const struct capacity *capacity = leaf->capacity;
    const struct config *config = capacity->config;
    if (leaf->config->max_apps >= 0)
        return leaf->config->max_apps;
    bool per_queue = config->max_apps_per_queue > 0;
    int32_t base =
        per_queue && config->max_apps_per_queue < config->max_apps ? config->max_apps_per_queue : config->max_apps;
    /* An absolute queue's fraction is unknown until a node comes. Hadoop takes it for zero, and refuses every app. */
    if (leaf->config->absolute ? capacity->machine_count == 0 && !capacity->as_hadoop : per_queue)
        return base;
    float largest = 0;
    for (int i = 0; i < config->partition_count; i++)
        largest = fmaxf(largest, leaf->shares[i]->absolute_capacity);
    return truncated((float)base * largest);
}

static int64_t max_apps_per_user_of(const struct queue *leaf)
{
    float factor = leaf->config->user_limit_factor;
    int64_t share = truncated((float)leaf->max_apps * (leaf->config->minimum_user_percent / 100) * factor);
    return factor == -1 || share > leaf->max_apps ? leaf->max_apps : share;
}

struct resource limit_of_child(const struct queue_share *child, struct resource spare)
{
    return calculator_round_down(child->queue->capacity->calculator, resource_add(spare, child->usage.used));
}

struct resource limit_spare(const struct queue_share *parent, struct resource limit)
{
    return resource_subtract(cluster_lesser(parent->queue->capacity, limit, parent->maximum), parent->usage.used);
}

void limit_remember(struct queue *leaf, struct resource limit, int64_t serial)
{
    leaf->limit_serial = serial;
    struct resource maximum =
        calculator_round_down(leaf->capacity->calculator, leaf->shares[PARTITION_DEFAULT]->maximum);
    leaf->current_limit = cluster_lesser(leaf->capacity, maximum, limit);
}

static void reconsider_pending(struct queue *leaf)
{
    activation_run(leaf);
    leaf->users_version++;
    if (leaf->active_attempts > 0)
        user_limit_call_for(leaf->shares[PARTITION_DEFAULT], PASS_OWN);
}

static void refresh_leaf(struct queue *leaf, struct resource limit)
{
    leaf->max_apps = max_apps_of(leaf->planned == NULL ? leaf : leaf->parent);
    leaf->max_apps_per_user = max_apps_per_user_of(leaf);
    limit_remember(leaf, limit, leaf->capacity->serial);
    leaf->ratios_summed = false;
    reconsider_pending(leaf);
}

/* Its parent's limit must be up to date. */
static struct resource limit_from_above(const struct queue *queue)
{
    if (queue->parent == NULL)
        return queue->capacity->total;
    const struct queue_share *share = queue->shares[PARTITION_DEFAULT];
    return limit_of_child(share, limit_spare(share_parent(share), queue->parent->current_limit));
}

static void refresh_queue(struct queue *queue)
{
    const struct capacity *capacity = queue->capacity;
    queue->sleeping_shares = 0; /* Ranking them wakes them, and the limit that they missed is about to be replaced. */
    for (int i = 0; i < capacity->config->partition_count; i++)
        refresh_share(queue->shares[i]);
    if (queue_is_leaf(queue))
        refresh_leaf(queue, limit_from_above(queue));
    else
        queue->current_limit = limit_from_above(queue);
    if (!queue->config->has_plan)
        return;
    queue->is_short = queue_is_overbooked(queue);
    QUEUE_EACH_CHILD (leaf, queue)
        refresh_queue(leaf);
}

void limits_refresh(struct capacity *capacity)
{
    for (size_t i = 0; i < capacity->config->queue_count; i++)
        refresh_queue(capacity->queues[i]);
}

static void refresh_limits_down_to(struct queue *parent)
{
    if (parent->parent != NULL)
        refresh_limits_down_to(parent->parent);
    parent->current_limit = limit_from_above(parent);
}

void limits_refresh_leaf(struct queue *leaf)
{
    queue_wake(leaf);
    refresh_limits_down_to(leaf->parent);
    refresh_queue(leaf);
}

static void reconsider_waiting_users(struct queue *queue)
{
    if (queue->pending_attempts > 0)
        reconsider_pending(queue);
    if (queue->config->has_plan)
        QUEUE_EACH_CHILD (leaf, queue)
            reconsider_waiting_users(leaf);
}

/* Hadoop hears twice of a node that comes or goes, and the second time counts the waiting users anew. */
void limits_follow_machines(struct capacity *capacity)
{
    limits_refresh(capacity);
    for (size_t i = 0; i < capacity->config->queue_count; i++)
        reconsider_waiting_users(capacity->queues[i]);
}

enum bobbin_code queue_admits(const struct queue *leaf, bytes user, bool moving, struct bobbin_error *error)
{
    const struct capacity *capacity = leaf->capacity;
    if (!moving && capacity->queues[0]->apps >= capacity->config->max_apps)
        return error_set(error, BOBBIN_FULL, "the cluster already has its maximum of %d app(s)",
                         capacity->config->max_apps);
    for (const struct queue *queue = leaf; queue != NULL; queue = queue->parent)
        if (queue->config->stopped)
            return error_set(error, BOBBIN_FULL, "the queue %s is stopped", queue->config->path);
    if (leaf->attempts >= leaf->max_apps)
        return error_set(error, BOBBIN_FULL, "the queue %s already has its maximum of %lld app(s)", leaf->config->path,
                         (long long)leaf->max_apps);
    const struct user *known = user_find(leaf, user);
    if ((known == NULL ? 0 : known->pending_attempts + known->active_attempts) >= leaf->max_apps_per_user)
        return error_set(error, BOBBIN_FULL, "the queue %s already has its maximum of %lld app(s) from the user %s",
                         leaf->config->path, (long long)leaf->max_apps_per_user, TEXT_SHOWN(user));
    return BOBBIN_OK;
}
