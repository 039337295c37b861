#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "records/message.h"
#include "tools/commands.h"
#include "tools/output.h"

#include <unistd.h>

enum { DEFAULT_PATIENCE_S = 30, RETRY_MICROSECONDS = 100000 };

/* Sets *ended once the report has the sizes. */
static enum bobbin_code call(struct job *job, Rpc__Compact *compact, struct store_compaction *report, bool *ended,
                             struct bobbin_error *error)
{
    Rpc__Request request = {CALL(COMPACT, compact, compact)};
    struct exchange exchange = {.request = &request, .arena = &job->arena};
    arena_reset(&job->arena);
    if (client_call(job->client, &exchange, error) != BOBBIN_OK)
        return error_code(error);
    const Rpc__Compaction *state = exchange.reply->compaction;
    if (state == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the server's answer is incomplete");
    *ended = state->step == NULL;
    report->bytes_before = state->bytes_before;
    report->bytes_after = state->bytes_after;
    if (!*ended)
        output_progress(TEXT_SHOWN(bytes_of_text(state->step)), state->done, state->total);
    return BOBBIN_OK;
}

/* One that is under way will not do: it may have copied a secret that has been removed since. */
static enum bobbin_code begin_in_turn(struct job *job, Rpc__Compact *compact, struct store_compaction *report,
                                      bool *ended, struct bobbin_error *error)
{
    int64_t deadline_ms = job_deadline_ms(job, DEFAULT_PATIENCE_S);
    enum bobbin_code code = call(job, compact, report, ended, error);
    if (code == BOBBIN_HELD)
        log_line(LOG_WARNING, "waiting for another compaction to end");
    while (code == BOBBIN_HELD && system_now_ms() < deadline_ms) {
        usleep(RETRY_MICROSECONDS);
        code = call(job, compact, report, ended, error);
    }
    return code;
}

static enum bobbin_code compact_through_server(struct job *job, struct store_compaction *report,
                                               struct bobbin_error *error)
{
    Rpc__Compact compact = RPC__COMPACT__INIT;
    MESSAGE_SET(&compact, id, system_random());
    MESSAGE_SET(&compact, begin, true);
    bool ended = false;
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = begin_in_turn(job, &compact, report, &ended, error);
    compact.begin = false;
    while (code == BOBBIN_OK && !ended)
        code = call(job, &compact, report, &ended, error);
    return code;
}

enum bobbin_code command_compact(struct job *job, struct bobbin_error *error)
{
    struct store_compaction report = {.progress = output_progress};
    enum bobbin_code code = BOBBIN_HELD;
    if (job->options.data != NULL) {
        crash_explain(job->options.data);
        code = store_compact(job->options.data, &report, error);
    }
    if (code == BOBBIN_HELD)
        code = compact_through_server(job, &report, error);
    output_progress("", 0, 0);
    if (code != BOBBIN_OK)
        return error_prefix(error, "cannot compact");
    if (job->options.json)
        output_json(json_pack("{sI sI}", "bytes_before", (json_int_t)report.bytes_before, "bytes_after",
                              (json_int_t)report.bytes_after));
    else
        printf("Compacted from %s to %s.\n", SIZE_SHOWN(report.bytes_before), SIZE_SHOWN(report.bytes_after));
    return BOBBIN_OK;
}
