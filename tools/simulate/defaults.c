/* The settings of sls-runner.xml that bear on a simulation. */
#include "tools/simulate/trace.h"

#include "scheduler/config/values.h"

#define PREFIX "yarn.sls."

static struct resource read_size(struct settings *settings, const char *memory_key, const char *vcores_key,
                                 int64_t memory_mb, int32_t vcores)
{
    return (struct resource){{
        setting_long(settings_find(settings, PREFIX "%s", memory_key), memory_mb, 0, RESOURCE_MAX),
        setting_int(settings_find(settings, PREFIX "%s", vcores_key), vcores, 0),
    }};
}

static int64_t read_interval(struct settings *settings, const char *actor)
{
    enum { HOUR_MS = 3600000 };
    return setting_long(settings_find(settings, PREFIX "%s.heartbeat.interval.ms", actor), 1000, 1, HOUR_MS);
}

enum bobbin_code trace_read_defaults(struct trace *trace, const struct config_source *source,
                                     struct bobbin_error *error)
{
    struct settings settings = {.source = source};
    struct trace_defaults *defaults = &trace->defaults;
    settings_add_file(&settings, "sls-runner.xml");
    defaults->node = read_size(&settings, "nm.memory.mb", "nm.vcores", 10240, 10);
    defaults->master = read_size(&settings, "am.container.memory", "am.container.vcores", 1024, 1);
    defaults->task = read_size(&settings, "container.memory.mb", "container.vcores", 1024, 1);
    for (int type = RESOURCE_VCORES + 1; type < trace->config->calculator.types; type++)
        defaults->node.of[type] =
            setting_long(settings_find(&settings, PREFIX "nm.%s", trace->config->types[type].name), 0, 0, RESOURCE_MAX);
    defaults->node_interval_ms = read_interval(&settings, "nm");
    defaults->master_interval_ms = read_interval(&settings, "am");
    arena_free(&settings.arena);
    return settings_failed(&settings) ? (*error = settings.error).code : BOBBIN_OK;
}
