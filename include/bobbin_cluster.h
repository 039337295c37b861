/* libbobbin's calls to the server's scheduler, for clients, app masters and nodes. bobbin.h includes this file and
 * gives the general rules; docs/scheduler.md has the scheduler's own.
 *
 *     A client:  bobbin_new_app, bobbin_submit, and then bobbin_list_apps to follow it
 *     A master:  bobbin_master_open, _register, _allocate about once a second, _finish, _close
 *     A node:    bobbin_node_open, _register, _heartbeat at the interval that it is given, _unregister, _close
 *
 * Ids are text in Hadoop's spelling, and times are Unix milliseconds. Start each struct from zero: what is left out
 * takes its default. A list of texts ends with NULL. In an answer no text or list is NULL. Reports need the role
 * reader, and the other calls writer. A call that failed may have taken effect, and is safe to make again. */
#ifndef BOBBIN_CLUSTER_H
#define BOBBIN_CLUSTER_H

#include "bobbin.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BOBBIN_ID_MAX 80 /* Bytes in the id of an app or a reservation, with the terminator. */

struct bobbin_amount {
    const char *name; /* Of a custom resource type, such as yarn.io/gpu. */
    int64_t value;
    const char *units;
};

struct bobbin_resource {
    int64_t memory_mb;
    int32_t vcores;
    const struct bobbin_amount *custom;
    size_t custom_count;
};

/* A node reports a container by passing back what it was given, with `ended` and what follows set once it has ended. */
struct bobbin_container {
    const char *id;      /* container_e02_1700000000000_0007_01_000005 */
    const char *attempt; /* appattempt_1700000000000_0007_000001; only in answers. */
    const char *node;    /* host:port; only in answers, and empty for one that has ended. */
    struct bobbin_resource size;
    int32_t priority;
    int64_t request_id;
    const char *const *tags;
    const char *label; /* A node may give this and the next when it registers. */
    int64_t creation_time;
    bool ended;
    int32_t exit_status;
    const char *diagnostics;
};

/* Apps */

struct bobbin_app_report {
    const char *id, *attempt; /* The latest attempt, or empty. */
    const char *user, *queue, *name, *type;
    const char *const *tags;
    int32_t priority;
    const char *state;        /* SUBMITTED, ACCEPTED, RUNNING, FINISHED, FAILED or KILLED */
    const char *final_status; /* UNDEFINED, SUCCEEDED, FAILED, KILLED or ENDED */
    const char *diagnostics;
    float progress; /* From 0 to 1. */
    int64_t start_time, launch_time, finish_time;
    const char *host, *tracking_url; /* Of its master, as is the port. */
    int32_t rpc_port;
    int32_t containers; /* As in YARN, this and the next two read -1 once it has ended. */
    struct bobbin_resource used, reserved;
    int64_t memory_seconds, vcore_seconds, preempted_memory_seconds, preempted_vcore_seconds;
};

struct bobbin_submission {
    const char *id; /* From bobbin_new_app. Submitting it again changes nothing. */
    const char *user;
    const char *queue, *name, *type;
    const char *label; /* The partition to run in. */
    const char *const *tags;
    bool has_priority; /* Otherwise it has its queue's. */
    int32_t priority;

    struct bobbin_resource master;  /* The size of its master's container. */
    const char *const *command;     /* Joined by spaces, these make a line for the shell. */
    const char *const *environment; /* NAME=VALUE */
    bool unmanaged;                 /* The master runs by itself, outside the cluster. */

    int32_t max_attempts;
    bool keep_containers;        /* Across attempts. */
    int64_t failure_validity_ms; /* Older failures do not count. */
    int64_t lifetime_s;

    const void *context; /* May give what the fields above leave out, as Hadoop's ApplicationSubmissionContext. */
    size_t context_size;
};

/* Gives an id for bobbin_submit. */
enum bobbin_code bobbin_new_app(struct bobbin *client, char id[BOBBIN_ID_MAX], struct bobbin_error *error);
/* BOBBIN_OK means that the app survives a power cut. An app that its queue refuses gives BOBBIN_DENIED. */
enum bobbin_code bobbin_submit(struct bobbin *client, const struct bobbin_submission *submission,
                               struct bobbin_error *error);
