/* A queue's settings and users, for the reports that ask for them. */
#include "scheduler/calls/calls.h"

#include "records/message.h"
#include "scheduler/sizes.h"

#include <math.h>

enum { USERS_LISTED = 1000 };

static char *text_of(const char *text, struct arena *arena)
{
    return arena_text(arena, bytes_of_text(text));
}

static float fraction(float part, float whole)
{
    return whole > 0 && isfinite(part / whole) ? part / whole : 0;
}

/* Where amounts come first, the fractions follow from them. */
static void set_fractions(const struct queue_share *share, Cluster__ShareDetails *details)
{
    const struct queue *queue = share->queue;
    const struct share_config *given = &queue->config->shares[share->partition];
    MESSAGE_SET(details, capacity, given->capacity);
    MESSAGE_SET(details, maximum_capacity, given->maximum_capacity);
    if (queue->parent == NULL || (!queue->config->absolute && queue->planned == NULL))
        return;
    const struct queue_share *parent = queue->parent->shares[share->partition];
    details->capacity = fraction(share->absolute_capacity, parent->absolute_capacity);
    details->maximum_capacity = fraction(share->absolute_maximum_capacity, parent->absolute_maximum_capacity);
}

Cluster__ShareDetails *share_details(struct queue_share *share, struct arena *arena)
{
    struct queue *queue = share->queue;
    const struct config *config = queue->capacity->config;
    const struct share_config *given = &queue->config->shares[share->partition];
    bool is_written = queue->parent != NULL && queue->planned == NULL;
    Cluster__ShareDetails *details = ARENA_NEW(arena, Cluster__ShareDetails, CLUSTER__SHARE_DETAILS__INIT);
    set_fractions(share, details);
    MESSAGE_SET(details, accessible, given->accessible);
    MESSAGE_SET(details, mode,
                is_written && queue->config->absolute ? CLUSTER__CAPACITY_MODE__MODE_ABSOLUTE
                : is_written && given->weighted       ? CLUSTER__CAPACITY_MODE__MODE_WEIGHT
                                                      : CLUSTER__CAPACITY_MODE__MODE_PERCENTAGE);
    MESSAGE_SET(details, written, is_written ? given->written : 100 * details->capacity);
    details->minimum = size_message(config, is_written ? given->minimum : RESOURCE_NONE, arena);
    details->maximum = size_message(config, is_written ? given->maximum : RESOURCE_NONE, arena);
    MESSAGE_SET(details, absolute_used_capacity, fraction(share_used_of_partition(share), 1));
    if (queue_is_leaf(queue)) {
        MESSAGE_SET(details, am_fraction, share_am_fraction(share));
        details->user_am_limit = size_message(config, queue_user_am_limit(queue, share->partition, 1), arena);
    }
    return details;
}

static Cluster__UserReport *user_report(struct queue *leaf, const struct user_standing *figures, struct arena *arena)
{
    const struct config *config = leaf->capacity->config;
    struct resource all_used = RESOURCE_NONE;
    Cluster__UserReport *report = ARENA_NEW(arena, Cluster__UserReport, CLUSTER__USER_REPORT__INIT);
    MESSAGE_SET(report, name, arena_bytes(arena, user_name(figures->user)));
    MESSAGE_SET(report, weight, figures->weight);
    MESSAGE_SET(report, demanding, figures->demanding);
    MESSAGE_SET(report, active_apps, figures->active_attempts);
    MESSAGE_SET(report, pending_apps, figures->pending_attempts);
    for (int partition = 0; partition < config->partition_count; partition++) {
        struct resource used = user_usage(figures->user, partition).used;
        struct resource am_used = user_am_used(figures->user, partition);
        if (partition != PARTITION_DEFAULT && resource_is_none(used) && resource_is_none(am_used))
            continue;
        Cluster__QueueShare *share = ARENA_NEW(arena, Cluster__QueueShare, CLUSTER__QUEUE_SHARE__INIT);
        share->partition = text_of(config->partitions[partition].name, arena);
        share->used = size_message(config, used, arena);
        share->am_used = size_message(config, am_used, arena);
        share->am_limit = size_message(config, queue_user_am_limit(leaf, partition, figures->weight), arena);
        ARENA_APPEND(arena, report->partitions, report->n_partitions, share);
        all_used = resource_add(all_used, used);
    }
    report->used = size_message(config, all_used, arena);
    report->limit = size_message(config, figures->limit, arena);
    return report;
}

static void detail_leaf(struct queue *leaf, Cluster__QueueDetails *details, struct arena *arena)
{
    const struct queue_config *given = leaf->config;
    const struct preemption_config *preemption = &leaf->capacity->config->preemption;
    MESSAGE_SET(details, minimum_user_percent, given->minimum_user_percent);
    MESSAGE_SET(details, user_limit_factor, given->user_limit_factor);
    MESSAGE_SET(details, preemptable, preemption->enabled && !given->preemption_disabled);
    MESSAGE_SET(details, preemptable_within,
                details->preemptable && preemption->intra_queue.enabled && !given->intra_queue_preemption_disabled);
    MESSAGE_SET(details, default_priority, given->default_priority);
    MESSAGE_SET(details, max_lifetime, given->max_lifetime_s);
    MESSAGE_SET(details, default_lifetime, given->default_lifetime_s);
    struct user_standing *users;
    size_t count = leaf_list_users(leaf, USERS_LISTED, arena, &users);
    for (size_t i = 0; i < count; i++)
        ARENA_APPEND(arena, details->users, details->n_users, user_report(leaf, &users[i], arena));
}

static const char *ordering_of(const struct queue *queue)
{
    if (queue_is_leaf(queue))
        return queue->config->order == APP_ORDER_FIFO ? "fifo" : "fair";
    return queue->config->children_by_priority ? "priority-utilization" : "utilization";
}

void detail_queue(struct queue *queue, Cluster__QueueReport *report, struct arena *arena)
{
    const struct config *config = queue->capacity->config;
    const struct queue_config *given = queue->config;
    Cluster__QueueDetails *details = ARENA_NEW(arena, Cluster__QueueDetails, CLUSTER__QUEUE_DETAILS__INIT);
    details->name = text_of(given->name, arena);
    for (const struct queue *above = queue->parent; above != NULL; above = above->parent)
        MESSAGE_SET(details, depth, details->depth + 1);
    MESSAGE_SET(details, any_label, given->any_label);
    if (given->default_partition != PARTITION_DEFAULT)
        details->default_label = text_of(config->partitions[given->default_partition].name, arena);
    details->maximum_allocation = size_message(config, given->maximum_allocation, arena);
    MESSAGE_SET(details, max_parallel_apps, given->max_parallel_apps);
    MESSAGE_SET(details, priority, given->priority);
    details->ordering = text_of(ordering_of(queue), arena);
    if (queue_is_leaf(queue))
        detail_leaf(queue, details, arena);
    report->details = details;
}
