/* The state behind capacity.h. Each struct starts with what a placement or a release uses, to be preloaded. */
#ifndef SCHEDULER_CAPACITY_MODEL_H
#define SCHEDULER_CAPACITY_MODEL_H

#include "records/record.h"
#include "scheduler/capacity/lineup.h"
#include "scheduler/config/config.h"
#include "scheduler/pool.h"
#include "scheduler/roster.h"

/* A machine is offered for asks that name its partition, and then, unless that is exclusive, for unlabelled guests. */
enum pass { PASS_OWN, PASS_GUEST, PASSES };
enum locality { LOCALITY_HOST, LOCALITY_RACK, LOCALITY_ANY, LOCALITIES };

struct capacity {
    const struct config *config;
    const struct calculator *calculator;
    bool as_hadoop;
    struct queue **queues; /* As in the configuration, so root is first. Planned leaves are not here. */
    struct resource total, partition_totals[CONFIG_PARTITIONS_MAX];
    int64_t machine_count;
    int64_t running_tenants, grants; /* For reports. */

    int64_t serial;           /* Orders machines, attempts and passes by age. */
    struct account *accounts; /* By name. */
    struct ranking held;      /* A lineup of the attempts that max-parallel-apps holds back. */
    struct allocation **granted;
    size_t granted_count;
    struct pool pool; /* For the structs below. The caller may use it too. */
};

/* `used` includes `reserved`; `containers` leaves reservations out. */
struct usage_figures {
    struct resource used, reserved, pending;
    int64_t containers, pending_containers, reservations;
};

/* For one pass over one partition: a queue's place among its siblings, and the order of its children. Only those with
 * asks have one. */
struct service_order {
    struct rank rank;
    struct ranking awake, asleep;
    int64_t asleep_since;
    struct passage *passages;
    size_t passage_count, passage_room;
};

/* No pending attempt can be activated until the queue has room for `master`, or a user of `weight` may have
 * `masters_of_user`. That spares a walk over them all each time a node joins. */
struct shortfall {
    struct resource master, masters_of_user;
    float weight;
};

struct queue_share {
    struct queue *queue;
    int partition;
    bool accessible; /* As configured. */
    float absolute_capacity, absolute_maximum_capacity, used_capacity;
    int64_t seniority; /* Its place among siblings that are served equally. */
    struct usage_figures usage;
    struct resource guaranteed, maximum;

    /* Leaves. */
    struct ranking asking;         /* A lineup of active attempts with asks, by user. */
    struct roster askers;          /* The same users. */
    struct resource demanding_use; /* By the users that count as active. */
    float use_ratio;               /* The sum of its users'. */
    struct user_limit {
        int64_t version;
        bool is_due; /* It has been called for, but not yet worked out. */
        struct resource unweighted;
    } user_limits[PASSES];

    struct service_order orders[PASSES];
    struct resource children_minimum; /* What they are configured to get, in absolute mode. */

    /* The masters of a leaf. */
    struct resource am_used;
    struct ranking waiting;      /* A lineup of attempts to activate, by user and size of master. */
    struct resource smallest_am; /* None of those is smaller in any type. */
    struct shortfall shortfall;
};

/* What only a leaf under a queue with a plan has. */
struct planned {
    struct queue_config config; /* A copy of that queue's, with the same index and shares. */
    bool is_reservation;        /* Otherwise it is the default leaf. */
    struct record_id reservation;
    bool capped; /* It may take no more than it is promised. */
    int64_t serial;
    char path[];
};

struct queue {
    struct capacity *capacity;
    const struct queue_config *config;
    struct queue *parent;
    size_t child_count;
    int height; /* The levels below it. */
    int sleeping_shares;
    struct planned *planned; /* NULL for a queue of the configuration. */

