#include "scheduler/cluster/apps.h"

#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/history.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/requests.h"
#include "scheduler/cluster/visits.h"

struct app *app_find(const struct cluster *cluster, struct rank_key key)
{
    return RANKED(ranking_find(&cluster->apps, app_key_of(key)), struct app, rank);
}

struct app *app_add(struct cluster *cluster, struct rank_key key, bytes user, bytes queue)
{
    struct app *app = must(malloc(sizeof *app));
    *app = (struct app){.state = APP_STATE(SUBMITTED), .user = name_copy(user), .queue = name_copy(queue)};
    ranking_put(&cluster->apps, &app->rank, key);
    return app;
}

void app_drop(struct app *app)
{
    rank_remove(&app->rank);
    name_free(&app->user);
    name_free(&app->queue);
    for (size_t i = 0; i < app->attempt_count; i++)
        free(app->attempts[i].record.data);
    free(app->attempts);
    free(app->record.data);
    free(app);
}

void app_set_queue(struct app *app, const struct queue_config *queue)
{
    name_free(&app->queue);
    app->queue = name_copy(bytes_of_text(queue->path));
}

bool app_has_ended(const struct app *app)
{
    return app->state == APP_STATE(FINISHED) || app->state == APP_STATE(FAILED) || app->state == APP_STATE(KILLED);
}

struct record_id app_record_id(const struct app *app)
{
    const int64_t *part = app->rank.key.part;
    return (struct record_id){.kind = BOBBIN_APP, .cluster_timestamp = part[KEY_TIMESTAMP], .number = part[KEY_APP]};
}

struct record_id attempt_record_id(const struct app *app, const struct attempt *attempt)
{
    struct record_id id = app_record_id(app);
    id.kind = BOBBIN_ATTEMPT;
    id.attempt = attempt->number;
    return id;
}

struct attempt *app_attempt(const struct app *app)
{
    return app->attempt_count == 0 ? NULL : &app->attempts[app->attempt_count - 1];
}

struct rank_key app_attempt_key(const struct app *app)
{
    struct rank_key key = app->rank.key;
    key.part[KEY_ATTEMPT] = app->attempt_count == 0 ? 0 : app_attempt(app)->number;
    return key;
}

enum bobbin_code find_leaf(const struct config *config, bytes name, const struct queue_config **out,
                           struct bobbin_error *error)
{
    if (config_find_queue(config, name, out, error) != BOBBIN_OK)
        return error_code(error);
    if ((*out)->child_count > 0)
        return error_set(error, BOBBIN_MALFORMED, "queue %s is a parent, and only a leaf holds apps", (*out)->path);
    return BOBBIN_OK;
}

enum bobbin_code apps_check_leaves(const struct cluster *cluster, const struct config *config,
                                   struct bobbin_error *error)
{
    RANKING_EACH (struct app, app, &cluster->apps, rank) {
        const struct queue_config *leaf, *successor;
        struct record_id id = app_record_id(app);
        if (!app_has_ended(app) &&
            find_leaf(cluster->config, app->queue.exact, &leaf, &(struct bobbin_error){0}) == BOBBIN_OK &&
            find_leaf(config, bytes_of_text(leaf->path), &successor, error) != BOBBIN_OK)
            return error_set(
                error, BOBBIN_MALFORMED,
                "the queue %s still has %s, so it must stay a leaf. Let its apps finish, or move or kill them",
                leaf->path, RECORD_ID_SHOWN(&id));
    }
    return BOBBIN_OK;
}

int32_t admitted_priority(const struct config *config, int32_t asked)
{
    return asked < config->max_priority ? asked : config->max_priority;
}

static int32_t max_attempts(const struct config *config, int32_t asked)
{
    if (asked <= 0)
        return config->default_max_attempts;
    return asked < config->max_attempts ? asked : config->max_attempts;
}

void app_enter_queue(struct cluster *cluster, struct app *app, struct queue *leaf,
                     const Yarn__ApplicationStateData *record, timer_action *on_lifetime_end)
{
    const Yarn__ApplicationSubmissionContext *context = record->application_submission_context;
    struct record_id id = app_record_id(app);
    struct run *run = app->run = pool_take(cluster_pool(cluster), sizeof *run);
    *run = (struct run){
        .app = app,
        .tenant =
            tenant_add(leaf, &id, app->user.exact, context->priority == NULL ? 0 : context->priority->priority, run),
        .unmanaged = context->unmanaged_am,
        .keeps_containers = context->keep_containers_across_application_attempts,
        .launched = record->launch_time != 0,
        .max_attempts = max_attempts(cluster->config, context->maxappattempts),
        .validity_ms = context->attempt_failures_validity_interval,
        .has_label = context->has_node_label_expression,
    };
    keep_bytes(&run->label, context->node_label_expression);
    struct bobbin_error flaw;
    if (master_request_adopt(cluster, run, context, &flaw) != BOBBIN_OK)
        keep_bytes(&run->master_flaw, bytes_of_text(flaw.message));
    for (size_t i = 0; i < record->n_application_timeouts; i++)
        timer_set(cluster, &run->lifetime, record->application_timeouts[i]->timeout, on_lifetime_end);
    app_set_queue(app, cluster->config->queues[leaf->config->index]);
    app->state = APP_STATE(ACCEPTED);
    cluster->tallies.submitted_apps++;
}

static void leave_queue(struct cluster *cluster, struct run *run)
{
    cluster->tallies.finished_apps += run->app->state == APP_STATE(FINISHED);
    cluster->tallies.failed_apps += run->app->state == APP_STATE(FAILED);
    cluster->tallies.killed_apps += run->app->state == APP_STATE(KILLED);
    tenant_remove(run->tenant);
    timer_cancel(&run->lifetime);
    visits_end(cluster, run);
    completions_clear(cluster, run);
    for (size_t i = 0; i < run->shunned_host_count; i++)
        free(run->shunned_hosts[i].data);
    free(run->shunned_hosts);
    free(run->label.data);
    free(run->master_flaw.data);
    run->app->run = NULL;
    POOL_GIVE_BACK(cluster_pool(cluster), run);
}

void app_retire(struct cluster *cluster, struct app *app)
{
    if (app->run != NULL)
        leave_queue(cluster, app->run);
    history_add(cluster, app);
}
