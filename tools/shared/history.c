#include "tools/shared/history.h"

#include "records/message.h"
#include "records/message_json.h"
#include "records/summary.h"
#include "rpc/client/plain.h"
#include "tools/shared/columns.h"
#include "tools/shared/facets.h"
#include "tools/shared/output.h"

#include <inttypes.h>

static const struct column columns[] = {
    {"STATE", STATE, {"state"}},         {"USER", PLAIN, {"user"}},           {"QUEUE", PLAIN, {"queue"}},
    {"FINISHED", TIME, {"finish_time"}}, {"REMOVED", TIME, {"removal_time"}}, {"NAME", PLAIN, {"name"}},
};

static const char *result_of(const Summary__App *app)
{
    return plain_enum(&yarn__final_application_status__descriptor, summary_final_status(app));
}

static json_t *json_of_summary(const Summary__App *app, struct arena *scratch)
{
    struct record_id id = summary_id(app);
    json_t *object = must(json_pack("{ss ss}", "id", RECORD_ID_SHOWN(&id), "result", result_of(app)));
    json_object_update_new(object, message_to_json(&app->base, false, scratch));
    return object;
}

/* Without an app, the titles. */
static void add_row(struct table *table, const Summary__App *app, struct arena *scratch)
{
    struct record_id id = app == NULL ? (struct record_id){0} : summary_id(app);
    bytes cells[2 + COUNT_OF(columns)] = {bytes_of_text(app == NULL ? "ID" : RECORD_ID_SHOWN(&id)),
                                          bytes_of_text(app == NULL ? "RESULT" : result_of(app))};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        cells[2 + i] = app == NULL ? bytes_of_text(columns[i].title) : column_cell(&columns[i], &app->base, scratch);
    table_add(table, cells, COUNT_OF(cells));
}

/* NULL for a stored app, which a server that knows no history sends too. */
static Summary__App *unpack_removed(bytes packed, struct arena *arena)
{
    Summary__App *app = arena_unpack(arena, &summary__app__descriptor, packed);
    return app != NULL && app->has_removal_time ? app : NULL;
}

struct listing {
    bool json;
    struct filter filter;
    struct table table;
    struct arena scratch;
};

static enum bobbin_code list_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    (void)error;
    struct listing *listing = context;
    for (size_t i = 0; i < page->n_summaries; i++) {
        arena_reset(&listing->scratch);
        const Summary__App *app = unpack_removed(page->summaries[i], &listing->scratch);
        if (app == NULL || !filter_passes(&listing->filter, facets_of(&app->base, &listing->scratch)))
            continue;
        if (listing->json)
            output_json(json_of_summary(app, &listing->scratch));
        else
            add_row(&listing->table, app, &listing->scratch);
    }
    return BOBBIN_OK;
}

enum bobbin_code history_list(struct job *job, struct bobbin_error *error)
{
    struct listing listing = {.json = job->options.json};
    if (filter_read(job, &summary__app__descriptor, "removed apps", &listing.filter, error) != BOBBIN_OK ||
        job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK)
        return error_code(error);
    if (!listing.json)
        add_row(&listing.table, NULL, NULL);
    Rpc__Summaries asked = RPC__SUMMARIES__INIT;
    MESSAGE_SET(&asked, only_history, true);
    enum bobbin_code code = client_call_paged(job->client, &(Rpc__Request){CALL(SUMMARIES, summaries, &asked)},
                                              &asked.cursor, &asked.has_cursor, list_page, &listing, error);
    if (code == BOBBIN_OK)
        table_finish(&listing.table);
    arena_free(&listing.table.arena);
    arena_free(&listing.scratch);
    return code;
}

json_t *history_find(struct job *job, const char *id)
{
    Rpc__Summaries asked = RPC__SUMMARIES__INIT;
    MESSAGE_SET(&asked, id, bytes_of_text(id));
    Rpc__Request request = {CALL(SUMMARIES, summaries, &asked)};
    struct exchange exchange = {.request = &request, .arena = &job->arena};
    if (client_call(job->client, &exchange, &(struct bobbin_error){0}) != BOBBIN_OK || exchange.reply->n_summaries == 0)
        return NULL;
    const Summary__App *app = unpack_removed(exchange.reply->summaries[0], &job->arena);
    return app == NULL ? NULL : json_of_summary(app, &job->arena);
}

uint64_t history_count(struct job *job)
{
    Rpc__Status *status;
    bool is_known = client_status(job->client, &job->arena, &status, &(struct bobbin_error){0}) == BOBBIN_OK;
    return is_known ? status->history_apps : 0;
}

void history_mention(struct job *job)
{
    uint64_t count = history_count(job);
    fflush(stdout);
    if (count > 0)
        fprintf(stderr, "%" PRIu64 " removed app(s) are in `bobbin list history`.\n", count);
}

static enum bobbin_code ask_to_forget(struct job *job, bool only_check, struct bobbin_error *error)
{
    Rpc__Forget forget = RPC__FORGET__INIT;
    MESSAGE_SET(&forget, only_check, only_check);
    for (char **id = job->options.operands; *id != NULL; id++)
        ARENA_APPEND(&job->arena, forget.ids, forget.n_ids, bytes_of_text(*id));
    Rpc__Request request = {CALL(FORGET, forget, &forget)};
    return client_call(job->client, &(struct exchange){.request = &request, .arena = &job->arena}, error);
}

/* The server passes over what is absent, but a person has probably mistyped. */
enum bobbin_code command_forget(struct job *job, struct bobbin_error *error)
{
    if (job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK || ask_to_forget(job, true, error) != BOBBIN_OK ||
        ask_to_forget(job, false, error) != BOBBIN_OK)
        return error_code(error);
    job_report_ids(job, "Forgot");
    return BOBBIN_OK;
}
