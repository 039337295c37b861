/* Reads. Each checks the tally of what it reads and then every record's seal, so it gives the truth or an error. */
#include "store/internal.h"

#include "records/summary.h"

/* So that a page of tiny records has an end too. Describing an app costs more than reading a small one. */
enum { RECORD_OVERHEAD = 64, APP_OVERHEAD = 1024 };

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
        return error_set(error, BOBBIN_MALFORMED, "%zu plans hold %s. Name the plan", count, KEY_SHOWN(wanted));
    if (!unseal(&store->sealer, key, sealed, &value))
        return damage_is_for_peers(store, key, error) ? error_code(error) : damage_explain_record(key, error);
    struct record_id found = key_decode(key);
    return visitor.visit(visitor.context, &found, value, error);
}

struct page {
    struct store *store;
    enum bobbin_kind kind;
    struct store_visitor visitor;
    size_t size;
    struct key next; /* Where reading goes on. */
    bytes app;       /* The latest that this scan has met. */
    bool met_damage;
    bool apps_are_whole; /* Its reader checks each before it is read. */
};

static bool app_loads(struct page *page, bytes key)
{
    return bytes_equal(key_app(key), page->app) && !damage_holds_back(page->store, page->app);
}

static bool is_wanted(struct page *page, enum bobbin_kind kind, bytes key)
{
    if (page->kind != BOBBIN_ANY_KIND && page->kind != kind)
        return false;
    return page->kind == BOBBIN_ATTEMPT || (kind != BOBBIN_APP && kind != BOBBIN_ATTEMPT) || app_loads(page, key);
}

/* A live app stands or falls with its attempts, so they are checked before it is handed out. */
static bool app_is_whole(struct tables *tables, bytes app)
{
    return !tables_get(tables, TABLE_LIVE, app, NULL) || damage_absent(tables, TABLE_LIVE, app, true);
}

static enum bobbin_code visit_record(struct page *page, bytes key, bytes sealed, struct bobbin_error *error)
{
    struct record_id id = key_decode(key);
    page->size += RECORD_OVERHEAD;
    page->met_damage = id.kind == BOBBIN_APP && !page->apps_are_whole && !app_is_whole(&page->store->tables, key);
    if (page->met_damage || !is_wanted(page, id.kind, key))
        return BOBBIN_OK;
    bytes value;
    page->met_damage = !unseal(&page->store->sealer, key, sealed, &value);
    if (page->met_damage)
        return BOBBIN_OK;
    page->size += key.len + value.len;
    return page->visitor.visit(page->visitor.context, &id, value, error);
}

/* Reads from `from` until the prefix ends, the page is full or a record is damaged. Only the first sets *ended;
 * the others leave the unread record's key in page->next. As in find_records, the scan starts with the prefix. */
static enum bobbin_code read_prefix(struct page *page, bytes prefix, bytes from, size_t limit, bool *ended,
                                    struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    struct scan scan = scan_begin(&page->store->tables, TABLE_RECORDS, prefix, prefix);
    bool reached = false;
    page->app = (bytes){0};
    page->met_damage = false;
    while (code == BOBBIN_OK && !page->met_damage && !(*ended = !scan_next(&scan))) {
        page->app = key_kind(scan.key) == BOBBIN_APP ? scan.key : page->app;
        reached = reached || bytes_compare(scan.key, from) >= 0;
        if (reached && page->size >= limit)
            break;
        if (reached)
            code = visit_record(page, scan.key, scan.value, error);
    }
    if (!*ended)
        key_copy(scan.key, &page->next);
    scan_end(&scan);
    return code == BOBBIN_OK ? store_fault(page->store, error) : code;
}

