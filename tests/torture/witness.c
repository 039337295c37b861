/* A client that writes, reads, claims and renews at random until SIGTERM, and prints what it saw for checker/.
 * Usage: witness URLS CREDENTIALS_FILE NUMBER DEADLINE_MS */
#include "records/message.h"
#include "records/security.pb-c.h"
#include "rpc/client/client.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { KEYS = 4, PADDING_MAX = 3000, PAUSE_MAX_US = 30000, CYCLE_MS = 5000, HUSH_MS = 1500, NS_PER_MS = 1000000 };

/* checker/model.go explains these. */
struct operation {
    int key;
    int64_t value, holder, values[KEYS], lease;
    uint64_t under, generation;
};

static struct bobbin *client;
static struct arena arena;
static struct bobbin_error error;
static uint64_t known; /* The latest generation that it has seen. */
static volatile sig_atomic_t stopping;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static const char *id_of(int key)
{
    return arena_printf(&arena, "RMDelegationToken_%d", key);
}

static enum bobbin_code put(struct operation *op)
{
    static uint8_t padding[PADDING_MAX];
    Yarn__YARNDelegationTokenIdentifier identifier = YARN__YARNDELEGATION_TOKEN_IDENTIFIER__INIT;
    MESSAGE_SET(&identifier, sequencenumber, op->key);
    MESSAGE_SET(&identifier, owner, bytes_of(padding, (size_t)random() % PADDING_MAX));
    Yarn__RMDelegationTokenIdentifierData token = YARN__RMDELEGATION_TOKEN_IDENTIFIER_DATA__INIT;
    token.token_identifier = &identifier;
    MESSAGE_SET(&token, renewdate, op->value);
    bytes value = arena_pack(&arena, &token.base);
    struct bobbin_change change = {BOBBIN_PUT, id_of(op->key), NULL, value.data, value.len, false};
    return bobbin_write(client, &change, 1, &error);
}

static enum bobbin_code note_value(void *context, const struct bobbin_record *record, struct bobbin_error *unused)
{
    (void)unused;
    const Yarn__RMDelegationTokenIdentifierData *token = arena_unpack(
        &arena, &yarn__rmdelegation_token_identifier_data__descriptor, bytes_of(record->value, record->size));
    ((struct operation *)context)->values[token->token_identifier->sequencenumber] = token->renewdate;
    return BOBBIN_OK;
}

static enum bobbin_code get(struct operation *op)
{
    enum bobbin_code code = bobbin_get(client, id_of(op->key), NULL, note_value, op, &error);
    return code == BOBBIN_NOT_FOUND ? BOBBIN_OK : code;
}

/* The records fit in one page, so this reads them at one instant. */
static enum bobbin_code load(struct operation *op)
{
    return bobbin_load(client, BOBBIN_TOKEN, note_value, op, NULL, &error);
}

static enum bobbin_code status(struct operation *op)
{
    struct bobbin_status seen;
    enum bobbin_code code = bobbin_status(client, &seen, &error);
    if (code == BOBBIN_OK) {
        known = op->generation = seen.generation;
        op->holder = atoll(seen.holder);
    }
    return code;
}

/* bobbin_claim would renew and release behind the history's back. */
static enum bobbin_code hold(struct operation *op, Rpc__Request request)
{
    struct exchange exchange = {.request = &request, .arena = &arena};
    bool numbered = request.call_case != RPC__REQUEST__CALL_RENEW;
    enum bobbin_code code = (numbered ? client_call_numbered : client_call)(client, &exchange, &error);
    if (code == BOBBIN_OK) {
        op->generation = exchange.reply->generation;
        op->lease = ((int64_t)exchange.reply->lease_ms - 1) * NS_PER_MS; /* The server's clock drops the fraction. */
        known = op->generation == 0 ? known : op->generation;
    }
    return code;
}

