/* Reads. Each checks the tally of what it reads and then every record's seal, so it gives the truth or an error. */
#include "store/page.h"

enum { RECORD_OVERHEAD = 64 }; /* So that a page of tiny records has an end too. */

/* It goes through the run as its check did, since damage to a neighbour could mislead a search. Only a reservation can
 * be named by less than its whole key. */
static size_t find_records(struct tables *tables, enum table table, const struct record_id *id, bytes wanted,
                           bytes *key, bytes *sealed)
{
    bool any_plan = id->kind == BOBBIN_RESERVATION && id->plan.len == 0;
    size_t count = 0;
    struct scan scan = scan_begin(tables, table, key_run(wanted), key_run(wanted));
    while (scan_next(&scan)) {
        if (any_plan ? bytes_start_with(scan.key, wanted) : bytes_equal(scan.key, wanted)) {
            *key = scan.key;
            *sealed = scan.value;
            count++;
        }
    }
    scan_end(&scan);
    return count;
}

enum bobbin_code store_get(struct store *store, const struct record_id *id, struct store_visitor visitor,
                           struct bobbin_error *error)
{
    struct tables *tables = &store->tables;
    struct key buffer;
    bytes wanted = key_encode(id, &buffer), key, sealed, value;
    if (!damage_is_known(tables, key_run(wanted)))
        return damage_is_for_peers(store, wanted, error) ? error_code(error)
                                                         : damage_explain_run(tables, key_run(wanted), error);
    size_t count = find_records(tables, TABLE_RECORDS, id, wanted, &key, &sealed);
    if (count == 0 && store->state->set_aside > 0 && find_records(tables, TABLE_ASIDE, id, wanted, &key, &sealed) > 0) {
        aside_explain(store, key, sealed, error);
        return BOBBIN_DAMAGED;
    }
    if (tables_fault(tables, error) != BOBBIN_OK)
        return error_code(error);
    if (count == 0)
        return error_set(error, BOBBIN_NOT_FOUND, "the store does not hold %s", KEY_SHOWN(wanted));
    if (count > 1)
        return record_plan_ambiguous(KEY_SHOWN(wanted), count, error);
    if (!unseal(&store->sealer, key, sealed, &value))
        return damage_is_for_peers(store, key, error) ? error_code(error) : damage_explain_record(key, error);
    struct record_id found = key_decode(key);
    return visitor.visit(visitor.context, &found, value, error);
}

/* The latest app that a scan has met. */
struct app {
    bytes key;
    bool is_intact; /* Its seal and those of its attempts have been checked. */
};

static bool is_wanted(struct page *page, struct app app, enum bobbin_kind kind, bytes key)
{
    if (page->kind != BOBBIN_ANY_KIND && page->kind != kind)
        return false;
    if (page->kind == BOBBIN_ATTEMPT || (kind != BOBBIN_APP && kind != BOBBIN_ATTEMPT))
        return true;
    return bytes_equal(key_app(key), app.key) && !damage_holds_back(page->store, app.key);
}

static enum bobbin_code visit_record(struct page *page, struct app app, bytes key, bytes sealed,
                                     struct bobbin_error *error)
{
    struct record_id id = key_decode(key);
    page->size += RECORD_OVERHEAD;
    if (!is_wanted(page, app, id.kind, key))
        return BOBBIN_OK;
    bytes value = sealed;
    bool is_intact = (app.is_intact && bytes_equal(key_app(key), app.key)) || seal_is_intact(key, sealed);
    page->met_damage = !is_intact || (!page->leaves_sealed && !unseal_intact(&page->store->sealer, sealed, &value));
    if (page->met_damage)
        return BOBBIN_OK;
    page->size += key.len + seal_value_size(sealed);
    return page->visitor.visit(page->visitor.context, &id, value, error);
}

/* A live app stands or falls with its attempts, so they are checked before it is handed out. It sets
 * page->met_damage if they fail. */
static bool is_live_and_intact(struct page *page, bytes app)
{
    struct tally live = tally_get(&page->store->tables, TABLE_LIVE, app);
    page->met_damage = live.records != 0 && !tally_holds(&page->store->tables, app, live, true);
    return live.records != 0 && !page->met_damage;
}

/* Reads from page->next until the run ends, the page is full or a record is damaged. Only the first sets *ended; the
 * others leave the unread record's key in page->next. As in find_records, the scan starts with the run. */
static enum bobbin_code read_rest(struct page *page, bytes run, bool *ended, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    struct scan scan = scan_begin(&page->store->tables, TABLE_RECORDS, run, run);
    struct app app = {0};
    bool reached = false;
    page->met_damage = false;
    while (code == BOBBIN_OK && !page->met_damage && !(*ended = !scan_next(&scan))) {
        bool is_app = key_kind(scan.key) == BOBBIN_APP;
        app = is_app ? (struct app){scan.key, false} : app;
        reached = reached || bytes_compare(scan.key, key_bytes(&page->next)) >= 0;
        if (reached && page->size >= PAGE_TARGET)
            break;
        if (reached && is_app)
            app.is_intact = is_live_and_intact(page, app.key);
        if (reached && !page->met_damage)
            code = visit_record(page, app, scan.key, scan.value, error);
    }
    if (!*ended)
        key_copy(scan.key, &page->next);
    scan_end(&scan);
    return code == BOBBIN_OK ? store_fault(page->store, error) : code;
}

