/* Changes to the records table, each with its effect on the tallies. */
#include "store/internal.h"

/* What a damaged record once added to the sums of values is unknown, so without it they are counted afresh. */
static void adjust_tally(struct store *store, enum table table, bytes prefix, struct tally difference, bool recount)
{
    struct tally before = tally_get(&store->tables, table, prefix);
    if (table == TABLE_LIVE && before.records == 0)
        return;
    struct tally after = tally_add(before, difference);
    if (recount) {
        struct tally counted = tally_count(&store->tables, prefix);
        after.value_sum = counted.value_sum;
        after.size = counted.size;
    }
    tally_replace(&store->tables, table, prefix, before, after, &store->totals);
}

void rows_tell_watchers(struct store *store, bytes key)
{
    for (struct watcher *watcher = store->watchers; watcher != NULL; watcher = watcher->next)
        watcher->before_change(watcher, key);
}

/* Within one transaction LMDB overwrites a large value in place, and keeps all its pages however small the new one. */
static bool would_waste_pages(bytes old, bytes sealed)
{
    enum { LARGE_VALUE = 2000 };
    return old.len > LARGE_VALUE && sealed.len < old.len - old.len / 4;
}

/* An empty `sealed` removes the record, which must be there. Returns whether it was. */
static bool replace(struct store *store, bytes key, bytes sealed)
{
    struct tally difference = sealed.len > 0 ? tally_of_record(key, sealed) : (struct tally){0};
    bool was_damaged = false;
    bytes old;
    rows_tell_watchers(store, key);
    bool existed = tables_get(&store->tables, TABLE_RECORDS, key, &old);
    if (existed) {
        difference = tally_subtract(difference, tally_of_record(key, old));
        was_damaged = !seal_is_intact(key, old);
    }
    if (sealed.len == 0 || (existed && would_waste_pages(old, sealed)))
        tables_delete(&store->tables, TABLE_RECORDS, key);
    if (sealed.len > 0)
        tables_put(&store->tables, TABLE_RECORDS, key, sealed);
    adjust_tally(store, TABLE_RUNS, key_run(key), difference, was_damaged);
    if (key.data[0] == BOBBIN_APP)
        adjust_tally(store, TABLE_LIVE, key_app(key), difference, was_damaged);
    return existed;
}

/* An app that comes back to life may have lost attempts to damage, which counting them would hide. */
static void set_live(struct store *store, bytes app, bool live, bool is_new)
{
    struct tally before = tally_get(&store->tables, TABLE_LIVE, app);
    if (live == (before.records != 0))
        return;
    struct tally after = live ? tally_count(&store->tables, app) : (struct tally){0};
    after.key_sum += live && !is_new && !damage_is_known(&store->tables, key_run(app));
    tally_replace(&store->tables, TABLE_LIVE, app, before, after, &store->totals);
}

static void discard_aside(struct store *store, bytes key)
{
    rows_tell_watchers(store, key);
    tables_delete(&store->tables, TABLE_ASIDE, key);
    store->state->set_aside--;
}

void rows_put(struct store *store, bytes key, bytes value, bool live)
{
    rows_put_sealed(store, key, seal(&store->sealer, key, value), live);
}

void rows_put_sealed(struct store *store, bytes key, bytes sealed, bool live)
{
    bool existed = replace(store, key, sealed);
    if (key_kind(key) == BOBBIN_APP)
        set_live(store, key, live, !existed);
    if (key_kind(key) == BOBBIN_APP && !existed && history_holds(store, key))
        replace(store, key_as(KIND_SUMMARY, key, &(struct key){0}), (bytes){0});
    if (store->state->set_aside > 0 && tables_get(&store->tables, TABLE_ASIDE, key, NULL))
        discard_aside(store, key);
}

/* A key is a prefix of what belongs to it, except that one plan's name may be a prefix of another's. */
bool rows_next(struct store *store, enum table table, bytes prefix, struct key *buffer, bytes *key)
{
    struct key before_buffer;
    bytes before = key_copy(*key, &before_buffer);
    *key = tables_key_from(&store->tables, table, prefix, before, true, buffer);
    bool ascends = bytes_compare(*key, before) > 0; /* Damaged keys could lead in a circle. */
    if (!ascends || (key->len != prefix.len && key_decode(prefix).plan.len > 0))
        key->len = 0;
    return key->len > 0;
}

void rows_remove(struct store *store, bytes prefix)
{
    struct key copy;
    for (bytes key = {0}; rows_next(store, TABLE_RECORDS, prefix, &copy, &key); key.len = 0)
        replace(store, key, (bytes){0});
    for (bytes key = {0}; store->state->set_aside > 0 && rows_next(store, TABLE_ASIDE, prefix, &copy, &key);
         key.len = 0)
        discard_aside(store, key);
}

void rows_remove_all(struct store *store)
{
    rows_tell_watchers(store, (bytes){0});
    for (enum table table = TABLE_RECORDS; table < TABLE_COUNT; table++)
        tables_clear(&store->tables, table);
    store->totals = (struct totals){0};
    store->state->set_aside = 0;
}

void rows_set_aside(struct store *store, bytes key)
{
    bytes sealed;
    rows_tell_watchers(store, key);
    if (!tables_get(&store->tables, TABLE_RECORDS, key, &sealed))
        return;
    tables_put(&store->tables, TABLE_ASIDE, key, sealed);
    store->state->set_aside++;
    replace(store, key, (bytes){0});
    if (key_kind(key) == BOBBIN_APP)
        set_live(store, key, false, false);
}
