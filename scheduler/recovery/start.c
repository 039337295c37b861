/* From what recovery has read to a running cluster. */
#include "scheduler/recovery/recovery.h"

#include "records/cluster.pb-c.h"
#include "records/message.h"
#include "records/order.h"
#include "scheduler/array.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/attempts.h"
#include "scheduler/cluster/changes.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/follower.h"
#include "scheduler/cluster/records.h"
#include "scheduler/cluster/routing.h"
#include "scheduler/recovery/losses.h"

struct start {
    struct cluster *cluster;
    struct losses losses;
    int64_t counted_apps; /* Hadoop leaves out of its total those that their queues would have refused. */
};

/* The store holds the next epoch to hand out. Without that record, attempts show which ones were used. */
static void take_epoch(struct cluster *cluster, const struct recovery *recovery)
{
    int64_t base = cluster->config->epoch_base, range = cluster->config->epoch_range;
    int64_t epoch = recovery->epoch;
    if (!recovery->has_epoch)
        epoch = recovery->unused_epoch > base ? recovery->unused_epoch : base + (recovery->unused_epoch > 0);
    /* An id holds only 24 bits of it. */
    cluster->epoch = container_id_epoch(container_id_new(&cluster->scratch, NULL, epoch, 0));
    int64_t offset = (int64_t)((uint64_t)epoch - (uint64_t)base + 1);
    Yarn__Epoch next = YARN__EPOCH__INIT;
    MESSAGE_SET(&next, epoch, (int64_t)((uint64_t)base + (uint64_t)(range > 0 ? offset % range : offset)));
    changes_put(&cluster->changes, (struct record_id){.kind = BOBBIN_EPOCH}, &next.base);
}

static void set_times(struct cluster *cluster, const struct app *newest)
{
    cluster->start_ms = cluster->timestamp = cluster->now_ms;
    cluster->wait_ends_ms = INT64_MIN;
    if (newest == NULL)
        return;
    cluster->wait_ends_ms = time_after(cluster->now_ms, cluster->config->scheduling_wait_ms);
    /* New apps come after one that is ahead of the clock. The epoch keeps two starts from giving the same ids. */
    int64_t newest_ms = newest->rank.key.part[KEY_TIMESTAMP], later_ms = time_after(newest_ms, 1 + cluster->epoch);
    if (newest_ms >= cluster->now_ms && later_ms < INT64_MAX)
        cluster->timestamp = later_ms;
}

static int by_finish(const struct app *a, const struct app *b)
{
    return ORDER(a->finish_ms, b->finish_ms);
}

static void review_history(struct start *start)
{
    struct cluster *cluster = start->cluster;
    struct bobbin_error flaw;
    for (struct app *app = cluster->stored_history.first; cluster->options.as_hadoop && app != NULL; app = app->next) {
        if (hadoop_loads(&cluster->scratch, app_record(cluster, app), false, &flaw) != BOBBIN_OK)
            losses_add_app(&start->losses, app, bytes_of_text(flaw.message), true);
        arena_reset(&cluster->scratch);
    }
    DL_SORT(cluster->stored_history.first, by_finish);
}

/* As in Hadoop, an app that was under way is killed, and one that was not fails. */
static void lose(struct start *start, struct app *app, bytes reason, bool stops_hadoop)
{
    struct cluster *cluster = start->cluster;
    const char *diagnostics =
        arena_printf(&cluster->scratch, "It could not be recovered: %s", arena_text(&cluster->scratch, reason));
    app_end(cluster, app, app->attempt_count > 0 ? APP_STATE(KILLED) : APP_STATE(FAILED), bytes_of_text(diagnostics));
    losses_add_app(&start->losses, app, reason, stops_hadoop);
}

/* Hadoop may store only a leaf's last name, which the mappings then place again. One that rejects the app is ignored.
 */
static bytes queue_of(struct cluster *cluster, const struct app *app, const Yarn__ApplicationSubmissionContext *context)
{
    bytes mapped;
    if (config_map_queue(cluster->config, app->user.exact, context->application_name, context->queue, true,
                         cluster->options.groups_of, &cluster->scratch, &mapped,
                         &(struct bobbin_error){0}) == BOBBIN_OK)
        return mapped;
    return context->queue;
}

