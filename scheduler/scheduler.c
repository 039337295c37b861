#include "scheduler/scheduler.h"

#include "scheduler/cluster/apps.h"
#include "scheduler/plans/plans.h"

#include <assert.h>
#include <stdlib.h>

struct scheduler {
    struct apps apps;
    struct plans plans;
    struct arena scratch; /* Empty between calls. */
};

struct scheduler *scheduler_create(const struct scheduler_options *options)
{
    (void)options;
    return must(calloc(1, sizeof(struct scheduler)));
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (scheduler == NULL)
        return;
    apps_free(&scheduler->apps);
    plans_free(&scheduler->plans);
    arena_free(&scheduler->scratch);
    free(scheduler);
}

enum bobbin_code scheduler_recover(struct scheduler *scheduler, const struct record_id *id, bytes value,
                                   struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    if (id->kind == BOBBIN_APP)
        code = apps_recover(&scheduler->apps, id, value, &scheduler->scratch, error);
    else if (id->kind == BOBBIN_ATTEMPT)
        code = apps_recover_attempt(&scheduler->apps, id, value, &scheduler->scratch, error);
    else if (id->kind == BOBBIN_RESERVATION)
        code = plans_recover(&scheduler->plans, id, value, &scheduler->scratch, error);
    arena_reset(&scheduler->scratch);
    return code == BOBBIN_OK ? code : error_prefix(error, "recover %s", RECORD_ID_SHOWN(id));
}

struct scheduler_counts scheduler_count(const struct scheduler *scheduler)
{
    return (struct scheduler_counts){
        .apps = scheduler->apps.count,
        .attempts = scheduler->apps.attempt_count,
        .reservations = scheduler->plans.reservation_count,
        .plans = scheduler->plans.count,
    };
}

struct scheduler_app_summary scheduler_app(const struct scheduler *scheduler, size_t index)
{
    assert(index < scheduler->apps.count);
    const struct app *app = scheduler->apps.list[index];
    return (struct scheduler_app_summary){
        .id = app->id,
        .user = app->user.shown,
        .queue = app->queue.shown,
        .state = app->attempt_count == 0 ? "SUBMITTED" : "ACCEPTED",
        .attempts = app->attempt_count,
    };
}

struct scheduler_plan_summary scheduler_plan(struct scheduler *scheduler, size_t index)
{
    assert(index < scheduler->plans.count);
    struct plan *plan = plans_at(&scheduler->plans, index);
    struct amount peak = plan_peak(plan);
    return (struct scheduler_plan_summary){plan->name.shown, plan->reservation_count, peak.memory_mb, peak.vcores};
}
