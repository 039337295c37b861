/* Apps. One request searches only a stretch of them and says where to go on, so an abandoned search costs no more. */
#include "rpc/dashboard/dashboard.h"

#include "base/text.h"
#include "rpc/dashboard/search.h"
#include "rpc/http/walk.h"
#include "rpc/rest/app_filter.h"
#include "rpc/rest/app_info.h"
#include "rpc/rest/named_app.h"

#include <openssl/crypto.h>

enum { STRETCH = 5000, CURSOR_MAX = 256, NAME_SHOWN = 200 };

struct listing {
    struct walk walk;
    struct app_filter filter;
    struct words words;
    int64_t found, read;

    /* Where to go on: with the page that this cursor gives, after the app that was last dealt with. */
    uint8_t cursor[CURSOR_MAX];
    size_t cursor_size;
    struct record_id after;
};

static bool is_dealt_with(const struct listing *listing, const struct record_id *id)
{
    const struct record_id *after = &listing->after;
    return after->kind == BOBBIN_APP &&
           (id->cluster_timestamp == after->cluster_timestamp ? id->number >= after->number
                                                              : id->cluster_timestamp > after->cluster_timestamp);
}

static void put_row(struct body *body, const Summary__App *app, const struct record_id *id)
{
    put_object(body, NULL);
    put_word(body, "id", RECORD_ID_SHOWN(id));
    put_text(body, "name", text_cut(app->name, NAME_SHOWN));
    put_text(body, "user", text_cut(app->user, NAME_SHOWN));
    put_text(body, "queue", text_cut(app->queue, NAME_SHOWN));
    put_word(body, "state", app_state_name(app));
    put_flag(body, "failed", summary_final_status(app) == YARN__FINAL_APPLICATION_STATUS__APP_FAILED);
    put_integer(body, "startedTime", app->start_time);
    put_integer(body, "finishedTime", app->finish_time);
    if (app->activity != NULL)
        put_integer(body, "allocatedMB", app->activity->used->memory);
    end_object(body);
}

static void put_way_on(struct body *body, const struct listing *listing)
{
    char cursor[2 * CURSOR_MAX + 1] = "";
    if (listing->cursor_size > 0)
        OPENSSL_buf2hexstr_ex(cursor, sizeof cursor, NULL, listing->cursor, listing->cursor_size, '\0');
    put_object(body, "next");
    put_word(body, "cursor", cursor);
    put_word(body, "after", listing->after.kind == BOBBIN_APP ? RECORD_ID_SHOWN(&listing->after) : "");
    end_object(body);
}

static enum bobbin_code finish(struct body *body, const struct listing *listing, bool has_more)
{
    end_list(body);
    put_integer(body, "read", listing->read);
    if (has_more)
        put_way_on(body, listing);
    end_object(body);
    return BOBBIN_OK;
}

static void note_cursor(struct listing *listing)
{
    bytes cursor = listing->walk.cursor;
    if (!walk_is_between_pages(&listing->walk) || cursor.len == 0 || cursor.len > CURSOR_MAX)
        return;
    listing->cursor_size = cursor.len;
    memmove(listing->cursor, cursor.data, cursor.len);
}

static enum bobbin_code list_next(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state;
    const void *app;
    note_cursor(listing);
    if (walk_next(visit, &listing->walk, &app, error) != BOBBIN_OK)
        return error_code(error);
    if (app == NULL)
        return finish(&visit->body, listing, false);
    struct record_id id = summary_id(app);
    if (!is_dealt_with(listing, &id)) {
        if (listing->read == STRETCH)
            return finish(&visit->body, listing, true);
        if (app_filter_passes(&listing->filter, app) && search_finds(listing->words, app, &visit->scratch)) {
            if (listing->found++ == listing->filter.limit)
                return finish(&visit->body, listing, true);
            put_row(&visit->body, app, &id);
        }
        listing->after = id;
        listing->read++;
    }
    visit->next = list_next;
    return BOBBIN_OK;
}

static enum bobbin_code read_way_on(struct visit *visit, struct listing *listing, struct bobbin_error *error)
{
    bytes after = visit_parameter(visit, "after"), cursor = visit_parameter(visit, "cursor");
    if (after.len > 0 && record_id_parse(after, (bytes){0}, &listing->after, error) != BOBBIN_OK)
        return error_code(error);
    if (cursor.len == 0)
        return BOBBIN_OK;
    if (!OPENSSL_hexstr2buf_ex(listing->cursor, CURSOR_MAX, &listing->cursor_size, arena_text(&visit->scratch, cursor),
                               '\0'))
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a list of apps");
    listing->walk.cursor = bytes_of(listing->cursor, listing->cursor_size);
    return BOBBIN_OK;
}

enum bobbin_code dashboard_apps(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state = ARENA_NEW(&visit->arena, struct listing, {.walk = APP_WALK});
    if (app_filter_read(visit, &listing->filter, error) != BOBBIN_OK || read_way_on(visit, listing, error) != BOBBIN_OK)
        return error_code(error);
    listing->words = search_words(visit_parameter(visit, "search"), &visit->arena);
    listing->walk.only_live = app_filter_wants_only_live(&listing->filter);
    put_object(&visit->body, NULL);
    put_list(&visit->body, "apps");
    visit->next = list_next;
    return BOBBIN_OK;
}

/* As in REST, with how the attempt ended. */
static void put_attempt(struct visit *visit, const Summary__App *app, const Summary__Attempt *attempt)
{
    struct body *body = &visit->body;
    put_list(body, NULL);
    put_attempt_info(visit, app, attempt);
    put_object(body, NULL);
    put_text(body, "diagnostics", attempt->diagnostics);
    if (attempt->has_exit_status)
        put_integer(body, "exitStatus", attempt->exit_status);
    end_object(body);
    end_list(body);
}

enum bobbin_code dashboard_app(struct visit *visit, struct bobbin_error *error)
{
    struct body *body = &visit->body;
    Summary__App *app = NULL;
    enum bobbin_code code = app_named_in_path(visit, &app, error);
    if (code != BOBBIN_OK && code != BOBBIN_NOT_FOUND)
        return code;
    put_object(body, NULL);
    if (code == BOBBIN_OK) {
        put_app_info(visit, "app", app, (struct words){0});
        put_list(body, "attempts");
        for (size_t i = 0; i < app->n_attempts; i++)
            put_attempt(visit, app, app->attempts[i]);
        end_list(body);
    }
    end_object(body);
    return BOBBIN_OK;
}