/* Hadoop treats an app that has no attempt as a new one. */
static enum bobbin_code hadoop_admits(struct start *start, const struct app *app,
                                      const Yarn__ApplicationSubmissionContext *context, bytes name,
                                      const struct queue_config *leaf, struct bobbin_error *error)
{
    const struct cluster *cluster = start->cluster;
    bool is_new = app->attempt_count == 0;
    if (is_new && hadoop_finds_reservation(cluster, &start->cluster->plans, context->reservation_id, name, leaf,
                                           error) != BOBBIN_OK)
        return error_code(error);
    if (is_new && start->counted_apps >= cluster->config->max_apps)
        return error_set(error, BOBBIN_FULL, "the cluster already holds its maximum-applications of %d",
                         cluster->config->max_apps);
    enum bobbin_code code =
        queue_admits(route_anyhow(start->cluster, leaf, context->reservation_id), app->user.exact, true, error);
    start->counted_apps += code == BOBBIN_OK;
    return is_new ? code : BOBBIN_OK;
}

static void lose_with_queue(struct start *start, struct app *app, const char *reason)
{
    const struct attempt *last = app_attempt(app);
    bool stops_hadoop = last != NULL && start->cluster->config->fail_fast;
    if (last != NULL && last->state == ATTEMPT_STATE(FINISHED) && !(stops_hadoop && start->cluster->options.as_hadoop))
        app_end(start->cluster, app, APP_STATE(FINISHED), attempt_record(start->cluster, last)->diagnostics);
    else
        lose(start, app, bytes_of_text(reason), stops_hadoop);
}

static void place(struct start *start, struct app *app)
{
    struct cluster *cluster = start->cluster;
    bool as_hadoop = cluster->options.as_hadoop;
    const Yarn__ApplicationStateData *record = as_hadoop ? app_record(cluster, app) : app_outline(cluster, app);
    Yarn__ApplicationSubmissionContext *context = record->application_submission_context;
    bytes name = queue_of(cluster, app, context);
    if (!as_hadoop)
        name = route_unfold(cluster, name, context);
    const struct queue_config *leaf;
    struct bobbin_error error;
    if (as_hadoop && hadoop_loads(&cluster->scratch, record, true, &error) != BOBBIN_OK) {
        lose(start, app, bytes_of_text(error.message), true);
    } else if (find_leaf(cluster->config, name, &leaf, &error) != BOBBIN_OK ||
               (as_hadoop && hadoop_enters_plan(cluster->config, name, leaf, &error) != BOBBIN_OK)) {
        lose_with_queue(start, app, error.message);
    } else if (as_hadoop && hadoop_admits(start, app, context, name, leaf, &error) != BOBBIN_OK) {
        lose(start, app, bytes_of_text(error.message), false);
    } else {
        app_enter_queue(cluster, app, route_anyhow(cluster, leaf, context->reservation_id), record, app_outlive);
        if (app->attempt_count > 0)
            attempt_resume(cluster, app->run);
    }
}

static void carry_on(struct start *start, struct app *app)
{
    struct cluster *cluster = start->cluster;
    const struct attempt *last = app_attempt(app);
    if (last == NULL && app->run->master_flaw.len > 0) {
        lose(start, app, arena_bytes(&cluster->scratch, app->run->master_flaw), false);
    } else if (last == NULL) {
        attempt_begin(cluster, app->run);
    } else if (last->state != ATTEMPT_STATE(LAUNCHED)) {
        attempt_replay_end(cluster, app->run);
        if (app->state == APP_STATE(FAILED))
            losses_add_app(&start->losses, app, app_outline(cluster, app)->diagnostics, false);
    }
}

static int by_id(const void *a, const void *b)
{
    return record_id_compare(&((const struct scheduler_loss *)a)->id, &((const struct scheduler_loss *)b)->id);
}

/* Hadoop has every app in its queue before any attempt starts or ends, and its limits depend on that. */
size_t cluster_start(struct cluster *cluster, const struct recovery *recovery, struct arena *arena,
                     struct scheduler_loss **losses)
{
    struct start start = {.cluster = cluster, .losses.arena = arena};
    cluster->started = true;
    take_epoch(cluster, recovery);
    set_times(cluster, recovery->latest);
    review_history(&start);
    if (!cluster->options.as_hadoop)
        follower_adopt(cluster);
    for (size_t i = 0; i < recovery->live_count; i++, arena_reset(&cluster->scratch))
        place(&start, recovery->live[i]);
    for (size_t i = 0; i < recovery->live_count; i++, arena_reset(&cluster->scratch))
        if (recovery->live[i]->run != NULL)
            carry_on(&start, recovery->live[i]);
    ARRAY_SORT(start.losses.list, start.losses.count, by_id);
    losses_add_reservations(&start.losses, cluster, &cluster->plans);
    *losses = start.losses.list;
    return start.losses.count;
}
