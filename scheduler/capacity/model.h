/* The state behind capacity.h. */
#ifndef SCHEDULER_CAPACITY_MODEL_H
#define SCHEDULER_CAPACITY_MODEL_H

#include "records/record.h"
#include "scheduler/capacity/lineup.h"
#include "scheduler/config/config.h"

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
    struct usage_figures usage;
    float absolute_capacity, absolute_maximum_capacity, used_capacity;
    struct resource guaranteed, maximum;
    struct resource children_minimum; /* What they are configured to get, in absolute mode. */

    int64_t seniority; /* Its place among siblings that are served equally. */
    struct service_order orders[PASSES];

    /* Leaves. */
    struct resource am_used;
    struct ranking waiting;      /* A lineup of attempts to activate, by user and size of master. */
    struct resource smallest_am; /* None of those is smaller in any type. */
    struct shortfall shortfall;
    struct ranking asking;         /* A lineup of active attempts with asks, by user. */
    struct resource demanding_use; /* By the users that count as active. */
    float use_ratio;               /* The sum of its users'. */
    struct user_limit {
        int64_t version;
        bool is_due; /* It has been called for, but not yet worked out. */
        struct resource unweighted;
    } user_limits[PASSES];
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
    struct queue_share *shares[CONFIG_PARTITIONS_MAX];
    int64_t apps;          /* A stopped queue that has any is draining. */
    int64_t parallel_apps; /* Attempts that are pending or active. */
    int height;            /* The levels below it. */
    int sleeping_shares;
    struct ranking children; /* In the order of the file; under a plan, the default leaf and then by id. */
    struct rank among_siblings;

    /* Queues with a plan, and their leaves. */
    struct planned *planned;  /* NULL for a queue of the configuration. */
    struct resource promised; /* Of the default partition, to the leaf's reservation or to all of the queue's. */
    bool is_short;            /* Of what it has promised, so its leaves are scaled down. */

    /* Leaves. */
    int64_t max_apps, max_apps_per_user;
    struct tenant *tenants; /* Linked by next_in_queue. */
    int64_t attempts, pending_attempts, active_attempts;
    struct resource current_limit; /* What its parent could last spare for it; out of date while it sleeps. */
    int64_t limit_serial;
    struct ranking active;   /* In the order of service. */
    struct tenant *unsorted; /* Those whose place in a fair order is out of date. */
    struct user *users;      /* By name. */
    bool users_sorted, ratios_summed;
    int64_t users_version; /* Rises whenever a user limit may have changed. */
    int64_t demanding_users;
    double demanding_weight, total_weight;
    int64_t waiting_users;      /* They have pending attempts and no active one. */
    int64_t waiting_users_seen; /* The same, when a user limit was last worked out. */
};

struct place_name {
    bytes text;
    unsigned hash;
};

struct machine {
    struct capacity *capacity;
    void *owner;
    struct place_name places[LOCALITY_ANY]; /* Its host and its rack. */
    int partition;
    int64_t serial;
    bool draining;
    struct resource total, used;
    struct allocation *allocations; /* Linked by next_on_machine. Released ones stay until they are vacated. */
    struct allocation *reservation;
};

struct tenant_share {
    struct tenant_share *next;
    struct tenant *tenant;
    int partition;
    struct resource used, reserved, pending; /* `used` includes `reserved`. */
    int64_t pending_containers;
    struct rank rank;             /* In its user's line. */
    struct user_share *asking_as; /* NULL unless it is in that line. */
};

enum standing { STANDING_NONE, STANDING_HELD, STANDING_PENDING, STANDING_ACTIVE };

struct tenant {
    struct queue *queue;
    struct user *user;
    void *owner;
    int64_t cluster_timestamp, number;
    int32_t priority;
    bool demanding;                          /* It makes its user count as active. */
    struct resource used, reserved, pending; /* Over all partitions. Here `used` leaves reservations out. */
    int64_t containers, reservations;
    struct allocation *allocations; /* Linked by next_of_tenant, reservations included. */
    struct tenant_share *shares;    /* Made when first needed. */
    struct tenant *previous_in_queue, *next_in_queue;

    /* The attempt. */
    enum standing standing;
    int64_t serial;
    struct resource master;
    int master_partition;
    bool recovering, awaits_master;
    bool has_run;          /* It has had a container. */
    int64_t last_sequence; /* Each allocation and reservation draws the next, from 1. */
    uint64_t asked_partitions;
    struct rank rank;                  /* Among the held, the waiting or the active. */
    int64_t sorted_use, sorted_demand; /* Its used and pending memory when a fair order last took note. */
    struct tenant *previous_unsorted, *next_unsorted;
    struct ranking asks, open_asks; /* All its groups, and those that want containers. */
    struct ask *idle_asks;
    int idle_ask_count;
    size_t ask_entries; /* Its groups, and the hosts and racks in them. */
    struct place *blacklist, *master_blacklist;
};

struct allocation {
    struct tenant *tenant; /* NULL once it is released. */
    struct machine *machine;
    void *owner;
    struct resource size;
    int64_t sequence; /* Of its container's id; 0 if it was recovered. */
    int32_t priority;
    int64_t request_id;
    int asked_partition;
    enum locality locality;
    bool relaxed[LOCALITIES]; /* As the entries of its ask were. */

    struct ask *reserved_for; /* NULL unless it is a reservation. */
    struct rank rank;         /* Among that ask's reservations. */
    struct allocation *previous_of_tenant, *next_of_tenant, *previous_on_machine, *next_on_machine;
};

#endif
