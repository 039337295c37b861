/* What clients are told about apps. A report is put together in the scratch arena, from records, and then copied. */
#include "scheduler/calls/pages.h"

#include "records/app.h"
#include "records/iso_time.h"
#include "records/message.h"
#include "records/report.h"
#include "scheduler/calls/app_figures.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/records.h"
#include "scheduler/sizes.h"

#define NOT_AVAILABLE bytes_of_text("N/A")

static void set_seconds(struct cluster *cluster, const struct app *app, Yarn__ApplicationResourceUsageReport *usage)
{
    const struct config *config = cluster->config;
    struct seconds seconds = app_seconds(cluster, app);
    struct resource used = seconds.used, preempted = seconds.preempted;
    MESSAGE_SET(usage, memory_seconds, used.of[RESOURCE_MEMORY]);
    MESSAGE_SET(usage, vcore_seconds, used.of[RESOURCE_VCORES]);
    MESSAGE_SET(usage, preempted_memory_seconds, preempted.of[RESOURCE_MEMORY]);
    MESSAGE_SET(usage, preempted_vcore_seconds, preempted.of[RESOURCE_VCORES]);
    usage->n_application_resource_usage_map = usage->n_application_preempted_resource_usage_map =
        config->calculator.types;
    usage->application_resource_usage_map =
        usage_map_new(&cluster->scratch, seconds_usage(config, used, &cluster->scratch));
    usage->application_preempted_resource_usage_map =
        usage_map_new(&cluster->scratch, seconds_usage(config, preempted, &cluster->scratch));
}

static void set_holdings(struct cluster *cluster, const struct run *run, Yarn__ApplicationResourceUsageReport *usage)
{
    const struct tenant *tenant = run->tenant;
    MESSAGE_SET(usage, num_used_containers, (int32_t)tenant->containers);
    MESSAGE_SET(usage, num_reserved_containers, (int32_t)tenant->reservations);
    usage->used_resources = size_message(cluster->config, tenant->used, &cluster->scratch);
    usage->reserved_resources = size_message(cluster->config, tenant->reserved, &cluster->scratch);
    usage->needed_resources =
        size_message(cluster->config, resource_add(tenant->used, tenant->reserved), &cluster->scratch);
    MESSAGE_SET(usage, queue_usage_percentage, run_percent_of_queue(cluster, run));
    MESSAGE_SET(usage, cluster_usage_percentage, run_percent_of_cluster(cluster, run));
}

/* Hadoop gives -1 for what an app outside the scheduler holds. */
static Yarn__ApplicationResourceUsageReport *usage_of(struct cluster *cluster, const struct app *app)
{
    if (cluster->options.survey)
        return NULL;
    Yarn__ApplicationResourceUsageReport *usage =
        message_new(&cluster->scratch, &yarn__application_resource_usage_report__descriptor);
    MESSAGE_SET(usage, num_used_containers, -1);
    MESSAGE_SET(usage, num_reserved_containers, -1);
    usage->used_resources = usage->reserved_resources = usage->needed_resources =
        resource_new(&cluster->scratch, -1, -1);
    if (app->run != NULL)
        set_holdings(cluster, app->run, usage);
    set_seconds(cluster, app, usage);
    return usage;
}

/* The final status is the master's word, if it gave one. */
static void add_outcome(struct cluster *cluster, const struct app *app, bytes diagnostics, struct report_parts *parts)
{
    parts->final_status = app->state == APP_STATE(KILLED) ? YARN__FINAL_APPLICATION_STATUS__APP_KILLED
                                                          : YARN__FINAL_APPLICATION_STATUS__APP_FAILED;
    parts->diagnostics = diagnostics;
    parts->finish_time = app->finish_ms;
    if (app->attempt_count == 0)
        return;
    const Yarn__ApplicationAttemptStateData *last = attempt_record(cluster, app_attempt(app));
    parts->progress = 1;
    if (last->has_final_application_status)
        parts->final_status = last->final_application_status;
    if (last->has_final_tracking_url)
        parts->tracking_url = text_cut(last->final_tracking_url, TEXT_BYTES_MAX);
    if (diagnostics.len == 0 && last->has_diagnostics)
        parts->diagnostics = text_cut(last->diagnostics, DIAGNOSTICS_MAX);
}

static void add_master(const struct master *master, struct report_parts *parts)
{
    parts->host = master->host.len > 0 ? master->host : NOT_AVAILABLE;
    parts->rpc_port = master->rpc_port;
    parts->tracking_url = master->tracking_url.len > 0 ? master->tracking_url : NOT_AVAILABLE;
    parts->progress = master->progress;
}

