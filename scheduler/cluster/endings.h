/* How attempts end, and with them apps. Any of these may free the run. */
#ifndef SCHEDULER_CLUSTER_ENDINGS_H
#define SCHEDULER_CLUSTER_ENDINGS_H

#include "records/attempt.h"
#include "scheduler/cluster/model.h"

/* The master has said how the app went. A managed one keeps its containers until its own ends. */
void attempt_finish(struct cluster *cluster, struct run *run, struct attempt_outcome outcome);
timer_action attempt_expire;
/* Ends the attempts whose masters' containers have ended. */
void attempts_settle(struct cluster *cluster);
/* Does what follows from an end that was stored before a restart. */
void attempt_replay_end(struct cluster *cluster, struct run *run);

void app_kill(struct cluster *cluster, struct run *run, bytes diagnostics);
timer_action app_outlive;
/* For an app that has no attempt under way. */
void app_end(struct cluster *cluster, struct app *app, Yarn__RMAppState state, bytes diagnostics);
/* Ends its containers and takes it out of its queue, storing nothing. */
void app_abandon(struct cluster *cluster, struct run *run);

#endif
