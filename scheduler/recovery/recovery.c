#include "scheduler/recovery/recovery.h"

#include "records/app.h"
#include "records/cluster.pb-c.h"
#include "records/codec.h"
#include "scheduler/array.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/records.h"
#include "scheduler/recovery/gist.h"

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

/* Even a finished app can keep Hadoop from starting. */
static bool keeps_whole(const struct cluster *cluster, bool live)
{
    return !cluster->options.survey && (live || cluster->options.as_hadoop);
}

static struct app *add_app(struct cluster *cluster, struct rank_key key, const struct app_gist *gist, bytes value)
{
    struct app *app = app_add(cluster, key, gist->user, gist->queue);
    if (keeps_whole(cluster, gist->state == 0))
        keep_bytes(&app->record, value);
    else if (!cluster->options.only_counts)
        app_keep_summary(app, must(app_unpack_outline(&cluster->scratch, value)));
    if (gist->state != 0) {
        app->state = app_final_state(gist->state);
        app->finish_ms = gist->finish_ms;
        show_full_path(cluster, app);
        app_retire(cluster, app);
    }
    return app;
}

enum bobbin_code recover_app(struct cluster *cluster, struct recovery *recovery, const struct record_id *id,
                             bytes value, struct bobbin_error *error)
{
    struct app_gist gist;
    if (!app_read_gist(value, &cluster->scratch, &gist) ||
        (keeps_whole(cluster, gist.state == 0) && !app_is_valid(value, &cluster->scratch)))
        return error_set(error, BOBBIN_MALFORMED, "not a valid app record");
    bool live = gist.state == 0;
    if (cluster->options.survey && !live)
        return BOBBIN_OK;
    if (recovery->latest != NULL && rank_key_compare(recovery->latest->rank.key, key_of(id)) >= 0) {
        struct record_id latest = app_record_id(recovery->latest);
        return error_set(error, BOBBIN_MALFORMED, "it is out of order, after %s", RECORD_ID_SHOWN(&latest));
    }
    recovery->latest = add_app(cluster, key_of(id), &gist, value);
    if (live)
        ARRAY_APPEND(recovery->live, recovery->live_count, recovery->latest);
    return BOBBIN_OK;
}

static Yarn__RMAppAttemptState resumed_state(Yarn__RMAppAttemptState stored)
{
    if (stored == 0)
        return ATTEMPT_STATE(LAUNCHED);
    return stored == ATTEMPT_STATE(FINISHED) || stored == ATTEMPT_STATE(KILLED) ? stored : ATTEMPT_STATE(FAILED);
}

enum bobbin_code recover_attempt(struct cluster *cluster, struct recovery *recovery, const struct record_id *id,
                                 bytes value, struct bobbin_error *error)
{
    struct app *app = recovery->latest;
    if (app == NULL || rank_key_compare(app->rank.key, key_of(id)) != 0)
        return BOBBIN_OK;
    struct attempt_gist gist;
    if (!attempt_read_gist(value, &cluster->scratch, &gist))
        return error_set(error, BOBBIN_MALFORMED, "not a valid attempt record");
    struct attempt *previous = app_attempt(app);
    if (previous != NULL && previous->number >= id->attempt)
        return error_set(error, BOBBIN_MALFORMED, "it is out of order, after attempt %d", previous->number);

    /* An attempt with a successor has failed, even if its end was never stored. */
    if (previous != NULL && previous->state == ATTEMPT_STATE(LAUNCHED))
        previous->state = ATTEMPT_STATE(FAILED);
    struct attempt attempt = {id->attempt, resumed_state(gist.state), gist.exit_status, gist.finish_ms, {0}};
    if (!cluster->options.survey)
        keep_bytes(&attempt.record, value);
    ARRAY_APPEND(app->attempts, app->attempt_count, attempt);
    if (gist.master_epoch >= recovery->unused_epoch)
        recovery->unused_epoch = gist.master_epoch + 1;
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
