/* A request, served on a real store. Whatever it says, it gets one answer and leaves the store sound. */
#include "records/ids.h"
#include "records/message.h"
#include "records/resources.h"
#include "rpc/client/cluster.h"
#include "rpc/server/service.h"
#include "tests/fuzz/fuzz.h"

enum { REQUESTS_PER_STORE = 300 };

static struct service *service;
static uint64_t client, sequence, generation;
static size_t answers;

static void add_seed(Rpc__Request request, struct arena *arena)
{
    MESSAGE_SET(&request, version, 1);
    fuzz_add_seed(arena_pack(arena, &request.base), (bytes){0});
}

static void add_record_seeds(struct record_id id, struct arena *arena)
{
    Rpc__Change put = RPC__CHANGE__INIT, *changes[] = {&put};
    MESSAGE_SET(&put, action, RPC__CHANGE__ACTION__PUT);
    MESSAGE_SET(&put, id, bytes_of_text(arena_printf(arena, "%s", RECORD_ID_SHOWN(&id))));
    MESSAGE_SET_IF_GIVEN(&put, plan, id.plan);
    MESSAGE_SET(&put, value, sample_record(arena, &id));
    Rpc__Write write = RPC__WRITE__INIT;
    write.changes = changes;
    write.n_changes = 1;
    add_seed((Rpc__Request){CALL(WRITE, write, &write)}, arena);
    Rpc__Get get = RPC__GET__INIT;
    MESSAGE_SET(&get, id, put.id);
    add_seed((Rpc__Request){CALL(GET, get, &get)}, arena);
}

static void add_call_seed(Cluster__Call call, struct arena *arena)
{
    add_seed((Rpc__Request){CALL(SCHEDULE, schedule, arena_pack(arena, &call.base))}, arena);
}

/* Enough for an app to be submitted and launched, and for its master to ask. */
static void add_life_seeds(struct arena *arena)
{
    Yarn__ApplicationSubmissionContext context = YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    context.application_id = application_id_new(arena, 1, 1);
    context.resource = resource_new(arena, 1024, 1);
    Cluster__Submit submit = CLUSTER__SUBMIT__INIT;
    MESSAGE_SET(&submit, user, bytes_of_text("ann"));
    MESSAGE_SET(&submit, context, arena_pack(arena, &context.base));
    add_call_seed((Cluster__Call){CLUSTER_CALL(SUBMIT, submit, &submit)}, arena);

    Cluster__RegisterNode node = CLUSTER__REGISTER_NODE__INIT;
    Cluster__Heartbeat heartbeat = CLUSTER__HEARTBEAT__INIT;
    node.id = heartbeat.id = node_id_new(arena, bytes_of_text("n1"), 1);
    node.total = resource_new(arena, 8192, 8);
    add_call_seed((Cluster__Call){CLUSTER_CALL(REGISTER_NODE, register_node, &node)}, arena);
    add_call_seed((Cluster__Call){CLUSTER_CALL(HEARTBEAT, heartbeat, &heartbeat)}, arena);

    Cluster__RegisterMaster master = CLUSTER__REGISTER_MASTER__INIT;
    Cluster__Allocate allocate = CLUSTER__ALLOCATE__INIT;
    master.attempt = allocate.attempt = attempt_id_new(arena, context.application_id, 1);
    ARENA_APPEND(arena, allocate.asks, allocate.n_asks,
                 resource_request_new(arena, 1, bytes_of_text("*"), context.resource, 2));
    add_call_seed((Cluster__Call){CLUSTER_CALL(REGISTER_MASTER, register_master, &master)}, arena);
    add_call_seed((Cluster__Call){CLUSTER_CALL(ALLOCATE, allocate, &allocate)}, arena);
}

