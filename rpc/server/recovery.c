/* Rebuilds a scheduler from the store: in outline for the status and reports, or whole for a term. */
#include "rpc/server/calls.h"

#include "base/log.h"
#include "base/system.h"

#include <inttypes.h>

enum { PLANS_LISTED = 1000 };

/* One record that the scheduler cannot use must not stop the others. */
enum bobbin_code recover_record(void *scheduler, const struct record_id *id, bytes value, struct bobbin_error *error)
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

static Rpc__Recovery *describe(struct scheduler *scheduler, struct arena *arena)
{
    struct scheduler_counts counts = scheduler_count(scheduler);
    Rpc__Recovery *recovery = ARENA_NEW(arena, Rpc__Recovery, RPC__RECOVERY__INIT);
    MESSAGE_SET(recovery, apps, counts.apps);
    MESSAGE_SET(recovery, attempts, counts.attempts);
    MESSAGE_SET(recovery, reservations, counts.reservations);
    for (size_t i = 0; i < counts.plans && i < PLANS_LISTED; i++) {
        struct scheduler_plan_summary summary = scheduler_plan(scheduler, i);
        Rpc__Plan *plan = ARENA_NEW(arena, Rpc__Plan, RPC__PLAN__INIT);
        plan->name = (char *)summary.name;
        MESSAGE_SET(plan, reservations, summary.reservations);
        MESSAGE_SET(plan, peak_memory_mb, summary.peak_memory_mb);
        MESSAGE_SET(plan, peak_vcores, summary.peak_vcores);
        ARENA_APPEND(arena, recovery->plans, recovery->n_plans, plan);
    }
    return recovery;
}

static void log_recovery(const Rpc__Recovery *recovery, int64_t started_ms)
{
    log_line(LOG_INFO,
             "recovered %" PRIu64 " live app(s), %" PRIu64 " attempt(s) and %" PRIu64 " reservation(s) in %" PRId64
             " ms",
             recovery->apps, recovery->attempts, recovery->reservations, system_now_ms() - started_ms);
    for (size_t i = 0; i < recovery->n_plans; i++) {
        const Rpc__Plan *plan = recovery->plans[i];
        log_line(LOG_INFO,
                 "plan %s has %" PRIu64 " reservation(s), at most %" PRId64 " MB and %" PRId64 " vcore(s) at a time",
                 plan->name, plan->reservations, plan->peak_memory_mb, plan->peak_vcores);
    }
}

void recovery_log(struct scheduler *scheduler, int64_t started_ms)
{
    struct arena arena = {0};
    log_recovery(describe(scheduler, &arena), started_ms);
    arena_free(&arena);
}

void recovered_free(struct recovered *recovered)
{
    scheduler_destroy(recovered->survey);
    arena_free(&recovered->arena);
}

void recovered_set(struct recovered *recovered, struct scheduler *survey)
{
    recovered_free(recovered);
    *recovered = (struct recovered){.survey = survey};
    recovered->description = describe(survey, &recovered->arena);
}

enum bobbin_code recovery_survey(struct service *service, struct bobbin_error *error)
{
    int64_t started_ms = system_now_ms();
    struct scheduler *survey;
    struct scheduler_options options = {.survey = true, .only_counts = true};
    if (recover_scheduler(service->store, options, &survey, error) != BOBBIN_OK)
        return error_code(error);
    recovered_set(&service->recovered, survey);
    log_recovery(service->recovered.description, started_ms);
    return BOBBIN_OK;
}
