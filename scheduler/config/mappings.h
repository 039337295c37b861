/* The rules that choose an app's queue from its user, groups or name. */
#ifndef SCHEDULER_CONFIG_MAPPINGS_H
#define SCHEDULER_CONFIG_MAPPINGS_H

#include "scheduler/config/loader.h"

enum subject { USER, GROUP, APP_NAME };

struct mapping {
    enum subject subject;
    const char *source, *target;
};

struct groups {
    bytes *names;
    size_t count;
};

enum variable { USER_NAME, PRIMARY_GROUP, SECONDARY_GROUP, APPLICATION, SPECIFIED, DEFAULT, NO_VARIABLE };

enum variable mapping_variable(bytes name);
/* In a rule, a path may start from any queue's last name. NULL if it leads nowhere. */
const struct queue_config *mapping_queue(const struct config *config, struct arena *arena, bytes path);

static inline bytes first_part(const char *path)
{
    return bytes_of(path, strcspn(path, "."));
}

static inline bool is_leaf(const struct queue_config *queue)
{
    return queue != NULL && queue->child_count == 0;
}

#endif
