/* An app's record, without the launch context that is most of its size. */
#ifndef RECORDS_APP_H
#define RECORDS_APP_H

#include "base/arena.h"
#include "records/apps.pb-c.h"
#include "records/reports.pb-c.h"

/* Unpacks all but the launch context, which is not even checked. A state that Java does not know reads as absent, as it
 * does there. NULL if `packed` is not an app. */
Yarn__ApplicationStateData *app_unpack_outline(struct arena *arena, bytes packed);
bool app_cut_outline(struct arena *arena, bytes packed, bytes *out); /* The same, still packed and less checked. */

/* Hadoop takes any state in the record for a final one, even RUNNING. */
static inline bool app_is_live(const Yarn__ApplicationStateData *outline)
{
    return !outline->has_application_state;
}

/* FINISHED, KILLED or FAILED. An RM stores no other. */
Yarn__RMAppState app_final_state(Yarn__RMAppState stored);
/* What clients are told of a final state, or of one that the scheduler gives a live app. */
Yarn__YarnApplicationState app_public_state(Yarn__RMAppState state);

#endif
