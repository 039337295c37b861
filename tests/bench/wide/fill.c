/* Fills a store as a ResourceManager would have, and then a scheduler with the nodes that run its live apps. */
#include "tests/bench/wide/wide.h"

#include "records/apps.pb-c.h"
#include "records/attempts.pb-c.h"
#include "records/ids.h"
#include "records/message.h"
#include "records/reservations.pb-c.h"
#include "records/resources.h"

#define NEW(type) message_new(&arena, &yarn__##type##__descriptor)
#define TEXT(...) bytes_of_text(arena_printf(&arena, __VA_ARGS__))
#define YEAR_2100 4102444800000L
#define HOUR_MS 3600000L

enum { BATCH = 500, USERS = 1000, QUEUES = 100, FILES_MAX = 30, CONTAINERS_EACH = 10, PORT = 8041 };

static struct arena arena; /* For one batch. */
static struct bobbin_change *batch;
static size_t batch_count;

static long below(long limit)
{
    return lrand48() % limit;
}

static bytes noise(size_t size)
{
    uint8_t *data = arena_alloc(&arena, size);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)below(256);
    return bytes_of(data, size);
}

static void check_batch(void *context, const struct bobbin_error *result)
{
    (void)context;
    if (result->code != BOBBIN_OK)
        errx(1, "fill the store: %s", result->message);
}

static void send_batch(struct bobbin *client)
{
    if (batch_count > 0)
        MUST(bobbin_write_async, client, batch, batch_count, check_batch, NULL);
    batch_count = 0;
    arena_reset(&arena);
}

static void make_room(struct bobbin *client)
{
    if (batch_count >= BATCH)
        send_batch(client);
}

static struct bobbin_change *put(bytes id, bytes value)
{
    struct bobbin_change change = {BOBBIN_PUT, (char *)id.data, .value = value.data, .size = value.len};
    ARENA_APPEND(&arena, batch, batch_count, change);
    return &batch[batch_count - 1];
}

static Yarn__ContainerLaunchContext *launch_context(bytes user, long files)
{
    Yarn__ContainerLaunchContext *launch = NEW(container_launch_context);
    MESSAGE_SET(launch, tokens, noise(300));
    ARENA_APPEND(&arena, launch->command, launch->n_command, TEXT("$JAVA_HOME/bin/java -Xmx%ldm Master", below(4096)));
    for (long i = 0; i < files; i++) {
        Yarn__StringLocalResourceMap *file = NEW(string_local_resource_map);
        MESSAGE_SET(file, key, TEXT("library-%lx%lx-%ld.jar", lrand48(), lrand48(), i));
        file->value = NEW(local_resource);
        MESSAGE_SET(file->value, size, lrand48());
        MESSAGE_SET(file->value, timestamp, STORED - lrand48());
        Yarn__URL *url = file->value->resource = NEW(url);
        MESSAGE_SET(url, scheme, TEXT("hdfs"));
        MESSAGE_SET(url, host, TEXT("namenode.example.org"));
        MESSAGE_SET(url, file,
                    TEXT("/tmp/hadoop-yarn/staging/%s/.staging/job_%ld_%ld/libjars/%s", user.data, STORED, lrand48(),
                         file->key.data));
        ARENA_APPEND(&arena, launch->localresources, launch->n_localresources, file);
    }
    return launch;
}