static enum bobbin_code read_run(struct page *page, bytes run, bool *ended, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    if (!bytes_start_with(bytes_of(page->next.data, page->next.len), run) || page->next.len == run.len) {
        key_copy(run, &page->next);
        while (code == BOBBIN_OK && !damage_absent(&page->store->tables, TABLE_RUNS, run, false))
            code = damage_set_aside(page->store, run, error);
    }
    while (code == BOBBIN_OK) {
        code = read_prefix(page, run, bytes_of(page->next.data, page->next.len), PAGE_TARGET, ended, error);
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
    bytes run = tally_seek(&store->tables, TABLE_RUNS, prefix, key_run(from), false, &run_buffer);
    bool ended = true;
    while (code == BOBBIN_OK && run.len > 0 && run.data[0] != KIND_SUMMARY && ended) {
        code = read_run(&page, run, &ended, error);
        run = tally_seek(&store->tables, TABLE_RUNS, prefix, run, true, &run_buffer);
    }
    *cursor = ended ? (bytes){0} : bytes_of(arena_copy(arena, page.next.data, page.next.len), page.next.len);
    return code == BOBBIN_OK ? store_fault(store, error) : code;
}

enum bobbin_code store_load(struct store *store, enum bobbin_kind kind, bytes *cursor, struct arena *arena,
                            struct store_visitor visitor, struct bobbin_error *error)
{
    return read_page((struct page){.store = store, .kind = kind, .visitor = visitor}, kind, cursor, arena, error);
}

/* Apps bring their attempts along. */
static enum bobbin_code read_all(struct store *store, enum bobbin_kind within, struct store_visitor visitor,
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
    enum bobbin_code code = read_all(store, BOBBIN_APP, visitor, error);
    return code == BOBBIN_OK ? read_all(store, BOBBIN_RESERVATION, visitor, error) : code;
}

static enum bobbin_code read_checked_app(struct page *page, bytes app, struct bobbin_error *error)
{
    bool ended;
    page->apps_are_whole = true;
    enum bobbin_code code = read_prefix(page, app, app, SIZE_MAX, &ended, error);
    return code == BOBBIN_OK && page->met_damage ? damage_explain_run(&page->store->tables, key_run(app), error) : code;
}

static enum bobbin_code read_live_app(struct page *page, bytes app, struct bobbin_error *error)
{
    struct tables *tables = &page->store->tables;
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && !app_is_whole(tables, app))
        code = damage_set_aside(page->store, key_run(app), error);
    return code == BOBBIN_OK ? read_checked_app(page, app, error) : code;
}

enum bobbin_code store_load_live(struct store *store, struct store_visitor visitor, struct bobbin_error *error)
{
    struct page page = {.store = store, .kind = BOBBIN_ANY_KIND, .visitor = visitor};
    struct key buffer;
    enum bobbin_code code = BOBBIN_OK;
    bytes app = {0};
    while (code == BOBBIN_OK && (app = tally_seek(&store->tables, TABLE_LIVE, (bytes){0}, app, true, &buffer)).len > 0)
        code = read_live_app(&page, app, error);
    return code == BOBBIN_OK ? read_all(store, BOBBIN_RESERVATION, visitor, error) : code;
}

static enum bobbin_code make_run_whole(struct store *store, bytes run, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && !damage_absent(&store->tables, TABLE_RUNS, run, true))
        code = damage_set_aside(store, run, error);
    return code;
}

/* Moves *at to the app before it, or empties it. Each run is checked on the way in, led by the tallies. */
static enum bobbin_code step_back(struct store *store, struct key *at, struct bobbin_error *error)
{
    struct key kind_buffer, run_buffer;
    bytes apps = key_of_kind(BOBBIN_APP, &kind_buffer), limit = bytes_of(at->data, at->len);
    bytes run = key_copy(key_run(limit), &run_buffer);
    bytes key = run.len == 0 ? run : tables_key_below(&store->tables, TABLE_RECORDS, run, limit);
    while (key.len == 0 &&
           (run = key_copy(tables_key_below(&store->tables, TABLE_RUNS, apps, run), &run_buffer)).len > 0) {
        if (make_run_whole(store, run, error) != BOBBIN_OK)
            return error_code(error);
        key = tables_key_below(&store->tables, TABLE_RECORDS, run, (bytes){0});
    }
    key_copy(key_app(key), at);
    return BOBBIN_OK;
}

/* A summary that is damaged or has expired is as good as gone. */
static enum bobbin_code read_summary(struct page *page, bytes app, int64_t now_ms, struct bobbin_error *error)
{
    struct store *store = page->store;
    struct key buffer;
    bytes key = key_as(KIND_SUMMARY, app, &buffer), sealed, value;
    page->size += APP_OVERHEAD;
    if (!tables_get(&store->tables, TABLE_RECORDS, key, &sealed) || !unseal(&store->sealer, key, sealed, &value))
        return BOBBIN_OK;
    page->size += value.len;
    struct record_id id = key_decode(key);
    bool has_expired = summary_removal_time(value) <= history_cutoff_ms(store, now_ms);
    return has_expired ? BOBBIN_OK : page->visitor.visit(page->visitor.context, &id, value, error);
}

