/* The table of apps, from submission or recovery until history drops them. */
#ifndef SCHEDULER_CLUSTER_APPS_H
#define SCHEDULER_CLUSTER_APPS_H

#include "scheduler/cluster/model.h"

struct app *app_find(const struct cluster *cluster, struct rank_key key); /* Also by an attempt's or container's key. */
struct app *app_add(struct cluster *cluster, struct rank_key key, bytes user, bytes queue);
void app_drop(struct app *app); /* It must have no run. */
void app_set_queue(struct app *app, const struct queue_config *queue);

bool app_has_ended(const struct app *app); /* Its final state is stored, though its master may still be running. */
struct record_id app_record_id(const struct app *app);
struct record_id attempt_record_id(const struct app *app, const struct attempt *attempt);
struct attempt *app_attempt(const struct app *app); /* The latest, or NULL. */
struct rank_key app_attempt_key(const struct app *app);

/* The leaf that an app may name. */
enum bobbin_code find_leaf(const struct config *config, bytes name, const struct queue_config **out,
                           struct bobbin_error *error);
/* Before the start: fails if `config` takes away a leaf that a live app names. */
enum bobbin_code apps_check_leaves(const struct cluster *cluster, const struct config *config,
                                   struct bobbin_error *error);
int32_t admitted_priority(const struct config *config, int32_t asked);
/* Puts the app in a leaf, with no attempt under way. */
void app_enter_queue(struct cluster *cluster, struct app *app, struct queue *leaf,
                     const Yarn__ApplicationStateData *record, timer_action *on_lifetime_end);
/* For an app that has ended and has no attempt under way. It leaves its queue, if it is in one, for history. */
void app_retire(struct cluster *cluster, struct app *app);

#endif
