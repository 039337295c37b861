/* Loading a configuration: the order of the steps, and the settings that hold for the whole cluster. */
#include "scheduler/config/loader.h"

#include <math.h>
#include <stdlib.h>

#define CALCULATOR_PACKAGE "org.apache.hadoop.yarn.util.resource."
#define FAIL_FAST_KEY CAPACITY_PREFIX "application.fail-fast"
#define HEARTBEAT_PREFIX CAPACITY_PREFIX "per-node-heartbeat."

static void load_app_settings(struct loader *loader)
{
    struct config *config = loader->config;
    config->max_priority = setting_int(FIND(loader, "yarn.cluster.max-application-priority"), 0, INT32_MIN);
    config->default_max_attempts = setting_int(FIND(loader, MANAGER_PREFIX "am.max-attempts"), 2, 1);
    config->max_attempts =
        setting_int(FIND(loader, MANAGER_PREFIX "am.global.max-attempts"), config->default_max_attempts, 1);
    int32_t kept = setting_int(FIND(loader, MANAGER_PREFIX "max-completed-applications"), 1000, 0);
    int32_t stored = setting_int(FIND(loader, MANAGER_PREFIX "state-store.max-completed-applications"), kept, 0);
    config->max_finished_apps = kept;
    config->max_stored_finished_apps = stored < kept ? stored : kept;
    config->master_expiry_ms =
        setting_duration_ms(FIND(loader, "yarn.am.liveness-monitor.expiry-interval-ms"), 900000, 1);
    config->container_expiry_ms =
        setting_duration_ms(FIND(loader, MANAGER_PREFIX "rm.container-allocation.expiry-interval-ms"), 600000, 1);
    config->blacklist_for_masters =
        setting_flag(FIND(loader, MANAGER_PREFIX "am-scheduling.node-blacklisting-enabled"), false);
    config->master_blacklist_fraction =
        setting_float(FIND(loader, MANAGER_PREFIX "am-scheduling.node-blacklisting-disable-threshold"), 0.2f, INFINITY);
}

static void load_node_settings(struct loader *loader)
{
    static const char labels_key[] = "yarn.node-labels.enabled";
    struct config *config = loader->config;
    const struct setting *interval = FIND(loader, MANAGER_PREFIX "nodemanagers.heartbeat-interval-ms");
    const struct setting *expiry = FIND(loader, "yarn.nm.liveness-monitor.expiry-interval-ms");
    config->heartbeat_interval_ms = setting_duration_ms(interval, 1000, 1);
    config->node_expiry_ms = setting_duration_ms(expiry, 600000, 1);
    if (config->node_expiry_ms < config->heartbeat_interval_ms)
        setting_refuse(expiry != NULL ? expiry : interval, "nodes would expire between their heartbeats");
    config->decommission_timeout_ms =
        INT64_C(1000) *
        setting_int(FIND(loader, MANAGER_PREFIX "nodemanager-graceful-decommission-timeout-secs"), 3600, INT32_MIN);
    config->labels_enabled = setting_flag(FIND(loader, labels_key), false);
    if (loader->previous != NULL && loader->previous->labels_enabled != config->labels_enabled)
        setting_refuse(settings_blame(&loader->settings, labels_key), "changing it takes a restart");
}

static void load_recovery_settings(struct loader *loader)
{
    struct config *config = loader->config;
    config->scheduling_wait_ms =
        setting_duration_ms(FIND(loader, MANAGER_PREFIX "work-preserving-recovery.scheduling-wait-ms"), 10000, 0);
    config->fail_fast = setting_flag(FIND(loader, FAIL_FAST_KEY), false);
    config->epoch_base = setting_int(FIND(loader, MANAGER_PREFIX "epoch"), 0, 0);
    config->epoch_range = setting_int(FIND(loader, MANAGER_PREFIX "epoch.range"), 0, 0);
}

static void load_calculator(struct loader *loader)
{
    static const char key[] = CAPACITY_PREFIX "resource-calculator";
    const struct setting *setting = FIND(loader, key);
    const char *name = setting_text(setting, CALCULATOR_PACKAGE "DefaultResourceCalculator");
    bool dominant = strcmp(name, CALCULATOR_PACKAGE "DominantResourceCalculator") == 0;
    if (!dominant && strcmp(name, CALCULATOR_PACKAGE "DefaultResourceCalculator") != 0)
        setting_refuse(setting,
                       "\"%s\" is not " CALCULATOR_PACKAGE "DefaultResourceCalculator or "
                       "DominantResourceCalculator in that package",
                       VALUE_SHOWN(name));
    if (!dominant && loader->config->calculator.types > RESOURCE_VCORES + 1)
        setting_refuse(settings_blame(&loader->settings, key),
                       "custom resource types need " CALCULATOR_PACKAGE "DominantResourceCalculator");
    if (loader->previous != NULL && loader->previous->calculator.dominant != dominant)
        setting_refuse(settings_blame(&loader->settings, key), "changing it takes a restart");
    loader->config->calculator.dominant = dominant;
}

