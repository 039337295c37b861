/* The hosts where an app's masters have failed, which its next masters avoid. */
#ifndef SCHEDULER_CLUSTER_SHUNNING_H
#define SCHEDULER_CLUSTER_SHUNNING_H

#include "scheduler/cluster/model.h"

/* Takes note of how a master ended there. */
void shun_host(struct run *run, bytes host, int32_t exit_status);
/* Blacklists those hosts for a new attempt with these asks, unless that leaves it too few. */
void shunned_hosts_apply(const struct cluster *cluster, const struct run *run, const struct ask_update *asks,
                         size_t count);

#endif
