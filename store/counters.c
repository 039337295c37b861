#include "store/counters.h"

#include "base/system.h"
#include "records/attempts.pb-c.h"
#include "records/cluster.pb-c.h"
#include "records/codec.h"
#include "records/ids.h"
#include "records/message.h"
#include "records/security.pb-c.h"
#include "store/internal.h"

#include <sys/param.h>

enum {
    CLAIM_MARGIN = 1000,
    EPOCH_MARGIN = 1000,
    SECONDS_PER_EPOCH = 60,
    EPOCH_END = 1 << 23, /* From here on a container's id is negative, and its text shows no epoch. */
    SHARE_OF_RANGE = 10,
    SEQUENCE_MARGIN = 1000000,
    TOKENS_PER_SECOND = 10,
    AGE_MAX_S = 365 * 24 * 3600,
};

/* NULL unless it is intact. */
static void *unpack_row(struct store *store, bytes key, bytes sealed, struct arena *arena)
{
    bytes value;
    ProtobufCMessage *record;
    arena_reset(arena);
    bool intact = unseal(&store->sealer, key, sealed, &value) &&
                  record_unpack(key_kind(key), value, arena, &record, &(struct bobbin_error){0}) == BOBBIN_OK;
    return intact ? record : NULL;
}

static void *unpack_single(struct store *store, enum bobbin_kind kind, struct arena *arena)
{
    struct key buffer;
    bytes key = key_encode(&(struct record_id){.kind = kind}, &buffer), sealed;
    return tables_get(&store->tables, TABLE_RECORDS, key, &sealed) ? unpack_row(store, key, sealed, arena) : NULL;
}

/* 0 if no attempt has had a master. */
static int64_t epoch_after_attempts(struct store *store, struct arena *arena)
{
    struct key buffer;
    bytes prefix = key_of_kind(BOBBIN_ATTEMPT, &buffer);
    int64_t unused = 0;
    struct scan scan = scan_begin(&store->tables, TABLE_RECORDS, prefix, prefix);
    while (scan_next(&scan)) {
        const Yarn__ApplicationAttemptStateData *attempt =
            key_kind(scan.key) == BOBBIN_ATTEMPT ? unpack_row(store, scan.key, scan.value, arena) : NULL;
        if (attempt != NULL && attempt->master_container != NULL && attempt->master_container->id != NULL)
            unused = MAX(unused, container_id_epoch(attempt->master_container->id) + 1);
    }
    scan_end(&scan);
    return unused;
}

static uint32_t latest_token(struct store *store)
{
    struct key buffer;
    bytes prefix = key_of_kind(BOBBIN_TOKEN, &buffer);
    uint32_t latest = 0;
    struct scan scan = scan_begin(&store->tables, TABLE_RECORDS, prefix, prefix);
    while (scan_next(&scan)) {
        if (seal_is_intact(scan.key, scan.value))
            latest = MAX(latest, (uint32_t)key_decode(scan.key).number);
    }
    scan_end(&scan);
    return latest;
}

struct counters counters_read(struct store *store)
{
    struct arena arena = {0};
    struct counters counters;
    const Yarn__Epoch *epoch = unpack_single(store, BOBBIN_EPOCH, &arena);
    counters.epoch = epoch != NULL ? epoch->epoch : epoch_after_attempts(store, &arena);
    counters.has_epoch = epoch != NULL || counters.epoch > 0;
    const Yarn__TokenSequence *sequence = unpack_single(store, BOBBIN_TOKEN_SEQUENCE, &arena);
    counters.sequence = sequence != NULL ? (uint32_t)sequence->sequence_number : latest_token(store);
    arena_free(&arena);
    return counters;
}

static int64_t age_in_seconds(struct counter_terms terms)
{
    return MIN(MAX(terms.age_ms / 1000, 0), AGE_MAX_S);
}

/* A range wraps, so a long step would land among the epochs that were used last. */
static int64_t epoch_ahead(int64_t epoch, struct counter_terms terms)
{
    uint64_t margin = EPOCH_MARGIN + age_in_seconds(terms) / SECONDS_PER_EPOCH;
    uint64_t base = terms.epoch_base, range = terms.epoch_range;
    if (range > 0)
        return (int64_t)(base + (epoch - base + MIN(margin, MAX(range / SHARE_OF_RANGE, 1))) % range);
    return (int64_t)(epoch + (epoch < EPOCH_END ? MIN(margin, (EPOCH_END - (uint64_t)epoch) / 2) : margin));
}

static void put_single(struct store *store, enum bobbin_kind kind, const ProtobufCMessage *record)
{
    struct arena arena = {0};
    struct key buffer;
    rows_put(store, key_encode(&(struct record_id){.kind = kind}, &buffer), record_pack(kind, record, &arena), false);
    arena_free(&arena);
}

void counters_advance_epoch(struct counters *counters, struct counter_terms terms, struct store *store)
{
    counters->epoch = epoch_ahead(MAX(counters->epoch, terms.epoch_base), terms);
    Yarn__Epoch record = YARN__EPOCH__INIT;
    MESSAGE_SET(&record, epoch, counters->epoch);
    put_single(store, BOBBIN_EPOCH, &record.base);
}

void counters_advance_sequence(struct counters *counters, struct counter_terms terms, struct store *store)
{
    counters->sequence += SEQUENCE_MARGIN + (uint32_t)age_in_seconds(terms) * TOKENS_PER_SECOND;
    Yarn__TokenSequence record = YARN__TOKEN_SEQUENCE__INIT;
    record.sequence_number = (int32_t)counters->sequence;
    put_single(store, BOBBIN_TOKEN_SEQUENCE, &record.base);
}

void counters_advance_generation(uint64_t generation, bool by_client, struct store *store)
{
    Store__State *state = store->state;
    state->generation = generation_after(generation, CLAIM_MARGIN, (uint32_t)system_random());
    state_set_holder(state, NULL, 0);
    if (!by_client)
        MESSAGE_SET(state, scheduler_generation, state->generation);
}