/* Each call of the scheduler's, with nothing in it. */
static void add_empty_call_seeds(struct arena *arena)
{
    for (unsigned i = 0; i < cluster__call__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &cluster__call__descriptor.fields[i];
        Cluster__Call call = {CLUSTER_CALL(NEW_APP, new_app, message_new(arena, field->descriptor))};
        call.call_case = (Cluster__Call__CallCase)field->id;
        add_call_seed(call, arena);
    }
}

void fuzz_seeds(struct arena *arena)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++)
        add_record_seeds(fuzz_sample_id(kind), arena);
    add_life_seeds(arena);
    add_empty_call_seeds(arena);
    fuzz_add_seed(bytes_of_text("\x08\x01"), bytes_of_text("\xb2\x01\x02\x08\x01")); /* A takeover by force. */
    for (unsigned i = 0; i < rpc__request__descriptor.n_fields; i++) {
        unsigned call = rpc__request__descriptor.fields[i].id;
        uint8_t with_one_field[] = {0x80 | (call << 3 & 0x7f) | 2, call >> 4, 3, 0x0a, 1, 1};
        fuzz_add_seed(bytes_of_text("\x08\x01"), bytes_of(with_one_field, sizeof with_one_field));
    }
}

/* What valid writes can bring about, unlike damage. */
static bool is_callers_doing(const char *finding)
{
    static const char *const phrases[] = {" is an orphan", " follows a gap", " was signed with", "version is ",
                                          " is quarantined"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strstr(finding, phrases[i]) != NULL)
            return true;
    return false;
}

static void take_reply(void *must_be_sound, const Rpc__Reply *reply)
{
    REQUIRE(reply->code != RPC__CODE__FAILED &&
            (reply->code != RPC__CODE__DAMAGED || is_callers_doing(reply->message)));
    for (size_t i = 0; i < reply->n_problems; i++)
        REQUIRE(is_callers_doing(reply->problems[i]));
    REQUIRE(must_be_sound == NULL || reply->code == RPC__CODE__OK);
    struct arena arena = {0};
    arena_pack(&arena, &reply->base);
    arena_free(&arena);
    client = reply->has_client ? reply->client : client;
    generation = reply->has_generation ? reply->generation : generation;
    answers++;
}

static void serve(bytes body, bool must_be_sound)
{
    struct message message = {body, SENDER_OWNER, 0, take_reply, must_be_sound ? &service : NULL, NULL};
    answers = 0;
    REQUIRE(service_handle(service, &message, 1, &(struct bobbin_error){0}) == BOBBIN_OK && answers == 1);
}

static void serve_own(Rpc__Request request, struct arena *arena)
{
    MESSAGE_SET(&request, version, 1);
    serve(arena_pack(arena, &request.base), true);
}

static void renew_store(struct arena *arena)
{
    struct bobbin_error error;
    if (service != NULL)
        serve_own((Rpc__Request){CALL(VERIFY, verify, &(Rpc__Resume)RPC__RESUME__INIT)}, arena);
    REQUIRE(service_close(service, &error) == BOBBIN_OK);
    REQUIRE(service_open(&(struct server_options){.data = fuzz_new_store()}, &service, &error) == BOBBIN_OK);
    serve_own((Rpc__Request){CALL(ENROL, enrol, EMPTY)}, arena);
    generation = 0;
}

/* No mutation would guess the numbers that the server hands out, so they come first, for the input to override. */
void fuzz_one(bytes input, struct arena *arena)
{
    if (sequence++ % REQUESTS_PER_STORE == 0)
        renew_store(arena);
    Rpc__Request numbers = RPC__REQUEST__INIT;
    MESSAGE_SET(&numbers, client, client);
    MESSAGE_SET(&numbers, sequence, sequence);
    MESSAGE_SET(&numbers, generation, generation);
    bytes prefix = arena_pack(arena, &numbers.base);
    uint8_t *body = arena_alloc(arena, prefix.len + input.len);
    memcpy(mempcpy(body, prefix.data, prefix.len), input.data, input.len);
    serve(bytes_of(body, prefix.len + input.len), false);
}
