/* The steps of config_load, in their order. Each fills in part of the configuration, or fails the settings. */
#ifndef SCHEDULER_CONFIG_LOADER_H
#define SCHEDULER_CONFIG_LOADER_H

#include "scheduler/config/values.h"

enum { QUEUES_MAX = 100000, QUEUE_PATH_MAX = 1000, SHARES_MAX = 1000000 };

struct config_tables {
    struct table *queues;   /* By path, and by last name. */
    struct table **weights; /* By queue, then user. */
    struct table *parallel_apps, *groups;
    int32_t default_parallel_apps;
    struct table *included, *excluded;
    struct mapping *mappings;
    size_t mapping_count;
    bool mappings_override;
};

/* A queue, with what is needed only while loading. */
struct draft {
    struct queue_config *queue;
    struct draft *parent, *children, *prev, *next;
    const struct setting *origin;
    bool any_label;
    uint64_t accessible, configured; /* A bit for each partition. */
    float *weights;                  /* By partition; negative where there is none. */
    bool has_default_lifetime;
    struct user_weight *users;
    size_t user_count;
};

struct loader {
    struct settings settings;
    struct config *config;
    const struct config *previous; /* May be NULL. */
    struct draft **drafts;         /* As config->queues. */
    bool creates_queues;           /* Hadoop would make queues on demand, which mappings may then name. */
};

#define FIND(loader, ...) settings_find(&(loader)->settings, __VA_ARGS__)
#define FIND_FOR(loader, draft, key) FIND(loader, CAPACITY_PREFIX "%s.%s", (draft)->queue->path, key)

void load_resource_types(struct loader *loader);
void load_reservation_system(struct loader *loader);
void load_monitors(struct loader *loader);
void load_hosts(struct loader *loader);
void load_cluster_labels(struct loader *loader);
void load_groups(struct loader *loader);
void load_tree(struct loader *loader);
void load_queue_labels(struct loader *loader);
void load_queues(struct loader *loader);
void load_plans(struct loader *loader);
void load_shares(struct loader *loader);
void load_users(struct loader *loader);
void load_preemption(struct loader *loader);
void load_mappings(struct loader *loader);
void check_reload(struct loader *loader);
void name_unread_settings(struct loader *loader);

/* What the steps share. */
const struct queue_config *queue_named(const struct config *config, bytes name); /* NULL if unknown or ambiguous. */
/* For a key that is a queue's path, then `infix`, then *rest. The queue is NULL if there is no such. */
bool split_queue_key(const struct loader *loader, const char *key, const char *infix, struct draft **draft,
                     const char **rest);
/* From a list such as "memory=4Gi,vcores=2". With `binary`, M and G of memory mean Mi and Gi. */
struct resource parse_amounts(const struct loader *loader, const struct setting *setting, const char *list,
                              bool binary);
/* The key in force for the "minimum" or "maximum" allocation of a type in the cluster. */
const char *allocation_key(struct loader *loader, int type, const char *bound);
void name_unimplemented(struct loader *loader, const struct setting *setting, const char *instead);

#endif
