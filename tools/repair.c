#include "store/repair.h"
#include "base/log.h"
#include "base/text.h"
#include "rpc/server/grants.h"
#include "tools/commands.h"
#include "tools/shared/output.h"

#include <inttypes.h>
#include <sys/stat.h>

struct listing {
    bool json;
    struct table table;
    uint64_t count;
};

static enum bobbin_code list_record(void *context, const struct aside_record *record, struct bobbin_error *error)
{
    (void)error;
    struct listing *listing = context;
    char plan[RECORD_PLAN_MAX + 1], id[RECORD_ID_TEXT_MAX];
    Rpc__SetAside row = RPC__SET_ASIDE__INIT;
    record_id_print(&record->id, row.id = id);
    row.plan = record->id.plan.len == 0 ? NULL : text_escape(record->id.plan, plan, sizeof plan);
    row.cause = (Rpc__SetAside__Cause)record->cause;
    row.size = record->value.len;
    row.holds_app_back = record->holds_app_back;
    quarantine_show(&row, listing->json, &listing->table);
    listing->count++;
    return BOBBIN_OK;
}

static bool is_same_directory(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool grants_are_damaged(const char *directory)
{
    struct grants grants;
    enum bobbin_code code = grants_load(&grants, directory, &(struct bobbin_error){0});
    grants_free(&grants);
    return code == BOBBIN_DAMAGED || code == BOBBIN_TOO_LARGE;
}

static void report_as_json(const struct store_repair *repair, uint64_t set_aside)
{
    for (size_t i = 0; i < repair->losses.count; i++)
        output_json(json_pack("{so}", "loss", output_json_text(bytes_of_text(repair->losses.lines[i]))));
    output_json(json_pack("{sI sI sI so* so*}", "records", (json_int_t)repair->records, "set_aside",
                          (json_int_t)set_aside, "frames", (json_int_t)repair->frames, "epoch",
                          repair->moved_epoch ? json_integer(repair->counters.epoch) : NULL, "token_sequence",
                          repair->moved_sequence ? json_integer((int32_t)repair->counters.sequence) : NULL));
}

static void report(const struct store_repair *repair, uint64_t set_aside)
{
    for (size_t i = 0; i < repair->losses.count; i++)
        printf("Loss: %s.\n", repair->losses.lines[i]);
    if (repair->moved_epoch)
        printf("The epoch was in doubt, and is now %" PRId64 ".\n", repair->counters.epoch);
    if (repair->moved_sequence)
        printf("The token sequence was in doubt, and is now %" PRId32 ".\n", (int32_t)repair->counters.sequence);
    printf("Salvaged %" PRIu64 " record(s) into %s. %s\n", repair->records, TEXT_SHOWN(bytes_of_text(repair->to)),
           set_aside > 0               ? "`bobbin quarantine list` shows what it has set aside."
           : repair->losses.count == 0 ? "Nothing was lost."
                                       : "Check the losses above before you serve it.");
}

enum bobbin_code command_repair(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    if (options->output == NULL || is_same_directory(options->data, options->output))
        return usage_error(job, error, "repair needs --output DIR, a new directory for the new store");
    struct listing listing = {.json = options->json};
    struct store_repair repair = {.from = options->data,
                                  .to = options->output,
                                  .without_grants = grants_are_damaged(options->data),
                                  .progress = output_progress,
                                  .aside = {list_record, &listing}};
    if (job_epoch_terms(job, &repair.terms, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = store_repair(&repair, &job->arena, error);
    output_progress("", 0, 0);
    table_finish(&listing.table);
    if (code != BOBBIN_OK)
        return error_prefix(error, "cannot repair");
    if (repair.without_grants)
        ARENA_APPEND(&job->arena, repair.losses.lines, repair.losses.count,
                     "the file of grants is damaged, so every client needs new `bobbin credentials`");
    if (repair.was_member)
        log_line(LOG_WARNING, "this was a member of a cluster, and the new store is a single server's. If the others "
                              "have a majority, `bobbin cluster replace` is the cure, and loses nothing");
    (options->json ? report_as_json : report)(&repair, listing.count);
    return BOBBIN_OK;
}
