/* What clients do to an app. One that has ended is answered as it is, since the call may be a repeat. */
#include "scheduler/calls/calls.h"

#include "records/message.h"
#include "records/resources.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/records.h"
#include "scheduler/cluster/routing.h"

enum bobbin_code find_named_app(struct cluster *cluster, const Yarn__ApplicationId *id, struct app **out,
                                struct bobbin_error *error)
{
    if (id == NULL)
        return error_set(error, BOBBIN_MALFORMED, "it names no app");
    *out = app_find(cluster, app_key(id));
    if (*out == NULL && cluster->options.survey)
        return error_set(error, BOBBIN_NOT_FOUND,
                         "%s is not live, and finished apps have no reports while the scheduler is not running",
                         id_print(&cluster->scratch, &id->base).data);
    if (*out == NULL)
        return error_set(error, BOBBIN_NOT_FOUND, "there is no %s", id_print(&cluster->scratch, &id->base).data);
    return BOBBIN_OK;
}

enum bobbin_code handle_kill(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__Kill *kill = exchange->call->kill;
    struct app *app;
    if (find_named_app(cluster, kill->app, &app, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    if (!app_has_ended(app))
        app_kill(cluster, app->run,
                 kill->diagnostics.len > 0 ? kill->diagnostics : bytes_of_text("A client killed it."));
    answer_app(cluster, exchange, app);
    return BOBBIN_OK;
}

static enum bobbin_code store_update(struct cluster *cluster, struct app *app, const Yarn__ApplicationStateData *record,
                                     struct bobbin_error *error)
{
    if (!app_store(cluster, app, record))
        return error_set(error, BOBBIN_TOO_LARGE, "the app's record would pass the limit on its size");
    return BOBBIN_OK;
}

/* After a restart, the master's label has not been asked for. */
static enum bobbin_code check_labels(const struct config *config, const struct tenant *tenant,
                                     const struct queue_config *leaf, struct bobbin_error *error)
{
    for (int partition = PARTITION_DEFAULT + 1; partition < config->partition_count; partition++)
        if (((tenant->asked_partitions >> partition & 1) != 0 || partition == tenant->master_partition) &&
            !leaf->shares[partition].accessible)
            return error_set(error, BOBBIN_MALFORMED, "queue %s has no access to the app's label \"%s\"", leaf->path,
                             config->partitions[partition].name);
    return BOBBIN_OK;
}

static enum bobbin_code move(struct cluster *cluster, struct app *app, bytes name, struct bobbin_error *error)
{
    struct tenant *tenant = app->run->tenant;
    Yarn__ApplicationStateData *record = app_record(cluster, app);
    Yarn__ApplicationSubmissionContext *context = record->application_submission_context;
    context->reservation_id = NULL;
    const struct queue_config *queue;
    struct queue *leaf;
    if (find_leaf(cluster->config, route_unfold(cluster, name, context), &queue, error) != BOBBIN_OK ||
        route(cluster, queue, context->reservation_id, &leaf, error) != BOBBIN_OK)
        return error_code(error);
    if (leaf == tenant->queue)
        return BOBBIN_OK;
    MESSAGE_SET(context, queue, bytes_of_text(queue->path));
    if (check_labels(cluster->config, tenant, queue, error) != BOBBIN_OK ||
        queue_admits(leaf, app->user.exact, true, error) != BOBBIN_OK ||
        store_update(cluster, app, record, error) != BOBBIN_OK)
        return error_code(error);
    tenant_move(tenant, leaf);
    app_set_queue(app, queue);
    return BOBBIN_OK;
}

enum bobbin_code handle_move(struct cluster *cluster, struct exchange *exchange)
{
    struct app *app;
    if (find_named_app(cluster, exchange->call->move->app, &app, exchange->error) != BOBBIN_OK ||
        (!app_has_ended(app) && move(cluster, app, exchange->call->move->queue, exchange->error) != BOBBIN_OK))
        return error_code(exchange->error);
    answer_app(cluster, exchange, app);
    return BOBBIN_OK;
}

static enum bobbin_code reprioritise(struct cluster *cluster, struct app *app, int32_t asked,
                                     struct bobbin_error *error)
{
    int32_t priority = admitted_priority(cluster->config, asked);
    if (priority == app->run->tenant->priority)
        return BOBBIN_OK;
    Yarn__ApplicationStateData *record = app_record(cluster, app);
    record->application_submission_context->priority = priority_new(&cluster->scratch, priority);
    if (store_update(cluster, app, record, error) != BOBBIN_OK)
        return error_code(error);
    tenant_set_priority(app->run->tenant, priority);
    return BOBBIN_OK;
}

enum bobbin_code handle_reprioritise(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__Reprioritise *request = exchange->call->reprioritise;
    struct app *app;
    if (find_named_app(cluster, request->app, &app, exchange->error) != BOBBIN_OK ||
        (!app_has_ended(app) && reprioritise(cluster, app, request->priority, exchange->error) != BOBBIN_OK))
        return error_code(exchange->error);
    answer_app(cluster, exchange, app);
    return BOBBIN_OK;
}
