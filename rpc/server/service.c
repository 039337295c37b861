#include "rpc/server/calls.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "rpc/endpoint.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    GROUP_BYTES = 4 << 20, /* More than this in hand is flushed before the next message is decoded. */
    QUIET_MS = 200,
};

/* In a cluster. */
enum answerer {
    ANY_MEMBER,       /* About itself. */
    LEADER,           /* Through the log, which proves that it leads. */
    CONFIRMED_LEADER, /* From what it has, so it needs that proof first. */
};

static const struct command {
    Rpc__Request__CallCase call;
    Rpc__Role role; /* The least that may make the call. */
    enum answerer answerer;
    call_handler *handle;
} commands[] = {
    /* Only reports; the rest need a writer. */
    {RPC__REQUEST__CALL_SCHEDULE, RPC__ROLE__READER, CONFIRMED_LEADER, call_schedule},
    {RPC__REQUEST__CALL_WRITE, RPC__ROLE__WRITER, LEADER, call_write},
    {RPC__REQUEST__CALL_ENROL, RPC__ROLE__WRITER, LEADER, call_enrol},
    {RPC__REQUEST__CALL_CLAIM, RPC__ROLE__WRITER, LEADER, call_claim},
    {RPC__REQUEST__CALL_RENEW, RPC__ROLE__WRITER, CONFIRMED_LEADER, call_renew},
    {RPC__REQUEST__CALL_RELEASE, RPC__ROLE__WRITER, LEADER, call_release},
    {RPC__REQUEST__CALL_FORGET, RPC__ROLE__WRITER, CONFIRMED_LEADER, call_forget},
    {RPC__REQUEST__CALL_GET, RPC__ROLE__READER, CONFIRMED_LEADER, call_get},
    {RPC__REQUEST__CALL_LOAD, RPC__ROLE__READER, CONFIRMED_LEADER, call_load},
    {RPC__REQUEST__CALL_ASIDE, RPC__ROLE__READER, CONFIRMED_LEADER, call_aside},
    {RPC__REQUEST__CALL_STATUS, RPC__ROLE__READER, CONFIRMED_LEADER, call_status},
    {RPC__REQUEST__CALL_SUMMARIES, RPC__ROLE__READER, CONFIRMED_LEADER, call_summaries},
    {RPC__REQUEST__CALL_FIGURES, RPC__ROLE__READER, ANY_MEMBER, call_figures},
    {RPC__REQUEST__CALL_MEASURE, RPC__ROLE__READER, ANY_MEMBER, call_measure},
    {RPC__REQUEST__CALL_RECOVERED, RPC__ROLE__READER, CONFIRMED_LEADER, call_recovered},
    {RPC__REQUEST__CALL_VERIFY, RPC__ROLE__ADMIN, ANY_MEMBER, call_verify},
    {RPC__REQUEST__CALL_OPEN_SNAPSHOT, RPC__ROLE__ADMIN, CONFIRMED_LEADER, call_open_snapshot},
    {RPC__REQUEST__CALL_READ_SNAPSHOT, RPC__ROLE__ADMIN, ANY_MEMBER, call_read_snapshot},
    {RPC__REQUEST__CALL_CLOSE_SNAPSHOT, RPC__ROLE__ADMIN, ANY_MEMBER, call_close_snapshot},
    {RPC__REQUEST__CALL_COMPACT, RPC__ROLE__ADMIN, ANY_MEMBER, call_compact},
    {RPC__REQUEST__CALL_CREDENTIALS, RPC__ROLE__ADMIN, CONFIRMED_LEADER, call_credentials},
    {RPC__REQUEST__CALL_TAKEOVER, RPC__ROLE__ADMIN, CONFIRMED_LEADER, call_takeover},
    {RPC__REQUEST__CALL_MEMBERS, RPC__ROLE__READER, ANY_MEMBER, call_members},
    {RPC__REQUEST__CALL_JOIN, RPC__ROLE__MEMBER, CONFIRMED_LEADER, call_join},
    {RPC__REQUEST__CALL_DISMISS, RPC__ROLE__ADMIN, CONFIRMED_LEADER, call_dismiss},
    {RPC__REQUEST__CALL_HAND_OVER, RPC__ROLE__ADMIN, CONFIRMED_LEADER, call_hand_over},
    {RPC__REQUEST__CALL_COMPARE, RPC__ROLE__ADMIN, LEADER, call_compare},
};

static enum bobbin_code share_grants(void *service, bytes packed, struct bobbin_error *error)
{
    Store__Entry settings = STORE__ENTRY__INIT;
    MESSAGE_SET(&settings, grants, packed);
    return reign_configure(service, settings, error);
}

/* A member makes its survey when it comes to lead. It must not make an authority of its own. */
static enum bobbin_code open_as_member(struct service *service, const struct server_options *options,
                                       struct bobbin_error *error)
{
    grants_open_shared(&service->grants, options->data, (struct grants_keeper){share_grants, service});
    if (options->in_process)
        return BOBBIN_OK;
    grants_adopt(&service->grants, member_grants(service->store));
    if (!file_exists(options->data, STORE_AUTHORITY_FILE))
        return error_set(error, BOBBIN_DAMAGED,
                         "%s/" STORE_AUTHORITY_FILE
                         " is missing. Copy it from another member, unless this one has been removed",
                         options->data);
    return BOBBIN_OK;
}

