/* Requests for containers, checked and put in the terms of the capacity rules. */
#ifndef SCHEDULER_CLUSTER_REQUESTS_H
#define SCHEDULER_CLUSTER_REQUESTS_H

#include "scheduler/cluster/model.h"

#define ANYWHERE bytes_of_text("*")

/* A blank label names the default partition. */
enum bobbin_code partition_read(const struct config *config, bytes label, int *out, struct bobbin_error *error);

/* What a master asks for. *out lies in the scratch arena. */
enum bobbin_code asks_read(struct cluster *cluster, const struct run *run, Yarn__ResourceRequest *const *asks,
                           size_t count, struct ask_update **out, struct bobbin_error *error);

/* The one request for "*" among those for a managed app's master. Without it Hadoop cannot load the app. */
enum bobbin_code master_request_find(struct arena *arena, const Yarn__ApplicationSubmissionContext *context,
                                     Yarn__ResourceRequest **out, struct bobbin_error *error);
/* Checks a new app's request for its master. `queue` may be NULL. */
enum bobbin_code master_request_check(struct cluster *cluster, const Yarn__ApplicationSubmissionContext *context,
                                      const struct queue_config *queue, struct bobbin_error *error);
/* Sets the size and partition of the run's masters. A size above the maximum is cut to it. */
enum bobbin_code master_request_adopt(struct cluster *cluster, struct run *run,
                                      const Yarn__ApplicationSubmissionContext *context, struct bobbin_error *error);
/* The asks for an attempt's master, "*" first, in the scratch arena. Returns how many. */
size_t master_asks(struct cluster *cluster, const struct run *run, struct ask_update **out);

#endif
