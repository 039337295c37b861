/* Finished apps, and what is left of them once there are too many. */
#ifndef SCHEDULER_CLUSTER_HISTORY_H
#define SCHEDULER_CLUSTER_HISTORY_H

#include "scheduler/cluster/model.h"

void history_add(struct cluster *cluster, struct app *app);
/* Drops the earliest apps beyond the configured numbers, from the store and from memory. */
void history_trim(struct cluster *cluster);
/* Whether it has dropped this app since the start. A second app with that id would repeat its containers' ids. */
bool history_has_dropped(const struct cluster *cluster, struct rank_key app);
void history_free(struct cluster *cluster); /* Not its apps. */

#endif
