/* Choosing summaries to erase. Only the leader does that, and its entry names each, so the members agree.
 *
 * There is no index by time. A pass goes through history in small steps and notes the oldest summary that it leaves,
 * and the next pass begins a while after that one has expired. */
#include "store/history.h"

#include "base/log.h"
#include "base/text.h"
#include "records/summary.h"
#include "store/internal.h"

#include <sys/param.h>

enum {
    ROWS_PER_STEP = 500,
    GRACE_MAX_MS = 3600 * 1000, /* So that each pass has many to erase. */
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

static bool is_due(const struct store *store, const struct history_sweep *sweep, int64_t now_ms)
{
    int64_t grace_ms = (int64_t)MIN(store->state->history_ms / 10, GRACE_MAX_MS);
    return sweep->next.len > 0 || sweep->oldest_ms <= history_cutoff_ms(store, now_ms - grace_ms);
}

/* A damaged one counts as older than any. */
static int64_t removal_time_of(struct store *store, bytes key, bytes sealed)
{
    bytes value;
    if (unseal(&store->sealer, key, sealed, &value))
        return summary_removal_time(value);
    log_line(LOG_WARNING, "%s is damaged, and will be erased", KEY_SHOWN(key));
    return INT64_MIN;
}

static void advance(struct store *store, struct history_sweep *sweep, int64_t now_ms, Store__Entry *erasure,
                    struct arena *arena)
{
    struct key buffer;
    bytes prefix = key_of_kind(KIND_SUMMARY, &buffer);
    if (sweep->next.len == 0) {
        key_copy(prefix, &sweep->next);
        sweep->oldest_seen_ms = now_ms;
    }
    struct scan scan = scan_begin(&store->tables, TABLE_RECORDS, prefix, bytes_of(sweep->next.data, sweep->next.len));
    bool more;
    for (size_t rows = 0; (more = scan_next(&scan)) && rows < ROWS_PER_STEP; rows++) {
        int64_t removal_ms = removal_time_of(store, scan.key, scan.value);
        if (removal_ms <= history_cutoff_ms(store, now_ms))
            erase(erasure, scan.key, arena);
        else
            sweep->oldest_seen_ms = MIN(sweep->oldest_seen_ms, removal_ms);
    }
    key_copy(more ? scan.key : (bytes){0}, &sweep->next);
    scan_end(&scan);
    if (!more)
        sweep->oldest_ms = sweep->oldest_seen_ms;
}

Store__Entry *history_sweep_step(struct store *store, struct history_sweep *sweep, int64_t now_ms, struct arena *arena)
{
    uint64_t size = store->totals.history_size, limit = store->state->quota_bytes / QUOTA_SHARES;
    if (history_is_empty(store) || (size <= limit && !is_due(store, sweep, now_ms)))
        return NULL;
    if (size > limit && !sweep->has_evicted)
        log_line(LOG_WARNING, "history has reached its limit of %s, so the lowest ids go early. Raise --quota",
                 SIZE_SHOWN(limit));
    sweep->has_evicted |= size > limit;
    Store__Entry *erasure = history_new_erasure(arena);
    if (size > limit)
        evict_lowest(store, size - limit, erasure, arena);
    else
        advance(store, sweep, now_ms, erasure, arena);
    return erasure->n_changes > 0 ? erasure : NULL;
}
