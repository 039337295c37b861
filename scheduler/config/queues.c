/* A queue's state, order and limits, apart from its shares. */
#include "scheduler/config/loader.h"

#include <inttypes.h>
#include <math.h>

#define POLICY_PACKAGE "org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy."
#define LIFETIME_MAX_S (INT64_C(1) << 42)

/* As in Hadoop, a reload starts a stopped queue only if it says RUNNING. */
static bool was_stopped(const struct loader *loader, const struct queue_config *queue)
{
    const struct queue_config *old =
        loader->previous == NULL ? NULL : queue_named(loader->previous, bytes_of_text(queue->path));
    return old != NULL && old->stopped && (old->child_count == 0) == (queue->child_count == 0);
}

static void load_state(struct loader *loader, const struct draft *draft)
{
    struct queue_config *queue = draft->queue;
    const struct setting *state = FIND_FOR(loader, draft, "state");
    bool parent_stopped = queue->parent != NULL && queue->parent->stopped;
    if (state == NULL)
        queue->stopped = parent_stopped || was_stopped(loader, queue);
    else if (strcasecmp(state->value, "STOPPED") == 0)
        queue->stopped = true;
    else if (strcasecmp(state->value, "RUNNING") != 0)
        setting_refuse(state, "\"%s\" is neither RUNNING nor STOPPED", VALUE_SHOWN(state->value));
    else if (parent_stopped)
        setting_refuse(state, "a queue cannot be RUNNING while its parent is STOPPED");
}

static void load_allocation_part(struct loader *loader, const struct draft *draft, const char *key, int type)
{
    int64_t most = setting_long(FIND_FOR(loader, draft, key), -1, -1, loader->config->maximum_allocation.of[type]);
    if (most >= 0)
        draft->queue->maximum_allocation.of[type] = most;
}

/* It may be above the parent's. The list form gives none of a type that it leaves out. */
static void load_maximum_allocation(struct loader *loader, const struct draft *draft)
{
    struct queue_config *queue = draft->queue;
    struct resource cluster = loader->config->maximum_allocation;
    const struct setting *list = FIND_FOR(loader, draft, "maximum-allocation");
    if (setting_text(list, "")[0] == '\0') {
        queue->maximum_allocation = queue->parent == NULL ? cluster : queue->parent->maximum_allocation;
        load_allocation_part(loader, draft, "maximum-allocation-mb", RESOURCE_MEMORY);
        load_allocation_part(loader, draft, "maximum-allocation-vcores", RESOURCE_VCORES);
        return;
    }
    queue->maximum_allocation = parse_amounts(loader, list, list->value, true);
    if (!resource_within(queue->maximum_allocation, cluster))
        setting_refuse(list, "it is above the cluster's maximum allocation");
}

static void load_lifetimes(struct loader *loader, struct draft *draft)
{
    const struct setting *usual_setting = FIND_FOR(loader, draft, "default-application-lifetime");
    int64_t most = setting_long(FIND_FOR(loader, draft, "maximum-application-lifetime"), -1, INT64_MIN, INT64_MAX);
    int64_t usual = setting_long(usual_setting, -1, INT64_MIN, INT64_MAX);
    const struct draft *parent = draft->parent;
    draft->has_default_lifetime = usual >= 0 || (parent != NULL && parent->has_default_lifetime);
    if (parent != NULL) {
        most = most >= 0 ? most : parent->queue->max_lifetime_s;
        if (most > 0 && usual > most)
            setting_refuse(usual_setting, "it is above the maximum lifetime, %" PRId64, most);
        if (usual < 0 && draft->has_default_lifetime && parent->queue->default_lifetime_s < most)
            usual = parent->queue->default_lifetime_s;
        usual = usual > 0 ? usual : most;
    }
    draft->queue->max_lifetime_s = most < LIFETIME_MAX_S ? most : LIFETIME_MAX_S;
    draft->queue->default_lifetime_s = usual < LIFETIME_MAX_S ? usual : LIFETIME_MAX_S;
}

