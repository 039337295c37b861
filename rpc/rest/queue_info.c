#include "rpc/rest/queue_info.h"

#include "rpc/rest/capacities.h"
#include "rpc/rest/items.h"
#include "rpc/rest/names.h"
#include "rpc/rest/resource_info.h"

int64_t queue_charged_containers(const Cluster__QueueReport *queue)
{
    int64_t count = 0;
    for (size_t i = 0; i < queue->n_partitions; i++)
        count += queue->partitions[i]->containers + queue->partitions[i]->reserved_containers;
    return count;
}

bool share_is_relevant(const Cluster__QueueShare *share)
{
    return share->configured || share->containers + share->reserved_containers + share->pending_containers > 0;
}

static void put_usages(struct body *body, Cluster__QueueShare *const *shares, size_t count, bool only_relevant)
{
    put_object(body, "resources");
    put_list(body, "resourceUsagesByPartition");
    for (size_t i = 0; i < count; i++) {
        const Cluster__QueueShare *share = shares[i];
        if (!only_relevant || share_is_relevant(share))
            put_partition_usage(
                body, (struct partition_usage){bytes_of_text(share->partition), share->used, share->reserved,
                                               share->pending, share->am_used, share->am_limit,
                                               share->details == NULL ? NULL : share->details->user_am_limit});
    }
    end_list(body);
    end_object(body);
}

void put_user_info(struct body *body, const Cluster__UserReport *user)
{
    put_object(body, NULL);
    put_text(body, "username", user->name);
    put_resource(body, "resourcesUsed", user->used);
    put_integer(body, "numPendingApplications", user->pending_apps);
    put_integer(body, "numActiveApplications", user->active_apps);
    put_resource(body, "AMResourceUsed", user->partitions[0]->am_used);
    put_resource(body, "userResourceLimit", user->limit);
    put_usages(body, user->partitions, user->n_partitions, false);
    put_real(body, "userWeight", user->weight);
    put_flag(body, "isActive", user->demanding);
    end_object(body);
}

static void put_empty(struct body *body, const char *key)
{
    put_object(body, key);
    end_object(body);
}

/* bobbin refuses a configuration that creates queues as they are needed. */
static void put_creation(struct body *body)
{
    put_word(body, "creationMethod", "static");
    put_word(body, "autoCreationEligibility", "off");
    put_empty(body, "autoQueueTemplateProperties");
    put_empty(body, "autoQueueParentTemplateProperties");
    put_empty(body, "autoQueueLeafTemplateProperties");
}

static void put_common(struct visit *visit, const Cluster__QueueReport *queue)
{
    static const char *const modes[] = {
        [CLUSTER__CAPACITY_MODE__MODE_PERCENTAGE] = "percentage",
        [CLUSTER__CAPACITY_MODE__MODE_WEIGHT] = "weight",
        [CLUSTER__CAPACITY_MODE__MODE_ABSOLUTE] = "absolute",
    };
    struct body *body = &visit->body;
    const Cluster__QueueDetails *details = queue->details;
    Cluster__CapacityMode mode = queue->partitions[0]->details->mode;
    put_word(body, "queueName", details->name);
    put_word(body, "queuePath", queue->path);
    put_word(body, "queueType", queue->leaf ? "leaf" : "parent");
    put_capacity(body, queue->partitions[0]);
    put_word(body, "mode", modes[mode]);
    put_flag(body, "isAbsoluteResource", mode == CLUSTER__CAPACITY_MODE__MODE_ABSOLUTE);
    put_integer(body, "maxParallelApps", details->max_parallel_apps);
    put_resource(body, "maximumAllocation", details->maximum_allocation);
    put_integer(body, "queuePriority", details->priority);
    put_word(body, "orderingPolicyInfo", details->ordering);
    if (details->default_label != NULL)
        put_word(body, "defaultNodeLabelExpression", details->default_label);
    put_creation(body);
    put_object(body, "capacities");
    put_list(body, "queueCapacitiesByPartition");
    for (size_t i = 0; i < queue->n_partitions; i++) {
        if (share_is_relevant(queue->partitions[i]))
            put_partition_capacities(visit, queue->partitions[i]);
    }
    end_list(body);
    end_object(body);
}

