#include "scheduler/cluster/endings.h"

#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/attempts.h"
#include "scheduler/cluster/bounds.h"
#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/handover.h"
#include "scheduler/cluster/records.h"

static bytes joined(struct cluster *cluster, const char *start, bytes rest)
{
    size_t length = strlen(start);
    uint8_t *text = memcpy(arena_alloc(&cluster->scratch, length + 1 + rest.len), start, length + 1);
    if (rest.len > 0)
        memcpy(text + length, rest.data, rest.len);
    return bytes_of(text, length + rest.len);
}

static void end_containers(struct cluster *cluster, struct run *run, bool keep_running)
{
    for (struct rank *rank = ranking_first(containers_by_id(run)), *next; rank != NULL; rank = next) {
        struct live_container *container = RANKED(rank, struct live_container, rank);
        next = rank_next(rank);
        container_enlist(container, NULL);
        if (!keep_running || container->state != CONTAINER_STATE(RUNNING) || container_is_master(container))
            container_abort(cluster, container, "Its attempt ended.");
    }
    if (keep_running)
        completions_retell(run);
    else
        completions_clear(cluster, run);
}

static void forget_master(struct cluster *cluster, struct run *run)
{
    struct master *master = &run->master;
    if (master->exit != NULL)
        DL_DELETE(cluster->bereaved, run);
    completion_free(cluster, master->exit);
    handover_drop(cluster, run);
    rank_remove(&master->awaited);
    timer_cancel(&master->silence);
    replies_clear(&master->replies);
    key_set_clear(&master->early_releases);
    free(master->host.data);
    free(master->tracking_url.data);
    *master = (struct master){0};
}

static void wind_up(struct cluster *cluster, struct run *run, bool keep_running)
{
    end_containers(cluster, run, keep_running);
    tenant_end_attempt(run->tenant);
    forget_master(cluster, run);
}

static void let_go(struct cluster *cluster, struct run *run)
{
    cluster->lingering_apps -= app_has_ended(run->app);
    app_retire(cluster, run->app);
}

void app_abandon(struct cluster *cluster, struct run *run)
{
    wind_up(cluster, run, false);
    let_go(cluster, run);
}

void app_end(struct cluster *cluster, struct app *app, Yarn__RMAppState state, bytes diagnostics)
{
    app_store_end(cluster, app, state, diagnostics);
    app_retire(cluster, app);
}

static void note_end(struct cluster *cluster, struct run *run, Yarn__RMAppAttemptState state, int32_t exit_status,
                     bytes diagnostics)
{
    struct attempt_outcome outcome = {
        .state = state,
        .tracking_url = run->master.tracking_url.len > 0 ? run->master.tracking_url : bytes_of_text("N/A"),
        .diagnostics = diagnostics,
        .exit_status = exit_status,
        .finish_time = cluster->now_ms,
    };
    attempt_note_outcome(cluster, run, outcome);
}

void app_kill(struct cluster *cluster, struct run *run, bytes diagnostics)
{
    struct app *app = run->app;
    if (app_has_ended(app))
        return;
    note_end(cluster, run, ATTEMPT_STATE(KILLED), EXIT_STATUS_INVALID, diagnostics);
    attempt_store(cluster, app);
    wind_up(cluster, run, false);
    app_end(cluster, app, APP_STATE(KILLED), diagnostics);
}

void app_outlive(struct cluster *cluster, struct timer *timer)
{
    app_kill(cluster, TIMER_HOLDER(timer, struct run, lifetime),
             bytes_of_text("It was killed at the end of its lifetime."));
}

static bool is_forgiven_by_time(const struct cluster *cluster, const struct run *run, const struct attempt *attempt)
{
    return run->validity_ms > 0 && time_after(attempt->finish_ms, run->validity_ms) < cluster->now_ms;
}

static bool counts_as_failure(const struct cluster *cluster, const struct run *run, const struct attempt *attempt)
{
    int32_t status = attempt->exit_status;
    bool blameless = status == EXIT_PREEMPTED || status == EXIT_ABORTED || status == EXIT_DISKS_FAILED ||
                     status == EXIT_KILLED_BY_SCHEDULER;
    return !blameless && !(attempt->finish_ms > 0 && is_forgiven_by_time(cluster, run, attempt));
}

static int64_t counted_failures(const struct cluster *cluster, const struct run *run)
{
    int64_t count = 0;
    for (size_t i = 0; i < run->app->attempt_count; i++)
        count += counts_as_failure(cluster, run, &run->app->attempts[i]);
    return count;
}

/* NULL if there is to be another attempt. */
static const char *why_no_retry(struct cluster *cluster, const struct run *run)
{
    if (run->unmanaged)
        return "Its unmanaged master failed: ";
    if (run->max_attempts == 1 || counted_failures(cluster, run) >= run->max_attempts ||
        app_attempt(run->app)->number == INT32_MAX)
        return arena_printf(&cluster->scratch, "It has used its %d attempt(s). The last failed: ", run->max_attempts);
    if (run->master_flaw.len > 0)
        return arena_printf(&cluster->scratch, "No other master can be started, as %s. The last failed: ",
                            arena_text(&cluster->scratch, run->master_flaw));
    return NULL;
}