static enum bobbin_code claim(struct operation *op)
{
    Rpc__Claim call = RPC__CLAIM__INIT;
    MESSAGE_SET(&call, name, bytes_of_text(arena_printf(&arena, "%" PRId64, op->value)));
    MESSAGE_SET(&call, if_lapsed, op->under);
    client->generation = 0;
    return hold(op, (Rpc__Request){CALL(CLAIM, claim, &call)});
}

static enum bobbin_code renew(struct operation *op)
{
    return hold(op, (Rpc__Request){CALL(RENEW, renew, EMPTY)});
}

static enum bobbin_code release(struct operation *op)
{
    return hold(op, (Rpc__Request){CALL(RELEASE, release, EMPTY)});
}

/* Whatever names a generation keeps its lease alive, so all witnesses hush at the same times to let it lapse. */
static const struct choice {
    const char *name;
    enum bobbin_code (*make)(struct operation *op);
    bool names_generation;
    int percent[2]; /* As a rule, and in a hush. */
} choices[] = {
    {"write", put, true, {32, 0}},   {"write", put, false, {4, 15}},     {"get", get, true, {5, 0}},
    {"get", get, false, {8, 20}},    {"load", load, true, {5, 0}},       {"load", load, false, {15, 30}},
    {"claim", claim, true, {2, 20}}, {"claim", claim, false, {3, 0}},    {"status", status, false, {20, 15}},
    {"renew", renew, true, {5, 0}},  {"release", release, true, {1, 0}},
};

static const struct choice *choose(void)
{
    bool hush = now_ns() / NS_PER_MS % CYCLE_MS < HUSH_MS;
    const struct choice *choice = choices;
    for (long left = random() % 100; (left -= choice->percent[hush]) >= 0;)
        choice++;
    return choice;
}

/* NULL for a failure that promises to have changed nothing, and tells nothing. */
static const char *outcome_of(enum bobbin_code code)
{
    static const char *const outcomes[BOBBIN_FAILED + 1] = {
        [BOBBIN_OK] = "ok", [BOBBIN_FENCED] = "fenced", [BOBBIN_HELD] = "held", [BOBBIN_OUTCOME_UNKNOWN] = "unknown"};
    if (outcomes[code] == NULL && code != BOBBIN_UNAVAILABLE && code != BOBBIN_FULL) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return outcomes[code];
}

static void operate(int64_t value)
{
    const struct choice *choice = choose();
    struct operation op = {.key = (int)(random() % KEYS), .value = value};
    client->generation = op.under = choice->names_generation ? known : 0;
    int64_t start = now_ns();
    const char *outcome = outcome_of(choice->make(&op));
    if (outcome != NULL)
        printf("{\"call\":\"%s\",\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"outcome\":\"%s\",\"under\":%" PRIu64
               ",\"key\":%d,\"value\":%" PRId64 ",\"generation\":%" PRIu64 ",\"holder\":%" PRId64 ",\"lease\":%" PRId64
               ",\"values\":[%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "]}\n",
               choice->name, start, now_ns(), outcome, op.under, op.key, op.value, op.generation, op.holder, op.lease,
               op.values[0], op.values[1], op.values[2], op.values[3]);
}

static void stop(int signal_number)
{
    stopping = signal_number;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    struct bobbin_options options = {.url = argv[1], .credentials = argv[2], .deadline_ms = (unsigned)atoi(argv[4])};
    int64_t value = atoll(argv[3]) * 1000000;
    srandom((unsigned)value);
    signal(SIGTERM, stop);
    setlinebuf(stdout);
    while (outcome_of(bobbin_connect(&options, &client, &error)) == NULL)
        usleep(PAUSE_MAX_US);
    while (known == 0)
        outcome_of(status(&(struct operation){0}));
    while (!stopping) {
        operate(++value);
        arena_reset(&arena);
        usleep((useconds_t)(random() % PAUSE_MAX_US));
    }
    bobbin_close(client);
    arena_free(&arena);
    return 0;
}