/* `diagnostics` may be NULL. Killing an app that has ended succeeds. */
enum bobbin_code bobbin_kill(struct bobbin *client, const char *app, const char *diagnostics,
                             struct bobbin_error *error);
/* Takes the app and its containers to another leaf. This and the next succeed, and do nothing, if it has ended. */
enum bobbin_code bobbin_move(struct bobbin *client, const char *app, const char *queue, struct bobbin_error *error);
/* Higher goes first. One above the cluster's maximum counts as that. */
enum bobbin_code bobbin_reprioritise(struct bobbin *client, const char *app, int32_t priority,
                                     struct bobbin_error *error);

/* Masters and nodes each talk through a handle, which numbers their calls. Use it from one thread at a time, and close
 * it before its client. An answer lasts until the handle has another. After a failure, say again what the failed call
 * said, with anything new: the next answer includes all that was in a lost one. Check each answer's `order`.
 * Many handles can share a client, which spares connections: only a TLS listener takes more than 128. */

enum bobbin_order {
    BOBBIN_CONTINUE = 1,
    BOBBIN_REGISTER = 2,  /* After a restart or a new leader. Register, then say again all that is outstanding. */
    BOBBIN_SHUT_DOWN = 3, /* Exit. With this and the one before, the call had no effect. */
};

/* App masters */

struct bobbin_master;

struct bobbin_master_info {
    const char *host, *tracking_url;
    int32_t rpc_port;
};

struct bobbin_ask {
    int32_t count; /* How many are still wanted. It replaces the last count for this priority, id and place. */
    struct bobbin_resource size;
    int32_t priority; /* The smaller number is served first. */
    int64_t request_id;
    const char *place; /* A host, a rack, or NULL for "*". As in YARN, a host needs asks for its rack and "*" too. */
    bool strict;       /* Forbids this rack or "*" itself, so that only the places within it are used. */
    const char *label;
};

struct bobbin_allocation {
    float progress;
    const struct bobbin_ask *asks;
    size_t ask_count;
    const char *const *releases;                                        /* Container ids. */
    const char *const *blacklist_additions, *const *blacklist_removals; /* Hosts and racks. */
};

struct bobbin_to_master {
    enum bobbin_order order;
    const char *reason;
    const struct bobbin_container *allocated, *completed, *inherited; /* The last are from earlier attempts. */
    size_t allocated_count, completed_count, inherited_count;
    struct bobbin_resource headroom;
    int32_t cluster_nodes, priority;
    const char *queue; /* This and the next come on registering. */
    struct bobbin_resource maximum_allocation;
};

enum bobbin_final_status { BOBBIN_APP_SUCCEEDED = 1, BOBBIN_APP_FAILED = 2, BOBBIN_APP_KILLED = 3 };

/* A master finds `attempt` in its launch's container; an unmanaged one is attempt 1. Sends nothing.
 * Sets *out only on success; the caller must close it. */
enum bobbin_code bobbin_master_open(struct bobbin *client, const char *attempt, struct bobbin_master **out,
                                    struct bobbin_error *error);
void bobbin_master_close(struct bobbin_master *master); /* Accepts NULL. */

/* Makes the app RUNNING. */
enum bobbin_code bobbin_master_register(struct bobbin_master *master, const struct bobbin_master_info *info,
                                        struct bobbin_to_master *answer, struct bobbin_error *error);
/* Call it regularly, even with nothing to ask: it shows that the master is alive, and fetches its containers. */
enum bobbin_code bobbin_master_allocate(struct bobbin_master *master, const struct bobbin_allocation *allocation,
                                        struct bobbin_to_master *answer, struct bobbin_error *error);

/* Containers that will be preempted after a wait, unless the need passes, as it may if the master releases others.
 * A preempted container ends with exit status -102. */