static enum bobbin_code read_run(struct page *page, bytes run, bool *ended, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    if (!bytes_start_with(key_bytes(&page->next), run) || page->next.len == run.len) {
        key_copy(run, &page->next);
        while (code == BOBBIN_OK && !damage_absent(&page->store->tables, run, false))
            code = damage_set_aside(page->store, run, error);
    }
    while (code == BOBBIN_OK) {
        code = read_rest(page, run, ended, error);
        if (code != BOBBIN_OK || !page->met_damage)
            break;
        code = damage_set_aside(page->store, run, error);
    }
    return code;
}

/* The tallies lead the way, so that a run which has vanished whole is missed. */
static enum bobbin_code read_page(struct page page, enum bobbin_kind within, bytes *cursor, struct arena *arena,
                                  struct bobbin_error *error)
{
    struct store *store = page.store;
    struct key kind_buffer, run_buffer;
    bytes prefix = key_of_kind(within, &kind_buffer);
    if (cursor->len > KEY_MAX || (cursor->len > 0 && !bytes_start_with(*cursor, prefix)))
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a load of this kind");
    enum bobbin_code code = BOBBIN_OK;
    if (cursor->len == 0)
        code = tally_all(&store->tables, store->totals.digest, &(struct totals){0}, error);
    if (code == BOBBIN_DAMAGED && damage_is_for_peers(store, (bytes){0}, error))
        return error_code(error);

    bytes from = key_copy(cursor->len > 0 ? *cursor : prefix, &page.next);
    bytes run = tables_key_from(&store->tables, TABLE_RUNS, prefix, key_run(from), false, &run_buffer);
    bool ended = true;
    while (code == BOBBIN_OK && run.len > 0 && run.data[0] != KIND_SUMMARY && ended) {
        code = read_run(&page, run, &ended, error);
        run = tables_key_from(&store->tables, TABLE_RUNS, prefix, run, true, &run_buffer);
    }
    *cursor = ended ? (bytes){0} : arena_bytes(arena, key_bytes(&page.next));
    return code == BOBBIN_OK ? store_fault(store, error) : code;
}

enum bobbin_code store_load(struct store *store, enum bobbin_kind kind, bytes *cursor, struct arena *arena,
                            struct store_visitor visitor, struct bobbin_error *error)
{
    return read_page((struct page){.store = store, .kind = kind, .visitor = visitor}, kind, cursor, arena, error);
}

enum bobbin_code page_read_all(struct store *store, enum bobbin_kind within, struct store_visitor visitor,
                               struct bobbin_error *error)
{
    struct page page = {.store = store, .kind = BOBBIN_ANY_KIND, .visitor = visitor};
    struct arena arena = {0};
    bytes cursor = {0};
    enum bobbin_code code;
    do
        code = read_page(page, within, &cursor, &arena, error);
    while (code == BOBBIN_OK && cursor.len > 0);
    arena_free(&arena);
    return code;
}

enum bobbin_code store_load_work(struct store *store, struct store_visitor visitor, struct bobbin_error *error)
{
    enum bobbin_code code = page_read_all(store, BOBBIN_APP, visitor, error);
    return code == BOBBIN_OK ? page_read_all(store, BOBBIN_RESERVATION, visitor, error) : code;
}

enum bobbin_code page_read_checked_app(struct page *page, bytes key, struct bobbin_error *error)
{
    struct tables *tables = &page->store->tables;
    struct scan scan = scan_begin(tables, TABLE_RECORDS, key, key);
    struct app app = {.is_intact = true};
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && !page->met_damage && scan_next(&scan)) {
        app.key = key_kind(scan.key) == BOBBIN_APP ? key : app.key;
        code = visit_record(page, app, scan.key, scan.value, error);
    }
    scan_end(&scan);
    if (code != BOBBIN_OK)
        return code;
    return page->met_damage ? damage_explain_run(tables, key_run(key), error) : tables_fault(tables, error);
}

enum bobbin_code page_read_live_app(struct page *page, bytes key, struct bobbin_error *error)
{
    while (!is_live_and_intact(page, key) && page->met_damage) {
        if (damage_set_aside(page->store, key_run(key), error) != BOBBIN_OK)
            return error_code(error);
    }
    return page_read_checked_app(page, key, error);
}

/* Reads the live apps beyond page->next, up to one that is damaged or finds the page full. It leaves that one's key in
 * page->next, or else empties it. */
static enum bobbin_code read_intact_live_apps(struct page *page, struct bobbin_error *error)
{
    struct tables *tables = &page->store->tables;
    struct scan live = scan_after(tables, TABLE_LIVE, (bytes){0}, key_bytes(&page->next));
    enum bobbin_code code = BOBBIN_OK;
    bool more;
    while ((more = scan_next(&live)) && code == BOBBIN_OK && page->size < PAGE_TARGET &&
           tally_holds(tables, live.key, tally_decode(live.value), true))
        code = page_read_checked_app(page, live.key, error);
    key_copy(more ? live.key : (bytes){0}, &page->next);
    scan_end(&live);
    return code;
}

enum bobbin_code page_read_live(struct page *page, struct bobbin_error *error)
{
    enum bobbin_code code = read_intact_live_apps(page, error);
    if (code == BOBBIN_OK && page->next.len > 0)
        code = page_read_live_app(page, key_bytes(&page->next), error);
    return code == BOBBIN_OK ? store_fault(page->store, error) : code;
}

enum bobbin_code store_load_live_page(struct store *store, bytes *cursor, struct arena *arena,
                                      struct store_visitor visitor, struct bobbin_error *error)
{
    struct page page = {.store = store, .kind = BOBBIN_ANY_KIND, .visitor = visitor};
    if (cursor->len > KEY_MAX)
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a load of live apps");
    key_copy(*cursor, &page.next);
    enum bobbin_code code = page_read_live(&page, error);
    *cursor = arena_bytes(arena, key_bytes(&page.next));
    return code;
}
