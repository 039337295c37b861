/* The state behind scheduler.h, other than that of the capacity rules and the plans. Each struct starts with what
 * heartbeats and masters' calls use, to be preloaded. */
#ifndef SCHEDULER_CLUSTER_MODEL_H
#define SCHEDULER_CLUSTER_MODEL_H

#include "records/apps.pb-c.h"
#include "scheduler/capacity/capacity.h"
#include "scheduler/cluster/bounds.h"
#include "scheduler/cluster/keys.h"
#include "scheduler/cluster/monitor.h"
#include "scheduler/cluster/replies.h"
#include "scheduler/cluster/timers.h"
#include "scheduler/directory.h"
#include "scheduler/name.h"
#include "scheduler/plans/plans.h"
#include "scheduler/scheduler.h"

#include <stdlib.h>
#include <utlist.h>

#define APP_STATE(name) YARN__RMAPP_STATE__RMAPP_##name
#define ATTEMPT_STATE(name) YARN__RMAPP_ATTEMPT_STATE__RMATTEMPT_##name
#define NODE_STATE(name) CLUSTER__NODE_STATE__NODE_##name
#define CONTAINER_STATE(name) CLUSTER__CONTAINER_STATE__CONTAINER_##name

/* Hadoop's ContainerExitStatus. */
enum {
    EXIT_ABORTED = -100,
    EXIT_DISKS_FAILED = -101,
    EXIT_PREEMPTED = -102,
    EXIT_OVER_VIRTUAL_MEMORY = -103,
    EXIT_OVER_PHYSICAL_MEMORY = -104,
    EXIT_KILLED_BY_MASTER = -105,
    EXIT_KILLED_BY_SCHEDULER = -106,
    EXIT_KILLED_AFTER_APP = -107,
};

struct app_list {
    struct app *first;
    int64_t count;
};

struct cluster {
    struct scheduler_options options;
    const struct config *config;
    struct capacity *capacity; /* NULL for a survey without a configuration. */
    struct plans plans;
    struct arena scratch; /* Empty between calls. */
    int64_t now_ms, serial;
    struct timers timers;
    struct monitor monitor;

    bool started;
    int64_t start_ms, timestamp, epoch;
    int64_t wait_ends_ms; /* Until then nodes may still bring containers back, so nothing is placed. */
    int32_t last_app_number;
    int64_t last_reservation_number;

    struct ranking apps;
    struct app_list stored_history, unstored_history; /* Finished apps, the earliest first. */
    int64_t lingering_apps;                           /* Stored as finished, but their masters have yet to exit. */
    struct ranking dropped_apps;
    struct ranking awaited_masters; /* Those that the store places on a node, by that node. */
    struct run *bereaved;           /* Their masters' containers have just ended. */

    struct directory nodes_by_id;
    struct ranking live_nodes, inactive_nodes; /* By number and by serial. */
    uint32_t last_node_number;
    int64_t live_node_count, inactive_node_count;
    int64_t partition_nodes[CONFIG_PARTITIONS_MAX]; /* Those that have a machine. */
    struct ranking node_sizes;                      /* Of the same. */
    struct resource largest_node;

    struct tallies { /* For reports. */
        int64_t nodes[NODE_STATE(SHUTDOWN) + 1];
        int64_t utilized_mb, utilized_vcores;
        int64_t submitted_apps, finished_apps, failed_apps, killed_apps, preemptions;
    } tallies;

    struct follower {
        struct timer review;
        bool has_machines; /* This and the room are as it last noticed them. */
        struct resource room;
        int64_t patient_until_ms; /* Nodes may still be on their way back, so no reservation is given up. */
    } follower;

    struct changes {
        struct scheduler_change *list;
        size_t count;
        bool taken;
        struct arena arena;
    } changes;
};

/* For runs, nodes, containers and completions, which only a cluster that has started has. */
static inline struct pool *cluster_pool(const struct cluster *cluster)
{
    return &cluster->capacity->pool;
}

struct attempt {
    int32_t number;
    Yarn__RMAppAttemptState state; /* SCHEDULED, LAUNCHED, or how it ended. */
    int32_t exit_status;
    int64_t finish_ms;
    bytes record; /* Empty until it is first stored, and in a survey. */
};

