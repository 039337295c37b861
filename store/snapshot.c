#include "store/snapshot.h"

#include "base/text.h"
#include "store/internal.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

enum { ROW_OVERHEAD = 128 }; /* About the memory for keeping one. It also gives a page of tiny rows an end. */

struct row {
    bytes key, sealed;
    enum table table; /* TABLE_COUNT if there was no such row. */
};

struct store_snapshot {
    struct watcher watcher;
    struct store *store;
    enum snapshot_scope scope;
    void *kept; /* A tsearch tree of the rows that have changed, as they were. */
    struct arena arena;
    size_t kept_bytes, kept_max;
    struct bobbin_error cut_off;
};

static int compare_rows(const void *a, const void *b)
{
    return bytes_compare(((const struct row *)a)->key, ((const struct row *)b)->key);
}

bool store_snapshot_is_cut_off(const struct store_snapshot *snapshot)
{
    return snapshot->cut_off.code != BOBBIN_OK;
}

void store_snapshot_cut_off(struct store_snapshot *snapshot, const char *reason)
{
    if (store_snapshot_is_cut_off(snapshot))
        return;
    error_format(&snapshot->cut_off, BOBBIN_NOT_FOUND, "the snapshot was cut off, because %s. Start again", reason);
    arena_free_tree(snapshot->kept);
    arena_free(&snapshot->arena);
}

/* Damage can give a row any length. One that is set aside may have a mark after its seal. */
static bytes within_reason(bytes sealed)
{
    return bytes_of(sealed.data, MIN(sealed.len, SEALED_MAX + ROW_OVERHEAD));
}

static void keep(struct store_snapshot *snapshot, struct row row)
{
    snapshot->kept_bytes += ROW_OVERHEAD + row.key.len + row.sealed.len;
    if (snapshot->kept_bytes > snapshot->kept_max) {
        char reason[80];
        snprintf(reason, sizeof reason, "over %s of records changed while it was read", SIZE_SHOWN(snapshot->kept_max));
        store_snapshot_cut_off(snapshot, reason);
        return;
    }
    row.key = arena_bytes(&snapshot->arena, row.key);
    row.sealed = arena_bytes(&snapshot->arena, row.sealed);
    must(tsearch(arena_copy(&snapshot->arena, &row, sizeof row), &snapshot->kept, compare_rows));
}

static bool is_in_scope(const struct store_snapshot *snapshot, bytes key)
{
    return snapshot->scope == SNAPSHOT_WITH_HISTORY || key_kind(key) != KIND_SUMMARY;
}

static void before_change(struct watcher *watcher, bytes key)
{
    struct store_snapshot *snapshot = (struct store_snapshot *)watcher;
    struct tables *tables = &snapshot->store->tables;
    struct row row = {.key = key, .table = TABLE_COUNT};
    if (key.len == 0)
        store_snapshot_cut_off(snapshot, "all the records were removed or replaced");
    if (store_snapshot_is_cut_off(snapshot) || !is_in_scope(snapshot, key) ||
        tfind(&row, &snapshot->kept, compare_rows) != NULL)
        return;
    if (tables_get(tables, TABLE_RECORDS, key, &row.sealed))
        row.table = TABLE_RECORDS;
    else if (tables_get(tables, TABLE_ASIDE, key, &row.sealed))
        row.table = TABLE_ASIDE;
    row.sealed = within_reason(row.sealed);
    keep(snapshot, row);
}

struct store_snapshot *store_snapshot_open(struct store *store, enum snapshot_scope scope, size_t kept_max,
                                           struct snapshot_facts *facts)
{
    *facts = (struct snapshot_facts){
        .rows = store->state->set_aside,
        .generation = store->state->generation,
        .quota_bytes = store->state->quota_bytes,
        .reserve_bytes = store->state->reserve_bytes,
        .journal_bytes = store->journal.header.size,
        .by_scheduler = store_claim(store).claimant == CLAIMANT_SCHEDULER,
    };
    if (scope == SNAPSHOT_WITH_HISTORY) {
        facts->has_history = store->state->has_history_ms;
        facts->history_ms = store->state->history_ms;
        facts->rows += facts->summaries = store->totals.records[KIND_SUMMARY];
    }
    for (size_t kind = 0; kind < BOBBIN_KINDS; kind++)
        facts->rows += store->totals.records[kind];
    struct store_snapshot *snapshot = must(malloc(sizeof *snapshot));
    *snapshot = (struct store_snapshot){
        .watcher.before_change = before_change, .store = store, .scope = scope, .kept_max = kept_max};
    LL_PREPEND(store->watchers, &snapshot->watcher);
    return snapshot;
}

void store_snapshot_close(struct store_snapshot *snapshot)
{
    if (snapshot == NULL)
        return;
    LL_DELETE(snapshot->store->watchers, &snapshot->watcher);
    store_snapshot_cut_off(snapshot, "it was closed");
    free(snapshot);
}

/* Reading */

struct successor {
    bytes key;
    const struct row **found;
};

/* A search that never matches passes the next row on its way down. */
static int note_successor(const void *wanted, const void *candidate)
{
    const struct successor *successor = wanted;
    if (bytes_compare(successor->key, ((const struct row *)candidate)->key) >= 0)
        return 1;
    *successor->found = candidate;
    return -1;
}