struct bobbin_warnings {
    const char *const *containers;
    const struct bobbin_ask *asked_back; /* What they hold, in containers of the minimum allocation. */
    size_t asked_back_count;
};

/* Those that came with the handle's last answer, which they last as long as. Each comes once. Never NULL. */
const struct bobbin_warnings *bobbin_master_warnings(const struct bobbin_master *master);

/* Gives the app's verdict, after which the master exits. `diagnostics` and `tracking_url` may be NULL. */
enum bobbin_code bobbin_master_finish(struct bobbin_master *master, enum bobbin_final_status status,
                                      const char *diagnostics, const char *tracking_url,
                                      struct bobbin_to_master *answer, struct bobbin_error *error);

/* Nodes */

struct bobbin_node;

struct bobbin_attribute {
    const char *prefix, *name, *value;
};

struct bobbin_health {
    bool unhealthy;
    const char *report;
    int64_t time;
};

struct bobbin_utilization {
    int32_t physical_memory_mb, virtual_memory_mb;
    float cpu; /* Cores in use. */
};

struct bobbin_opportunistic {
    int32_t running, queued, used_vcores;
    int64_t used_memory_gb;
};

struct bobbin_node_info {
    struct bobbin_resource total, physical;
    int32_t http_port;
    const char *rack, *version, *label;
    const struct bobbin_attribute *attributes;
    size_t attribute_count;
    struct bobbin_health health;
    const struct bobbin_container *containers; /* All that run, and all ends that no answer has covered. */
    size_t container_count;
    const char *const *apps; /* Those whose files it holds. */
};

struct bobbin_heartbeat {
    const struct bobbin_container *containers; /* Those that have started or ended since the last answer. */
    size_t container_count;
    const struct bobbin_health *health; /* This and the rest stay as they were if NULL. */
    const struct bobbin_utilization *node_utilization, *containers_utilization;
    const struct bobbin_opportunistic *opportunistic;
};

/* An app master for the node to start. */
struct bobbin_launch {
    struct bobbin_container container;
    const char *user;
    const char *const *command, *const *environment; /* As in the submission. */
    const void *context;                             /* Hadoop's whole ContainerLaunchContext. */
    size_t context_size;
};

struct bobbin_to_node {
    enum bobbin_order order;
    const char *reason;
    int64_t interval_ms; /* Until the next heartbeat. */
    int64_t epoch;       /* Comes on registering. Start no container whose id has another. */
    const struct bobbin_launch *launches;
    size_t launch_count;
    const char *const *kills;         /* Container ids. */
    const char *const *finished_apps; /* Their files can go. */
};

/* `id` is host:port. Sends nothing. Sets *out only on success; the caller must close it. */
enum bobbin_code bobbin_node_open(struct bobbin *client, const char *id, struct bobbin_node **out,
                                  struct bobbin_error *error);
void bobbin_node_close(struct bobbin_node *node); /* Accepts NULL. */

/* The handle keeps each end that it has sent until the container's master has it, and lists those too. So use the same
 * handle to register again. */
enum bobbin_code bobbin_node_register(struct bobbin_node *node, const struct bobbin_node_info *info,
                                      struct bobbin_to_node *answer, struct bobbin_error *error);
/* Containers are placed on the node during this call. Stop the answer's `kills` before starting its `launches`. */
enum bobbin_code bobbin_node_heartbeat(struct bobbin_node *node, const struct bobbin_heartbeat *heartbeat,
                                       struct bobbin_to_node *answer, struct bobbin_error *error);
/* Its containers end with it. */
enum bobbin_code bobbin_node_unregister(struct bobbin_node *node, struct bobbin_error *error);

/* Reports. Each is valid for the visit. Returning anything but BOBBIN_OK, with `error` filled, ends the list. */

struct bobbin_tag_count {
    const char *tag;
    int64_t count;
};