static bool has_room_for_apps(const struct page *page)
{
    return page->size < PAGE_TARGET;
}

/* Moves page->next down through the summaries above `app`, which may be empty, while the page has room. */
static enum bobbin_code read_summaries_above(struct page *page, bytes app, int64_t now_ms, struct bobbin_error *error)
{
    struct key kind_buffer, buffer, *at = &page->next;
    bytes prefix = key_of_kind(KIND_SUMMARY, &kind_buffer);
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && has_room_for_apps(page)) {
        bytes limit = key_as(KIND_SUMMARY, bytes_of(at->data, at->len), &buffer);
        bytes found = key_as(BOBBIN_APP, tables_key_below(&page->store->tables, TABLE_RECORDS, prefix, limit), &buffer);
        if (key_kind(found) != BOBBIN_APP || bytes_compare(found, app) <= 0)
            break;
        code = read_summary(page, key_copy(found, at), now_ms, error);
    }
    return code;
}

/* Moves *at to the stored app before it that is wanted, or empties it. */
static enum bobbin_code find_app_before(struct store *store, struct app_choice choice, struct key *at,
                                        struct bobbin_error *error)
{
    struct key buffer;
    if (choice.only_history)
        at->len = 0;
    else if (choice.only_live)
        key_copy(
            tables_key_below(&store->tables, TABLE_LIVE, key_of_kind(BOBBIN_APP, &buffer), bytes_of(at->data, at->len)),
            at);
    else
        return step_back(store, at, error);
    return BOBBIN_OK;
}

/* Reads down to the stored app before page->next, which it moves there or empties, unless summaries fill the page.
 * One cursor serves both, so an app that moves to history meanwhile is still met once. */
static enum bobbin_code read_app_before(struct page *page, struct app_choice choice, struct bobbin_error *error)
{
    struct key before;
    key_copy(bytes_of(page->next.data, page->next.len), &before);
    enum bobbin_code code = find_app_before(page->store, choice, &before, error);
    bytes app = bytes_of(before.data, before.len);
    if (code == BOBBIN_OK && !choice.only_live && !history_is_empty(page->store))
        code = read_summaries_above(page, app, choice.now_ms, error);
    if (code != BOBBIN_OK || !has_room_for_apps(page))
        return code;
    key_copy(app, &page->next);
    page->size += APP_OVERHEAD;
    return app.len == 0 ? BOBBIN_OK : (choice.only_live ? read_live_app : read_checked_app)(page, app, error);
}

static enum bobbin_code read_only_app(struct page *page, struct app_choice choice, struct bobbin_error *error)
{
    struct key buffer;
    bytes app = key_encode(choice.only, &buffer);
    enum bobbin_code code = make_run_whole(page->store, key_run(app), error);
    if (code == BOBBIN_OK && !choice.only_history)
        code = read_checked_app(page, app, error);
    return code == BOBBIN_OK && page->size == 0 && !choice.only_live ? read_summary(page, app, choice.now_ms, error)
                                                                     : code;
}

enum bobbin_code store_load_newest(struct store *store, struct app_choice choice, bytes *cursor, struct arena *arena,
                                   struct store_visitor visitor, struct bobbin_error *error)
{
    struct page page = {.store = store, .kind = BOBBIN_ANY_KIND, .visitor = visitor};
    if (choice.only != NULL) {
        *cursor = (bytes){0};
        return read_only_app(&page, choice, error);
    }
    if (cursor->len > 0 && key_kind(*cursor) != BOBBIN_APP)
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a list of apps");
    key_copy(*cursor, &page.next);
    enum bobbin_code code;
    do
        code = read_app_before(&page, choice, error);
    while (code == BOBBIN_OK && page.next.len > 0 && has_room_for_apps(&page));
    *cursor = arena_bytes(arena, bytes_of(page.next.data, page.next.len));
    return code == BOBBIN_OK ? store_fault(store, error) : code;
}
