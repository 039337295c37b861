/* The largest container that may be asked for, which the largest nodes have a say in. */
#ifndef SCHEDULER_CLUSTER_MAXIMUM_H
#define SCHEDULER_CLUSTER_MAXIMUM_H

#include "scheduler/cluster/model.h"

void maximum_add_node(struct cluster *cluster, struct resource total);
void maximum_remove_node(struct cluster *cluster, struct resource total);

/* For any queue but a leaf, and for NULL, it is the cluster's. */
struct resource maximum_allocation(const struct cluster *cluster, const struct queue_config *queue);

#endif
