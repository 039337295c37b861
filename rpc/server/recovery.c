/* Joins the store to the scheduler at start. */
#include "rpc/server/calls.h"

#include "base/log.h"
#include "base/system.h"

#include <inttypes.h>

/* One record that the scheduler cannot use must not stop the others. */
static enum bobbin_code recover_record(void *scheduler, const struct record_id *id, bytes value,
                                       struct bobbin_error *error)
{
    if (scheduler_recover(scheduler, id, value, error) != BOBBIN_OK)
        log_line(LOG_WARNING, "the scheduler passes over %s: %s", RECORD_ID_SHOWN(id), error->message);
    return BOBBIN_OK;
}

enum bobbin_code recover_scheduler(struct store *store, struct scheduler *scheduler, struct bobbin_error *error)
{
    int64_t started_ms = system_now_ms();
    enum bobbin_code code = store_load_live(store, (struct store_visitor){recover_record, scheduler}, error);
    if (code != BOBBIN_OK)
        return code;
    struct scheduler_counts counts = scheduler_count(scheduler);
    log_line(LOG_INFO, "recovered %zu live app(s), %zu attempt(s) and %zu reservation(s) in %" PRId64 " ms",
             counts.apps, counts.attempts, counts.reservations, system_now_ms() - started_ms);
    for (size_t i = 0; i < counts.plans; i++) {
        struct scheduler_plan_summary plan = scheduler_plan(scheduler, i);
        log_line(LOG_INFO, "plan %s has %zu reservation(s), at most %" PRId64 " MB and %" PRId64 " vcore(s) at a time",
                 plan.name, plan.reservations, plan.peak_memory_mb, plan.peak_vcores);
    }
    return BOBBIN_OK;
}
