/* The containers in a master's last answer. They may end before it asks for a repeat, so their descriptions are kept.
 */
#ifndef SCHEDULER_CLUSTER_HANDOVER_H
#define SCHEDULER_CLUSTER_HANDOVER_H

#include "scheduler/cluster/model.h"

/* Takes as many of the run's untold containers as fit an answer. The handover before must have been dropped. */
void handover_take(struct cluster *cluster, struct run *run);
void handover_tell(const struct cluster *cluster, const struct run *run, Cluster__ToMaster *answer,
                   struct arena *arena);
void handover_drop(struct cluster *cluster, struct run *run);

#endif
