#include "scheduler/calls/app_figures.h"

#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/records.h"
#include "scheduler/sizes.h"

#include <math.h>

struct seconds app_seconds(struct cluster *cluster, const struct app *app)
{
    const struct config *config = cluster->config;
    const struct run *run = app->run;
    struct resource used = app->removed_seconds, preempted = app->removed_preempted_seconds;
    if (run != NULL) {
        used = seconds_add(used, containers_seconds(cluster, run));
        preempted = seconds_add(preempted, run->master.preempted_seconds);
    }
    for (size_t i = 0; i + (run != NULL) < app->attempt_count; i++) {
        const Yarn__ApplicationAttemptStateData *record = attempt_record(cluster, &app->attempts[i]);
        used = seconds_add(used, attempt_seconds(config, record));
        preempted = seconds_add(preempted, attempt_preempted_seconds(config, record));
    }
    return (struct seconds){used, preempted};
}

static float percent_of(const struct cluster *cluster, struct resource used, struct resource whole)
{
    float percent = calculator_divide(&cluster->config->calculator, cluster->capacity->total, used, whole) * 100;
    return isfinite(percent) ? percent : 0;
}

float run_percent_of_queue(const struct cluster *cluster, const struct run *run)
{
    return percent_of(cluster, run->tenant->used, run->tenant->queue->shares[run->master_partition]->guaranteed);
}

float run_percent_of_cluster(const struct cluster *cluster, const struct run *run)
{
    return percent_of(cluster, run->tenant->used, cluster->capacity->total);
}
