#include "records/summary.h"

#include "base/text.h"
#include "records/app.h"
#include "records/attempt.h"
#include "records/ids.h"
#include "records/message.h"

#define STATE(name) YARN__YARN_APPLICATION_STATE__##name
#define STATUS(name) YARN__FINAL_APPLICATION_STATUS__APP_##name

/* So that no record, however odd, makes a summary that is large beside a page. */
enum { TEXT_KEPT = 16 << 10, DIAGNOSTICS_KEPT = 64 << 10, TAGS_KEPT = 100, RESOURCES_KEPT = 100 };

static bytes kept(bytes text)
{
    return text_cut(text, TEXT_KEPT);
}

/* An RM stores no state but these three, and fails on any other as it recovers. */
static Yarn__YarnApplicationState state_of(const Yarn__ApplicationStateData *record)
{
    if (app_is_live(record))
        return STATE(ACCEPTED);
    if (record->application_state == YARN__RMAPP_STATE__RMAPP_FINISHED)
        return STATE(FINISHED);
    return record->application_state == YARN__RMAPP_STATE__RMAPP_KILLED ? STATE(KILLED) : STATE(FAILED);
}

static void take_submission(Summary__App *app, Yarn__ApplicationSubmissionContext *context)
{
    MESSAGE_SET(app, name, kept(context->application_name));
    MESSAGE_SET(app, queue, kept(context->queue));
    MESSAGE_SET(app, type, kept(context->applicationtype));
    MESSAGE_SET(app, priority, context->priority == NULL ? 0 : context->priority->priority);
    MESSAGE_SET(app, unmanaged, context->unmanaged_am);
    app->tags = context->applicationtags;
    for (; app->n_tags < context->n_applicationtags && app->n_tags < TAGS_KEPT; app->n_tags++)
        app->tags[app->n_tags] = kept(app->tags[app->n_tags]);
    if (context->has_node_label_expression)
        MESSAGE_SET(app, label, kept(context->node_label_expression));
    const Yarn__ResourceRequest *master =
        context->n_am_container_resource_request == 0 ? NULL : context->am_container_resource_request[0];
    if (master != NULL && master->has_node_label_expression && !context->unmanaged_am)
        MESSAGE_SET(app, master_label, kept(master->node_label_expression));
}

Summary__App *summary_of_app(const struct record_id *id, bytes packed, struct arena *arena)
{
    Yarn__ApplicationStateData *record = app_unpack_outline(arena, packed);
    if (record == NULL || record->application_submission_context == NULL)
        return NULL;
    Summary__App *app = ARENA_NEW(arena, Summary__App, SUMMARY__APP__INIT);
    app->cluster_timestamp = id->cluster_timestamp;
    app->number = (int32_t)id->number;
    app->state = state_of(record);
    take_submission(app, record->application_submission_context);
    MESSAGE_SET_IF_GIVEN(app, user, kept(record->user));
    if (record->has_diagnostics && record->diagnostics.len > 0)
        MESSAGE_SET(app, diagnostics, text_cut(record->diagnostics, DIAGNOSTICS_KEPT));
    MESSAGE_SET(app, submit_time, record->submit_time);
    MESSAGE_SET(app, start_time, record->start_time);
    MESSAGE_SET(app, launch_time, record->launch_time);
    MESSAGE_SET(app, finish_time, record->finish_time);
    if (record->n_application_timeouts > 0)
        MESSAGE_SET(app, expiry_time, record->application_timeouts[record->n_application_timeouts - 1]->timeout);
    return app;
}

static void add_seconds(Yarn__StringLongMap ***sums, size_t *count, Yarn__StringLongMap **more, size_t more_count,
                        struct arena *arena)
{
    for (Yarn__StringLongMap **entry = more; entry < more + more_count; entry++) {
        size_t i = 0;
        (*entry)->key = kept((*entry)->key);
        (*entry)->base.n_unknown_fields = 0;
        while (i < *count && !bytes_equal((*sums)[i]->key, (*entry)->key))
            i++;
        if (i < *count)
            (*sums)[i]->value = (int64_t)((uint64_t)(*sums)[i]->value + (uint64_t)(*entry)->value);
        else if (i < RESOURCES_KEPT)
            ARENA_APPEND(arena, *sums, *count, *entry);
    }
}

