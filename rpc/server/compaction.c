/* Compaction while serving. Each call takes one short step, so other requests get their turn in between. */
#include "rpc/server/calls.h"

#include "base/log.h"
#include "base/system.h"
#include "base/text.h"

#include <unistd.h>

enum { STEP_BYTES = 2 << 20, SILENCE_MS = 5000, ERASURE_MS = 30000, ERASURE_POLL_US = 1000 };

static void close_if_ended(struct compacting *compacting)
{
    if (!compaction_has_ended(compacting->compaction))
        return;
    if (compaction_close(compacting->compaction, &compacting->outcome) == BOBBIN_OK)
        log_line(LOG_INFO, "compacted the store from %s to %s", SIZE_SHOWN(compacting->report.bytes_before),
                 SIZE_SHOWN(compacting->report.bytes_after));
    else
        log_line(LOG_WARNING, "gave up a compaction: %s", compacting->outcome.message);
    compacting->compaction = NULL;
}

static enum bobbin_code begin(struct service *service, uint64_t id, struct bobbin_error *error)
{
    struct compacting *compacting = &service->compacting;
    if (compacting->compaction != NULL)
        return error_set(error, BOBBIN_HELD, "another compaction is under way");
    if (service->copying.copier != NULL)
        return error_set(error, BOBBIN_FAILED, "this member is copying the leader's records, which compacts them too");
    *compacting = (struct compacting){0};
    enum bobbin_code code = compaction_begin(service->store, STEP_BYTES, service->listener_count > 0,
                                             &compacting->report, &compacting->compaction, error);
    compacting->id = code == BOBBIN_OK ? id : 0;
    return code;
}

/* A member's log holds old secrets, as the journal did. */
static void erase_log(struct compacting *compacting, struct replica *replica)
{
    if (compacting->erasing_until_ms == 0) {
        replica_begin_erasing(replica);
        compacting->erasing_until_ms = system_now_ms() + ERASURE_MS;
    }
    compacting->is_erasing = !replica_has_erased(replica);
    if (compacting->is_erasing && system_now_ms() > compacting->erasing_until_ms)
        error_format(
            &compacting->outcome, BOBBIN_FAILED,
            "the records are compacted, but the log cannot be erased while this member is behind or its disk is "
            "full. Run it again later");
    else if (compacting->is_erasing)
        usleep(ERASURE_POLL_US);
}

static Rpc__Compaction *describe(const struct compacting *compacting, struct arena *arena)
{
    const struct store_compaction *report = &compacting->report;
    Rpc__Compaction *out = ARENA_NEW(arena, Rpc__Compaction, RPC__COMPACTION__INIT);
    if (compacting->compaction == NULL && !compacting->is_erasing) {
        MESSAGE_SET(out, bytes_before, report->bytes_before);
        MESSAGE_SET(out, bytes_after, report->bytes_after);
    } else {
        out->step = (char *)report->step;
        MESSAGE_SET(out, done, report->done);
        MESSAGE_SET(out, total, report->total);
    }
    return out;
}

enum bobbin_code call_compact(struct call *call, struct bobbin_error *error)
{
    const Rpc__Compact *compact = call->request->compact;
    struct compacting *compacting = &call->service->compacting;
    if (compact->id == 0)
        return error_set(error, BOBBIN_MALFORMED, "a compaction needs an id");
    if (compact->id != compacting->id && !compact->begin)
        return error_set(error, BOBBIN_NOT_FOUND, "the server has restarted or given this compaction up. Run it again");
    if (compact->id != compacting->id && begin(call->service, compact->id, error) != BOBBIN_OK)
        return error_code(error);
    if (!compact->begin && compacting->compaction != NULL) {
        compaction_step(compacting->compaction);
        close_if_ended(compacting);
    }
    if (compacting->compaction == NULL && compacting->outcome.code == BOBBIN_OK && call->service->replica != NULL)
        erase_log(compacting, call->service->replica);
    compacting->caller = lease_start(SILENCE_MS, system_now_ms());
    if (compacting->outcome.code != BOBBIN_OK)
        return (*error = compacting->outcome).code;
    call->reply.compaction = describe(compacting, call->arena);
    return BOBBIN_OK;
}

void compacting_tend(struct compacting *compacting)
{
    if (compacting->compaction == NULL)
        return;
    lease_advance(&compacting->caller, system_now_ms());
    if (lease_has_lapsed(&compacting->caller)) {
        struct bobbin_error reason;
        error_format(&reason, BOBBIN_FAILED, "its command was silent for %d s. Run it again", SILENCE_MS / 1000);
        compaction_abandon(compacting->compaction, &reason);
    }
    compaction_keep_up(compacting->compaction);
    if (compaction_has_failed(compacting->compaction)) {
        compaction_step(compacting->compaction);
        close_if_ended(compacting);
    }
}
