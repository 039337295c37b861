/* What both an app's report and its summary say. */
#ifndef SCHEDULER_CALLS_APP_FIGURES_H
#define SCHEDULER_CALLS_APP_FIGURES_H

#include "scheduler/cluster/model.h"

struct seconds {
    struct resource used, preempted;
};

struct seconds app_seconds(struct cluster *cluster, const struct app *app); /* Over all its attempts. */
float run_percent_of_queue(const struct cluster *cluster, const struct run *run);
float run_percent_of_cluster(const struct cluster *cluster, const struct run *run);

#endif