static void add_lifetime(struct cluster *cluster, const struct app *app, const Yarn__ApplicationStateData *record,
                         Yarn__ApplicationReport *report)
{
    struct arena *scratch = &cluster->scratch;
    Yarn__AppTimeoutsMap *entry = message_new(scratch, &yarn__app_timeouts_map__descriptor);
    Yarn__ApplicationTimeout *lifetime = message_new(scratch, &yarn__application_timeout__descriptor);
    MESSAGE_SET(entry, application_timeout_type, YARN__APPLICATION_TIMEOUT_TYPE__APP_TIMEOUT_LIFETIME);
    entry->application_timeout = lifetime;
    lifetime->application_timeout_type = entry->application_timeout_type;
    MESSAGE_SET(lifetime, expire_time, bytes_of_text("UNLIMITED"));
    MESSAGE_SET(lifetime, remaining_time, -1);
    if (record->n_application_timeouts > 0) {
        int64_t due_ms = record->application_timeouts[record->n_application_timeouts - 1]->timeout;
        lifetime->expire_time = iso_time(scratch, due_ms);
        lifetime->remaining_time =
            app_has_ended(app) || due_ms < cluster->now_ms ? 0 : (due_ms - cluster->now_ms) / 1000;
    }
    ARENA_APPEND(scratch, report->apptimeouts, report->n_apptimeouts, entry);
}

static void add_labels(const struct cluster *cluster, const struct run *run,
                       const Yarn__ApplicationSubmissionContext *context, Yarn__ApplicationReport *report)
{
    bytes unlabelled = bytes_of_text("<DEFAULT_PARTITION>"),
          label = text_cut(context->node_label_expression, NAME_BYTES_MAX);
    if (label.len == 0)
        label = context->has_node_label_expression ? unlabelled : bytes_of_text("<Not set>");
    MESSAGE_SET(report, appnodelabelexpression, label);
    if (run == NULL || run->unmanaged)
        return;
    label = bytes_of_text(cluster->config->partitions[run->master_partition].name);
    MESSAGE_SET(report, amnodelabelexpression, label.len > 0 ? label : unlabelled);
}

static struct report_parts parts_of(struct cluster *cluster, const struct app *app,
                                    const Yarn__ApplicationStateData *record)
{
    const Yarn__ApplicationSubmissionContext *context = record->application_submission_context;
    struct arena *scratch = &cluster->scratch;
    struct report_parts parts = {
        .id = app_id_of(scratch, app->rank.key),
        .current_attempt = app->attempt_count == 0 ? NULL : attempt_id_of(scratch, app_attempt_key(app)),
        .user = text_cut(app->user.exact, TEXT_BYTES_MAX),
        .queue = text_cut(app->queue.exact, TEXT_BYTES_MAX),
        .name = text_cut(context->application_name, TEXT_BYTES_MAX),
        .type = text_cut(context->applicationtype, NAME_BYTES_MAX),
        .tags = context->applicationtags,
        .tag_count = context->n_applicationtags < TAGS_MAX ? context->n_applicationtags : TAGS_MAX,
        .priority = priority_new(scratch, context->priority == NULL ? 0 : context->priority->priority),
        .state = app_public_state(app->state),
        .diagnostics = record->has_diagnostics ? text_cut(record->diagnostics, DIAGNOSTICS_MAX) : bytes_of_text(""),
        .start_time = record->start_time,
        .launch_time = record->launch_time,
        .usage = usage_of(cluster, app),
        .host = NOT_AVAILABLE,
        .tracking_url = NOT_AVAILABLE,
        .rpc_port = -1,
    };
    if (app->run != NULL && app->run->master.registered)
        add_master(&app->run->master, &parts);
    if (app_has_ended(app))
        add_outcome(cluster, app, parts.diagnostics, &parts);
    parts.original_tracking_url = parts.tracking_url;
    return parts;
}

const Yarn__ApplicationReport *answer_app(struct cluster *cluster, struct exchange *exchange, const struct app *app)
{
    const Yarn__ApplicationStateData *record = app_outline(cluster, app);
    struct report_parts parts = parts_of(cluster, app, record);
    Yarn__ApplicationReport *report = report_new(&cluster->scratch, &parts);
    MESSAGE_SET(report, submittime, record->submit_time);
    MESSAGE_SET(report, unmanaged_application, record->application_submission_context->unmanaged_am);
    add_labels(cluster, app->run, record->application_submission_context, report);
    add_lifetime(cluster, app, record, report);
    report = message_copy(exchange->arena, report);
    ARENA_APPEND(exchange->arena, exchange->answer->apps, exchange->answer->n_apps, report);
    return report;
}

enum bobbin_code handle_list_apps(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__List *list = exchange->call->list_apps;
    struct page page;
    struct app *only;
    if (page_open_for_apps(&page, cluster, exchange, list, &only) != BOBBIN_OK)
        return error_code(exchange->error);
    struct rank *rank = only != NULL ? &only->rank : ranking_from(&cluster->apps, page.from);
    for (; rank != NULL && page_has_room(&page, rank->key); rank = only != NULL ? NULL : rank_next(rank)) {
        page_count(&page, &answer_app(cluster, exchange, RANKED(rank, struct app, rank))->base);
        arena_reset(&cluster->scratch);
    }
    return BOBBIN_OK;
}
