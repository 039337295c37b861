#include "rpc/server/calls.h"

#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "rpc/endpoint.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    GROUP_BYTES = 4 << 20, /* More than this in hand is flushed before the next message is decoded. */
    SLOW_FLUSH_MS = 1000,
    QUIET_MS = 200,
};

static const struct command {
    Rpc__Request__CallCase call;
    Rpc__Role role; /* The least that may make the call. */
    call_handler *handle;
} commands[] = {
    {RPC__REQUEST__CALL_WRITE, RPC__ROLE__WRITER, call_write},
    {RPC__REQUEST__CALL_ENROL, RPC__ROLE__WRITER, call_enrol},
    {RPC__REQUEST__CALL_CLAIM, RPC__ROLE__WRITER, call_claim},
    {RPC__REQUEST__CALL_RENEW, RPC__ROLE__WRITER, call_renew},
    {RPC__REQUEST__CALL_RELEASE, RPC__ROLE__WRITER, call_release},
    {RPC__REQUEST__CALL_GET, RPC__ROLE__READER, call_get},
    {RPC__REQUEST__CALL_LOAD, RPC__ROLE__READER, call_load},
    {RPC__REQUEST__CALL_STATUS, RPC__ROLE__READER, call_status},
    {RPC__REQUEST__CALL_RECOVERED, RPC__ROLE__READER, call_recovered},
    {RPC__REQUEST__CALL_VERIFY, RPC__ROLE__ADMIN, call_verify},
    {RPC__REQUEST__CALL_CREDENTIALS, RPC__ROLE__ADMIN, call_credentials},
};

enum bobbin_code service_open(const struct server_options *options, struct service **out, struct bobbin_error *error)
{
    struct service *service = must(calloc(1, sizeof *service));
    service->directory = options->data;
    service->scheduler = scheduler_create(&(struct scheduler_options){.survey = true});
    enum bobbin_code code = store_open(options->data, &service->store, error);
    if (code == BOBBIN_OK)
        code = grants_load(&service->grants, options->data, error);
    if (code == BOBBIN_OK && !options->skip_recovery)
        code = recover_scheduler(service->store, service->scheduler, error);
    if (code != BOBBIN_OK) {
        service_close(service, &(struct bobbin_error){0});
        return code;
    }
    service->lease = lease_start(options->lease_ms == 0 ? SERVER_LEASE_DEFAULT_MS : options->lease_ms, system_now_ms());
    if (options->in_process) /* No holder can reach a store that has no server. */
        service->lease.length_ms = service->lease.expiry_ms = 0;
    *out = service;
    return BOBBIN_OK;
}

enum bobbin_code service_close(struct service *service, struct bobbin_error *error)
{
    if (service == NULL)
        return BOBBIN_OK;
    enum bobbin_code code = store_close(service->store, error);
    scheduler_destroy(service->scheduler);
    grants_free(&service->grants);
    arena_free(&service->arena);
    free(service);
    return code;
}

enum bobbin_code service_configure(struct service *service, struct store_settings settings, struct bobbin_error *error)
{
    enum bobbin_code code = store_configure(service->store, settings, error);
    return code == BOBBIN_OK ? store_replenish(service->store, error) : code;
}

void service_add_listener(struct service *service, const char *url)
{
    service->listeners[service->listener_count++] = (char *)url;
}

static enum bobbin_code decode(struct call *call, struct bobbin_error *error)
{
    bytes body = call->message->body;
    if (body.len > BOBBIN_REQUEST_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "the request has %zu bytes, and the limit is %s", body.len,
                         SIZE_SHOWN(BOBBIN_REQUEST_MAX));
    call->request = arena_unpack(call->arena, &rpc__request__descriptor, body);
    if (call->request == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the message is not a bobbin request");
    if (call->request->version != PROTOCOL_VERSION)
        return error_set(error, BOBBIN_UNSUPPORTED, "the request has version %u, and this server speaks version %d",
                         call->request->version, PROTOCOL_VERSION);
    return BOBBIN_OK;
}

static enum bobbin_code authenticate(struct call *call, struct bobbin_error *error)
{
    if (!call->request->has_secret && !call->message->from_owner)
        return error_set(error, BOBBIN_DENIED, "the request shows no secret. Use a file from `bobbin credentials`");
    call->role = RPC__ROLE__ADMIN;
    if (!call->request->has_secret)
        return BOBBIN_OK;
    const Access__Grant *grant = grants_find(&call->service->grants, call->request->secret);
    if (grant == NULL)
        return error_set(error, BOBBIN_DENIED, "the secret is wrong, revoked or from another store");
    call->role = grant->role;
    return BOBBIN_OK;
}

static enum bobbin_code dispatch(struct call *call, struct bobbin_error *error)
{
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (command->call != call->request->call_case)
            continue;
        if (call->role < command->role)
            return error_set(error, BOBBIN_DENIED, "this needs the role %s, and these credentials have the role %s",
                             grants_role_name(command->role), grants_role_name(call->role));
        return command->handle(call, error);
    }
    return error_set(error, BOBBIN_UNSUPPORTED, "the request makes no call that this server knows");
}

