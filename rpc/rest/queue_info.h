/* Hadoop's CapacitySchedulerInfo for root, its kinds of QueueInfo for the rest, and its UserInfo. */
#ifndef RPC_REST_QUEUE_INFO_H
#define RPC_REST_QUEUE_INFO_H

#include "rpc/http/visit.h"

/* All but its children and users, into an object that is open. The report must have details. */
void put_queue_fields(struct visit *visit, const Cluster__QueueReport *queue);
void put_user_info(struct body *body, const Cluster__UserReport *user);
int64_t queue_charged_containers(const Cluster__QueueReport *queue); /* In all partitions, reserved ones too. */
/* Whether a queue has a capacity, containers or asks in that partition, and not merely access to it. */
bool share_is_relevant(const Cluster__QueueShare *share);

#endif
