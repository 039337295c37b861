/* Starts to load what a call is about to use. Nothing here has any other effect. */
#ifndef SCHEDULER_CLUSTER_PRELOADS_H
#define SCHEDULER_CLUSTER_PRELOADS_H

#include "scheduler/cluster/model.h"

void preload_heartbeat(const struct node *node, const Cluster__Heartbeat *beat);
void preload_master(const struct app *app); /* Accepts NULL. */
void preload_allocate(const struct run *run);

#endif
