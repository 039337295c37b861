/* A store's figures and alarms. */
#include "store/internal.h"

#include "base/text.h"

enum { ASIDE_LISTED = 20 };

struct store_status store_status(const struct store *store)
{
    const struct space *space = &store->space;
    struct store_status status = {
        .live_apps = store->totals.live_apps,
        .set_aside = store->state->set_aside,
        .record_bytes = store->totals.size,
        .history_ms = store->state->history_ms,
        .history_apps = store->totals.records[KIND_SUMMARY],
        .history_bytes = store->totals.history_size,
        .quota_bytes = store->state->quota_bytes,
        .reserve_bytes = store->state->reserve_bytes,
        .spare_bytes = space_spare_bytes(space),
        .file_bytes = space->file_bytes + store->journal.header.size,
        .free_bytes = space->file_bytes - space->shape.end_bytes + space->shape.free_bytes,
    };
    memcpy(status.records, store->totals.records, sizeof status.records);
    return status;
}

const struct histogram *store_commit_times(const struct store *store)
{
    return &store->commit_us;
}

void store_alarms(struct store *store, struct arena *arena, struct store_findings *alarms)
{
    uint64_t quota = store->state->quota_bytes;
    if (store->space.alarm)
        ARENA_APPEND(arena, alarms->lines, alarms->count,
                     arena_printf(arena, "the disk of %s is full, so new apps and reservations may be refused",
                                  store->tables.path));
    if (store->totals.size >= quota - quota / 10)
        ARENA_APPEND(arena, alarms->lines, alarms->count,
                     arena_printf(arena, "records take %s of a quota of %s, beyond which new apps are refused",
                                  SIZE_SHOWN(store->totals.size), SIZE_SHOWN(quota)));
    aside_list_alarms(store, ASIDE_LISTED, arena, alarms);
}

/* LMDB gives a row a header and a slot in its page. A row that would take half of a page gets pages of its own. */
static uint64_t bytes_of_row(size_t key, size_t value, uint64_t page)
{
    enum { PAGE_HEADER = 16, ROW_HEADER = 10 };
    uint64_t usable = page - PAGE_HEADER, row = ROW_HEADER + key + value;
    if (row <= usable / 2)
        return page / (usable / row);
    return ROW_HEADER + key + sizeof(size_t) + (PAGE_HEADER + value + page - 1) / page * page;
}

/* The small tables are left out, beside the first few pages. */
enum bobbin_code store_measure(struct store *store, bytes *cursor, struct arena *arena, uint64_t *compacted_bytes,
                               struct bobbin_error *error)
{
    enum { ROWS_AT_ONCE = 20000, FIXED_PAGES = 8 };
    uint64_t page = store->space.shape.page_bytes;
    if (cursor->len > KEY_MAX)
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a measurement");
    *compacted_bytes = cursor->len > 0 ? 0 : FIXED_PAGES * page + store->journal.header.size;
    struct scan scan = scan_begin(&store->tables, TABLE_RECORDS, (bytes){0}, *cursor);
    bool more;
    for (size_t rows = 0; (more = scan_next(&scan)) && rows < ROWS_AT_ONCE; rows++)
        *compacted_bytes += bytes_of_row(scan.key.len, scan.value.len, page);
    *cursor = more ? arena_bytes(arena, scan.key) : (bytes){0};
    scan_end(&scan);
    return store_fault(store, error);
}
