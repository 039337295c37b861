#include "scheduler/recovery/recovery.h"

#include "records/app.h"
#include "records/cluster.pb-c.h"
#include "records/codec.h"
#include "scheduler/array.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/records.h"

static struct rank_key key_of(const struct record_id *id)
{
    return RANK_KEY(id->cluster_timestamp, id->number);
}

/* A ResourceManager stores the queue's name as the client gave it. */
static void show_full_path(const struct cluster *cluster, struct app *app)
{
    const struct queue_config *queue;
    if (cluster->config != NULL &&
        config_find_queue(cluster->config, app->queue.exact, &queue, &(struct bobbin_error){0}) == BOBBIN_OK)
        app_set_queue(app, queue);
}

static struct app *add_app(struct cluster *cluster, struct rank_key key, const Yarn__ApplicationStateData *outline,
                           bytes value, bool keeps_whole)
{
    struct app *app = app_add(cluster, key, outline->user, outline->application_submission_context->queue);
    if (keeps_whole)
        keep_bytes(&app->record, value);
    else
        app_keep_summary(app, outline);
    if (!app_is_live(outline)) {
        app->state = app_final_state(outline->application_state);
        app->finish_ms = outline->finish_time;
        show_full_path(cluster, app);
        app_retire(cluster, app);
    }
    return app;
}

enum bobbin_code recover_app(struct cluster *cluster, struct recovery *recovery, const struct record_id *id,
                             bytes value, struct bobbin_error *error)
{
    const Yarn__ApplicationStateData *outline = app_unpack_outline(&cluster->scratch, value);
    if (outline == NULL || outline->application_submission_context == NULL)
        return error_set(error, BOBBIN_MALFORMED, "not a valid app record");
    if (cluster->options.survey && !app_is_live(outline))
        return BOBBIN_OK;
    if (recovery->latest != NULL && rank_key_compare(recovery->latest->rank.key, key_of(id)) >= 0) {
        struct record_id latest = app_record_id(recovery->latest);
        return error_set(error, BOBBIN_MALFORMED, "it is out of order, after %s", RECORD_ID_SHOWN(&latest));
    }
    /* Even a finished app can keep Hadoop from starting. */
    bool keeps_whole = !cluster->options.survey && (app_is_live(outline) || cluster->options.as_hadoop);
    if (keeps_whole && arena_unpack(&cluster->scratch, &yarn__application_state_data__descriptor, value) == NULL)
        return error_set(error, BOBBIN_MALFORMED, "not a valid app record");

    recovery->latest = add_app(cluster, key_of(id), outline, value, keeps_whole);
    if (app_is_live(outline))
        ARRAY_APPEND(recovery->live, recovery->live_count, recovery->latest);
    return BOBBIN_OK;
}

/* Java reads a state that it does not know as absent. */
static Yarn__RMAppAttemptState resumed_state(const Yarn__ApplicationAttemptStateData *record)
{
    Yarn__RMAppAttemptState state = record->app_attempt_state;
    if (!record->has_app_attempt_state ||
        protobuf_c_enum_descriptor_get_value(&yarn__rmapp_attempt_state__descriptor, (int)state) == NULL)
        return ATTEMPT_STATE(LAUNCHED);
    return state == ATTEMPT_STATE(FINISHED) || state == ATTEMPT_STATE(KILLED) ? state : ATTEMPT_STATE(FAILED);
}

static void note_epoch(struct recovery *recovery, const Yarn__Container *master)
{
    int64_t epoch = master == NULL || master->id == NULL ? 0 : container_id_epoch(master->id);
    if (epoch >= recovery->unused_epoch)
        recovery->unused_epoch = epoch + 1;
}

enum bobbin_code recover_attempt(struct cluster *cluster, struct recovery *recovery, const struct record_id *id,
                                 bytes value, struct bobbin_error *error)
{
    struct app *app = recovery->latest;
    if (app == NULL || rank_key_compare(app->rank.key, key_of(id)) != 0)
        return BOBBIN_OK;
    ProtobufCMessage *message;
    if (record_unpack(BOBBIN_ATTEMPT, value, &cluster->scratch, &message, error) != BOBBIN_OK)
        return error_code(error);
    struct attempt *previous = app_attempt(app);
    if (previous != NULL && previous->number >= id->attempt)
        return error_set(error, BOBBIN_MALFORMED, "it is out of order, after attempt %d", previous->number);

    /* An attempt with a successor has failed, even if its end was never stored. */
    if (previous != NULL && previous->state == ATTEMPT_STATE(LAUNCHED))
        previous->state = ATTEMPT_STATE(FAILED);
    const Yarn__ApplicationAttemptStateData *record = (Yarn__ApplicationAttemptStateData *)message;
    struct attempt attempt = {
        id->attempt, resumed_state(record), record->am_container_exit_status, record->finish_time, {0}};
    if (!cluster->options.survey)
        keep_bytes(&attempt.record, value);
    ARRAY_APPEND(app->attempts, app->attempt_count, attempt);
    note_epoch(recovery, record->master_container);
    if (!app_has_ended(app)) {
        app->state = APP_STATE(ACCEPTED);
        recovery->attempt_count++;
    }
    return BOBBIN_OK;
}

enum bobbin_code recover_epoch(struct cluster *cluster, struct recovery *recovery, bytes value,
                               struct bobbin_error *error)
{
    ProtobufCMessage *record;
    if (record_unpack(BOBBIN_EPOCH, value, &cluster->scratch, &record, error) != BOBBIN_OK)
        return error_code(error);
    recovery->has_epoch = true;
    recovery->epoch = ((Yarn__Epoch *)record)->epoch;
    return BOBBIN_OK;
}
