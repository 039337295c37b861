/* Names the settings that nothing has read and that would matter to Hadoop's scheduler. */
#include "scheduler/config/loader.h"

#include <fnmatch.h>

#define NO_EFFECT NULL, NULL
#define UNKNOWN_KEY "bobbin does not use it; check its spelling, and that its queue is listed"

/* The first row whose pattern fits a key decides. */
static const struct feature {
    const char *keys;
    const char *harmless; /* A pattern for the values that ask for nothing, beside the empty one. */
    const char *instead;  /* NULL if the key changes nothing, or only tunes what another row names. */
} features[] = {
    {CAPACITY_PREFIX "legacy-queue-mode.enabled", "true", "bobbin keeps to the legacy queue mode"},
    {CAPACITY_PREFIX "schedule-asynchronously.enable", "false", "bobbin places containers at nodes' heartbeats"},
    {CAPACITY_PREFIX "schedule-asynchronously.*", NO_EFFECT},
    {CAPACITY_PREFIX "multi-node-placement-enabled", "false", "bobbin considers one node at a time"},
    {CAPACITY_PREFIX "*multi-node-sorting.*", NO_EFFECT},
    {CAPACITY_PREFIX "skip-allocate-on-nodes-with-reserved-containers", NO_EFFECT},
    {CAPACITY_PREFIX "workflow-priority-mappings", "", "an app keeps the priority that it asks for"},
    {CAPACITY_PREFIX "workflow-priority-mappings-override.enable", NO_EFFECT},
    {CAPACITY_PREFIX "mapping-rule-json*", NO_EFFECT},
    {CAPACITY_PREFIX "user-metrics.enable", NO_EFFECT},
    {CAPACITY_PREFIX "queue.auto.refresh.monitoring-interval", NO_EFFECT},
    {CAPACITY_PREFIX "lazy-preemption-enabled", NO_EFFECT},
    {CAPACITY_PREFIX "ordering-policy.priority-utilization.underutilized-preemption.*", NO_EFFECT},
    {CAPACITY_PREFIX "root*.disable_preemption", NO_EFFECT},
    {CAPACITY_PREFIX "root*.acl_*", NO_EFFECT},
    {CAPACITY_PREFIX "*auto-queue-creation-v2.*", NO_EFFECT},
    {CAPACITY_PREFIX "root*.auto-create-child-queue.*", NO_EFFECT},
    {CAPACITY_PREFIX "root*.leaf-queue-template.*", NO_EFFECT},
    {CAPACITY_PREFIX "root*.show-reservations-as-queues", NO_EFFECT},
    {CAPACITY_PREFIX "*", "", UNKNOWN_KEY},

    {MANAGER_PREFIX "scheduler.class", "*.CapacityScheduler", "bobbin schedules as the CapacityScheduler does"},
    {PREEMPTION_PREFIX "*", NO_EFFECT},
    {MANAGER_PREFIX "reservation-system.class", "*.CapacityReservationSystem", "bobbin keeps the plans itself"},
    {MANAGER_PREFIX "reservation-system.plan.follower", "*.CapacitySchedulerPlanFollower", "bobbin follows the plans"},
    {MANAGER_PREFIX "placement-constraints.handler", "disabled", "bobbin takes no placement constraints"},
    {MANAGER_PREFIX "opportunistic-container-allocation.enabled", "false", "bobbin places only guaranteed containers"},
    {MANAGER_PREFIX "work-preserving-recovery.enabled", "true", "bobbin keeps containers running over a restart"},
    {MANAGER_PREFIX "configuration.provider-class", "*.LocalConfigurationProvider", "bobbin reads only these files"},
    {MANAGER_PREFIX "resource-profiles.enabled", "false", "bobbin knows no profiles; requests give their sizes"},
    {MANAGER_PREFIX "application-tag-based-placement.enable", "false", "bobbin maps an app by its own user"},
    {MANAGER_PREFIX "submission-preprocessor.enabled", "false", "bobbin takes an app as it is submitted"},
    {MANAGER_PREFIX "application-master-service.processors", "", "bobbin takes requests as they are made"},
    {MANAGER_PREFIX "auto-update.containers", "false", "bobbin never resizes a container"},
    {MANAGER_PREFIX "nodemanagers.heartbeat-interval-scaling-enable", "false", "bobbin keeps the interval fixed"},
    {MANAGER_PREFIX "nodemanager.minimum.version", "NONE", "bobbin admits nodes of any version"},
    {MANAGER_PREFIX "resource-tracker.nm.ip-hostname-check", "false", "bobbin does not look up nodes' names"},
    {MANAGER_PREFIX "node-labels.am.default-node-label-expression", "", "an AM gets its queue's default label"},
    {MANAGER_PREFIX "node-labels.am.allow-non-exclusive-allocation", "false", "an AM stays in its own partition"},
    {MANAGER_PREFIX "node-labels.provider", "", "each node says which label it has"},
    {"yarn.node-labels.exclusive-enforced-partitions", "", "a request keeps the label that it asks for"},
    {"yarn.scheduler.configuration.store.class", "file", "bobbin reads the queues from capacity-scheduler.xml"},
    {"yarn.scheduler.include-port-in-node-name", "false", "requests name a node by its host alone"},
    {"yarn.scheduler.app-placement-allocator.class", "", "bobbin places requests by locality"},
    {"yarn.acl.enable", "false", "bobbin checks no ACLs: a writer may use any queue, app and priority"},
    {"yarn.federation.enabled", "false", "bobbin schedules one cluster by itself"},
    {"hadoop.security.group.mapping", "*UnixGroupsMapping*", "bobbin asks its own machine for a user's groups"},
    {"net.topology.script.file.name", "", "each node says which rack it is in"},
    {"net.topology.table.file.name", "", "each node says which rack it is in"},
    {"net.topology.node.switch.mapping.impl", "*.ScriptBasedMapping", "each node says which rack it is in"},
};