/* An RM empties the launch context when an app ends, so only a live one has `files`. */
static void put_app(Yarn__ApplicationId *id, long files)
{
    Yarn__ApplicationStateData *app = NEW(application_state_data);
    Yarn__ApplicationSubmissionContext *context = NEW(application_submission_context);
    app->application_submission_context = context;
    MESSAGE_SET(app, user, TEXT("user%ld", below(USERS)));
    MESSAGE_SET(app, submit_time, id->cluster_timestamp + id->id * 1000L);
    MESSAGE_SET(app, start_time, app->submit_time + below(100));
    context->application_id = id;
    context->resource = resource_new(&arena, 1024, 1);
    MESSAGE_SET(context, application_name, TEXT("insert into table_%lx select from table_%lx", lrand48(), lrand48()));
    MESSAGE_SET(context, queue, TEXT("root.q%ld", below(QUEUES)));
    MESSAGE_SET(context, applicationtype, TEXT("MAPREDUCE"));
    ARENA_APPEND(&arena, context->applicationtags, context->n_applicationtags, TEXT("flow-%lx", lrand48()));
    if (files > 0) {
        context->am_container_spec = launch_context(app->user, files);
    } else {
        context->am_container_spec = NEW(container_launch_context);
        MESSAGE_SET(app, application_state, YARN__RMAPP_STATE__RMAPP_FINISHED);
        MESSAGE_SET(app, finish_time, app->start_time + below(HOUR_MS));
    }
    put(id_print(&arena, &id->base), arena_pack(&arena, &app->base));
}

static void put_attempt(Yarn__ApplicationId *app, int node, bool is_live)
{
    Yarn__ApplicationAttemptStateData *attempt = NEW(application_attempt_state_data);
    Yarn__Container *master = attempt->master_container = NEW(container);
    attempt->attemptid = attempt_id_new(&arena, app, 1);
    master->id = container_id_new(&arena, attempt->attemptid, 0, 1);
    master->nodeid = node_id_new(&arena, TEXT(NODE_FORMAT, node), PORT);
    master->resource = resource_new(&arena, 1024, 1);
    MESSAGE_SET(master, node_http_address, TEXT(NODE_FORMAT ":8042", node));
    MESSAGE_SET(attempt, app_attempt_tokens, noise(64));
    MESSAGE_SET(attempt, start_time, app->cluster_timestamp + app->id * 1000L);
    if (!is_live) {
        MESSAGE_SET(attempt, app_attempt_state, YARN__RMAPP_ATTEMPT_STATE__RMATTEMPT_FINISHED);
        MESSAGE_SET(attempt, final_application_status, YARN__FINAL_APPLICATION_STATUS__APP_SUCCEEDED);
        MESSAGE_SET(attempt, final_tracking_url, TEXT("http://history.example.org:19888/jobhistory/job/%d", app->id));
        MESSAGE_SET(attempt, finish_time, attempt->start_time + below(HOUR_MS));
        MESSAGE_SET(attempt, memory_seconds, lrand48());
    }
    put(id_print(&arena, &attempt->attemptid->base), arena_pack(&arena, &attempt->base));
}

static void put_token(int number)
{
    Yarn__RMDelegationTokenIdentifierData *token = NEW(rmdelegation_token_identifier_data);
    Yarn__YARNDelegationTokenIdentifier *identifier = token->token_identifier = NEW(yarndelegation_token_identifier);
    MESSAGE_SET(identifier, owner, TEXT("user%ld", below(USERS)));
    MESSAGE_SET(identifier, renewer, TEXT("yarn"));
    MESSAGE_SET(identifier, issuedate, STORED + number);
    MESSAGE_SET(identifier, maxdate, YEAR_2100);
    MESSAGE_SET(identifier, sequencenumber, number);
    MESSAGE_SET(identifier, masterkeyid, 1);
    MESSAGE_SET(token, renewdate, YEAR_2100 - lrand48());
    put(TEXT("RMDelegationToken_%d", number), arena_pack(&arena, &token->base));
}