/* As in Hadoop, the earliest go once time has forgiven them. Hadoop keeps all others, however many. The last always
 * stays, so that its number is not used again. */
static void remove_forgiven_attempts(struct cluster *cluster, struct run *run)
{
    struct app *app = run->app;
    size_t kept = 0, left = app->attempt_count;
    for (const struct attempt *attempt = app->attempts; attempt < app_attempt(app); attempt++) {
        bool is_old = kept == 0 && (int64_t)left > run->max_attempts && is_forgiven_by_time(cluster, run, attempt);
        bool may_go = kept == 0 || run->validity_ms <= 0; /* Under a validity interval Hadoop cannot pass a gap. */
        if (is_old || (left > ATTEMPTS_KEPT && may_go && !counts_as_failure(cluster, run, attempt))) {
            attempt_remove(cluster, app, attempt);
            left--;
        } else {
            app->attempts[kept++] = *attempt;
        }
    }
    app->attempts[kept] = *app_attempt(app);
    app->attempt_count = left;
}

/* An app's failure is stored before that of its last attempt, so no crash leaves it for recovery to decide. */
static void retry_or_fail(struct cluster *cluster, struct run *run, bytes diagnostics, bool is_stored)
{
    struct app *app = run->app;
    const char *obstacle = why_no_retry(cluster, run);
    if (obstacle != NULL)
        app_store_end(cluster, app, APP_STATE(FAILED), joined(cluster, obstacle, diagnostics));
    if (!is_stored)
        attempt_store(cluster, app);
    remove_forgiven_attempts(cluster, run);
    wind_up(cluster, run, obstacle == NULL && run->keeps_containers);
    if (obstacle == NULL)
        attempt_begin(cluster, run);
    else
        app_retire(cluster, app);
}

static void complete_finish(struct cluster *cluster, struct run *run)
{
    attempt_note_seconds(cluster, run);
    app_abandon(cluster, run);
}

void attempt_finish(struct cluster *cluster, struct run *run, struct attempt_outcome outcome)
{
    attempt_note_outcome(cluster, run, outcome);
    attempt_store(cluster, run->app);
    app_store_end(cluster, run->app, APP_STATE(FINISHED), outcome.diagnostics);
    cluster->lingering_apps++;
    if (run->unmanaged)
        app_abandon(cluster, run);
    else
        attempt_hear_master(cluster, run);
}

static void lose_master(struct cluster *cluster, struct run *run, int32_t exit_status, bytes diagnostics)
{
    if (app_has_ended(run->app)) {
        complete_finish(cluster, run);
        return;
    }
    note_end(cluster, run, ATTEMPT_STATE(FAILED), exit_status, diagnostics);
    retry_or_fail(cluster, run, diagnostics, false);
}

void attempt_expire(struct cluster *cluster, struct timer *timer)
{
    lose_master(cluster, TIMER_HOLDER(timer, struct run, master.silence), EXIT_STATUS_INVALID,
                bytes_of_text("Its master timed out."));
}

/* In the order of Hadoop's events, these attempts all end before their apps do, and before any that must be stored. */
static void settle_finished(struct cluster *cluster)
{
    struct run *finished = NULL, *run, *next;
    DL_FOREACH_SAFE (cluster->bereaved, run, next) {
        if (!app_has_ended(run->app))
            continue;
        attempt_note_seconds(cluster, run);
        wind_up(cluster, run, false);
        DL_APPEND(finished, run);
    }
    DL_FOREACH_SAFE (finished, run, next)
        let_go(cluster, run);
}

void attempts_settle(struct cluster *cluster)
{
    settle_finished(cluster);
    while (cluster->bereaved != NULL) {
        const struct completion *exit = cluster->bereaved->master.exit;
        const char *start = arena_printf(&cluster->scratch, "Its master exited with status %d. ", exit->exit_status);
        lose_master(cluster, cluster->bereaved, exit->exit_status, joined(cluster, start, exit->diagnostics));
    }
}

void attempt_replay_end(struct cluster *cluster, struct run *run)
{
    struct app *app = run->app;
    const struct attempt *attempt = app_attempt(app);
    bytes diagnostics = attempt_record(cluster, attempt)->diagnostics;
    if (attempt->state == ATTEMPT_STATE(FAILED)) {
        retry_or_fail(cluster, run, diagnostics, true);
        return;
    }
    wind_up(cluster, run, false);
    app_end(cluster, app, attempt->state == ATTEMPT_STATE(KILLED) ? APP_STATE(KILLED) : APP_STATE(FINISHED),
            diagnostics);
}
