/* The cluster as one round of preemption sees it. The queues are given at the start. Apps and containers are many, so
 * they are fetched on demand, and only for the leaves that have something to give up or to share out anew. */
#ifndef SCHEDULER_PREEMPTION_SNAPSHOT_H
#define SCHEDULER_PREEMPTION_SNAPSHOT_H

#include "scheduler/config/config.h"

/* A queue in one partition. */
struct snapshot_share {
    struct resource guaranteed;
    struct resource maximum; /* For a queue that has none in a partition that takes guests, the whole partition. */
    struct resource used;    /* Reservations included. */
    float absolute_capacity, used_capacity;

    /* Leaves: what the active apps ask for, as far as their users' limits allow. For the second, each app's
     * reservations are first taken off its asks. */
    struct resource pending, pending_unreserved;
};

struct snapshot_queue {
    void *owner; /* For the caller, here and below. */
    const char *path;
    size_t parent;                 /* Its index. Unused for root. */
    int32_t priority;              /* 0 unless its parent orders by priority, or its promise is unmet. */
    struct snapshot_share *shares; /* By partition. */

    /* Leaves. */
    bool preemption_disabled, intra_queue_disabled;
    bool fair;
    bool plans_default; /* It has what the reservations of its parent's plan leave. */
    float am_fraction;
};

/* An app's current attempt. */
struct snapshot_app {
    void *owner;
    int64_t cluster_timestamp, number;
    bytes user;
    int32_t priority;
    bool active; /* Otherwise it waits to be activated. */
    bool awaits_master;

    /* A fair leaf serves the least use first, and then the attempt that started first. */
    double fair_use;
    int64_t started;
};

struct snapshot_container {
    void *owner;
    struct resource size;
    int64_t attempt, sequence; /* Of its id. */
    int32_t priority;
    int64_t request_id;
    int64_t node;                   /* Any number that tells it from the others. */
    int partition, asked_partition; /* Its node's, and its request's. */
    bool master, reserved;
};

/* An app in one partition. `used` leaves reservations out, and `am` counts even before the master has a container. */
struct app_usage {
    struct resource used, am, reserved, pending;
};

/* A user of a leaf in one partition. `used` includes reservations. The limit is the one that shares the leaf among all
 * its users, whether or not they ask for more. */
struct user_usage {
    struct resource used, reserved, limit;
};

/* The lists are made in `arena`, in any order, and each is fetched at most once a round. They return the length. */
struct snapshot_source {
    size_t (*apps)(const struct snapshot_queue *leaf, struct arena *arena, struct snapshot_app **out);
    size_t (*containers)(const struct snapshot_app *app, struct arena *arena, struct snapshot_container **out);
    struct app_usage (*app_usage)(const struct snapshot_app *app, int partition);
    struct user_usage (*user_usage)(const struct snapshot_app *app, int partition); /* Of that app's user. */
};

struct snapshot_partition {
    struct resource total;
    bool exclusive; /* The default partition is. */
};

/* A node that is held for a container of a plan's reservation, which does not fit there yet. */
struct snapshot_jam {
    int64_t node;
    size_t queue; /* The index of the reservation's leaf. */
    struct resource lacking;
};

struct snapshot {
    struct preemption_config config;
    struct calculator calculator;
    struct snapshot_partition partitions[CONFIG_PARTITIONS_MAX];
    int partition_count;
    struct snapshot_queue *queues; /* Root first, and each parent before its children. Ties go to the earlier. */
    size_t queue_count;
    const struct snapshot_source *source;

    bool promise_unmet; /* A plan's reservation asks for room that it was promised. */
    struct snapshot_jam *jams;
    size_t jam_count;
};

#endif
