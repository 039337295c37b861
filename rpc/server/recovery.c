/* Rebuilds a scheduler from the store: in outline for the status and reports, or whole for a term. */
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

/* The exception: without its epoch the scheduler would hand out container ids a second time. */
static enum bobbin_code recover_epoch(void *scheduler, const struct record_id *id, bytes value,
                                      struct bobbin_error *error)
{
    return scheduler_recover(scheduler, id, value, error);
}

static enum bobbin_code load_whole(struct store *store, struct scheduler *scheduler, struct bobbin_error *error)
{
    struct record_id epoch = {.kind = BOBBIN_EPOCH};
    enum bobbin_code code = store_get(store, &epoch, (struct store_visitor){recover_epoch, scheduler}, error);
    if (code != BOBBIN_OK && code != BOBBIN_NOT_FOUND)
        return code;
    return store_load_work(store, (struct store_visitor){recover_record, scheduler}, error);
}

enum bobbin_code recover_scheduler(struct store *store, struct scheduler_options options, struct scheduler **out,
                                   struct bobbin_error *error)
{
    struct scheduler *scheduler = scheduler_create(&options);
    enum bobbin_code code = options.survey
                                ? store_load_live(store, (struct store_visitor){recover_record, scheduler}, error)
                                : load_whole(store, scheduler, error);
    if (code == BOBBIN_OK)
        *out = scheduler;
    else
        scheduler_destroy(scheduler);
    return code;
}

void recovery_log(struct scheduler *scheduler, int64_t started_ms)
{
    struct scheduler_counts counts = scheduler_count(scheduler);
    log_line(LOG_INFO, "recovered %zu live app(s), %zu attempt(s) and %zu reservation(s) in %" PRId64 " ms",
             counts.apps, counts.attempts, counts.reservations, system_now_ms() - started_ms);
    for (size_t i = 0; i < counts.plans; i++) {
        struct scheduler_plan_summary plan = scheduler_plan(scheduler, i);
        log_line(LOG_INFO, "plan %s has %zu reservation(s), at most %" PRId64 " MB and %" PRId64 " vcore(s) at a time",
                 plan.name, plan.reservations, plan.peak_memory_mb, plan.peak_vcores);
    }
}

enum bobbin_code recovery_survey(struct service *service, struct bobbin_error *error)
{
    int64_t started_ms = system_now_ms();
    struct scheduler *survey;
    if (recover_scheduler(service->store, (struct scheduler_options){.survey = true}, &survey, error) != BOBBIN_OK)
        return error_code(error);
    recovery_log(survey, started_ms);
    scheduler_destroy(service->recovered);
    service->recovered = survey;
    return BOBBIN_OK;
}
