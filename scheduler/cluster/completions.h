/* The end of a container, until its master is known to have it. It is not stored, so until then it also holds back its
 * node's keep_ends_from, and the node can bring it back after a restart. */
#ifndef SCHEDULER_CLUSTER_COMPLETIONS_H
#define SCHEDULER_CLUSTER_COMPLETIONS_H

#include "scheduler/cluster/model.h"

/* Leaves it for the master to fetch, or if it is the master's own, for attempts_settle. */
void completion_add(struct cluster *cluster, struct run *run, struct node *node, struct rank_key container,
                    int32_t exit_status, bytes diagnostics);
void completion_free(struct cluster *cluster, struct completion *completion); /* One that is in no list, or NULL. */

/* The master has had its last answer. */
void completions_acknowledge(struct cluster *cluster, struct run *run);
/* It may never have had it, so the ends in it are told again. */
void completions_retell(struct run *run);
void completions_clear(struct cluster *cluster, struct run *run);

int32_t completions_keep_from(const struct node *node);
/* Points a node's list at `node`, whose response ids start afresh, or at none. */
void completions_rehome(struct completion *unheard, struct node *node);

#endif
