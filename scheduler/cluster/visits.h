/* Which apps have files on which nodes. A node keeps them until it is told that the app has finished. */
#ifndef SCHEDULER_CLUSTER_VISITS_H
#define SCHEDULER_CLUSTER_VISITS_H

#include "scheduler/cluster/model.h"

void visit_add(struct run *run, struct node *node);
/* For an app that the node itself names, which may be unknown or finished. */
void visit_note(struct cluster *cluster, struct rank_key app, struct node *node);
void visits_end(struct cluster *cluster, struct run *run);
void visits_preload(const struct run *run, int step); /* For visit_add. */

#endif
