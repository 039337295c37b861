/* The records of apps and attempts. An update edits the stored record, so it keeps whatever Hadoop put there.
 * Messages lie in the scratch arena. */
#ifndef SCHEDULER_CLUSTER_RECORDS_H
#define SCHEDULER_CLUSTER_RECORDS_H

#include "records/attempt.h"
#include "scheduler/cluster/model.h"

Yarn__ApplicationStateData *app_record(struct cluster *cluster, const struct app *app);
Yarn__ApplicationStateData *app_outline(struct cluster *cluster, const struct app *app); /* No launch context. */
/* False, with nothing changed, if the record would be too large. */
bool app_store(struct cluster *cluster, struct app *app, const Yarn__ApplicationStateData *record);
/* Stores the final state, without the launch context, and keeps only a summary. */
void app_store_end(struct cluster *cluster, struct app *app, Yarn__RMAppState state, bytes diagnostics);
/* Keeps only what reports need of `record`. */
void app_keep_summary(struct app *app, const Yarn__ApplicationStateData *record);

Yarn__ApplicationAttemptStateData *attempt_record(struct cluster *cluster, const struct attempt *attempt);
/* The rest are for the current attempt of a run. `master_container` is NULL for an unmanaged one. */
void attempt_store_start(struct cluster *cluster, struct run *run, Yarn__Container *master_container);
/* Adds the outcome to the attempt and its record. attempt_store then stores that. */
void attempt_note_outcome(struct cluster *cluster, struct run *run, struct attempt_outcome outcome);
/* For an attempt whose containers outlived its record. Nothing is stored. */
void attempt_note_seconds(struct cluster *cluster, struct run *run);
void attempt_store(struct cluster *cluster, const struct app *app);
/* Removes its record and keeps its resource-seconds. The caller takes it off the app's list. */
void attempt_remove(struct cluster *cluster, struct app *app, const struct attempt *attempt);

#endif
