/* Hadoop's properties, each with the place where it was set. The first error sticks and later calls give their
 * fallbacks, so a reader runs straight through and looks for failure once. */
#ifndef SCHEDULER_CONFIG_SETTINGS_H
#define SCHEDULER_CONFIG_SETTINGS_H

#include "scheduler/config/config.h"
#include "scheduler/config/table.h"

#define CAPACITY_PREFIX "yarn.scheduler.capacity."
#define MANAGER_PREFIX "yarn.resourcemanager."
#define PREEMPTION_PREFIX MANAGER_PREFIX "monitor.capacity.preemption."

enum { SETTINGS_SIZE_MAX = 64 << 20, SETTINGS_FILES_MAX = 1000, SETTING_KEY_MAX = 2000 };

struct place {
    const char *file; /* Fit to be shown. */
    size_t line;      /* 0 for the file as a whole. */
};

struct setting {
    struct settings *owner;
    struct place place;
    const char *key;
    const char *written; /* NULL if it is only marked final. */
    const char *value;   /* Expanded and trimmed; NULL until it is read. */
    bool final;
    bool for_scheduler; /* From capacity-scheduler.xml, which the rest of a ResourceManager never sees. */
};

struct settings {
    const struct config_source *source;
    struct arena arena;
    struct table *by_key;
    struct setting **all; /* In the order of the files. */
    size_t count;
    size_t size, files; /* Read or expanded so far. */
    bool for_scheduler; /* Given to those that are set from now on. */
    struct bobbin_error error;
};

static inline bool settings_failed(const struct settings *settings)
{
    return settings->error.code != BOBBIN_OK;
}

/* Adds one of the directory's files, if it is there. */
void settings_add_file(struct settings *settings, const char *name);
/* Borrows its arguments. A final setting stays as it is. */
void settings_set(struct settings *settings, struct place place, const char *key, const char *written, bool final);
/* A path that is not absolute starts from the directory. */
const char *settings_path(struct settings *settings, const char *path);
/* Reads within the limits. False if it is missing; any other failure also sticks. */
bool settings_read_file(struct settings *settings, const char *path, bytes *contents, struct place *place);

/* NULL if it is not set. Either call counts as reading it. */
__attribute__((format(printf, 2, 3))) const struct setting *settings_find(struct settings *settings,
                                                                          const char *key_format, ...);
const struct setting *setting_read(struct setting *setting);
/* For refusing a change: if the key is no longer set, a stand-in that names it. */
const struct setting *settings_blame(struct settings *settings, const char *key);

__attribute__((format(printf, 3, 4))) void settings_refuse(struct settings *settings, struct place place,
                                                           const char *format, ...);
__attribute__((format(printf, 2, 3))) void setting_refuse(const struct setting *setting, const char *format, ...);
char *setting_origin(const struct setting *setting, struct arena *arena); /* "file:line: key" */

#endif