static enum bobbin_code open_as_single(struct service *service, const struct server_options *options,
                                       struct bobbin_error *error)
{
    enum bobbin_code code = grants_load(&service->grants, options->data, error);
    return code == BOBBIN_OK && !options->skip_recovery ? recovery_survey(service, error) : code;
}

enum bobbin_code service_open(const struct server_options *options, struct service **out, struct bobbin_error *error)
{
    struct service *service = must(calloc(1, sizeof *service));
    service->directory = options->data;
    recovered_set(&service->recovered, scheduler_create(&(struct scheduler_options){.survey = true}));
    enum bobbin_code code = configuration_open(&service->configuration, options->conf, error);
    if (code == BOBBIN_OK)
        code = store_open(options->data, &service->store, error);
    if (code == BOBBIN_OK)
        code = (member_of(service->store) != NULL ? open_as_member : open_as_single)(service, options, error);
    if (code != BOBBIN_OK) {
        service_close(service, &(struct bobbin_error){0});
        return code;
    }
    service->lease = lease_start(options->lease_ms == 0 ? SERVER_LEASE_DEFAULT_MS : options->lease_ms, system_now_ms());
    if (options->in_process) /* No holder can reach a store that has no server. */
        service->lease.length_ms = service->lease.expiry_ms = 0;
    term_set_clock(service);
    service->start_ms = term_now_ms(service);
    *out = service;
    return BOBBIN_OK;
}

enum bobbin_code service_close(struct service *service, struct bobbin_error *error)
{
    if (service == NULL)
        return BOBBIN_OK;
    reign_close(service);
    snapshots_close(service);
    compaction_close(service->compacting.compaction, &(struct bobbin_error){0});
    enum bobbin_code code = store_close(service->store, error);
    term_end(service, NULL);
    survey_drop(service);
    recovered_free(&service->recovered);
    config_free(service->configuration.current);
    grants_free(&service->grants);
    arena_free(&service->arena);
    free(service);
    return code;
}

enum bobbin_code service_configure(struct service *service, struct store_settings settings, struct bobbin_error *error)
{
    expiry_begin(service);
    if (member_of(service->store) != NULL) { /* The members must change these at one point of the log. */
        service->quota_bytes = settings.quota_bytes;
        service->history_ms = settings.history_ms;
        settings = (struct store_settings){.reserve_bytes = settings.reserve_bytes};
    }
    enum bobbin_code code = store_configure(service->store, settings, error);
    return code == BOBBIN_OK ? store_replenish(service->store, error) : code;
}

const char *service_member_url(const struct service *service)
{
    return member_of(service->store) == NULL ? NULL : member_of(service->store)->self->url;
}

enum bobbin_code service_join_cluster(struct service *service, void (*alert)(void *context), void *context,
                                      struct bobbin_error *error)
{
    return member_of(service->store) == NULL ? BOBBIN_OK : reign_open(service, (struct alert){alert, context}, error);
}

void service_leave_cluster(struct service *service)
{
    if (service != NULL)
        reign_close(service);
}

bool service_is_busy(const struct service *service)
{
    return service->replica != NULL && replica_is_busy(service->replica);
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
    enum sender sender = call->message->sender;
    bool has_secret = call->request->has_secret;
    if (!has_secret && sender == SENDER_STRANGER)
        return error_set(error, BOBBIN_DENIED, "the request shows no secret. Use a file from `bobbin credentials`");
    const Access__Grant *grant = has_secret ? grants_find(&call->service->grants, call->request->secret) : NULL;
    if (has_secret && grant == NULL)
        return error_set(
            error, BOBBIN_DENIED,
            "the secret is wrong, revoked or from another store. Make new credentials with `bobbin credentials`");
    call->role = sender == SENDER_VISITOR ? RPC__ROLE__READER : has_secret ? grant->role : RPC__ROLE__ADMIN;
    return BOBBIN_OK;
}

enum bobbin_code call_check_role(const struct call *call, Rpc__Role least, struct bobbin_error *error)
{
    if (call->role >= least)
        return BOBBIN_OK;
    return error_set(
        error, BOBBIN_DENIED,
        "this needs the role %s, and these credentials have the role %s. Make others with `bobbin credentials --role`",
        grants_role_name(least), grants_role_name(call->role));
}

static const struct command *command_of(const Rpc__Request *request)
{
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (command->call == request->call_case)
            return command;
    }
    return NULL;
}

/* A stopped member can say how it stands, and nothing else that depends on its being up to date. */
static enum answerer answerer_of(const struct call *call, const struct command *command)
{
    bool is_own_status = call->service->replica == NULL && call->request->call_case == RPC__REQUEST__CALL_STATUS;
    return command == NULL || is_own_status ? ANY_MEMBER : command->answerer;
}

