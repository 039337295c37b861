/* How an app comes to be. */
#include "scheduler/calls/calls.h"

#include "base/text.h"
#include "records/message.h"
#include "records/wire.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/attempts.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/history.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/maximum.h"
#include "scheduler/cluster/records.h"
#include "scheduler/cluster/requests.h"
#include "scheduler/cluster/routing.h"
#include "scheduler/sizes.h"

#include <isa-l/crc64.h>

#define CALLER bytes_of_text("bobbin")

enum bobbin_code handle_new_app(struct cluster *cluster, struct exchange *exchange)
{
    struct rank_key key;
    do {
        if (cluster->last_app_number == INT32_MAX)
            return error_set(exchange->error, BOBBIN_FULL, "app numbers are used up until the scheduler restarts");
        key = RANK_KEY(cluster->timestamp, ++cluster->last_app_number);
    } while (app_find(cluster, key) != NULL || history_has_dropped(cluster, key));
    exchange->answer->app_id = app_id_of(exchange->arena, key);
    exchange->answer->maximum_allocation =
        size_message(cluster->config, maximum_allocation(cluster, NULL), exchange->arena);
    return BOBBIN_OK;
}

static enum bobbin_code unpack_context(struct arena *arena, const Cluster__Submit *submit,
                                       Yarn__ApplicationSubmissionContext **out, struct bobbin_error *error)
{
    const ProtobufCMessageDescriptor *type = &yarn__application_submission_context__descriptor;
    if (bound_user(submit->user, error) != BOBBIN_OK ||
        bound_text("its context", submit->context, CONTEXT_BYTES_MAX, error) != BOBBIN_OK)
        return error_code(error);
    if (wire_check(type, submit->context, arena, error) != BOBBIN_OK)
        return error_prefix(error, "its context is not an ApplicationSubmissionContext");
    *out = kept_message(arena, type, submit->context);
    const Yarn__ApplicationId *id = (*out)->application_id;
    if (id == NULL || id->id <= 0 || !id->has_cluster_timestamp || id->cluster_timestamp < 0)
        return error_set(error, BOBBIN_MALFORMED, "its context needs an application_id from new_app");
    return BOBBIN_OK;
}

/* The record loses its launch context and may change its queue and priority, so a digest of what was submitted is
 * what tells a repeat. It goes where Hadoop keeps the caller's signature, which is hidden like any secret. */
static Yarn__RPCCallerContext *caller_of(struct arena *arena, const Cluster__Submit *submit)
{
    uint64_t digest = crc64_ecma_refl(0, submit->context.data, submit->context.len);
    Yarn__RPCCallerContext *caller = message_new(arena, &yarn__rpccaller_context__descriptor);
    caller->context = CALLER;
    MESSAGE_SET(caller, signature, arena_bytes(arena, bytes_of(&digest, sizeof digest)));
    return caller;
}

static enum bobbin_code answer_repeat(struct cluster *cluster, struct exchange *exchange, const struct app *app)
{
    const Cluster__Submit *submit = exchange->call->submit;
    const Yarn__RPCCallerContext *first = app_outline(cluster, app)->caller_context;
    bool differs = first != NULL && bytes_equal(first->context, CALLER) &&
                   !bytes_equal(first->signature, caller_of(&cluster->scratch, submit)->signature);
    struct record_id id = app_record_id(app);
    if (differs || !bytes_equal(app->user.exact, submit->user))
        return error_set(exchange->error, BOBBIN_MALFORMED, "%s is another app's id; take one from new_app",
                         RECORD_ID_SHOWN(&id));
    answer_app(cluster, exchange, app);
    return BOBBIN_OK;
}

static enum bobbin_code check_context(const Yarn__ApplicationSubmissionContext *context, struct bobbin_error *error)
{
    if (bound_text("its name", context->application_name, TEXT_BYTES_MAX, error) != BOBBIN_OK ||
        bound_text("its queue", context->queue, TEXT_BYTES_MAX, error) != BOBBIN_OK ||
        bound_text("its type", context->applicationtype, NAME_BYTES_MAX, error) != BOBBIN_OK ||
        bound_text("its label", context->node_label_expression, NAME_BYTES_MAX, error) != BOBBIN_OK ||
        bound_names("tags", context->applicationtags, context->n_applicationtags, TAGS_MAX, error) != BOBBIN_OK)
        return error_code(error);
    if (context->queue.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "its queue is empty; leave it out for the default one");
    for (size_t i = 0; i < context->n_application_timeouts; i++)
        if (context->application_timeouts[i]->timeout <= 0)
            return error_set(error, BOBBIN_MALFORMED, "its lifetime must be a positive number of seconds");
    return BOBBIN_OK;
}

/* In the default queue, an app that names only its reservation would get nothing of it. */
static enum bobbin_code take_reservations_queue(struct cluster *cluster, Yarn__ApplicationSubmissionContext *context,
                                                struct bobbin_error *error)
{
    struct reservation *reservation;
    if (context->has_queue || context->reservation_id == NULL || !cluster->config->reservations_enabled)
        return BOBBIN_OK;
    if (find_named_reservation(cluster, context->reservation_id, &reservation, error) != BOBBIN_OK)
        return error_code(error);
    MESSAGE_SET(context, queue, reservation->plan->name.exact);
    return BOBBIN_OK;
}

