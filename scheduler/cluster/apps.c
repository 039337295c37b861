#include "scheduler/cluster/apps.h"

#include "records/app.h"
#include "records/codec.h"
#include "scheduler/array.h"

static struct app *latest_app(const struct apps *apps)
{
    return apps->count == 0 ? NULL : apps->list[apps->count - 1];
}

enum bobbin_code apps_recover(struct apps *apps, const struct record_id *id, bytes value, struct arena *scratch,
                              struct bobbin_error *error)
{
    const Yarn__ApplicationStateData *record = app_unpack_outline(scratch, value);
    if (record == NULL || record->application_submission_context == NULL)
        return error_set(error, BOBBIN_MALFORMED, "not a valid app record");
    if (!app_is_live(record))
        return BOBBIN_OK;
    const struct app *latest = latest_app(apps);
    if (latest != NULL && record_id_compare(&latest->id, id) >= 0)
        return error_set(error, BOBBIN_MALFORMED, "it is out of order, after %s", RECORD_ID_SHOWN(&latest->id));

    struct app *app = must(malloc(sizeof *app));
    *app = (struct app){
        .id = *id,
        .user = name_copy(record->user),
        .queue = name_copy(record->application_submission_context->queue),
    };
    ARRAY_APPEND(apps->list, apps->count, app);
    return BOBBIN_OK;
}

static struct attempt resumed_attempt(int32_t number, const Yarn__ApplicationAttemptStateData *record)
{
    bool ended =
        record->has_app_attempt_state && protobuf_c_enum_descriptor_get_value(&yarn__rmapp_attempt_state__descriptor,
                                                                              (int)record->app_attempt_state) != NULL;
    return (struct attempt){number, ended,
                            ended ? record->app_attempt_state : YARN__RMAPP_ATTEMPT_STATE__RMATTEMPT_LAUNCHED};
}

static enum bobbin_code add_attempt(struct app *app, struct attempt attempt, struct bobbin_error *error)
{
    struct attempt *previous = app->attempt_count == 0 ? NULL : &app->attempts[app->attempt_count - 1];
    if (previous != NULL && previous->number >= attempt.number)
        return error_set(error, BOBBIN_MALFORMED, "it is out of order, after attempt %d", previous->number);
    /* An attempt with a successor has failed, even if its end was never stored. */
    if (previous != NULL && !previous->ended)
        *previous = (struct attempt){previous->number, true, YARN__RMAPP_ATTEMPT_STATE__RMATTEMPT_FAILED};
    ARRAY_APPEND(app->attempts, app->attempt_count, attempt);
    return BOBBIN_OK;
}

enum bobbin_code apps_recover_attempt(struct apps *apps, const struct record_id *id, bytes value, struct arena *scratch,
                                      struct bobbin_error *error)
{
    struct app *app = latest_app(apps);
    if (app == NULL || app->id.cluster_timestamp != id->cluster_timestamp || app->id.number != id->number)
        return BOBBIN_OK;
    ProtobufCMessage *record;
    if (record_unpack(BOBBIN_ATTEMPT, value, scratch, &record, error) != BOBBIN_OK ||
        add_attempt(app, resumed_attempt(id->attempt, (Yarn__ApplicationAttemptStateData *)record), error) != BOBBIN_OK)
        return error_code(error);
    apps->attempt_count++;
    return BOBBIN_OK;
}

void apps_free(struct apps *apps)
{
    for (size_t i = 0; i < apps->count; i++) {
        struct app *app = apps->list[i];
        name_free(&app->user);
        name_free(&app->queue);
        free(app->attempts);
        free(app);
    }
    free(apps->list);
}