static void answer(struct call *call, enum bobbin_code code, const struct bobbin_error *error)
{
    char plain[2 * sizeof error->message];
    if (code != BOBBIN_OK) {
        rpc__reply__init(&call->reply);
        call->reply.message = text_escape(bytes_of_text(error->message), plain, sizeof plain);
    }
    MESSAGE_SET(&call->reply, code, (Rpc__Code)code); /* Even OK, since some bindings cannot take an empty message. */
    call->message->answer(call->message->context, &call->reply);
    call->reply.message = NULL;
}

static void note_flush_time(struct service *service, int64_t started_ms)
{
    int64_t now_ms = system_now_ms();
    lease_advance(&service->lease, now_ms);
    if (now_ms - started_ms < SLOW_FLUSH_MS)
        return;
    service->slow_flush_ms = now_ms - started_ms;
    service->slow_flush_ended_ms = now_ms;
    log_line(LOG_WARNING, "the disk of %s is slow: a flush took %" PRId64 " ms", service->directory,
             service->slow_flush_ms);
}

static enum bobbin_code flush_waiting(struct service *service, struct bobbin_error *error)
{
    Store__Entry *entries[SERVICE_GROUP_MAX];
    struct store_answer answers[SERVICE_GROUP_MAX];
    size_t count = service->waiting_count;
    for (size_t i = 0; i < count; i++)
        entries[i] = service->waiting[i].entry;
    int64_t started_ms = system_now_ms();
    enum bobbin_code code = count == 0 ? BOBBIN_OK : store_write(service->store, entries, count, answers, error);
    note_flush_time(service, started_ms);
    service->tended_ms = count == 0 ? service->tended_ms : service->lease.now_ms;
    for (size_t i = 0; i < count && code == BOBBIN_OK; i++) {
        if (answers[i].result.code == BOBBIN_OK)
            call_accepted(&service->waiting[i], &answers[i]);
        answer(&service->waiting[i], answers[i].result.code, &answers[i].result);
    }
    service->waiting_count = 0;
    arena_reset(&service->arena);
    return code;
}

/* A read goes ahead of the writes that wait, none of which has been acknowledged. */
static void handle(struct service *service, const struct message *message)
{
    struct call call = {.service = service, .message = message, .arena = &service->arena, .reply = RPC__REPLY__INIT};
    struct bobbin_error error;
    lease_advance(&service->lease, system_now_ms());
    enum bobbin_code code = decode(&call, &error);
    if (code == BOBBIN_OK)
        code = authenticate(&call, &error);
    if (code == BOBBIN_OK && call.role >= RPC__ROLE__WRITER &&
        call.request->generation == store_claim(service->store).generation)
        lease_renew(&service->lease);
    if (code == BOBBIN_OK)
        code = dispatch(&call, &error);
    if (code == BOBBIN_OK && call.entry != NULL)
        service->waiting[service->waiting_count++] = call;
    else
        answer(&call, code, &error);
}

enum bobbin_code service_handle(struct service *service, const struct message *messages, size_t count,
                                struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    for (size_t i = 0; i < count && code == BOBBIN_OK; i++) {
        handle(service, &messages[i]);
        code = store_fault(service->store, error);
        bool group_ends =
            i + 1 == count || service->waiting_count == SERVICE_GROUP_MAX || service->arena.allocated > GROUP_BYTES;
        if (code == BOBBIN_OK && group_ends)
            code = flush_waiting(service, error);
    }
    return code;
}

enum bobbin_code service_tend(struct service *service, struct bobbin_error *error)
{
    int64_t started_ms = system_now_ms();
    lease_advance(&service->lease, started_ms);
    if (started_ms - service->tended_ms < QUIET_MS)
        return BOBBIN_OK;
    service->tended_ms = started_ms;
    enum bobbin_code code = store_commit(service->store, error);
    if (code == BOBBIN_OK && service->listener_count > 0)
        code = store_replenish(service->store, error);
    note_flush_time(service, started_ms);
    return code;
}