static const struct row *kept_after(const struct store_snapshot *snapshot, bytes key)
{
    const struct row *found = NULL;
    tfind(&(struct successor){key, &found}, &snapshot->kept, note_successor);
    return found;
}

struct reading {
    struct store_snapshot *snapshot;
    struct arena *arena;
    struct snapshot_page *page;
    size_t size;
    enum table table;
    bytes last; /* The key that has been dealt with in that table; empty at its start. */
};

static enum bobbin_code check_key(struct reading *reading, bytes key, struct bobbin_error *error)
{
    struct tables *tables = &reading->snapshot->store->tables;
    if (key_kind(key) == BOBBIN_ANY_KIND || bytes_compare(key, reading->last) <= 0)
        return error_set(error, BOBBIN_DAMAGED, "%s is damaged: a record's key is garbled. " ADVICE_ON_DAMAGE,
                         tables->path);
    bool enters_run = reading->table == TABLE_RECORDS && !bytes_start_with(reading->last, key_run(key));
    return !enters_run || damage_is_known(tables, key_run(key)) ? BOBBIN_OK
                                                                : damage_explain_run(tables, key_run(key), error);
}

static enum bobbin_code take(struct reading *reading, struct row row, struct bobbin_error *error)
{
    if (check_key(reading, row.key, error) != BOBBIN_OK)
        return error_code(error);
    reading->last = row.key;
    reading->size += ROW_OVERHEAD;
    if (row.table != reading->table)
        return BOBBIN_OK;
    struct snapshot_row taken = {row.key, row.sealed, row.table == TABLE_ASIDE || !seal_is_intact(row.key, row.sealed)};
    if (taken.damaged && row.table == TABLE_RECORDS && damage_is_for_peers(reading->snapshot->store, row.key, error))
        return error_code(error);
    enum bobbin_kind kind = key_kind(row.key);
    if (taken.damaged && row.table == TABLE_RECORDS && kind != KIND_SUMMARY && !damage_can_do_without(kind))
        return damage_explain_record(row.key, error);
    reading->size += row.key.len + row.sealed.len;
    ARENA_APPEND(reading->arena, reading->page->rows, reading->page->count, taken);
    return BOBBIN_OK;
}

static bool next_in_scope(const struct reading *reading, struct scan *scan)
{
    return scan_next(scan) && is_in_scope(reading->snapshot, scan->key);
}

/* Merges the table as it is with the rows that are kept, which win. */
static enum bobbin_code read_table(struct reading *reading, struct bobbin_error *error)
{
    struct scan scan = scan_after(&reading->snapshot->store->tables, reading->table, (bytes){0}, reading->last);
    const struct row *kept = kept_after(reading->snapshot, reading->last);
    bool more = next_in_scope(reading, &scan);
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && (more || kept != NULL) && reading->size < PAGE_TARGET) {
        int order = !more ? -1 : kept == NULL ? 1 : bytes_compare(kept->key, scan.key);
        code = take(reading, order <= 0 ? *kept : (struct row){scan.key, within_reason(scan.value), reading->table},
                    error);
        if (order <= 0)
            kept = kept_after(reading->snapshot, kept->key);
        if (order >= 0)
            more = next_in_scope(reading, &scan);
    }
    scan_end(&scan);
    return code == BOBBIN_OK ? store_fault(reading->snapshot->store, error) : code;
}

/* A cursor is the table's number and the last key. */
static bytes cursor_of(const struct reading *reading)
{
    uint8_t *cursor = arena_alloc(reading->arena, 1 + reading->last.len);
    cursor[0] = reading->table;
    memcpy(cursor + 1, reading->last.data, reading->last.len);
    return bytes_of(cursor, 1 + reading->last.len);
}

enum bobbin_code store_snapshot_read(struct store_snapshot *snapshot, bytes *cursor, struct arena *arena,
                                     struct snapshot_page *page, struct bobbin_error *error)
{
    if (store_snapshot_is_cut_off(snapshot))
        return (*error = snapshot->cut_off).code;
    *page = (struct snapshot_page){0};
    struct reading reading = {snapshot, arena, page, .table = TABLE_ASIDE};
    if (cursor->len > 0) {
        reading.table = cursor->data[0];
        reading.last = bytes_of(cursor->data + 1, cursor->len - 1);
        if ((reading.table != TABLE_ASIDE && reading.table != TABLE_RECORDS) ||
            key_kind(reading.last) == BOBBIN_ANY_KIND)
            return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a snapshot");
    }
    enum bobbin_code code = read_table(&reading, error);
    if (code == BOBBIN_OK && reading.size < PAGE_TARGET && reading.table == TABLE_ASIDE) {
        reading.table = TABLE_RECORDS;
        reading.last = (bytes){0};
        code = read_table(&reading, error);
    }
    *cursor = reading.size < PAGE_TARGET ? (bytes){0} : cursor_of(&reading);
    return code == BOBBIN_DAMAGED && damage_is_for_peers(snapshot->store, (bytes){0}, error) ? error_code(error) : code;
}
