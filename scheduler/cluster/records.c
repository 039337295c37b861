#include "scheduler/cluster/records.h"

#include "records/app.h"
#include "records/message.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/changes.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/sizes.h"

static bool fits(const ProtobufCMessage *record)
{
    return protobuf_c_message_get_packed_size(record) <= BOBBIN_RECORD_MAX;
}

Yarn__ApplicationStateData *app_record(struct cluster *cluster, const struct app *app)
{
    return kept_message(&cluster->scratch, &yarn__application_state_data__descriptor, app->record);
}

Yarn__ApplicationStateData *app_outline(struct cluster *cluster, const struct app *app)
{
    return must(app_unpack_outline(&cluster->scratch, app->record));
}

bool app_store(struct cluster *cluster, struct app *app, const Yarn__ApplicationStateData *record)
{
    if (!fits(&record->base))
        return false;
    keep_message(&app->record, &record->base);
    changes_put(&cluster->changes, app_record_id(app), &record->base);
    return true;
}

/* The plain fields of a record, each within the bounds for a new app. It borrows from the record. */
struct summary {
    Yarn__ApplicationStateData record;
    Yarn__ApplicationSubmissionContext context;
};

static void summarise(const Yarn__ApplicationStateData *record, struct summary *out)
{
    const Yarn__ApplicationSubmissionContext *context = record->application_submission_context;
    out->record = *record;
    out->record.base.n_unknown_fields = 0;
    out->record.has_user = out->record.has_real_user = false;
    out->record.diagnostics = text_cut(record->diagnostics, DIAGNOSTICS_MAX);
    out->record.application_submission_context = &out->context;

    out->context = (Yarn__ApplicationSubmissionContext)YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    out->context.priority = context->priority;
    out->context.n_applicationtags = context->n_applicationtags;
    out->context.applicationtags = context->applicationtags;
    out->context.has_node_label_expression = context->has_node_label_expression;
    out->context.node_label_expression = text_cut(context->node_label_expression, NAME_BYTES_MAX);
    MESSAGE_SET(&out->context, application_name, text_cut(context->application_name, TEXT_BYTES_MAX));
    MESSAGE_SET(&out->context, applicationtype, text_cut(context->applicationtype, NAME_BYTES_MAX));
    MESSAGE_SET(&out->context, unmanaged_am, context->unmanaged_am);
}

void app_keep_summary(struct app *app, const Yarn__ApplicationStateData *record)
{
    struct summary summary;
    summarise(record, &summary);
    keep_message(&app->record, &summary.record.base);
}

/* What Hadoop keeps of a finished app. It cannot load one that has no launch context at all. */
static void prune(struct arena *arena, Yarn__ApplicationSubmissionContext *context)
{
    Yarn__ContainerLaunchContext *launch = message_new(arena, &yarn__container_launch_context__descriptor);
    if (context->am_container_spec != NULL) {
        launch->n_application_acls = context->am_container_spec->n_application_acls;
        launch->application_acls = context->am_container_spec->application_acls;
    }
    context->am_container_spec = launch;
    context->log_aggregation_context = NULL;
    context->n_application_scheduling_properties = 0;
}

/* For someone else's record that is so near the limit, even when pruned, that its end does not fit. */
static void store_bare_end(struct cluster *cluster, struct app *app, const Yarn__ApplicationStateData *record)
{
    struct summary bare;
    summarise(record, &bare);
    bare.record.caller_context = NULL;
    bare.record.n_application_timeouts = bare.context.n_applicationtags = 0;
    MESSAGE_SET(&bare.record, user, text_cut(app->user.exact, TEXT_BYTES_MAX));
    MESSAGE_SET(&bare.context, queue, text_cut(app->queue.exact, TEXT_BYTES_MAX));
    bare.context.application_id = app_id_of(&cluster->scratch, app->rank.key);
    bare.context.priority = NULL;
    bare.context.resource = resource_new(&cluster->scratch, 0, 0);
    prune(&cluster->scratch, &bare.context);
    changes_put(&cluster->changes, app_record_id(app), &bare.record.base);
}

