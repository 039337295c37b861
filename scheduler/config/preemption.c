/* The monitor that preempts, and its settings. As in Hadoop, those are read only while it is on. */
#include "scheduler/config/loader.h"

#include <math.h>

#define SWITCH_KEY MANAGER_PREFIX "scheduler.monitor.enable"
#define POLICY "org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy"
#define BALANCE_PREFIX PREEMPTION_PREFIX "preemption-to-balance-queue-after-satisfied."
#define INTRA_QUEUE_PREFIX PREEMPTION_PREFIX "intra-queue-preemption."

void load_monitors(struct loader *loader)
{
    if (!setting_flag(FIND(loader, SWITCH_KEY), false))
        return;
    struct arena *arena = &loader->settings.arena;
    const struct setting *policies = FIND(loader, MANAGER_PREFIX "scheduler.monitor.policies");
    const char *list = setting_text(policies, POLICY);
    for (const char *name; (name = value_take_item(arena, &list, ",")) != NULL;) {
        if (strcmp(name, POLICY) == 0)
            loader->config->preemption.enabled = true;
        else
            name_unimplemented(loader, policies,
                               arena_printf(arena, "bobbin runs no monitor but " POLICY ", so not %s",
                                            VALUE_SHOWN(strrchr(name, '.') != NULL ? strrchr(name, '.') + 1 : name)));
    }
}

/* Hadoop's queues read the switch again, so the scheduler's file can turn preemption off, but not on. */
static void load_switch_again(struct loader *loader)
{
    const struct setting *setting = FIND(loader, SWITCH_KEY);
    if (!setting_flag(setting, false))
        loader->config->preemption.enabled = false;
    else if (setting->for_scheduler && !loader->config->preemption.enabled)
        name_unimplemented(loader, setting, "a ResourceManager heeds it only in yarn-site.xml");
}

static void load_rounds(struct loader *loader, struct preemption_config *config)
{
    config->observe_only = setting_flag(FIND(loader, PREEMPTION_PREFIX "observe_only"), false);
    config->interval_ms = setting_long(FIND(loader, PREEMPTION_PREFIX "monitoring_interval"), 3000, 1, INT32_MAX);
    config->wait_ms = setting_long(FIND(loader, PREEMPTION_PREFIX "max_wait_before_kill"), 15000, 0, DURATION_MAX_MS);
    config->round_fraction = setting_float(FIND(loader, PREEMPTION_PREFIX "total_preemption_per_round"), 0.1f, 1);
}

static void load_inter_queue(struct loader *loader, struct preemption_config *config)
{
    config->dead_zone = setting_double(FIND(loader, PREEMPTION_PREFIX "max_ignored_over_capacity"), 0.1, INFINITY);
    config->natural_termination = setting_double(FIND(loader, PREEMPTION_PREFIX "natural_termination_factor"), 0.2, 1);
    config->counts_reserved =
        setting_flag(FIND(loader, PREEMPTION_PREFIX "additional_res_balance_based_on_reserved_containers"), false);
    config->conservative_drf = setting_flag(FIND(loader, PREEMPTION_PREFIX "conservative-drf"), false);
    config->balances = setting_flag(FIND(loader, BALANCE_PREFIX "enabled"), false);
    config->balance_wait_ms =
        setting_long(FIND(loader, BALANCE_PREFIX "max-wait-before-kill"), 300000, -1, DURATION_MAX_MS);
}

static void load_intra_queue(struct loader *loader, struct intra_queue_config *config)
{
    const struct setting *order = FIND(loader, INTRA_QUEUE_PREFIX "preemption-order-policy");
    const char *name = setting_text(order, "userlimit_first");
    config->priority_first = strcasecmp(name, "priority_first") == 0;
    if (!config->priority_first && strcasecmp(name, "userlimit_first") != 0)
        setting_refuse(order, "\"%s\" is neither userlimit_first nor priority_first", VALUE_SHOWN(name));
    config->enabled = setting_flag(FIND(loader, INTRA_QUEUE_PREFIX "enabled"), false);
    config->minimum_threshold = setting_float(FIND(loader, INTRA_QUEUE_PREFIX "minimum-threshold"), 0.5f, INFINITY);
    config->max_allowable_limit = setting_float(FIND(loader, INTRA_QUEUE_PREFIX "max-allowable-limit"), 0.2f, 1);
    config->conservative_drf = setting_flag(FIND(loader, INTRA_QUEUE_PREFIX "conservative-drf"), true);
}

static void load_exemptions(struct loader *loader, const struct draft *draft)
{
    struct queue_config *queue = draft->queue;
    const struct queue_config *parent = queue->parent;
    queue->preemption_disabled =
        setting_flag(FIND_FOR(loader, draft, "disable_preemption"), parent != NULL && parent->preemption_disabled);
    queue->intra_queue_preemption_disabled =
        setting_flag(FIND_FOR(loader, draft, "intra-queue-preemption.disable_preemption"),
                     parent != NULL && parent->intra_queue_preemption_disabled);
}

void load_preemption(struct loader *loader)
{
    struct preemption_config *config = &loader->config->preemption;
    load_switch_again(loader);
    if (!config->enabled)
        return;
    load_rounds(loader, config);
    load_inter_queue(loader, config);
    load_intra_queue(loader, &config->intra_queue);
    for (size_t i = 0; i < loader->config->queue_count; i++)
        load_exemptions(loader, loader->drafts[i]);
}