static void put_reservation(int number)
{
    Yarn__ReservationAllocationState *reservation = NEW(reservation_allocation_state);
    Yarn__ResourceAllocationRequest *interval = NEW(resource_allocation_request);
    Yarn__ReservationDefinition *definition = reservation->reservation_definition = NEW(reservation_definition);
    Yarn__ReservationRequests *stages = definition->reservation_requests = NEW(reservation_requests);
    Yarn__ReservationRequest *stage = NEW(reservation_request);
    int64_t start = YEAR_2100 + number * HOUR_MS + below(HOUR_MS);
    stage->capability = interval->resource = resource_new(&arena, 1024, 1);
    MESSAGE_SET(stage, duration, HOUR_MS);
    MESSAGE_SET(reservation, user, TEXT("user%ld", below(USERS)));
    MESSAGE_SET(reservation, start_time, MESSAGE_SET(interval, start_time, MESSAGE_SET(definition, arrival, start)));
    MESSAGE_SET(reservation, end_time,
                MESSAGE_SET(interval, end_time, MESSAGE_SET(definition, deadline, start + HOUR_MS)));
    ARENA_APPEND(&arena, stages->reservation_resources, stages->n_reservation_resources, stage);
    ARENA_APPEND(&arena, reservation->allocation_requests, reservation->n_allocation_requests, interval);
    put(TEXT("reservation_%ld_%04d", STORED, number), arena_pack(&arena, &reservation->base))->plan = "root.planned";
}

static void fill_history(struct bobbin *client, int count)
{
    for (int number = 1; number <= count; number++, make_room(client)) {
        Yarn__ApplicationId *id = application_id_new(&arena, REMOVED, number);
        put_app(id, 0);
        put_attempt(id, 0, false);
        put(id_print(&arena, &id->base), (bytes){0})->action = BOBBIN_REMOVE;
    }
}

void fill_store(struct bobbin *client, char **operands)
{
    static const uint8_t key[] = {1, 0x8a, 0x04, 0, 0, 0, 0, 0, 1, 7}; /* Its id, expiry, length and one byte. */
    int apps = number_in(operands[1]), live = number_in(operands[2]), last_files = number_in(operands[5]);
    srand48(number_in(operands[0]));
    MUST(bobbin_claim, client, "a ResourceManager", 0);
    put(TEXT("DelegationKey_1"), bytes_of(key, sizeof key));
    for (int number = 1; number <= apps; number++, make_room(client)) {
        Yarn__ApplicationId *id = application_id_new(&arena, STORED, number);
        bool is_live = number > apps - live;
        put_app(id, number == apps ? last_files : is_live ? 1 + below(FILES_MAX) : 0);
        put_attempt(id, (apps - number) % live, is_live);
    }
    for (int number = 1; number <= number_in(operands[3]); number++, make_room(client))
        put_token(number);
    for (int number = 1; number <= number_in(operands[4]); number++, make_room(client))
        put_reservation(number);
    fill_history(client, 1 + apps / 10);
    send_batch(client);
}

/* Node N runs the containers of the Nth app from the end, if that is live. */
void fill_cluster(struct bobbin *client, char **operands)
{
    int apps = number_in(operands[0]), live = number_in(operands[1]);
    for (int number = 0; number < number_in(operands[2]); number++) {
        struct bobbin_container containers[CONTAINERS_EACH];
        for (int i = 0; i < CONTAINERS_EACH; i++)
            containers[i] = (struct bobbin_container){
                .id = arena_printf(&arena, "container_%ld_%04d_01_%06d", STORED, apps - number, i + 1),
                .size = {.memory_mb = 1024, .vcores = 1},
            };
        struct bobbin_node_info info = {
            .total = {.memory_mb = 128 << 10, .vcores = 128},
            .rack = arena_printf(&arena, "/rack%d", number / 40),
            .containers = containers,
            .container_count = number < live ? CONTAINERS_EACH : 0,
        };
        struct bobbin_node *node;
        struct bobbin_to_node answer;
        MUST(bobbin_node_open, client, arena_printf(&arena, NODE_FORMAT ":%d", number, PORT), &node);
        MUST(bobbin_node_register, node, &info, &answer);
        EXPECT(answer.order == BOBBIN_CONTINUE);
        bobbin_node_close(node);
        arena_reset(&arena);
    }
}