struct bobbin_node_report {
    const char *id, *rack, *http_address, *version;
    const char *state; /* RUNNING, UNHEALTHY, DECOMMISSIONING, DECOMMISSIONED, LOST, REBOOTED or SHUTDOWN */
    struct bobbin_health health;
    int32_t containers;
    struct bobbin_resource used, available, total;
    float memory_percent, cpu_percent;
    struct bobbin_utilization node_utilization, containers_utilization;
    struct bobbin_opportunistic opportunistic;
    const char *const *labels;
    const struct bobbin_attribute *attributes;
    const struct bobbin_tag_count *tags;
    size_t attribute_count, tag_count;
};

/* What a queue has of one partition. */
struct bobbin_share {
    const char *partition;
    float absolute_capacity, absolute_maximum_capacity; /* Fractions of the partition. */
    float used_capacity;                                /* A fraction of the guarantee. */
    struct bobbin_resource guaranteed, maximum, used, reserved, pending, am_used, am_limit;
    int64_t containers, pending_containers;
};

struct bobbin_queue_report {
    const char *path;
    const char *state; /* RUNNING, DRAINING or STOPPED */
    bool leaf;
    int64_t apps, active_apps, pending_apps, max_apps, max_apps_per_user;
    const struct bobbin_share *shares; /* The default partition's comes first. */
    size_t share_count;
};

struct bobbin_container_report {
    struct bobbin_container container;
    const char *state; /* RESERVED, ALLOCATED, ACQUIRED or RUNNING */
    const char *queue;
    bool master;
};

/* A queue, user, app or victim in one partition, in the last round of preemption. What does not apply to it is empty or
 * zero. docs/preemption.md explains the figures. */
struct bobbin_preemption_report {
    int64_t time; /* This and the next are the round's. */
    bool observe_only;
    const char *subject; /* QUEUE, USER, APP or CONTAINER, which come in that order. */
    const char *queue, *partition, *user, *app, *container;
    struct bobbin_resource guaranteed, maximum, limit, used, am_used, reserved, pending;
    struct bobbin_resource untouchable, selected, ideal, wanted, to_be_preempted, actually_preempted, chosen;
    const char *fate;  /* WARNED, KILLED, UNRESERVED or OBSERVED */
    const char *cause; /* GUARANTEE, BALANCE or INTRA_QUEUE */
    int64_t kill_time; /* When it was killed, or the earliest that it can be. */
    const char *for_queue, *for_app;
};

typedef enum bobbin_code bobbin_visit_preemption(void *context, const struct bobbin_preemption_report *report,
                                                 struct bobbin_error *error);
typedef enum bobbin_code bobbin_visit_app(void *context, const struct bobbin_app_report *app,
                                          struct bobbin_error *error);
typedef enum bobbin_code bobbin_visit_node(void *context, const struct bobbin_node_report *node,
                                           struct bobbin_error *error);
typedef enum bobbin_code bobbin_visit_queue(void *context, const struct bobbin_queue_report *queue,
                                            struct bobbin_error *error);
typedef enum bobbin_code bobbin_visit_container(void *context, const struct bobbin_container_report *container,
                                                struct bobbin_error *error);

/* In these two, `app` picks one app, or is NULL for all. */
enum bobbin_code bobbin_list_apps(struct bobbin *client, const char *app, bobbin_visit_app *visit, void *context,
                                  struct bobbin_error *error);
enum bobbin_code bobbin_list_containers(struct bobbin *client, const char *app, bobbin_visit_container *visit,
                                        void *context, struct bobbin_error *error);
/* Those that have left are included. */
enum bobbin_code bobbin_list_nodes(struct bobbin *client, bobbin_visit_node *visit, void *context,
                                   struct bobbin_error *error);
enum bobbin_code bobbin_list_queues(struct bobbin *client, bobbin_visit_queue *visit, void *context,
                                    struct bobbin_error *error);
/* BOBBIN_NOT_FOUND says that preemption is off, or why no round has run yet. */
enum bobbin_code bobbin_list_preemption(struct bobbin *client, bobbin_visit_preemption *visit, void *context,
                                        struct bobbin_error *error);

#ifdef __cplusplus
}
#endif

#include "bobbin_reservations.h"

#endif
