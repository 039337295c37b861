/* What the scheduler knows of an app beyond its records. */
#ifndef SCHEDULER_CALLS_SUMMARIES_H
#define SCHEDULER_CALLS_SUMMARIES_H

#include "scheduler/cluster/model.h"

void update_summary(struct cluster *cluster, Summary__App *summary, struct arena *arena);

#endif
