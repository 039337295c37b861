/* A client's calls about its apps. */
#include "rpc/client/cluster.h"

#include "base/text.h"
#include "records/resources.h"
#include "rpc/client/plain.h"

#include <stdio.h>

enum bobbin_code bobbin_new_app(struct bobbin *client, char id[BOBBIN_ID_MAX], struct bobbin_error *error)
{
    struct arena arena = {0};
    Cluster__Call call = {CLUSTER_CALL(NEW_APP, new_app, &(Cluster__NewApp)CLUSTER__NEW_APP__INIT)};
    Cluster__Answer *answer;
    enum bobbin_code code = cluster_call(client, &call, &arena, &answer, error);
    if (code == BOBBIN_OK)
        snprintf(id, BOBBIN_ID_MAX, "%s", plain_id(&arena, answer->app_id));
    arena_free(&arena);
    return code;
}

static enum bobbin_code call_for_app(struct app_call *call, const Cluster__Call *asked, struct bobbin_error *error)
{
    Cluster__Answer *answer;
    enum bobbin_code code = cluster_call(call->client, asked, call->arena, &answer, error);
    if (code != BOBBIN_OK)
        return code;
    if (answer->n_apps != 1)
        return error_set(error, BOBBIN_MALFORMED, "the scheduler's answer lacks the app");
    call->report = answer->apps[0];
    return BOBBIN_OK;
}

static void add_variable(struct arena *arena, const char *variable, Yarn__ContainerLaunchContext *launch)
{
    const char *end = strchrnul(variable, '=');
    Yarn__StringStringMap *pair = message_new(arena, &yarn__string_string_map__descriptor);
    MESSAGE_SET(pair, key, bytes_of(variable, (size_t)(end - variable)));
    MESSAGE_SET(pair, value, bytes_of_text(*end == '\0' ? end : end + 1));
    ARENA_APPEND(arena, launch->environment, launch->n_environment, pair);
}

static void describe_launch(struct arena *arena, const struct bobbin_submission *given,
                            Yarn__ApplicationSubmissionContext *context)
{
    if (context->am_container_spec == NULL) /* Hadoop needs one, even for an unmanaged master. */
        context->am_container_spec = message_new(arena, &yarn__container_launch_context__descriptor);
    Yarn__ContainerLaunchContext *launch = context->am_container_spec;
    launch->n_command = given->command == NULL ? launch->n_command : 0;
    texts_append(arena, given->command, &launch->command, &launch->n_command);
    launch->n_environment = given->environment == NULL ? launch->n_environment : 0;
    for (const char *const *variable = given->environment; variable != NULL && *variable != NULL; variable++)
        add_variable(arena, *variable, launch);
}

/* Hadoop prefers the size in the master's requests, if the context has any. */
static void describe_size(struct arena *arena, struct bobbin_resource size, Yarn__ApplicationSubmissionContext *context)
{
    if (size.memory_mb == 0 && size.vcores == 0 && size.custom_count == 0)
        return;
    context->resource = resource_from_plain(arena, size);
    for (size_t i = 0; i < context->n_am_container_resource_request; i++)
        context->am_container_resource_request[i]->capability = context->resource;
}

static void describe_life(struct arena *arena, const struct bobbin_submission *given,
                          Yarn__ApplicationSubmissionContext *context)
{
    if (given->unmanaged)
        MESSAGE_SET(context, unmanaged_am, true);
    if (given->max_attempts != 0)
        MESSAGE_SET(context, maxappattempts, given->max_attempts);
    if (given->keep_containers)
        MESSAGE_SET(context, keep_containers_across_application_attempts, true);
    if (given->failure_validity_ms != 0)
        MESSAGE_SET(context, attempt_failures_validity_interval, given->failure_validity_ms);
    if (given->lifetime_s == 0)
        return;
    Yarn__ApplicationTimeoutMap *lifetime = message_new(arena, &yarn__application_timeout_map__descriptor);
    MESSAGE_SET(lifetime, application_timeout_type, YARN__APPLICATION_TIMEOUT_TYPE__APP_TIMEOUT_LIFETIME);
    MESSAGE_SET(lifetime, timeout, given->lifetime_s);
    context->application_timeouts = arena_copy(arena, &lifetime, sizeof lifetime);
    context->n_application_timeouts = 1;
}

