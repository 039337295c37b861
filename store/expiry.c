/* Choosing summaries to erase. Only the leader does that, and its entry names each, so the members agree.
 *
 * There is no index by time. A pass goes through history in small steps and notes the oldest summary that it leaves,
 * and the next pass begins a while after that one has expired. */
#include "store/history.h"

#include "base/log.h"
#include "base/text.h"
#include "store/internal.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    ROWS_PER_STEP = 500,
    GRACE_MAX_MS = 3600 * 1000, /* So that each pass has many to erase, and a mistake can be put right. */
    QUOTA_SHARES = 4,           /* History may take as much as one of them. */
};

Store__Entry *history_new_erasure(struct arena *arena)
{
    Store__Entry *entry = ARENA_NEW(arena, Store__Entry, STORE__ENTRY__INIT);
    entry->kind = STORE__ENTRY__KIND__FORGET;
    return entry;
}

static void erase(Store__Entry *erasure, bytes key, struct arena *arena)
{
    struct record_id id = key_decode(key);
    if (id.kind == KIND_SUMMARY)
        ARENA_APPEND(arena, erasure->changes, erasure->n_changes, store_prepare_remove(&id, arena));
}

bool history_add_erasure(struct store *store, const struct record_id *app, Store__Entry *erasure, struct arena *arena)
{
    struct key buffer;
    bytes key = key_encode(app, &buffer);
    if (app->kind != BOBBIN_APP || !history_holds(store, key))
        return false;
    erase(erasure, key_as(KIND_SUMMARY, key, &buffer), arena);
    return true;
}

static void evict_lowest(struct store *store, uint64_t excess, Store__Entry *erasure, struct arena *arena)
{
    struct key buffer;
    bytes prefix = key_of_kind(KIND_SUMMARY, &buffer);
    struct scan scan = scan_begin(&store->tables, TABLE_RECORDS, prefix, prefix);
    for (size_t rows = 0; excess > 0 && rows < ROWS_PER_STEP && scan_next(&scan); rows++) {
        excess -= MIN(excess, tally_of_record(scan.key, scan.value).size);
        erase(erasure, scan.key, arena);
    }
    scan_end(&scan);
}

struct history_sweep history_sweep_begin(const struct store *store, int64_t now_ms)
{
    return (struct history_sweep){
        .began_ms = now_ms, .first_keep_ms = store->state->history_ms, .first_bytes = store->totals.history_size};
}

void history_sweep_retry(struct history_sweep *sweep)
{
    sweep->next.len = 0;
    sweep->has_passed = false;
}

static int64_t grace_of(uint64_t keep_ms)
{
    return (int64_t)MIN(keep_ms / 10, GRACE_MAX_MS);
}

/* For how much longer the sweep spares summaries. Nobody turns history off by a slip of the finger. */
static int64_t stay_ms(const struct store *store, const struct history_sweep *sweep, int64_t now_ms)
{
    uint64_t keep_ms = store->state->history_ms;
    return keep_ms == 0 ? 0 : MAX(sweep->began_ms + grace_of(MAX(keep_ms, sweep->first_keep_ms)) - now_ms, 0);
}

static bool is_due(const struct store *store, const struct history_sweep *sweep, int64_t now_ms)
{
    if (sweep->next.len > 0 || !sweep->has_passed)
        return true;
    return stay_ms(store, sweep, now_ms) == 0 &&
           sweep->oldest_ms <= history_cutoff_ms(store, now_ms - grace_of(store->state->history_ms));
}

/* INT64_MIN for a damaged one. */
static int64_t kept_since_ms(struct store *store, bytes key, bytes sealed, int64_t now_ms)
{
    bytes value;
    if (unseal(&store->sealer, key, sealed, &value))
        return history_kept_since_ms(store, value, now_ms);
    log_line(LOG_WARNING, "%s is damaged, and will be erased", KEY_SHOWN(key));
    return INT64_MIN;
}

static void end_pass(const struct store *store, struct history_sweep *sweep, int64_t now_ms)
{
    uint64_t all = store->totals.records[KIND_SUMMARY];
    sweep->oldest_ms = sweep->oldest_seen_ms;
    sweep->has_passed = true;
    if (sweep->spared > all / 2)
        log_line(LOG_WARNING,
                 "%" PRIu64 " of the %" PRIu64 " summaries in history have expired, and will be erased in %" PRId64
                 " s. If --keep-history or the clock is wrong, put it right and restart before then",
                 sweep->spared, all, stay_ms(store, sweep, now_ms) / 1000);
}

static void advance(struct store *store, struct history_sweep *sweep, int64_t now_ms, Store__Entry *erasure,
                    struct arena *arena)
{
    struct key buffer;
    bytes prefix = key_of_kind(KIND_SUMMARY, &buffer);
    if (sweep->next.len == 0) {
        key_copy(prefix, &sweep->next);
        sweep->oldest_seen_ms = now_ms;
        sweep->spared = 0;
    }
    struct scan scan = scan_begin(&store->tables, TABLE_RECORDS, prefix, key_bytes(&sweep->next));
    bool more;
    for (size_t rows = 0; (more = scan_next(&scan)) && rows < ROWS_PER_STEP; rows++) {
        int64_t since_ms = kept_since_ms(store, scan.key, scan.value, now_ms);
        bool has_expired = since_ms <= history_cutoff_ms(store, now_ms);
        if (since_ms == INT64_MIN || (has_expired && stay_ms(store, sweep, now_ms) == 0)) {
            erase(erasure, scan.key, arena);
        } else {
            sweep->oldest_seen_ms = MIN(sweep->oldest_seen_ms, since_ms);
            sweep->spared += has_expired;
        }
    }
    key_copy(more ? scan.key : (bytes){0}, &sweep->next);
    scan_end(&scan);
    if (!more)
        end_pass(store, sweep, now_ms);
}

/* The bytes that must go now. */
static uint64_t weigh(const struct store *store, struct history_sweep *sweep, int64_t now_ms)
{
    uint64_t size = store->totals.history_size, limit = store->state->quota_bytes / QUOTA_SHARES;
    if (size > limit && !sweep->has_warned)
        log_line(LOG_WARNING, "history has reached its limit of %s, so the lowest ids go early. Raise --quota",
                 SIZE_SHOWN(limit));
    sweep->has_warned |= size > limit;
    return size - MIN(size, stay_ms(store, sweep, now_ms) > 0 ? MAX(limit, sweep->first_bytes) : limit);
}

/* It waits for whatever is copying the store, which would have to keep or mirror each row that is erased. */
Store__Entry *history_sweep_step(struct store *store, struct history_sweep *sweep, int64_t now_ms, struct arena *arena)
{
    if (history_is_empty(store) || store->watchers != NULL)
        return NULL;
    uint64_t excess = weigh(store, sweep, now_ms);
    if (excess == 0 && !is_due(store, sweep, now_ms))
        return NULL;
    Store__Entry *erasure = history_new_erasure(arena);
    if (excess > 0)
        evict_lowest(store, excess, erasure, arena);
    else
        advance(store, sweep, now_ms, erasure, arena);
    return erasure->n_changes > 0 ? erasure : NULL;
}