void app_store_end(struct cluster *cluster, struct app *app, Yarn__RMAppState state, bytes diagnostics)
{
    Yarn__ApplicationStateData *record = app_record(cluster, app);
    prune(&cluster->scratch, record->application_submission_context);
    MESSAGE_SET(record, application_state, state);
    MESSAGE_SET(record, diagnostics, text_cut(diagnostics, DIAGNOSTICS_MAX));
    MESSAGE_SET(record, finish_time, cluster->now_ms);
    if (fits(&record->base))
        changes_put(&cluster->changes, app_record_id(app), &record->base);
    else
        store_bare_end(cluster, app, record);
    app_keep_summary(app, record);
    app->state = state;
    app->finish_ms = cluster->now_ms;
}

Yarn__ApplicationAttemptStateData *attempt_record(struct cluster *cluster, const struct attempt *attempt)
{
    return kept_message(&cluster->scratch, &yarn__application_attempt_state_data__descriptor, attempt->record);
}

static struct attempt_progress progress_of(struct cluster *cluster, const struct run *run)
{
    return (struct attempt_progress){
        .id = attempt_id_of(&cluster->scratch, app_attempt_key(run->app)),
        .start_time = run->master.start_ms,
        .used = seconds_usage(cluster->config, containers_seconds(cluster, run), &cluster->scratch),
        .preempted = seconds_usage(cluster->config, run->master.preempted_seconds, &cluster->scratch),
        .allocated_containers = run->master.allocated_containers,
    };
}

void attempt_store_start(struct cluster *cluster, struct run *run, Yarn__Container *master_container)
{
    struct attempt_progress progress = progress_of(cluster, run);
    progress.master_container = master_container;
    keep_message(&app_attempt(run->app)->record, &attempt_new(&cluster->scratch, &progress)->base);
    attempt_store(cluster, run->app);
}

void attempt_note_outcome(struct cluster *cluster, struct run *run, struct attempt_outcome outcome)
{
    struct attempt *attempt = app_attempt(run->app);
    struct attempt_progress progress = progress_of(cluster, run);
    outcome.diagnostics = text_cut(outcome.diagnostics, DIAGNOSTICS_MAX);
    Yarn__ApplicationAttemptStateData *record = attempt_new_with_outcome(&cluster->scratch, &progress, &outcome);

    const Yarn__ApplicationAttemptStateData *before = attempt_record(cluster, attempt);
    Yarn__ApplicationAttemptStateData whole = *record;
    whole.base = before->base;
    whole.master_container = before->master_container;
    whole.has_app_attempt_tokens = before->has_app_attempt_tokens;
    whole.app_attempt_tokens = before->app_attempt_tokens;
    keep_message(&attempt->record, fits(&whole.base) ? &whole.base : &record->base);
    attempt->state = outcome.state;
    attempt->exit_status = outcome.exit_status;
    attempt->finish_ms = outcome.finish_time;
}

void attempt_note_seconds(struct cluster *cluster, struct run *run)
{
    const Yarn__ApplicationAttemptStateData *record = attempt_record(cluster, app_attempt(run->app));
    struct attempt_outcome same = {
        .state = record->app_attempt_state,
        .tracking_url = record->final_tracking_url,
        .diagnostics = record->diagnostics,
        .has_final_status = record->has_final_application_status,
        .final_status = record->final_application_status,
        .exit_status = record->am_container_exit_status,
        .finish_time = record->finish_time,
    };
    attempt_note_outcome(cluster, run, same);
}

void attempt_store(struct cluster *cluster, const struct app *app)
{
    const struct attempt *attempt = app_attempt(app);
    changes_put(&cluster->changes, attempt_record_id(app, attempt), &attempt_record(cluster, attempt)->base);
}

void attempt_remove(struct cluster *cluster, struct app *app, const struct attempt *attempt)
{
    const Yarn__ApplicationAttemptStateData *record = attempt_record(cluster, attempt);
    app->removed_seconds = seconds_add(app->removed_seconds, attempt_seconds(cluster->config, record));
    app->removed_preempted_seconds =
        seconds_add(app->removed_preempted_seconds, attempt_preempted_seconds(cluster->config, record));
    changes_remove(&cluster->changes, attempt_record_id(app, attempt));
    free(attempt->record.data);
}