static enum bobbin_code pack_context(struct arena *arena, const struct bobbin_submission *given,
                                     const char *reservation, bytes *out, struct bobbin_error *error)
{
    Yarn__ApplicationSubmissionContext *context = arena_unpack(arena, &yarn__application_submission_context__descriptor,
                                                               bytes_of(given->context, given->context_size));
    if (context == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the context is not an ApplicationSubmissionContext");
    if ((given->id != NULL || context->application_id == NULL) &&
        app_id_from_text(arena, given->id, &context->application_id, error) != BOBBIN_OK)
        return error_code(error);
    if (reservation != NULL &&
        reservation_id_from_text(arena, reservation, &context->reservation_id, error) != BOBBIN_OK)
        return error_code(error);
    MESSAGE_SET_TEXT(context, queue, given->queue);
    MESSAGE_SET_TEXT(context, application_name, given->name);
    MESSAGE_SET_TEXT(context, applicationtype, given->type);
    MESSAGE_SET_TEXT(context, node_label_expression, given->label);
    context->n_applicationtags = given->tags == NULL ? context->n_applicationtags : 0;
    texts_append(arena, given->tags, &context->applicationtags, &context->n_applicationtags);
    if (given->has_priority)
        context->priority = priority_new(arena, given->priority);
    describe_launch(arena, given, context);
    describe_size(arena, given->master, context);
    describe_life(arena, given, context);
    *out = arena_pack(arena, &context->base);
    return BOBBIN_OK;
}

/* As in YARN, a queue's refusal is an app that has failed without an attempt. */
static enum bobbin_code check_admitted(const struct app_call *call, struct bobbin_error *error)
{
    const Yarn__ApplicationReport *report = call->report;
    if (report->yarn_application_state != YARN__YARN_APPLICATION_STATE__FAILED ||
        report->currentapplicationattemptid != NULL)
        return BOBBIN_OK;
    char reason[sizeof error->message];
    return error_set(error, BOBBIN_DENIED, "%s was refused: %s", plain_id(call->arena, report->applicationid),
                     text_escape(report->diagnostics, reason, sizeof reason));
}

enum bobbin_code client_submit(struct app_call *call, const struct bobbin_submission *submission,
                               const char *reservation, struct bobbin_error *error)
{
    Cluster__Submit submit = CLUSTER__SUBMIT__INIT;
    MESSAGE_SET_TEXT(&submit, user, submission->user);
    submit.has_context = true;
    enum bobbin_code code = pack_context(call->arena, submission, reservation, &submit.context, error);
    if (code == BOBBIN_OK)
        code = call_for_app(call, &(Cluster__Call){CLUSTER_CALL(SUBMIT, submit, &submit)}, error);
    return code == BOBBIN_OK ? check_admitted(call, error) : code;
}

enum bobbin_code client_kill(struct app_call *call, const char *app, const char *diagnostics,
                             struct bobbin_error *error)
{
    Cluster__Kill kill = CLUSTER__KILL__INIT;
    MESSAGE_SET_TEXT(&kill, diagnostics, diagnostics);
    enum bobbin_code code = app_id_from_text(call->arena, app, &kill.app, error);
    return code == BOBBIN_OK ? call_for_app(call, &(Cluster__Call){CLUSTER_CALL(KILL, kill, &kill)}, error) : code;
}

enum bobbin_code client_move(struct app_call *call, const char *app, const char *queue, struct bobbin_error *error)
{
    Cluster__Move move = CLUSTER__MOVE__INIT;
    MESSAGE_SET_TEXT(&move, queue, queue);
    enum bobbin_code code = app_id_from_text(call->arena, app, &move.app, error);
    return code == BOBBIN_OK ? call_for_app(call, &(Cluster__Call){CLUSTER_CALL(MOVE, move, &move)}, error) : code;
}

enum bobbin_code client_reprioritise(struct app_call *call, const char *app, int32_t priority,
                                     struct bobbin_error *error)
{
    Cluster__Reprioritise change = CLUSTER__REPRIORITISE__INIT;
    MESSAGE_SET(&change, priority, priority);
    Cluster__Call asked = {CLUSTER_CALL(REPRIORITISE, reprioritise, &change)};
    enum bobbin_code code = app_id_from_text(call->arena, app, &change.app, error);
    return code == BOBBIN_OK ? call_for_app(call, &asked, error) : code;
}

static enum bobbin_code discard_report(struct app_call *call, enum bobbin_code code)
{
    arena_free(call->arena);
    return code;
}

enum bobbin_code bobbin_submit(struct bobbin *client, const struct bobbin_submission *submission,
                               struct bobbin_error *error)
{
    return bobbin_submit_reserved(client, submission, NULL, error);
}

enum bobbin_code bobbin_submit_reserved(struct bobbin *client, const struct bobbin_submission *submission,
                                        const char *reservation, struct bobbin_error *error)
{
    struct app_call call = {.client = client, .arena = &(struct arena){0}};
    return discard_report(&call, client_submit(&call, submission, reservation, error));
}

enum bobbin_code bobbin_kill(struct bobbin *client, const char *app, const char *diagnostics,
                             struct bobbin_error *error)
{
    struct app_call call = {.client = client, .arena = &(struct arena){0}};
    return discard_report(&call, client_kill(&call, app, diagnostics, error));
}

enum bobbin_code bobbin_move(struct bobbin *client, const char *app, const char *queue, struct bobbin_error *error)
{
    struct app_call call = {.client = client, .arena = &(struct arena){0}};
    return discard_report(&call, client_move(&call, app, queue, error));
}

enum bobbin_code bobbin_reprioritise(struct bobbin *client, const char *app, int32_t priority,
                                     struct bobbin_error *error)
{
    struct app_call call = {.client = client, .arena = &(struct arena){0}};
    return discard_report(&call, client_reprioritise(&call, app, priority, error));
}