static void put_labels(struct body *body, const Cluster__QueueReport *queue)
{
    size_t count = 0;
    if (queue->details->any_label) {
        put_item(body, "nodeLabels", count++);
        put_word(body, NULL, "*");
    }
    for (size_t i = 1; i < queue->n_partitions && !queue->details->any_label; i++) {
        if (!queue->partitions[i]->details->accessible)
            continue;
        put_item(body, "nodeLabels", count++);
        put_word(body, NULL, queue->partitions[i]->partition);
    }
    end_items(body, count);
}

static void put_below_root(struct body *body, const Cluster__QueueReport *queue)
{
    const Cluster__QueueShare *share = queue->partitions[0];
    put_absolute_capacity(body, share);
    put_word(body, "state", name_of(&cluster__queue_state__descriptor, queue->state));
    put_integer(body, "numApplications", queue->apps);
    put_integer(body, "allocatedContainers", share->containers);
    put_integer(body, "reservedContainers", share->reserved_containers);
    put_integer(body, "pendingContainers", share->pending_containers);
    put_resource(body, "resourcesUsed", share->used);
    put_resource(body, "minEffectiveCapacity", share->guaranteed);
    put_resource(body, "maxEffectiveCapacity", share->maximum);
    put_usages(body, queue->partitions, queue->n_partitions, true);
    put_labels(body, queue);
    put_flag(body, "hideReservationQueues", queue->has_reservations); /* Hadoop lists them all the same. */
    put_flag(body, "autoCreateChildQueueEnabled", false);
    put_empty(body, "leafQueueTemplate");
}

static void put_leaf(struct body *body, const Cluster__QueueReport *leaf)
{
    const Cluster__QueueDetails *details = leaf->details;
    const Cluster__QueueShare *share = leaf->partitions[0];
    put_integer(body, "numActiveApplications", leaf->active_apps);
    put_integer(body, "numPendingApplications", leaf->pending_apps);
    put_integer(body, "numContainers", queue_charged_containers(leaf));
    put_integer(body, "maxApplications", leaf->max_apps);
    put_integer(body, "maxApplicationsPerUser", leaf->max_apps_per_user);
    put_real(body, "userLimit", details->minimum_user_percent);
    put_real(body, "userLimitFactor", details->user_limit_factor);
    put_real(body, "configuredMaxAMResourceLimit", share->details->am_fraction);
    put_resource(body, "AMResourceLimit", share->am_limit);
    put_resource(body, "usedAMResource", share->am_used);
    put_resource(body, "userAMResourceLimit",
                 details->n_users > 0 ? details->users[0]->partitions[0]->am_limit : share->am_limit);
    put_flag(body, "preemptionDisabled", !details->preemptable);
    put_flag(body, "intraQueuePreemptionDisabled", !details->preemptable_within);
    put_integer(body, "defaultPriority", details->default_priority);
    put_flag(body, "isAutoCreatedLeafQueue", false);
    put_integer(body, "maxApplicationLifetime", details->max_lifetime);
    put_integer(body, "defaultApplicationLifetime", details->default_lifetime);
}

/* Readers in Java need the type first. */
void put_queue_fields(struct visit *visit, const Cluster__QueueReport *queue)
{
    struct body *body = &visit->body;
    bool is_root = queue->details->depth == 0;
    if (is_root || queue->leaf)
        put_word(body, "type", is_root ? "capacityScheduler" : "capacitySchedulerLeafQueueInfo");
    put_common(visit, queue);
    if (is_root)
        put_capacity_vector(visit, queue->partitions[0]->details);
    else
        put_below_root(body, queue);
    if (queue->leaf)
        put_leaf(body, queue);
}