/* These go first while preemption is on. */
static const struct feature preemption_features[] = {
    {CAPACITY_PREFIX "lazy-preemption-enabled", "false", "bobbin kills a container as soon as its wait is over"},
    {CAPACITY_PREFIX "ordering-policy.priority-utilization.underutilized-preemption.enabled", "false",
     "bobbin clears no node for a container that a queue of higher priority has reserved"},
    {CAPACITY_PREFIX "root*.disable_preemption", "", UNKNOWN_KEY},
    {PREEMPTION_PREFIX "select_based_on_reserved_containers", "false",
     "bobbin clears no node for a reserved container"},
    {PREEMPTION_PREFIX "*", "", "bobbin does not use it; check its spelling"},
};

void name_unimplemented(struct loader *loader, const struct setting *setting, const char *instead)
{
    struct config *config = loader->config;
    char *sentence = arena_printf(&config->arena, "%s: %s", setting_origin(setting, &loader->settings.arena), instead);
    ARENA_APPEND(&config->arena, config->unimplemented, config->unimplemented_count, sentence);
}

static bool fits(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

static const struct feature *feature_of(const struct config *config, const struct setting *setting)
{
    static const struct feature misplaced = {"yarn.*", "", "it has no effect in this file; put it in yarn-site.xml"};
    for (size_t i = 0; i < COUNT_OF(preemption_features) && config->preemption.enabled; i++)
        if (fits(preemption_features[i].keys, setting->key))
            return &preemption_features[i];
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (fits(features[i].keys, setting->key))
            return &features[i];
    return setting->for_scheduler && fits(misplaced.keys, setting->key) ? &misplaced : NULL;
}

void name_unread_settings(struct loader *loader)
{
    for (size_t i = 0; i < loader->settings.count; i++) {
        struct setting *setting = loader->settings.all[i];
        const struct feature *feature =
            setting->written == NULL || setting->value != NULL ? NULL : feature_of(loader->config, setting);
        if (feature == NULL || feature->instead == NULL)
            continue;
        const char *value = setting_read(setting)->value;
        if (value[0] != '\0' && !fits(feature->harmless, value))
            name_unimplemented(loader, setting, feature->instead);
    }
}
