#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "records/message.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

#include <unistd.h>

enum { DEFAULT_PATIENCE_S = 30, RETRY_MICROSECONDS = 100000 };

struct compacting_call {
    struct bobbin *client;
    struct arena arena;
    Rpc__Compact compact;
    struct store_compaction report; /* It has the sizes once the compaction has ended. */
    bool ended;
};

static enum bobbin_code ask(struct compacting_call *call, struct bobbin_error *error)
{
    Rpc__Request request = {CALL(COMPACT, compact, &call->compact)};
    struct exchange exchange = {.request = &request, .arena = &call->arena};
    arena_reset(&call->arena);
    if (client_call(call->client, &exchange, error) != BOBBIN_OK)
        return error_code(error);
    const Rpc__Compaction *state = exchange.reply->compaction;
    if (state == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the server's answer is incomplete");
    call->ended = state->step == NULL;
    call->report.bytes_before = state->bytes_before;
    call->report.bytes_after = state->bytes_after;
    if (!call->ended)
        output_progress(TEXT_SHOWN(bytes_of_text(state->step)), state->done, state->total);
    return BOBBIN_OK;
}

/* One that is under way will not do: it may have copied a secret that has been removed since. */
static enum bobbin_code begin_afresh(const struct job *job, struct compacting_call *call, struct bobbin_error *error)
{
    int64_t deadline_ms = job_deadline_ms(job, DEFAULT_PATIENCE_S);
    MESSAGE_SET(&call->compact, id, system_random());
    MESSAGE_SET(&call->compact, begin, true);
    enum bobbin_code code = ask(call, error);
    if (code == BOBBIN_HELD)
        log_line(LOG_WARNING, "waiting for another compaction to end");
    while (code == BOBBIN_HELD && system_now_ms() < deadline_ms) {
        usleep(RETRY_MICROSECONDS);
        code = ask(call, error);
    }
    call->compact.begin = false;
    return code;
}

static void print_report(const struct job *job, const struct turn *turn, const struct store_compaction *report)
{
    if (job->options.json) {
        output_json(turn_json(turn, json_pack("{sI sI}", "bytes_before", (json_int_t)report->bytes_before,
                                              "bytes_after", (json_int_t)report->bytes_after)));
        return;
    }
    turn_print_label(turn);
    printf("Compacted from %s to %s.\n", SIZE_SHOWN(report->bytes_before), SIZE_SHOWN(report->bytes_after));
}

static enum bobbin_code compact_through_server(struct job *job, const struct turn *turn, struct bobbin_error *error)
{
    struct compacting_call call = {turn->client, .compact = RPC__COMPACT__INIT};
    enum bobbin_code code = begin_afresh(job, &call, error);
    while (code == BOBBIN_OK && !call.ended)
        code = ask(&call, error);
    arena_free(&call.arena);
    output_progress("", 0, 0);
    if (code == BOBBIN_OK)
        print_report(job, turn, &call.report);
    return code;
}

static enum bobbin_code compact_stopped(struct job *job, struct bobbin_error *error)
{
    struct store_compaction report = {.progress = output_progress};
    crash_explain(job->options.data);
    enum bobbin_code code = store_compact(job->options.data, &report, error);
    output_progress("", 0, 0);
    if (code != BOBBIN_OK)
        return code;
    print_report(job, &(struct turn){0}, &report);
    if (file_exists(job->options.data, STORE_MEMBER_FILE))
        log_line(LOG_WARNING, "this member's log may still hold removed records. To erase them, compact while it runs");
    return BOBBIN_OK;
}

enum bobbin_code command_compact(struct job *job, struct bobbin_error *error)
{
    enum bobbin_code code = job->options.data == NULL ? BOBBIN_HELD : compact_stopped(job, error);
    if (code == BOBBIN_HELD)
        code = members_in_turn(job, compact_through_server, error);
    return code == BOBBIN_OK ? code : error_prefix(error, "cannot compact");
}