/* *queue is NULL if the name that it ends up with is no queue's. */
static enum bobbin_code choose_queue(struct cluster *cluster, bytes user, Yarn__ApplicationSubmissionContext *context,
                                     const struct queue_config **queue, struct bobbin_error *error)
{
    bytes name;
    if (take_reservations_queue(cluster, context, error) != BOBBIN_OK ||
        config_map_queue(cluster->config, user, context->application_name, context->queue, false,
                         cluster->options.groups_of, &cluster->scratch, &name, error) != BOBBIN_OK)
        return error_code(error);
    name = route_unfold(cluster, name, context);
    if (config_find_queue(cluster->config, name, queue, error) != BOBBIN_OK)
        *queue = NULL;
    MESSAGE_SET(context, queue, *queue == NULL ? text_cut(name, TEXT_BYTES_MAX) : bytes_of_text((*queue)->path));
    return BOBBIN_OK;
}

/* Hadoop fails to load a record that leaves these out. */
static void fill_in_defaults(struct cluster *cluster, Yarn__ApplicationSubmissionContext *context,
                             const struct queue_config *queue)
{
    int32_t priority = queue == NULL ? 0 : queue->default_priority;
    if (context->priority != NULL)
        priority = context->priority->priority;
    context->priority = priority_new(&cluster->scratch, admitted_priority(cluster->config, priority));
    context->has_application_name = context->has_applicationtype = true;
    if (context->am_container_spec == NULL)
        context->am_container_spec = message_new(&cluster->scratch, &yarn__container_launch_context__descriptor);
}

static void set_expiry(struct cluster *cluster, Yarn__ApplicationStateData *record, const struct queue_config *queue)
{
    const Yarn__ApplicationSubmissionContext *context = record->application_submission_context;
    int64_t seconds = queue == NULL ? 0 : queue->default_lifetime_s;
    for (size_t i = 0; i < context->n_application_timeouts; i++)
        seconds = context->application_timeouts[i]->timeout;
    if (queue != NULL && queue->max_lifetime_s > 0 && seconds > queue->max_lifetime_s)
        seconds = queue->max_lifetime_s;
    if (seconds <= 0)
        return;
    Yarn__ApplicationTimeoutMap *expiry = message_new(&cluster->scratch, &yarn__application_timeout_map__descriptor);
    MESSAGE_SET(expiry, application_timeout_type, YARN__APPLICATION_TIMEOUT_TYPE__APP_TIMEOUT_LIFETIME);
    MESSAGE_SET(expiry, timeout, seconds > INT64_MAX / 1000 ? INT64_MAX : time_after(cluster->now_ms, seconds * 1000));
    ARENA_APPEND(&cluster->scratch, record->application_timeouts, record->n_application_timeouts, expiry);
}

static Yarn__ApplicationStateData *new_record(struct cluster *cluster, const Cluster__Submit *submit,
                                              Yarn__ApplicationSubmissionContext *context,
                                              const struct queue_config *queue)
{
    Yarn__ApplicationStateData *record = message_new(&cluster->scratch, &yarn__application_state_data__descriptor);
    fill_in_defaults(cluster, context, queue);
    record->application_submission_context = context;
    record->caller_context = caller_of(&cluster->scratch, submit);
    MESSAGE_SET(record, user, submit->user);
    MESSAGE_SET(record, submit_time, cluster->now_ms);
    MESSAGE_SET(record, start_time, cluster->now_ms);
    MESSAGE_SET(record, diagnostics, bytes_of_text(""));
    set_expiry(cluster, record, queue);
    return record;
}

static struct app *admit(struct cluster *cluster, const Yarn__ApplicationStateData *record)
{
    const Yarn__ApplicationSubmissionContext *context = record->application_submission_context;
    struct app *app = app_add(cluster, app_key(context->application_id), record->user, context->queue);
    const struct queue_config *queue;
    struct queue *leaf;
    struct bobbin_error refusal;
    if (find_leaf(cluster->config, context->queue, &queue, &refusal) != BOBBIN_OK ||
        route(cluster, queue, context->reservation_id, &leaf, &refusal) != BOBBIN_OK ||
        queue_admits(leaf, record->user, false, &refusal) != BOBBIN_OK) {
        keep_message(&app->record, &record->base);
        app_end(cluster, app, APP_STATE(FAILED), bytes_of_text(refusal.message));
        return app;
    }
    (void)app_store(cluster, app, record);
    app_enter_queue(cluster, app, leaf, record, app_outlive);
    attempt_begin(cluster, app->run);
    return app;
}

enum bobbin_code handle_submit(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__Submit *submit = exchange->call->submit;
    struct bobbin_error *error = exchange->error;
    Yarn__ApplicationSubmissionContext *context;
    if (unpack_context(&cluster->scratch, submit, &context, error) != BOBBIN_OK)
        return error_code(error);
    const struct app *known = app_find(cluster, app_key(context->application_id));
    if (known != NULL)
        return answer_repeat(cluster, exchange, known);
    if (history_has_dropped(cluster, app_key(context->application_id)))
        return error_set(error, BOBBIN_NOT_FOUND, "the app with this id has ended, and its report is no longer kept");

    const struct queue_config *queue;
    if (check_context(context, error) != BOBBIN_OK ||
        choose_queue(cluster, submit->user, context, &queue, error) != BOBBIN_OK ||
        (!context->unmanaged_am && master_request_check(cluster, context, queue, error) != BOBBIN_OK))
        return error_code(error);
    const Yarn__ApplicationStateData *record = new_record(cluster, submit, context, queue);
    struct record_facts facts;
    bytes packed = arena_pack(&cluster->scratch, &record->base);
    if (bound_text("its record", packed, BOBBIN_RECORD_MAX, error) != BOBBIN_OK ||
        record_inspect(BOBBIN_APP, packed, &cluster->scratch, &facts, error) != BOBBIN_OK)
        return error_code(error);
    answer_app(cluster, exchange, admit(cluster, record));
    return BOBBIN_OK;
}