/* Hadoop 2 stored these two figures, and no map. */
static void supply_map(Yarn__StringLongMap ***map, size_t *count, int64_t memory, int64_t vcores, struct arena *arena)
{
    if (*count > 0)
        return;
    struct usage usage = {(struct usage_entry[]){{"memory-mb", memory}, {"vcores", vcores}}, 2};
    *map = usage_map_new(arena, usage);
    *count = usage.count;
}

static void take_usage(Summary__App *app, Yarn__ApplicationAttemptStateData *record, struct arena *arena)
{
    supply_map(&record->application_resource_usage_map, &record->n_application_resource_usage_map,
               record->memory_seconds, record->vcore_seconds, arena);
    supply_map(&record->preempted_resource_usage_map, &record->n_preempted_resource_usage_map,
               record->preempted_memory_seconds, record->preempted_vcore_seconds, arena);
    add_seconds(&app->seconds, &app->n_seconds, record->application_resource_usage_map,
                record->n_application_resource_usage_map, arena);
    add_seconds(&app->preempted_seconds, &app->n_preempted_seconds, record->preempted_resource_usage_map,
                record->n_preempted_resource_usage_map, arena);
}

static void take_master(Summary__Attempt *attempt, const Yarn__Container *master, struct arena *arena)
{
    if (master->id != NULL)
        MESSAGE_SET(attempt, container, master->id->id);
    if (master->nodeid != NULL)
        attempt->node = node_id_new(arena, kept(master->nodeid->host), master->nodeid->port);
    MESSAGE_SET_IF_GIVEN(attempt, node_http_address, kept(master->node_http_address));
    MESSAGE_SET_IF_GIVEN(attempt, exposed_ports, kept(master->exposed_ports));
}

void summary_add_attempt(Summary__App *app, const struct record_id *id, bytes packed, struct arena *arena)
{
    Yarn__ApplicationAttemptStateData *record =
        arena_unpack(arena, &yarn__application_attempt_state_data__descriptor, packed);
    if (record == NULL)
        return;
    Summary__Attempt *attempt = ARENA_NEW(arena, Summary__Attempt, SUMMARY__ATTEMPT__INIT);
    ARENA_APPEND(arena, app->attempts, app->n_attempts, attempt);
    attempt->number = id->attempt;
    attempt->has_state = record->has_app_attempt_state;
    attempt->state = record->app_attempt_state;
    attempt->has_final_status = record->has_final_application_status;
    attempt->final_status = record->final_application_status;
    if (record->am_container_exit_status != EXIT_STATUS_INVALID)
        MESSAGE_SET(attempt, exit_status, record->am_container_exit_status);
    MESSAGE_SET(attempt, start_time, record->start_time);
    MESSAGE_SET(attempt, finish_time, record->finish_time);
    if (record->has_diagnostics && record->diagnostics.len > 0)
        MESSAGE_SET(attempt, diagnostics, kept(record->diagnostics));
    if (record->final_tracking_url.len > 0 && !bytes_equal(record->final_tracking_url, bytes_of_text("N/A")))
        MESSAGE_SET(attempt, tracking_url, kept(record->final_tracking_url));
    if (record->master_container != NULL)
        take_master(attempt, record->master_container, arena);
    take_usage(app, record, arena);
}

struct record_id summary_id(const Summary__App *app)
{
    return (struct record_id){.kind = BOBBIN_APP, .cluster_timestamp = app->cluster_timestamp, .number = app->number};
}

bool summary_is_live(const Summary__App *app)
{
    return app->state < STATE(FINISHED);
}

Summary__Attempt *summary_last_attempt(const Summary__App *app)
{
    return app->n_attempts == 0 ? NULL : app->attempts[app->n_attempts - 1];
}

Yarn__FinalApplicationStatus summary_final_status(const Summary__App *app)
{
    const Summary__Attempt *last = summary_last_attempt(app);
    if (summary_is_live(app))
        return STATUS(UNDEFINED);
    if (last != NULL && last->has_final_status)
        return last->final_status;
    return app->state == STATE(KILLED) ? STATUS(KILLED) : STATUS(FAILED);
}

bytes summary_diagnostics(const Summary__App *app)
{
    const Summary__Attempt *last = summary_last_attempt(app);
    return app->diagnostics.len > 0 || last == NULL ? app->diagnostics : last->diagnostics;
}