    /* Leaves. */
    int64_t attempts, pending_attempts, active_attempts;
    struct resource current_limit; /* What its parent could last spare for it; out of date while it sleeps. */
    int64_t limit_serial;
    struct tenant *unsorted; /* Those whose place in a fair order is out of date. */
    bool users_sorted, ratios_summed;
    int64_t users_version; /* Rises whenever a user limit may have changed. */
    int64_t demanding_users;
    double demanding_weight, total_weight;
    int64_t waiting_users;      /* They have pending attempts and no active one. */
    int64_t waiting_users_seen; /* The same, when a user limit was last worked out. */
    struct roster tenants;

    struct queue_share *shares[CONFIG_PARTITIONS_MAX];
    int64_t apps;            /* A stopped queue that has any is draining. */
    int64_t parallel_apps;   /* Attempts that are pending or active. */
    struct ranking children; /* In the order of the file; under a plan, the default leaf and then by id. */
    struct rank among_siblings;

    /* Leaves: what a placement seldom needs. */
    int64_t max_apps, max_apps_per_user;
    struct ranking active; /* In the order of service. */
    struct user *users;    /* By name. */

    /* Queues with a plan, and their leaves. */
    struct resource promised; /* Of the default partition, to the leaf's reservation or to all of the queue's. */
    bool is_short;            /* Of what it has promised, so its leaves are scaled down. */
};

struct place_name {
    bytes text;
    unsigned hash;
};

struct machine {
    int partition;
    bool draining;
    int64_t serial;
    struct capacity *capacity;
    void *owner;
    struct roster allocations; /* Released ones stay until they are vacated. */
    struct allocation *reservation;
    struct resource total, used;
    struct place_name places[LOCALITY_ANY]; /* Its host and its rack. */
};

struct tenant_share {
    struct tenant_share *next;
    struct tenant *tenant;
    int partition;
    struct resource used, pending, reserved; /* `used` includes `reserved`. */
    int64_t pending_containers;
    struct user_share *asking_as; /* NULL unless it is in its user's line. */
    struct rank rank;             /* In that line. */
};

enum standing { STANDING_NONE, STANDING_HELD, STANDING_PENDING, STANDING_ACTIVE };

struct tenant {
    struct queue *queue;
    struct user *user;
    void *owner;
    int64_t cluster_timestamp, number;
    int32_t priority;
    bool demanding; /* It makes its user count as active. */
    int64_t containers, reservations;
    struct roster allocations; /* Reservations included. */

    /* The attempt. */
    enum standing standing;
    bool recovering, awaits_master;
    bool has_run; /* It has had a container. */
    int64_t serial;
    int64_t sorted_use, sorted_demand; /* Its used and pending memory when a fair order last took note. */
    struct tenant *previous_unsorted, *next_unsorted;

    struct resource used;      /* Over all partitions, as are `pending` and `reserved`. It leaves reservations out. */
    struct tenant_share share; /* Of the default partition. The others follow it, and are made when first needed. */
    struct resource pending;

    /* The attempt's asks. */
    int64_t last_sequence; /* Each allocation and reservation draws the next, from 1. */
    uint64_t asked_partitions;
    struct ranking asks, open_asks; /* All its groups, and those that want containers. */
    struct ask *idle_asks;
    int idle_ask_count;
    size_t ask_entries; /* Its groups, and the hosts and racks in them. */
    struct place *blacklist, *master_blacklist;

    struct resource reserved;
    struct resource master;
    int master_partition;
    struct rank rank; /* Among the held, the waiting or the active. */
    struct seat in_queue;
};

struct allocation {
    struct tenant *tenant; /* NULL once it is released. */
    struct machine *machine;
    void *owner;
    struct ask *reserved_for; /* NULL unless it is a reservation. */
    int64_t sequence;         /* Of its container's id; 0 if it was recovered. */
    int64_t request_id;
    int32_t priority;
    int asked_partition;
    struct resource size;
    enum locality locality;
    bool relaxed[LOCALITIES]; /* As the entries of its ask were. */
    struct seat of_tenant, on_machine;
    struct rank rank; /* Among the reservations of its ask. */
};

#endif
