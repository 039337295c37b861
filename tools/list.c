#include "records/codec.h"
#include "records/message.h"
#include "tools/shared/history.h"
#include "tools/shared/reports.h"
#include "tools/shared/show.h"

#include <strings.h>

struct listing {
    const struct options *options;
    enum bobbin_kind kind;
    struct filter filter;
    struct table table;
    struct record_reader reader;
};

static enum bobbin_code list_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    struct listing *listing = context;
    bool is_listed = record->kind == listing->kind;
    bool is_read = is_listed ? listing->filter.is_set || !listing->options->json : record->kind == BOBBIN_APP;
    if (is_read && record_reader_take(&listing->reader, record, error) != BOBBIN_OK)
        return error_code(error);
    if (!is_listed || !filter_passes(&listing->filter, listing->reader.facets))
        return BOBBIN_OK;
    if (!listing->options->json) {
        show_row(&listing->table, record, &listing->reader);
        return BOBBIN_OK;
    }
    json_t *object;
    enum bobbin_code code = show_as_json(listing->options, record, &object, error);
    if (code == BOBBIN_OK)
        output_json(object);
    return code;
}

/* Attempts have their user and queue from their apps, which only a load of everything brings along. */
static enum bobbin_code list_records(struct job *job, struct listing *listing, struct bobbin_error *error)
{
    bool needs_apps = listing->kind == BOBBIN_ATTEMPT && (job->options.user != NULL || job->options.queue != NULL);
    Rpc__Load load = RPC__LOAD__INIT;
    MESSAGE_SET(&load, kind, (Rpc__Kind)(needs_apps ? BOBBIN_ANY_KIND : listing->kind));
    MESSAGE_SET(&load, only_live, filter_wants_only_live(&listing->filter));
    if (!job->options.json)
        show_titles(&listing->table, listing->kind);
    uint64_t set_aside;
    enum bobbin_code code = client_load(job->client, &load, list_record, listing, &set_aside, error);
    if (code == BOBBIN_OK)
        show_set_aside(set_aside);
    return code;
}

static enum bobbin_code list_recovered_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    (void)error;
    struct listing *listing = context;
    struct arena *scratch = &listing->reader.arena;
    arena_reset(scratch);
    for (size_t i = 0; i < page->n_apps; i++) {
        const Rpc__RecoveredApp *app = page->apps[i];
        if (!filter_passes(&listing->filter, facets_of(&app->base, scratch)))
            continue;
        bytes cells[] = {bytes_of_text(app->id), bytes_of_text(app->state), app->user, app->queue,
                         bytes_of_text(arena_printf(scratch, "%u", app->attempts))};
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
    if (strcasecmp(name, "history") == 0)
        return history_list(job, error);
    enum bobbin_kind kind = record_kind_named(name);
    bool recovered = strcasecmp(name, "recovered") == 0;
    if (kind == BOBBIN_ANY_KIND && !recovered)
        return usage_error(job, error, "\"%s\" is not a kind of record or report", name);
    struct listing listing = {.options = &job->options, .kind = kind};
    const ProtobufCMessageDescriptor *type = recovered ? &rpc__recovered_app__descriptor : record_type(kind);
    if (filter_read(job, type, recovered ? "recovered apps" : record_kind_plural(kind), &listing.filter, error) !=
            BOBBIN_OK ||
        job_connect(job, recovered ? WITH_RECOVERY : WITHOUT_RECOVERY, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = recovered ? list_recovered(job, &listing, error) : list_records(job, &listing, error);
    if (code == BOBBIN_OK)
        table_finish(&listing.table);
    if (code == BOBBIN_OK && kind == BOBBIN_APP && !job->options.json)
        history_mention(job);
    arena_free(&listing.table.arena);
    record_reader_free(&listing.reader);
    return code;
}