static void load_scheduler_settings(struct loader *loader)
{
    struct config *config = loader->config;
    config->max_apps = setting_int(FIND(loader, CAPACITY_PREFIX "maximum-applications"), 10000, 0);
    config->max_apps_per_queue =
        setting_int(FIND(loader, CAPACITY_PREFIX "global-queue-max-application"), -1, INT32_MIN);
    const struct setting *fail_fast = FIND(loader, FAIL_FAST_KEY);
    if (setting_flag(fail_fast, false) != config->fail_fast)
        name_unimplemented(loader, fail_fast, "a ResourceManager heeds it only in yarn-site.xml");
    config->node_locality_delay = setting_int(FIND(loader, CAPACITY_PREFIX "node-locality-delay"), 40, INT32_MIN);
    config->rack_locality_additional_delay =
        setting_int(FIND(loader, CAPACITY_PREFIX "rack-locality-additional-delay"), -1, INT32_MIN);
    config->rack_locality_full_reset = setting_flag(FIND(loader, CAPACITY_PREFIX "rack-locality-full-reset"), true);
    config->look_at_all_nodes =
        setting_flag(FIND(loader, CAPACITY_PREFIX "reservations-continue-look-all-nodes"), true);
    int32_t assignments = setting_int(FIND(loader, HEARTBEAT_PREFIX "maximum-container-assignments"), 100, -1);
    bool several = setting_flag(FIND(loader, HEARTBEAT_PREFIX "multiple-assignments-enabled"), true);
    config->assignments_per_heartbeat = several && assignments != 0 ? assignments : 1;
    config->off_switch_per_heartbeat =
        setting_int(FIND(loader, HEARTBEAT_PREFIX "maximum-offswitch-assignments"), 1, 1);
}

static void add_site_files(struct loader *loader)
{
    settings_add_file(&loader->settings, "core-site.xml");
    settings_add_file(&loader->settings, "yarn-site.xml");
    settings_add_file(&loader->settings, "resource-types.xml");
}

static void add_scheduler_file(struct loader *loader)
{
    struct settings *settings = &loader->settings;
    const char *directory = settings->source->directory;
    settings->for_scheduler = true;
    settings_add_file(settings, "capacity-scheduler.xml");
    if (directory != NULL && settings->size == 0 && !settings_failed(settings))
        error_format(&settings->error, BOBBIN_NOT_FOUND,
                     "read the configuration in %s: there is no such directory, or it has none of "
                     "capacity-scheduler.xml, yarn-site.xml, resource-types.xml and core-site.xml. Name the directory "
                     "that holds them",
                     VALUE_SHOWN(directory));
}

/* As in Hadoop, only the scheduler's own settings can come from capacity-scheduler.xml. */
static void (*const steps[])(struct loader *) = {
    add_site_files,
    load_resource_types,
    load_app_settings,
    load_node_settings,
    load_recovery_settings,
    load_reservation_system,
    load_monitors,
    load_hosts,
    load_groups,

    add_scheduler_file,
    load_calculator,
    load_scheduler_settings,
    load_cluster_labels,
    load_tree,
    load_queue_labels,
    load_queues,
    load_plans,
    load_shares,
    load_users,
    load_preemption,
    load_mappings,
    check_reload,
    name_unread_settings,
};

enum bobbin_code config_load(const struct config_source *source, const struct config *previous, struct config **out,
                             struct bobbin_error *error)
{
    struct config *config = must(calloc(1, sizeof *config));
    config->tables = ARENA_NEW(&config->arena, struct config_tables, {0});
    struct loader loader = {.settings.source = source, .config = config, .previous = previous};
    for (size_t i = 0; i < COUNT_OF(steps) && !settings_failed(&loader.settings); i++)
        steps[i](&loader);
    arena_free(&loader.settings.arena);
    if (settings_failed(&loader.settings)) {
        config_free(config);
        *error = loader.settings.error;
        return error->code;
    }
    *out = config;
    return BOBBIN_OK;
}

void config_free(struct config *config)
{
    if (config != NULL)
        arena_free(&config->arena);
    free(config);
}
