/* The records that are set aside: why each is there, and what to do about it. A row is the record as it was stored, so
 * its seal tells damage from a quarantine. A repair puts a mark after the rows that it makes. */
#include "store/internal.h"

#include <inttypes.h>

#define REPAIR_MARK bytes_of_text("(repair)")

enum { ROW_OVERHEAD = 512 };

bytes aside_mark(bytes sealed, struct arena *arena)
{
    uint8_t *row = arena_alloc(arena, sealed.len + REPAIR_MARK.len);
    if (sealed.len > 0)
        memcpy(row, sealed.data, sealed.len);
    memcpy(row + sealed.len, REPAIR_MARK.data, REPAIR_MARK.len);
    return bytes_of(row, sealed.len + REPAIR_MARK.len);
}

enum aside_cause aside_cause(bytes key, bytes row, bytes *sealed)
{
    *sealed = row;
    if (seal_is_intact(key, row))
        return ASIDE_BY_HAND;
    if (row.len < REPAIR_MARK.len || row.len > 2 * BOBBIN_RECORD_MAX ||
        !bytes_start_with(bytes_of(row.data + row.len - REPAIR_MARK.len, REPAIR_MARK.len), REPAIR_MARK))
        return ASIDE_DAMAGED;
    sealed->len -= REPAIR_MARK.len;
    return seal_is_intact(key, *sealed) ? ASIDE_DOUBTFUL : ASIDE_LOST;
}

static bool holds_its_app_back(struct store *store, bytes key)
{
    return key_kind(key) == BOBBIN_ATTEMPT && damage_holds_back(store, key_app(key));
}

enum aside_cause aside_explain(struct store *store, bytes key, bytes row, struct bobbin_error *error)
{
    static const char *const states[] = {
        [ASIDE_BY_HAND] = "is quarantined",
        [ASIDE_DAMAGED] = "is damaged and set aside",
        [ASIDE_DOUBTFUL] = "may be out of date or removed, and a repair set it aside",
        [ASIDE_LOST] = "was lost before a repair",
    };
    enum aside_cause cause = aside_cause(key, row, &(bytes){0});
    const char *way_back =
        cause == ASIDE_BY_HAND || cause == ASIDE_DOUBTFUL ? "`bobbin quarantine restore` brings it back, and " : "";
    if (holds_its_app_back(store, key))
        error_format(error, BOBBIN_DAMAGED, "%s %s, so its live app is not loaded. %s`bobbin remove %s` discards both",
                     KEY_SHOWN(key), states[cause], way_back, KEY_SHOWN(key_app(key)));
    else
        error_format(error, BOBBIN_DAMAGED, "%s %s. %s`bobbin remove` discards it", KEY_SHOWN(key), states[cause],
                     way_back);
    return cause;
}

void aside_list_alarms(struct store *store, size_t limit, struct arena *arena, struct store_findings *findings)
{
    uint64_t listed = 0;
    struct scan scan = scan_begin(&store->tables, TABLE_ASIDE, (bytes){0}, (bytes){0});
    for (; listed < limit && listed < store->state->set_aside && scan_next(&scan); listed++) {
        struct bobbin_error line;
        aside_explain(store, scan.key, scan.value, &line);
        ARENA_APPEND(arena, findings->lines, findings->count, arena_printf(arena, "%s", line.message));
    }
    scan_end(&scan);
    if (listed < store->state->set_aside)
        ARENA_APPEND(arena, findings->lines, findings->count,
                     arena_printf(arena, "%" PRIu64 " more records are set aside. `bobbin quarantine list` names them",
                                  store->state->set_aside - listed));
}

static enum bobbin_code visit_row(struct store *store, bytes key, bytes row, struct aside_visitor visitor, size_t *size,
                                  struct bobbin_error *error)
{
    bytes sealed;
    struct aside_record record = {key_decode(key), aside_cause(key, row, &sealed), holds_its_app_back(store, key), {0}};
    record.value = unseal_remains(&store->sealer, sealed);
    *size += record.value.len + ROW_OVERHEAD;
    return record.id.kind == BOBBIN_ANY_KIND ? BOBBIN_OK : visitor.visit(visitor.context, &record, error);
}

enum bobbin_code store_list_aside(struct store *store, const struct record_id *id, bytes *cursor, struct arena *arena,
                                  struct aside_visitor visitor, struct bobbin_error *error)
{
    struct key prefix_buffer, buffer;
    if (cursor->len > KEY_MAX)
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a list of what is set aside");
    bytes prefix = id == NULL ? (bytes){0} : key_encode(id, &prefix_buffer), key = *cursor, row;
    enum bobbin_code code = BOBBIN_OK;
    for (size_t size = 0;
         code == BOBBIN_OK && size < PAGE_TARGET && rows_next(store, TABLE_ASIDE, prefix, &buffer, &key);) {
        if (tables_get(&store->tables, TABLE_ASIDE, key, &row))
            code = visit_row(store, key, row, visitor, &size, error);
    }
    *cursor = arena_bytes(arena, key);
    return code == BOBBIN_OK ? store_fault(store, error) : code;
}