static void load_child_order(struct loader *loader, struct queue_config *queue, const struct setting *policy)
{
    if (policy == NULL)
        queue->children_by_priority = queue->parent != NULL && queue->parent->children_by_priority;
    else if (strcmp(policy->value, "priority-utilization") == 0)
        queue->children_by_priority = true;
    else if (strchr(policy->value, '.') != NULL)
        name_unimplemented(loader, policy, "bobbin orders these queues by utilization");
    else if (strcmp(policy->value, "utilization") != 0)
        setting_refuse(policy, "a parent's policy is utilization or priority-utilization, not \"%s\"",
                       VALUE_SHOWN(policy->value));
}

static void load_app_order(struct loader *loader, struct queue_config *queue, const struct setting *policy,
                           bool by_size)
{
    const char *name = setting_text(policy, "fifo");
    if (strcmp(name, "fair") == 0 || strcmp(name, POLICY_PACKAGE "FairOrderingPolicy") == 0)
        queue->order = by_size ? APP_ORDER_FAIR_BY_SIZE : APP_ORDER_FAIR;
    else if (strcmp(name, "fifo") == 0 || strcmp(name, POLICY_PACKAGE "FifoOrderingPolicy") == 0)
        queue->order = APP_ORDER_FIFO;
    else if (strchr(name, '.') != NULL || strcmp(name, "fifo-with-partitions") == 0 ||
             strcmp(name, "fifo-for-pending-apps") == 0)
        name_unimplemented(loader, policy, "bobbin orders this queue's apps as fifo");
    else
        setting_refuse(policy, "a leaf's policy is fifo or fair, not \"%s\"", VALUE_SHOWN(name));
}

static bool creates_queues(struct loader *loader, const struct draft *draft)
{
    static const char *const keys[] = {"auto-create-child-queue.enabled", "auto-queue-creation-v2.enabled"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct setting *setting = FIND_FOR(loader, draft, keys[i]);
        if (setting_flag(setting, false)) {
            name_unimplemented(loader, setting, "bobbin creates no queues on demand; only those listed exist");
            return loader->creates_queues = true;
        }
    }
    return false;
}

static void load_kind(struct loader *loader, const struct draft *draft)
{
    struct queue_config *queue = draft->queue;
    const struct setting *policy = FIND_FOR(loader, draft, "ordering-policy");
    const struct setting *reservable = FIND_FOR(loader, draft, "reservable");
    bool by_size = setting_flag(FIND_FOR(loader, draft, "ordering-policy.fair.enable-size-based-weight"), false);
    bool is_parent = creates_queues(loader, draft) || queue->child_count > 0;
    queue->reservable = setting_flag(reservable, false);
    if (queue->reservable && is_parent)
        setting_refuse(reservable, "only a leaf queue can be reservable");
    if (is_parent)
        load_child_order(loader, queue, policy);
    else
        load_app_order(loader, queue, policy, by_size);
}

/* These come from the scheduler's key of the same name, not from the parent. */
static const struct setting *own_or_global(struct loader *loader, const struct draft *draft, const char *key)
{
    const struct setting *global = FIND(loader, CAPACITY_PREFIX "%s", key), *own = FIND_FOR(loader, draft, key);
    return own != NULL ? own : global;
}

static void load_limits(struct loader *loader, const struct draft *draft)
{
    struct queue_config *queue = draft->queue;
    const struct setting *factor = own_or_global(loader, draft, "user-limit-factor");
    queue->user_limit_factor = setting_is_minus_one(factor) ? -1 : setting_float(factor, 1, INFINITY);
    queue->minimum_user_percent =
        setting_float(own_or_global(loader, draft, "minimum-user-limit-percent"), 100, INFINITY);
    queue->max_parallel_apps = setting_int(own_or_global(loader, draft, "max-parallel-apps"), INT32_MAX, 0);
    queue->max_apps = setting_int(FIND_FOR(loader, draft, "maximum-applications"), -1, INT32_MIN);
    queue->priority = setting_int(FIND_FOR(loader, draft, "priority"), 0, INT32_MIN);
    queue->default_priority = setting_int(FIND_FOR(loader, draft, "default-application-priority"), 0, INT32_MIN);
}

void load_queues(struct loader *loader)
{
    for (size_t i = 0; i < loader->config->queue_count; i++) {
        struct draft *draft = loader->drafts[i];
        load_state(loader, draft);
        load_kind(loader, draft);
        load_maximum_allocation(loader, draft);
        load_lifetimes(loader, draft);
        load_limits(loader, draft);
    }
}
