/* Which leaf an app runs in. Under a queue with a plan, its record names that queue and its reservation, as a
 * ResourceManager expects, and never the leaf. */
#ifndef SCHEDULER_CLUSTER_ROUTING_H
#define SCHEDULER_CLUSTER_ROUTING_H

#include "scheduler/cluster/model.h"

/* If `name` is that of a planned leaf, by path or last name, gives that of its queue and sets the context's reservation
 * to match. Otherwise it gives `name`. */
bytes route_unfold(struct cluster *cluster, bytes name, Yarn__ApplicationSubmissionContext *context);

/* `queue` is a leaf of the configuration, and `id` may be NULL. As in Hadoop, a queue without a plan ignores it. */
enum bobbin_code route(struct cluster *cluster, const struct queue_config *queue, const Yarn__ReservationId *id,
                       struct queue **leaf, struct bobbin_error *error);
/* The same, but where that fails it gives the plan's default leaf. */
struct queue *route_anyhow(struct cluster *cluster, const struct queue_config *queue, const Yarn__ReservationId *id);
/* After a reload, takes apps from the default leaves to reservations that have come back into force. */
void route_anew(struct cluster *cluster);

#endif
