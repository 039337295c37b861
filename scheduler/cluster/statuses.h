/* What nodes say of their containers. */
#ifndef SCHEDULER_CLUSTER_STATUSES_H
#define SCHEDULER_CLUSTER_STATUSES_H

#include "scheduler/cluster/model.h"

/* False for a status without an id, and for a container that the node runs on its own account. */
bool status_counts(const Yarn__ContainerStatus *status);
bool status_is_complete(const Yarn__ContainerStatus *status);
/* Starts or ends the container. One that runs and is not known there is to be killed. */
void status_apply(struct cluster *cluster, struct node *node, const Yarn__ContainerStatus *status);

/* Takes the whole list of a node that registers. If it is arriving, its containers from before the restart are
 * charged again, and ends are passed on the first time. Running ones that it does not list have been lost. */
void statuses_reconcile(struct cluster *cluster, struct node *node, Cluster__NodeContainer *const *listed, size_t count,
                        bool is_repeat);

#endif
