/* A container from its grant or recovery until its node has the room back. */
#ifndef SCHEDULER_CLUSTER_CONTAINERS_H
#define SCHEDULER_CLUSTER_CONTAINERS_H

#include "scheduler/cluster/model.h"

struct live_container *container_on_node(const struct node *node, struct rank_key key);
const struct live_container *container_guess(const struct node *node, struct rank_key key); /* Only for preloading. */
/* Lists them by id, and returns how many. */
size_t containers_on_node(const struct node *node, struct arena *arena, struct live_container ***out);
struct live_container *container_of_run(struct run *run, struct rank_key key);
const struct ranking *containers_by_id(struct run *run);
bool container_is_master(const struct live_container *container);

/* What masters and clients are told of a container. */
struct description {
    struct rank_key id;
    struct resource size;
    int64_t request_id;
    int32_t priority, port;
    bytes host, http_address;
};

/* It borrows from the node. */
struct description description_of(struct rank_key key, const struct allocation *allocation, const struct node *node);
Yarn__Container *container_message(const struct cluster *cluster, const struct description *description,
                                   struct arena *arena);
Yarn__Container *container_describe(const struct cluster *cluster, const struct live_container *container,
                                    struct arena *arena);
/* The id that an allocation or reservation has drawn. */
struct rank_key drawn_key(const struct cluster *cluster, const struct allocation *allocation);

struct live_container *container_add(struct cluster *cluster, struct run *run, struct node *node, struct rank_key key,
                                     struct allocation *allocation, int64_t creation_ms);
/* Moves it to the end of a list, or with NULL off any. */
void container_enlist(struct live_container *container, struct live_container **list);
void container_acquire(struct cluster *cluster, struct live_container *container); /* It expires unless it starts. */
void container_start(struct live_container *container);
void container_warn(struct live_container *container, int64_t now_ms);
void container_unlist_warning(struct live_container *container); /* The warning itself stands. */

/* The scheduler ends it. If it is running, its room stays taken until container_exit. */
void container_abort(struct cluster *cluster, struct live_container *container, const char *why);
void container_preempt(struct cluster *cluster, struct live_container *container, const char *why); /* The same. */
/* It no longer runs, whether or not it was aborted. Frees it. */
void container_exit(struct cluster *cluster, struct live_container *container, int32_t exit_status, bytes diagnostics);

/* The resource-seconds of the current attempt, up to now. */
struct resource containers_seconds(const struct cluster *cluster, const struct run *run);

#endif
