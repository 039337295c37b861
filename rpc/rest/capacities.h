/* Hadoop's QueueCapacitiesInfo. A queue repeats some of it for the default partition. */
#ifndef RPC_REST_CAPACITIES_H
#define RPC_REST_CAPACITIES_H

#include "rpc/http/visit.h"

void put_capacity(struct body *body, const Cluster__QueueShare *share);
void put_absolute_capacity(struct body *body, const Cluster__QueueShare *share);
void put_capacity_vector(struct visit *visit, const Cluster__ShareDetails *details);
void put_partition_capacities(struct visit *visit, const Cluster__QueueShare *share);

#endif
