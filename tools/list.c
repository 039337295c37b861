#include "base/log.h"
#include "tools/reports.h"
#include "tools/show.h"

#include <inttypes.h>
#include <strings.h>

struct listing {
    const struct options *options;
    struct table table;
    struct arena row;
};

static enum bobbin_code list_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    struct listing *listing = context;
    arena_reset(&listing->row);
    if (!listing->options->json)
        return show_row(&listing->table, record, &listing->row, error);
    json_t *object;
    enum bobbin_code code = show_as_json(listing->options, record, &object, error);
    if (code == BOBBIN_OK)
        output_json(object);
    return code;
}

static enum bobbin_code list_records(struct job *job, enum bobbin_kind kind, struct listing *listing,
                                     struct bobbin_error *error)
{
    uint64_t set_aside;
    if (!job->options.json)
        show_titles(&listing->table, kind);
    enum bobbin_code code = bobbin_load(job->client, kind, list_record, listing, &set_aside, error);
    if (code == BOBBIN_OK && set_aside > 0)
        log_line(LOG_WARNING, "%" PRIu64 " record(s) are set aside as damaged. `bobbin verify` names them", set_aside);
    return code;
}

static enum bobbin_code list_recovered_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    (void)error;
    struct listing *listing = context;
    arena_reset(&listing->row);
    for (size_t i = 0; i < page->n_apps; i++) {
        const Rpc__RecoveredApp *app = page->apps[i];
        bytes cells[] = {bytes_of_text(app->id), bytes_of_text(app->state), app->user, app->queue,
                         bytes_of_text(arena_printf(&listing->row, "%u", app->attempts))};
        if (listing->options->json)
            output_json(json_pack("{ss? ss? so so sI}", "id", app->id, "state", app->state, "user",
                                  output_json_text(app->user), "queue", output_json_text(app->queue), "attempts",
                                  (json_int_t)app->attempts));
        else
            table_add(&listing->table, cells, COUNT_OF(cells));
    }
    return BOBBIN_OK;
}

static enum bobbin_code list_recovered(struct job *job, struct listing *listing, struct bobbin_error *error)
{
    bytes titles[] = {bytes_of_text("ID"), bytes_of_text("STATE"), bytes_of_text("USER"), bytes_of_text("QUEUE"),
                      bytes_of_text("ATTEMPTS")};
    if (!job->options.json)
        table_add(&listing->table, titles, COUNT_OF(titles));
    Rpc__Resume resume = RPC__RESUME__INIT;
    Rpc__Request request = {CALL(RECOVERED, recovered, &resume)};
    return client_call_paged(job->client, &request, &resume.cursor, &resume.has_cursor, list_recovered_page, listing,
                             error);
}

enum bobbin_code command_list(struct job *job, struct bobbin_error *error)
{
    const char *name = job->options.operands[0], *app = job->options.operands[1]; /* They end with NULL. */
    if (report_kind_named(name) != NULL)
        return reports_list(job, report_kind_named(name), app, error);
    if (app != NULL)
        return usage_error(job, error, "list %s does not expect \"%s\"", name, app);
    enum bobbin_kind kind = record_kind_named(name);
    bool recovered = strcasecmp(name, "recovered") == 0;
    if (kind == BOBBIN_ANY_KIND && !recovered)
        return usage_error(job, error, "\"%s\" is not a kind of record or report", name);
    enum bobbin_code code = job_connect(job, recovered ? WITH_RECOVERY : WITHOUT_RECOVERY, error);
    if (code != BOBBIN_OK)
        return code;
    struct listing listing = {.options = &job->options};
    code = recovered ? list_recovered(job, &listing, error) : list_records(job, kind, &listing, error);
    if (code == BOBBIN_OK)
        table_finish(&listing.table);
    arena_free(&listing.table.arena);
    arena_free(&listing.row);
    return code;
}
