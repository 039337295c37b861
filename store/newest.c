/* Apps from the highest id down, with the summaries of history in their turn. */
#include "store/page.h"

enum { APP_OVERHEAD = 1024 }; /* Describing an app costs more than reading a small one. */

static enum bobbin_code make_run_whole(struct store *store, bytes run, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && !damage_absent(&store->tables, run, true))
        code = damage_set_aside(store, run, error);
    return code;
}

/* Moves *at to the app before it, or empties it. Each run is checked on the way in, led by the tallies. */
static enum bobbin_code step_back(struct store *store, struct key *at, struct bobbin_error *error)
{
    struct key kind_buffer, run_buffer;
    bytes apps = key_of_kind(BOBBIN_APP, &kind_buffer), limit = key_bytes(at);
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
    bool has_expired = history_kept_since_ms(store, value, now_ms) <= history_cutoff_ms(store, now_ms);
    return has_expired ? BOBBIN_OK : page->visitor.visit(page->visitor.context, &id, value, error);
}

static bool has_room_for_apps(const struct page *page)
{
    return page->size < PAGE_TARGET && page->arena->allocated < page->arena_limit;
}

/* Moves page->next down through the summaries above `app`, which may be empty, while the page has room. */
static enum bobbin_code read_summaries_above(struct page *page, bytes app, int64_t now_ms, struct bobbin_error *error)
{
    struct key kind_buffer, buffer, *at = &page->next;
    bytes prefix = key_of_kind(KIND_SUMMARY, &kind_buffer);
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && has_room_for_apps(page)) {
        bytes limit = key_as(KIND_SUMMARY, key_bytes(at), &buffer);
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
        key_copy(tables_key_below(&store->tables, TABLE_LIVE, key_of_kind(BOBBIN_APP, &buffer), key_bytes(at)), at);
    else
        return step_back(store, at, error);
    return BOBBIN_OK;
}

/* Reads down to the stored app before page->next, which it moves there or empties, unless summaries fill the page.
 * One cursor serves both, so an app that moves to history meanwhile is still met once. */
static enum bobbin_code read_app_before(struct page *page, struct app_choice choice, struct bobbin_error *error)
{
    struct key before;
    key_copy(key_bytes(&page->next), &before);
    enum bobbin_code code = find_app_before(page->store, choice, &before, error);
    bytes app = key_bytes(&before);
    if (code == BOBBIN_OK && !choice.only_live && !history_is_empty(page->store))
        code = read_summaries_above(page, app, choice.now_ms, error);
    if (code != BOBBIN_OK || !has_room_for_apps(page))
        return code;
    key_copy(app, &page->next);
    page->size += APP_OVERHEAD;
    return app.len == 0 ? BOBBIN_OK : (choice.only_live ? page_read_live_app : page_read_checked_app)(page, app, error);
}

/* The seals of its neighbours, which may be large, are left unread. */
static enum bobbin_code make_app_whole(struct store *store, bytes app, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK &&
           (!damage_absent(&store->tables, key_run(app), false) || damage_is_in_seals(&store->tables, app)))
        code = damage_set_aside(store, key_run(app), error);
    return code;
}

static enum bobbin_code read_only_app(struct page *page, struct app_choice choice, struct bobbin_error *error)
{
    struct key buffer;
    bytes app = key_encode(choice.only, &buffer);
    enum bobbin_code code = make_app_whole(page->store, app, error);
    if (code == BOBBIN_OK && !choice.only_history)
        code = page_read_checked_app(page, app, error);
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
    page.arena = arena;
    page.arena_limit = arena->allocated + PAGE_TARGET;
    enum bobbin_code code;
    do
        code = read_app_before(&page, choice, error);
    while (code == BOBBIN_OK && page.next.len > 0 && has_room_for_apps(&page));
    *cursor = arena_bytes(arena, key_bytes(&page.next));
    return code == BOBBIN_OK ? store_fault(store, error) : code;
}