struct app {
    struct rank rank; /* Its key is the app's id. */
    Yarn__RMAppState state;
    int64_t finish_ms;
    struct attempt *attempts;
    size_t attempt_count;
    struct run *run; /* NULL before the start, and once it has ended. */
    struct name user, queue;
    bytes record; /* Once it has finished, and in a survey, only what reports need. */
    struct resource removed_seconds, removed_preempted_seconds; /* Of the attempts that are no longer listed. */
    struct {
        int64_t memory_mb, vcores, containers; /* The count leaves masters out. */
    } preempted;
    struct app *prev, *next;
};

/* The end of a container, until its master is known to have it. */
struct completion {
    struct rank_key container;
    int32_t exit_status;
    bytes diagnostics;
    struct node *node;   /* NULL once that is forgotten. */
    int32_t response_id; /* The node's, when it ended. */
    struct completion *prev, *next, *previous_on_node, *next_on_node;
};

/* What only the current attempt has. */
struct master {
    int32_t attempt; /* Its number. This and the next spare a grant reading the app. */
    bool is_scheduled;
    int32_t allocated_containers;
    struct rank_key container; /* All zero while it has none. */
    struct resource seconds;   /* Of the containers that have ended. */
    bool registered;
    float progress;
    struct timer silence;
    struct replies replies; /* They keep only the warnings. */
    struct handover *handover;

    int64_t start_ms;
    struct resource preempted_seconds;
    struct rank awaited;
    struct completion *exit; /* While it is among the bereaved. */
    bytes host, tracking_url;
    int32_t rpc_port;
    struct key_set early_releases; /* Containers that no node has brought back yet. */
};

/* What an app has while it is in a queue. */
struct run {
    struct app *app;
    struct tenant *tenant;
    bool unmanaged, keeps_containers, launched, has_label;
    size_t unranked_count;                  /* Its containers that wait for containers_by_id to rank them. */
    struct live_container *untold;          /* Those that its master has not heard of. */
    struct live_container *warned;          /* Those whose warnings it has not heard. */
    struct completion *completions, *told;  /* For the next answers, and in the last. */
    struct roaring_bitmap_s *visited_nodes; /* Their numbers; NULL until there is one. */
    struct master master;

    struct ranking ranked_containers;
    int32_t max_attempts;
    int64_t validity_ms;
    struct timer lifetime;
    bytes label; /* For the asks that have none. */
    struct resource master_size;
    int master_partition;
    bytes master_flaw; /* Why no container can be asked for a master, if none can. */
    bytes *shunned_hosts;
    size_t shunned_host_count;
    struct run *prev, *next;
};

/* That a container may be preempted. */
struct warning {
    bool given;
    int64_t since_ms, lapses_ms;
};

struct live_container {
    struct run *run; /* NULL once it has ended and only waits for its node to say so. */
    struct warning warning;
    struct rank rank; /* Its key is its id. */
    struct node *node;
    struct allocation *allocation;
    Cluster__ContainerState state;
    int64_t creation_ms;
    struct timer unstarted;
    bytes tags;                   /* Packed as a yarn.Container that has nothing else. */
    struct live_container **list; /* Its run's untold or its node's launches, or NULL. */
    struct live_container *prev, *next;
    struct live_container *previous_warned, *next_warned; /* Among its run's warned. */
};

struct node {
    struct machine *machine; /* NULL unless it offers room. */
    Cluster__NodeState state;
    struct replies replies;
    struct timer silence;
    struct directory containers;
    struct live_container *launches;
    struct completion *unheard; /* The earliest first. */
    struct key_set kills, finished_apps;
    bool is_arriving;  /* It is new to this run and has only registered, so it may bring containers back. */
    int64_t live_apps; /* Those that have visited it. */

    bool healthy;
    int64_t health_ms;
    bytes health_report;
    Cluster__Utilization utilization, containers_utilization;
    Cluster__Opportunistic opportunistic;
    bool has_physical;
    int64_t physical_mb, physical_cores;
    int64_t utilized_mb, utilized_vcores; /* Its part of the tallies. */

    struct rank rank; /* Among the live or the inactive. */
    struct timer grace;
    struct resource total;
    int partition;
    bytes rack;
    bytes profile; /* Its version and attributes, packed as a RegisterNode. */

    bytes host, http_address;
    int32_t port;
    uint8_t host_text[];
};

#endif
