/* What becomes of the apps of a reservation that is over. */
#ifndef SCHEDULER_CLUSTER_EXPIRY_H
#define SCHEDULER_CLUSTER_EXPIRY_H

#include "scheduler/cluster/model.h"

/* Moves or kills the leaf's apps and removes it. `fate` follows the reservation's id in their diagnostics. */
void leaf_expire(struct cluster *cluster, struct queue *leaf, const char *fate);

#endif
