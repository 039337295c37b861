/* Reading the stored apps, attempts and epoch, before the start. A zeroed recovery has found nothing. */
#ifndef SCHEDULER_CLUSTER_RECOVERY_H
#define SCHEDULER_CLUSTER_RECOVERY_H

#include "scheduler/cluster/model.h"
#include "scheduler/plans/plans.h"

struct recovery {
    struct app *latest;
    struct app **live;
    size_t live_count, attempt_count;
    bool has_epoch;
    int64_t epoch;
    int64_t unused_epoch; /* Above all that the attempts show, or 0 if there are none. */
};

enum bobbin_code recover_app(struct cluster *cluster, struct recovery *recovery, const struct record_id *id,
                             bytes value, struct bobbin_error *error);
/* Passes over an attempt that is not the latest app's. */
enum bobbin_code recover_attempt(struct cluster *cluster, struct recovery *recovery, const struct record_id *id,
                                 bytes value, struct bobbin_error *error);
enum bobbin_code recover_epoch(struct cluster *cluster, struct recovery *recovery, bytes value,
                               struct bobbin_error *error);

/* As scheduler_start. */
size_t cluster_start(struct cluster *cluster, const struct recovery *recovery, struct arena *arena,
                     struct scheduler_loss **losses);

#endif
