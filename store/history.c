/* Making summaries, and the setting that says for how long. */
#include "store/history.h"

#include "records/message.h"
#include "records/summary.h"
#include "store/internal.h"

bool history_is_empty(const struct store *store)
{
    return store->totals.records[KIND_SUMMARY] == 0;
}

/* The setting's presence decides the store's format, so it goes only with the last summary. */
void history_set(struct store *store, uint64_t keep_ms)
{
    store->state->history_ms = keep_ms;
    store->state->has_history_ms = keep_ms > 0 || !history_is_empty(store);
}

int64_t history_cutoff_ms(const struct store *store, int64_t now_ms)
{
    return store->state->history_ms == 0 ? INT64_MAX : now_ms - (int64_t)store->state->history_ms;
}

/* No app is removed before it finishes, so a later finish shows that this server's clock was behind. One that is yet to
 * come shows only that the RM's is ahead. */
int64_t history_kept_since_ms(const struct store *store, bytes summary, int64_t now_ms)
{
    int64_t since_ms = summary_removal_time(summary);
    if (since_ms > history_cutoff_ms(store, now_ms)) /* Unpacking is slow, and would change nothing yet. */
        return since_ms;
    struct arena arena = {0};
    const Summary__App *app = arena_unpack(&arena, &summary__app__descriptor, summary);
    if (app != NULL && app->finish_time > since_ms && app->finish_time <= now_ms)
        since_ms = app->finish_time;
    arena_free(&arena);
    return since_ms;
}

bool history_holds(struct store *store, bytes app)
{
    struct key buffer;
    return !history_is_empty(store) &&
           tables_get(&store->tables, TABLE_RECORDS, key_as(KIND_SUMMARY, app, &buffer), NULL);
}

static bool changes_app(const Store__Change *change, Store__Change__Action action)
{
    return change->action == action && key_kind(change->key) == BOBBIN_APP;
}

void history_stamp(const struct store *store, Store__Entry *entry, int64_t now_ms)
{
    for (size_t i = 0; i < entry->n_changes && store->state->history_ms > 0; i++) {
        if (changes_app(entry->changes[i], STORE__CHANGE__ACTION__REMOVE))
            MESSAGE_SET(entry, removal_time, now_ms);
    }
}

bool history_is_in(const Store__Frame *frame)
{
    for (size_t i = 0; i < frame->n_entries; i++) {
        const Store__Entry *entry = frame->entries[i];
        if (entry->has_removal_time || entry->has_history_ms || entry->kind == STORE__ENTRY__KIND__FORGET)
            return true;
    }
    return false;
}

struct demand history_demand(struct store *store, const Store__Entry *entry, const Store__Change *change,
                             struct demand demand)
{
    if (entry->has_removal_time && changes_app(change, STORE__CHANGE__ACTION__REMOVE))
        return demand_add(demand, change->key.len + SUMMARY_KEPT_MAX);
    bool drops_summary = changes_app(change, STORE__CHANGE__ACTION__PUT) && history_holds(store, change->key);
    return drops_summary ? demand_add(demand, change->key.len) : demand;
}

void history_give_way(struct store *store, Store__Entry **entries, size_t count)
{
    struct demand demand = write_demand(store, entries, count);
    bool fits = !space_is_full(&store->space, demand) && space_is_likely(&store->space, demand);
    for (size_t i = 0; i < count; i++)
        entries[i]->has_removal_time &= fits;
}

/* NULL if the app is absent or damaged. A member that meets damage will copy the others, whose summary is whole. */
static Summary__App *summarise(struct store *store, bytes app, struct arena *arena)
{
    Summary__App *summary = NULL;
    struct scan scan = scan_begin(&store->tables, TABLE_RECORDS, app, app);
    while (scan_next(&scan)) {
        struct record_id id = key_decode(scan.key);
        bytes value;
        if (!unseal(&store->sealer, scan.key, scan.value, &value))
            damage_is_for_peers(store, scan.key, &(struct bobbin_error){0});
        else if (id.kind == BOBBIN_APP)
            summary = summary_of_app(&id, value, arena);
        else if (summary != NULL)
            summary_add_attempt(summary, &id, value, arena);
    }
    scan_end(&scan);
    return summary;
}

void history_keep(struct store *store, bytes app, int64_t removal_ms)
{
    struct arena arena = {0};
    struct key buffer;
    Summary__App *summary = summarise(store, app, &arena);
    if (summary != NULL && !summary_is_live(summary)) /* Nobody would ever say how a live one ended. */
        rows_put(store, key_as(KIND_SUMMARY, app, &buffer), summary_pack_removed(summary, removal_ms, &arena), false);
    arena_free(&arena);
}
