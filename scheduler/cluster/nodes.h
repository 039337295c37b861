/* The table of nodes, and their states. */
#ifndef SCHEDULER_CLUSTER_NODES_H
#define SCHEDULER_CLUSTER_NODES_H

#include "scheduler/cluster/model.h"

enum bobbin_code node_id_check(const Yarn__NodeId *id, struct bobbin_error *error);
struct node *node_find(const struct cluster *cluster, const Yarn__NodeId *id); /* The id must have been checked. */
int64_t node_digest(bytes host);

static inline bool node_is_live(const struct node *node)
{
    return node != NULL && node->state <= NODE_STATE(DECOMMISSIONING);
}

struct node *node_add(struct cluster *cluster, const Yarn__NodeId *id); /* Running, but without a machine yet. */
void node_drop(struct cluster *cluster, struct node *node);             /* It must be inactive. */
void node_set_state(struct cluster *cluster, struct node *node, Cluster__NodeState state);
void node_count_utilization(struct cluster *cluster, struct node *node); /* After it has reported some. */

/* Its room joins or leaves the cluster's. Leaving aborts its containers. */
void node_join(struct cluster *cluster, struct node *node);
void node_leave(struct cluster *cluster, struct node *node, const char *why);
/* Gives it another size or partition, with its containers running. */
void node_reshape(struct cluster *cluster, struct node *node, struct resource total, int partition);

void node_hear(struct cluster *cluster, struct node *node);
void node_note_health(struct node *node, const Cluster__NodeHealth *health); /* NULL changes nothing. */
/* Joins or leaves as its health requires. False if it already was as it should be. */
bool node_follow_health(struct cluster *cluster, struct node *node);
/* This may drop an earlier inactive node from the table. */
void node_deactivate(struct cluster *cluster, struct node *node, Cluster__NodeState state, const char *why);
/* Starts or stops decommissioning each node, as the include and exclude files now say. */
void nodes_follow_config(struct cluster *cluster);

#endif
