/* Keeps the leaves under each reservable queue in step with its plan, and the store in step with both. */
#ifndef SCHEDULER_CLUSTER_FOLLOWER_H
#define SCHEDULER_CLUSTER_FOLLOWER_H

#include "scheduler/cluster/model.h"

/* By a queue's full path or unique last name, with its terms as they are now. It fails if the reservation system is
 * off or the queue is not reservable. The plan may still be in cluster->plans then, to be listed and deleted from. */
enum bobbin_code follower_find_plan(struct cluster *cluster, bytes queue, struct plan **out,
                                    struct bobbin_error *error);

/* Each makes one change to the reservation's record, and follows it at once. That may move or kill its apps. */

/* As plan_put, for a plan that follower_find_plan has just given. */
void follower_put(struct cluster *cluster, struct plan *plan, struct reservation *reservation);
void follower_remove(struct cluster *cluster, struct reservation *reservation); /* From any plan. Frees it. */

/* The rest is for the scheduler's own steps. */

/* The leaf of a reservation in this queue's plan. NULL unless it is open, or opens at the next step. */
struct queue *follower_find_leaf(struct cluster *cluster, struct queue *queue, const struct record_id *id);
/* Puts the plans in force that the configuration has a queue for, at the start and after a reload. */
void follower_adopt(struct cluster *cluster);
/* Call it after anything that may have changed the cluster's size. */
void follower_notice(struct cluster *cluster);

#endif
