/* The few fields that recovery needs of every record, read in place. Unpacking would take several times as long. */
#ifndef SCHEDULER_RECOVERY_GIST_H
#define SCHEDULER_RECOVERY_GIST_H

#include "base/arena.h"
#include "records/apps.pb-c.h"
#include "records/attempts.pb-c.h"

/* A state is 0 if the record has none that Java knows. */

struct app_gist {
    bytes user, queue; /* In the arena. */
    Yarn__RMAppState state;
    int64_t finish_ms;
};

struct attempt_gist {
    Yarn__RMAppAttemptState state;
    int32_t exit_status;
    int64_t finish_ms;
    int64_t master_epoch;
};

/* These give false for what is no such record. */
bool app_is_valid(bytes packed, struct arena *arena);
/* It checks only the outline. */
bool app_read_gist(bytes packed, struct arena *arena, struct app_gist *out);
bool attempt_read_gist(bytes packed, struct arena *arena, struct attempt_gist *out);

#endif
