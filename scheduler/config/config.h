/* An operator's Hadoop configuration, checked, with every default and inherited value filled in. It never changes. */
#ifndef SCHEDULER_CONFIG_CONFIG_H
#define SCHEDULER_CONFIG_CONFIG_H

#include "base/arena.h"
#include "base/error.h"
#include "scheduler/resource.h"

enum { CONFIG_PARTITIONS_MAX = 64, CONFIG_QUEUE_DEPTH_MAX = 32, PARTITION_DEFAULT = 0 };

struct partition_config {
    const char *name; /* The node label; "" for PARTITION_DEFAULT. */
    bool exclusive;
};

/* What a queue gets of one partition. */
struct share_config {
    bool accessible;
    bool configured; /* The default partition always is. Without it the rest is zero, and so are the queue's limits. */
    float capacity, maximum_capacity; /* Fractions of the parent's. A weight is divided by the siblings' total. */
    struct resource minimum, maximum; /* In absolute mode; none where not given. */
    float am_fraction;
    float written; /* The percentage or weight itself, for reports. */
    bool weighted;
};

/* How a reservable queue plans, and shares its plan among users. */
struct plan_config {
    int64_t step_ms, max_period_ms; /* Positive. */
    bool greedy;                    /* Otherwise the aligned agent plans first. */
    bool early;
    int32_t smoothness; /* Positive. */
    bool limits_users;  /* CapacityOverTimePolicy. With NoOverCommitPolicy the next three are unused. */
    float instantaneous_percent, average_percent;
    int64_t window_ms;      /* Positive. */
    int64_t enforcement_ms; /* How far ahead the replanner looks. */
    bool moves_on_expiry;   /* Otherwise the apps of a reservation that ends are killed. */
};

/* Hadoop's selectors for reserved containers and for queue priority, and its lazy preemption, have no part here. */
struct preemption_config {
    bool enabled, observe_only;
    int64_t interval_ms, wait_ms;
    float round_fraction; /* Of the cluster: the cap on a round. */
    double dead_zone, natural_termination;
    bool counts_reserved; /* additional_res_balance_based_on_reserved_containers */
    bool conservative_drf;

    bool balances;
    int64_t balance_wait_ms; /* Unless it is positive, wait_ms applies. */

    struct intra_queue_config {
        bool enabled;
        bool priority_first; /* Otherwise user limits come first. */
        float minimum_threshold, max_allowable_limit;
        bool conservative_drf;
    } intra_queue;
};

enum app_order { APP_ORDER_FIFO, APP_ORDER_FAIR, APP_ORDER_FAIR_BY_SIZE };

struct queue_config {
    size_t index;            /* In config->queues. */
    const char *path, *name; /* "root.a.b" and "b" */
    const char *origin;      /* The file, line and key that list its children, or else that list it. */
    const struct queue_config *parent;
    size_t child_count;
    struct share_config *shares; /* By partition. */
    bool absolute;               /* Never root. */
    bool any_label;              /* Its accessible labels are "*". */
    bool stopped, reservable;
    bool has_plan; /* It is reservable, and the reservation system is on. */
    struct resource maximum_allocation;
    int32_t max_parallel_apps;
    int32_t priority;
    bool children_by_priority;
    bool preemption_disabled, intra_queue_preemption_disabled;

    /* Leaves. */
    enum app_order order;
    float minimum_user_percent, user_limit_factor; /* A factor of -1 means no cap. */
    int32_t max_apps;                              /* Negative if it follows from the capacity. */
    int32_t default_priority;
    int default_partition;                      /* For requests without a label. */
    int64_t max_lifetime_s, default_lifetime_s; /* Unlimited unless positive. */
    struct plan_config plan;                    /* If it is reservable. */
};

struct resource_type {
    const char *name, *units; /* "memory-mb" in "Mi", "vcores" in "", then the custom ones. */
};

struct config {
    struct calculator calculator;
    struct resource_type types[RESOURCE_TYPES_MAX];
    struct resource maximum_allocation;

    bool labels_enabled;
    struct partition_config partitions[CONFIG_PARTITIONS_MAX]; /* A reload only adds to them. */
    int partition_count;
    struct queue_config **queues; /* Root, then depth first in the order of the file. */
    size_t queue_count;

    /* Placing containers. */
    int32_t node_locality_delay, rack_locality_additional_delay;
    bool rack_locality_full_reset, look_at_all_nodes;
    int32_t assignments_per_heartbeat; /* -1 for any number; 1 if multiple assignments are off. */
    int32_t off_switch_per_heartbeat;

    struct preemption_config preemption;

    /* Apps. */
    int32_t max_apps, max_apps_per_queue; /* The second counts only if positive. */
    int32_t max_priority;
    int32_t default_max_attempts, max_attempts;
    int32_t max_finished_apps, max_stored_finished_apps;
    int64_t master_expiry_ms, container_expiry_ms;
    bool blacklist_for_masters;
    float master_blacklist_fraction;

    /* Nodes. */
    int64_t heartbeat_interval_ms, node_expiry_ms;
    int64_t decommission_timeout_ms; /* Negative for none. */

    struct plan_config plan; /* The rules of a queue that sets none of its own. */

    /* Recovery. */
    int64_t scheduling_wait_ms, epoch_base, epoch_range;
    bool fail_fast, reservations_enabled;

    /* A sentence for each setting that would change scheduling and that bobbin does not implement. */
    char **unimplemented;
    size_t unimplemented_count;

    struct arena arena;
    struct config_tables *tables; /* Behind the look-ups below. */
};

/* What the configuration needs from outside. */
struct config_source {
    const char *directory; /* NULL for Hadoop's defaults with one queue, root.default. */
    enum bobbin_code (*read_file)(const char *path, size_t limit, struct arena *arena, bytes *out,
                                  struct bobbin_error *error); /* As file_read. */
    char *(*environment)(const char *name);                    /* As getenv. */
};

/* An error names the file, line and key. With `previous`, which may be NULL, it also refuses what cannot change while
 * running. Sets *out only on success; the caller must free it. */
enum bobbin_code config_load(const struct config_source *source, const struct config *previous, struct config **out,
                             struct bobbin_error *error);
void config_free(struct config *config); /* Accepts NULL. */

/* By full path, or by a last name that only one queue has. BOBBIN_NOT_FOUND says whether it is unknown or ambiguous. */
enum bobbin_code config_find_queue(const struct config *config, bytes name, const struct queue_config **out,
                                   struct bobbin_error *error);
int config_find_partition(const struct config *config, bytes label); /* -1 if there is none. */
/* Into the type's own units. Negative if the unit is unknown or the amount out of range. */
int64_t config_convert_amount(const struct config *config, int type, int64_t number, bytes unit);
float config_user_weight(const struct config *config, const struct queue_config *leaf, bytes user);
int32_t config_user_max_parallel_apps(const struct config *config, bytes user);
/* Whether the include and exclude files let this host serve. */
bool config_admits_host(const struct config *config, bytes host);

/* Gives a user's groups in `arena`, the primary one first, and returns how many. */
typedef size_t group_lookup(bytes user, struct arena *arena, bytes **groups);

/* Applies the queue mappings. *out is the queue's name, which may be `asked` or lie in `arena`; an error means that a
 * rule rejects the app. `groups_of` may be NULL, and is asked only if a rule needs it and the configuration lists no
 * groups for the user. */
enum bobbin_code config_map_queue(const struct config *config, bytes user, bytes app_name, bytes asked, bool recovering,
                                  group_lookup *groups_of, struct arena *arena, bytes *out, struct bobbin_error *error);

#endif