/* Only a confirmed leader is sure to know every secret. But a visitor shows no certificate, so without a secret it
 * must neither learn who leads nor make the writer wait for a majority. */
static enum bobbin_code admit(struct call *call, enum answerer answerer, struct bobbin_error *error)
{
    struct service *service = call->service;
    struct bobbin_error denial;
    bool is_known = authenticate(call, &denial) == BOBBIN_OK;
    if (!is_known && call->message->sender == SENDER_VISITOR)
        return (*error = denial).code;
    if ((answerer != ANY_MEMBER || !is_known) && reign_check(service, error) != BOBBIN_OK)
        return error_code(error);
    if ((answerer == CONFIRMED_LEADER || !is_known) && reign_confirm(service, error) != BOBBIN_OK)
        return error_code(error);
    return is_known ? BOBBIN_OK : (*error = denial).code;
}

static enum bobbin_code dispatch(struct call *call, struct bobbin_error *error)
{
    struct service *service = call->service;
    const struct command *command = command_of(call->request);
    if (admit(call, answerer_of(call, command), error) != BOBBIN_OK)
        return error_code(error);
    if (call->role >= RPC__ROLE__WRITER && call->request->generation == store_claim(service->store).generation)
        lease_renew(&service->lease);
    if (command == NULL)
        return error_set(error, BOBBIN_UNSUPPORTED, "the request makes no call that this server knows");
    if (call_check_role(call, command->role, error) != BOBBIN_OK)
        return error_code(error);
    call->was_dispatched = true;
    return command->handle(call, error);
}

/* Visitors are left out, so that watching does not change the figures. */
static void count_reply(const struct call *call, enum bobbin_code code)
{
    struct traffic *traffic = &call->service->traffic;
    if (call->message->sender == SENDER_VISITOR)
        return;
    traffic->replies[code]++;
    if (call->was_dispatched)
        histogram_add(&traffic->request_us[call->request->call_case],
                      MAX(1, system_now_us() - call->message->arrival_us));
}

void call_answer(struct call *call, enum bobbin_code code, const struct bobbin_error *error)
{
    char plain[2 * sizeof error->message];
    if (code != BOBBIN_OK) {
        rpc__reply__init(&call->reply);
        call->reply.message = text_escape(bytes_of_text(error->message), plain, sizeof plain);
        MESSAGE_SET_IF_GIVEN(&call->reply, answer, call->refusal_details);
        if (code == BOBBIN_UNAVAILABLE && call->service->replica != NULL)
            call->reply.redirect = reign_redirect(call);
    }
    MESSAGE_SET(&call->reply, code, (Rpc__Code)code); /* Even OK, since some bindings cannot take an empty message. */
    count_reply(call, code);
    call->message->answer(call->message->context, &call->reply);
    call->reply.message = NULL;
}

/* A read of the store goes ahead of the writes that wait, none of which has been acknowledged. The scheduler acts at
 * once, so whatever it says waits for the changes that it has made. */
static void handle(struct service *service, const struct message *message)
{
    struct call call = {.service = service, .message = message, .arena = &service->arena, .reply = RPC__REPLY__INIT};
    struct bobbin_error error;
    lease_advance(&service->lease, system_now_ms());
    enum bobbin_code code = decode(&call, &error);
    if (code == BOBBIN_OK)
        code = dispatch(&call, &error);
    if (call.asked_scheduler && service->unstored.count > 0) {
        call.refusal = code == BOBBIN_OK ? NULL : arena_copy(call.arena, &error, sizeof error);
        service->waiting[service->waiting_count++] = call;
    } else if (code == BOBBIN_OK && call.entry != NULL) {
        service->waiting[service->waiting_count++] = call;
    } else {
        call_answer(&call, code, &error);
    }
}

enum bobbin_code service_handle(struct service *service, const struct message *messages, size_t count,
                                struct bobbin_error *error)
{
    enum bobbin_code code = reign_follow(service, error);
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

static enum bobbin_code tend_store(struct service *service, struct bobbin_error *error)
{
    int64_t started_ms = service->lease.now_ms;
    if (started_ms - service->tended_ms < QUIET_MS)
        return BOBBIN_OK;
    service->tended_ms = started_ms;
    enum bobbin_code code = store_commit(service->store, error);
    if (code == BOBBIN_OK && service->listener_count > 0)
        code = store_replenish(service->store, error);
    flush_note_time(service, started_ms);
    return code;
}

enum bobbin_code service_tend(struct service *service, struct bobbin_error *error)
{
    lease_advance(&service->lease, system_now_ms());
    if (expiry_tend(service, error) != BOBBIN_OK)
        return error_code(error);
    snapshots_tend(service);
    compacting_tend(&service->compacting);
    if (service->replica != NULL) {
        copier_tend(service);
        members_tend(service);
    }
    if (service->term.scheduler != NULL) {
        scheduler_tick(service->term.scheduler, term_now_ms(service));
        unstored_collect(service);
    }
    return service->unstored.count > 0 ? flush_waiting(service, error) : tend_store(service, error);
}
