/* The live cluster as a round of preemption sees it. Taking a snapshot changes no placement. */
#ifndef SCHEDULER_CLUSTER_SNAPSHOT_H
#define SCHEDULER_CLUSTER_SNAPSHOT_H

#include "scheduler/cluster/model.h"
#include "scheduler/preemption/snapshot.h"

/* Its figures and names lie in `arena`. Its source and owners are of use only until the cluster next changes. The owner
 * of a container is its live_container. That of a reservation is its allocation, and its sequence lacks the epoch. */
struct snapshot *snapshot_take(const struct cluster *cluster, struct arena *arena);

#endif
