#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "scheduler/plans/wording.h"
#include "store/backup/backup.h"
#include "tools/commands.h"
#include "tools/shared/output.h"
#include "tools/shared/times.h"

#include <inttypes.h>

static void warn(const struct job *job, const struct restoration *done)
{
    if (done->replaced == REPLACED_UNREADABLE)
        log_line(LOG_WARNING, "the replaced store does not open, so only the margins cover its latest numbers");
    if (!done->counters.has_epoch && job->options.conf == NULL)
        log_line(LOG_WARNING, "no epoch was stored, so it counts from 0. If yarn.resourcemanager.epoch is set, restore "
                              "again with --conf");
    if (done->set_aside > 0)
        log_line(LOG_WARNING, "%" PRIu64 " record(s) came back set aside. `bobbin verify` names them", done->set_aside);
    if (done->was_member)
        log_line(LOG_WARNING, "this was a member of a cluster, and is now a single server. Delete the other members' "
                              "directories, and grow it again with `bobbin cluster init` and `bobbin cluster add`");
    if (!file_exists(done->directory, "grants"))
        log_line(LOG_WARNING, "a backup holds no credentials, and this directory has none. Copy `grants` and "
                              "`authority.pem` from the old one, or make new ones with `bobbin credentials`");
}

static void report(struct job *job, const struct restoration *done)
{
    const char *kept =
        done->replaced == REPLACED_NOTHING ? NULL : arena_printf(&job->arena, KEPT_SUFFIX "%u", done->kept_number);
    if (job->options.json) {
        output_json(json_pack("{sI sI sI sI si ss?}", "records", (json_int_t)done->rows, "set_aside",
                              (json_int_t)done->set_aside, "time", (json_int_t)done->backup_ms, "epoch",
                              (json_int_t)done->counters.epoch, "token_sequence", (int32_t)done->counters.sequence,
                              "kept", kept));
        return;
    }
    printf("Restored %" PRIu64 " record(s) as of %s.\n", done->rows, TIME_SHOWN(done->backup_ms));
    printf("The epoch is now %" PRId64 ", and the token sequence %" PRId32 ".\n", done->counters.epoch,
           (int32_t)done->counters.sequence);
    if (kept != NULL)
        printf("The replaced files are kept as %s/*%s. Delete them once all is well.\n",
               TEXT_SHOWN(bytes_of_text(done->directory)), kept);
}

enum bobbin_code command_restore(struct job *job, struct bobbin_error *error)
{
    const char *path = job->options.operands[0];
    bool from_stdin = strcmp(path, "-") == 0;
    struct restoration restoration = {
        .name = from_stdin ? "stdin" : path,
        .directory = job->options.data,
        .now_ms = time_now_ms(),
        .progress = output_progress,
    };
    struct counter_terms terms;
    if (job_epoch_terms(job, &terms, error) != BOBBIN_OK)
        return error_code(error);
    restoration.epoch_base = terms.epoch_base;
    restoration.epoch_range = terms.epoch_range;
    restoration.file = from_stdin ? stdin : fopen(path, "rbe");
    if (restoration.file == NULL)
        return error_from_errno(error, "read %s", path);
    enum bobbin_code code = backup_restore(&restoration, error);
    fclose(restoration.file);
    output_progress("", 0, 0);
    if (code != BOBBIN_OK)
        return error_prefix(error, "cannot restore");
    warn(job, &restoration);
    report(job, &restoration);
    return BOBBIN_OK;
}
