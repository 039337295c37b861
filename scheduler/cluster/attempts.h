/* An app's attempts, from their start until their masters run. endings.h has the rest. */
#ifndef SCHEDULER_CLUSTER_ATTEMPTS_H
#define SCHEDULER_CLUSTER_ATTEMPTS_H

#include "scheduler/cluster/model.h"

void attempt_begin(struct cluster *cluster, struct run *run);
/* Carries on the last stored attempt. If that has ended, attempt_replay_end must follow. */
void attempt_resume(struct cluster *cluster, struct run *run);
/* Gives a container that has just been granted to its attempt, as its master's if it has none. */
void attempt_take_grant(struct cluster *cluster, struct node *node, struct allocation *allocation);
void attempt_hear_master(struct cluster *cluster, struct run *run);

#endif
