#include "base/text.h"
#include "records/message.h"
#include "tools/commands.h"
#include "tools/shared/output.h"

#include <unistd.h>

struct search {
    struct job *job;
    struct table table;
    Rpc__SetAside *first; /* In the job's arena. */
    size_t namesakes;     /* Of the first: a reservation may be in several plans. */
};

static const char *cause_name(Rpc__SetAside__Cause cause)
{
    static const char *const names[] = {"unknown", "hand", "damaged", "doubtful", "lost"};
    return names[(size_t)cause < COUNT_OF(names) ? cause : 0];
}

static enum bobbin_code search_aside(struct search *search, Rpc__Aside aside, client_page_handler *handle,
                                     struct bobbin_error *error)
{
    Rpc__Request request = {CALL(ASIDE, aside, &aside)};
    return client_call_paged(search->job->client, &request, &aside.cursor, &aside.has_cursor, handle, search, error);
}

/* Keeps a copy of the first record that is listed, and counts those with its id. */
static enum bobbin_code note_match(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    (void)error;
    struct search *search = context;
    struct arena *arena = &search->job->arena;
    for (size_t i = 0; i < page->n_aside; i++) {
        if (search->first == NULL)
            search->first =
                must(arena_unpack(arena, &rpc__set_aside__descriptor, arena_pack(arena, &page->aside[i]->base)));
        search->namesakes += bytes_equal(bytes_of_text(page->aside[i]->id), bytes_of_text(search->first->id));
    }
    return BOBBIN_OK;
}

/* Finds the record, or else the first attempt of that app. */
static enum bobbin_code find_aside(struct search *search, const char *id, bool with_values, struct bobbin_error *error)
{
    Rpc__Aside aside = RPC__ASIDE__INIT;
    MESSAGE_SET(&aside, id, bytes_of_text(id));
    MESSAGE_SET_IF_GIVEN(&aside, plan, bytes_of_text(search->job->options.plan));
    MESSAGE_SET(&aside, with_values, with_values);
    enum bobbin_code code = search_aside(search, aside, note_match, error);
    if (code == BOBBIN_OK && search->first == NULL)
        return error_set(error, BOBBIN_NOT_FOUND,
                         "%s is not set aside. Writing or removing a record discards its quarantined copy",
                         TEXT_SHOWN(aside.id));
    if (code == BOBBIN_OK && search->namesakes > 1)
        return record_plan_ambiguous(TEXT_SHOWN(aside.id), search->namesakes, error);
    return code;
}

/* The store refuses the same, but cannot say which of the ids is to blame. */
static enum bobbin_code check_restorable(struct job *job, const char *id, struct bobbin_error *error)
{
    struct search search = {.job = job};
    if (find_aside(&search, id, false, error) != BOBBIN_OK || search.first == NULL)
        return error_code(error);
    Rpc__SetAside__Cause cause = search.first->cause;
    if (cause == RPC__SET_ASIDE__CAUSE__HAND || cause == RPC__SET_ASIDE__CAUSE__DOUBTFUL)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_DAMAGED,
                     "%s is %s, so it cannot be restored. `bobbin quarantine get` gives what is left of it",
                     TEXT_SHOWN(bytes_of_text(search.first->id)), cause_name(cause));
}

static enum bobbin_code move_records(struct job *job, Rpc__Change__Action action, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    bool restoring = action == RPC__CHANGE__ACTION__RESTORE;
    Rpc__Write write = RPC__WRITE__INIT;
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    for (char **id = options->operands; *id != NULL && code == BOBBIN_OK; id++) {
        Rpc__Change *change = ARENA_NEW(&job->arena, Rpc__Change, RPC__CHANGE__INIT);
        MESSAGE_SET(change, action, action);
        MESSAGE_SET(change, id, bytes_of_text(*id));
        MESSAGE_SET_IF_GIVEN(change, plan, bytes_of_text(options->plan));
        ARENA_APPEND(&job->arena, write.changes, write.n_changes, change);
        code = restoring ? check_restorable(job, *id, error) : job_check_present(job, *id, error);
    }
    Rpc__Request request = {CALL(WRITE, write, &write)};
    if (code == BOBBIN_OK)
        code = client_call_numbered(job->client, &(struct exchange){.request = &request, .arena = &job->arena}, error);
    if (code == BOBBIN_OK)
        job_report_ids(job, restoring ? "Restored" : "Quarantined");
    return code;
}

enum bobbin_code command_quarantine(struct job *job, struct bobbin_error *error)
{
    return move_records(job, RPC__CHANGE__ACTION__QUARANTINE, error);
}

enum bobbin_code command_quarantine_restore(struct job *job, struct bobbin_error *error)
{
    return move_records(job, RPC__CHANGE__ACTION__RESTORE, error);
}

void quarantine_show(const Rpc__SetAside *record, bool json, struct table *table)
{
    const char *cause = cause_name(record->cause);
    if (json) {
        output_json(json_pack("{ss ss* ss sI sb}", "id", record->id, "plan", record->plan, "cause", cause, "bytes",
                              (json_int_t)record->size, "holds_app_back", record->holds_app_back));
        return;
    }
    if (table->columns == 0)
        TABLE_ADD_TEXTS(table, "ID", "PLAN", "CAUSE", "SIZE", "HOLDS APP BACK");
    TABLE_ADD_TEXTS(table, record->id, record->plan == NULL ? "-" : record->plan, cause, SIZE_SHOWN(record->size),
                    record->holds_app_back ? "yes" : "no");
}

static enum bobbin_code print_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    (void)error;
    struct search *search = context;
    for (size_t i = 0; i < page->n_aside; i++)
        quarantine_show(page->aside[i], search->job->options.json, &search->table);
    return BOBBIN_OK;
}

enum bobbin_code command_quarantine_list(struct job *job, struct bobbin_error *error)
{
    struct search search = {.job = job};
    if (job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = search_aside(&search, (Rpc__Aside)RPC__ASIDE__INIT, print_page, error);
    table_finish(&search.table);
    return code;
}

enum bobbin_code command_quarantine_get(struct job *job, struct bobbin_error *error)
{
    struct search search = {.job = job};
    if (isatty(STDOUT_FILENO))
        return usage_error(job, error, "a record's bytes would garble a terminal, so send them to a file");
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = find_aside(&search, job->options.operands[0], true, error);
    if (code != BOBBIN_OK || search.first == NULL)
        return code;
    if (search.first->value.len == 0)
        return error_set(error, BOBBIN_NOT_FOUND, "nothing is left of %s", TEXT_SHOWN(bytes_of_text(search.first->id)));
    fwrite(search.first->value.data, 1, search.first->value.len, stdout);
    return BOBBIN_OK;
}
