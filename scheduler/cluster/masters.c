/* What app masters say, and what they are told. */
#include "scheduler/cluster/calls.h"

#include "records/message.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/attempts.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/maximum.h"
#include "scheduler/cluster/requests.h"
#include "scheduler/cluster/sizes.h"

static Cluster__ToMaster *answer_master(struct exchange *exchange, Cluster__Action action, const char *reason)
{
    Cluster__ToMaster *answer = ARENA_NEW(exchange->arena, Cluster__ToMaster, CLUSTER__TO_MASTER__INIT);
    MESSAGE_SET(answer, action, action);
    answer->reason = (char *)reason;
    return exchange->answer->master = answer;
}

static bool is_current(const struct app *app, struct rank_key attempt)
{
    return app != NULL && app->attempt_count > 0 && rank_key_compare(attempt, app_attempt_key(app)) == 0;
}

/* NULL, with the answer made, if the master cannot go on as it is. */
static struct run *find_run(struct cluster *cluster, struct exchange *exchange, const Yarn__ApplicationAttemptId *id,
                            bool must_be_registered)
{
    struct rank_key key = attempt_key(id);
    struct app *app = app_find(cluster, key);
    if (app == NULL || app->run == NULL)
        answer_master(exchange, CLUSTER__ACTION__SHUT_DOWN, app == NULL ? "there is no such app" : "the app has ended");
    else if (!is_current(app, key) || app_attempt(app)->state == ATTEMPT_STATE(SCHEDULED))
        answer_master(exchange, CLUSTER__ACTION__SHUT_DOWN, "the attempt is not under way");
    else if (must_be_registered && !app->run->master.registered)
        answer_master(exchange, CLUSTER__ACTION__REGISTER, "the master has not registered");
    else
        return app->run;
    return NULL;
}

static Yarn__Container *describe(const struct cluster *cluster, const struct live_container *container,
                                 struct arena *arena)
{
    return container_message(cluster, container->on_node.key, container->allocation, arena);
}

/* The rest of a very long list comes with the next answers. */
static void list_inherited(struct cluster *cluster, struct run *run, Cluster__ToMaster *answer, struct arena *arena)
{
    RANKING_EACH (struct live_container, container, &run->containers, of_run) {
        if (container->of_run.key.part[KEY_ATTEMPT] >= app_attempt(run->app)->number)
            break;
        bool fits = answer->n_inherited < ANSWER_CONTAINERS_MAX;
        container_enlist(container, fits ? NULL : &run->untold);
        if (fits)
            ARENA_APPEND(arena, answer->inherited, answer->n_inherited, describe(cluster, container, arena));
    }
}

enum bobbin_code handle_register_master(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__RegisterMaster *request = exchange->call->register_master;
    if (bound_text("its host", request->host, NAME_BYTES_MAX, exchange->error) != BOBBIN_OK ||
        bound_text("its tracking URL", request->tracking_url, TEXT_BYTES_MAX, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    struct run *run = find_run(cluster, exchange, request->attempt, false);
    if (run == NULL)
        return BOBBIN_OK;
    if (!app_has_ended(run->app)) {
        run->app->state = APP_STATE(RUNNING);
        run->master.registered = true;
        run->master.rpc_port = request->rpc_port;
        keep_bytes(&run->master.host, request->host);
        keep_bytes(&run->master.tracking_url, request->tracking_url);
        attempt_hear_master(cluster, run);
    }

    Cluster__ToMaster *answer = answer_master(exchange, CLUSTER__ACTION__CONTINUE, NULL);
    MESSAGE_SET(answer, response_id, run->master.replies.last_id);
    MESSAGE_SET(answer, queue, arena_bytes(exchange->arena, run->app->queue.exact));
    MESSAGE_SET(answer, priority, run->tenant->priority);
    list_inherited(cluster, run, answer, exchange->arena);
    struct resource maximum = maximum_allocation(cluster, run->tenant->queue->config);
    exchange->answer->maximum_allocation = size_message(cluster->config, maximum, exchange->arena);
    return BOBBIN_OK;
}

static enum bobbin_code check_releases(struct cluster *cluster, const struct run *run, const Cluster__Allocate *request,
                                       struct bobbin_error *error)
{
    struct rank_key own = app_attempt_key(run->app);
    for (size_t i = 0; i < request->n_releases; i++) {
        struct rank_key key = attempt_key(request->releases[i]->app_attempt_id);
        if (run->keeps_containers)
            key.part[KEY_ATTEMPT] = own.part[KEY_ATTEMPT];
        if (rank_key_compare(key, own) != 0)
            return error_set(error, BOBBIN_MALFORMED, "%s is not this attempt's to release",
                             id_print(&cluster->scratch, &request->releases[i]->base).data);
    }
    return bound_list("releases", request->n_releases, LIST_MAX, error);
}

static enum bobbin_code check_blacklist(const Cluster__Allocate *request, struct bobbin_error *error)
{
    for (size_t i = 0; i < request->n_blacklist_additions; i++)
        if (bytes_equal(request->blacklist_additions[i], ANYWHERE))
            return error_set(error, BOBBIN_MALFORMED, "\"*\" cannot be blacklisted");
    if (bound_names("blacklist additions", request->blacklist_additions, request->n_blacklist_additions, LIST_MAX,
                    error) != BOBBIN_OK)
        return error_code(error);
    return bound_names("blacklist removals", request->blacklist_removals, request->n_blacklist_removals, LIST_MAX,
                       error);
}

static void release(struct cluster *cluster, struct run *run, const Yarn__ContainerId *id)
{
    struct live_container *container = container_of_run(run, container_key(id));
    bool may_come_back = container_id_epoch(id) != cluster->epoch &&
                         cluster->now_ms - cluster->start_ms < cluster->config->node_expiry_ms;
    if (container != NULL)
        container_abort(cluster, container, "Its master released it.");
    else if (may_come_back && run->master.early_releases.count < EARLY_RELEASES_MAX)
        key_set_add(&run->master.early_releases, container_key(id));
}

/* In the order of CapacityScheduler.allocate. */
static void apply(struct cluster *cluster, struct run *run, const Cluster__Allocate *request,
                  const struct ask_update *asks)
{
    float progress = request->progress;
    run->master.progress = progress > 1 ? 1 : progress > 0 ? progress : 0;
    attempt_hear_master(cluster, run);
    for (size_t i = 0; i < request->n_releases; i++)
        release(cluster, run, request->releases[i]);
    if (request->n_asks > 0)
        tenant_ask(run->tenant, asks, request->n_asks);
    for (size_t i = 0; i < request->n_blacklist_additions; i++)
        tenant_blacklist(run->tenant, request->blacklist_additions[i], true);
    for (size_t i = 0; i < request->n_blacklist_removals; i++)
        tenant_blacklist(run->tenant, request->blacklist_removals[i], false);
}

static void pull_containers(struct cluster *cluster, struct run *run, Cluster__ToMaster *answer, struct arena *arena)
{
    while (run->untold != NULL && answer->n_allocated + answer->n_inherited < ANSWER_CONTAINERS_MAX) {
        struct live_container *container = run->untold;
        container_enlist(container, NULL);
        if (container->state == CONTAINER_STATE(RUNNING)) {
            ARENA_APPEND(arena, answer->inherited, answer->n_inherited, describe(cluster, container, arena));
        } else {
            ARENA_APPEND(arena, answer->allocated, answer->n_allocated, describe(cluster, container, arena));
            container_acquire(cluster, container);
        }
    }
}

static void pull_completions(struct run *run, Cluster__ToMaster *answer, struct arena *arena)
{
    size_t size = 0;
    while (run->completions != NULL && answer->n_completed < ANSWER_CONTAINERS_MAX && size < PAGE_BYTES) {
        struct completion *completion = run->completions;
        Yarn__ContainerStatus *status = ARENA_NEW(arena, Yarn__ContainerStatus, YARN__CONTAINER_STATUS__INIT);
        status->container_id = container_id_of(arena, completion->container);
        MESSAGE_SET(status, state, YARN__CONTAINER_STATE__C_COMPLETE);
        MESSAGE_SET(status, exit_status, completion->exit_status);
        MESSAGE_SET(status, diagnostics, arena_bytes(arena, completion->diagnostics));
        ARENA_APPEND(arena, answer->completed, answer->n_completed, status);
        size += completion->diagnostics.len;
        DL_DELETE(run->completions, completion);
        free(completion);
    }
}

/* The figures in an answer are always the latest, also in a repeat. */
static void add_figures(struct cluster *cluster, struct run *run, Cluster__ToMaster *answer, struct arena *arena)
{
    int partition = run->tenant->queue->config->default_partition;
    int64_t nodes =
        partition == PARTITION_DEFAULT ? cluster->capacity->machine_count : cluster->partition_nodes[partition];
    MESSAGE_SET(answer, response_id, run->master.replies.last_id);
    MESSAGE_SET(answer, cluster_nodes, (int32_t)nodes);
    MESSAGE_SET(answer, priority, run->tenant->priority);
    answer->headroom =
        size_message(cluster->config, app_has_ended(run->app) ? RESOURCE_NONE : tenant_headroom(run->tenant), arena);
}

static enum bobbin_code allocate(struct cluster *cluster, struct exchange *exchange, struct run *run)
{
    const Cluster__Allocate *request = exchange->call->allocate;
    struct ask_update *asks;
    if (asks_read(cluster, run, request->asks, request->n_asks, &asks, exchange->error) != BOBBIN_OK ||
        check_blacklist(request, exchange->error) != BOBBIN_OK ||
        check_releases(cluster, run, request, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    Cluster__ToMaster *answer = answer_master(exchange, CLUSTER__ACTION__CONTINUE, NULL);
    if (!app_has_ended(run->app)) {
        apply(cluster, run, request, asks);
        pull_containers(cluster, run, answer, exchange->arena);
    }
    pull_completions(run, answer, exchange->arena);
    bool has_news = answer->n_allocated + answer->n_inherited + answer->n_completed > 0;
    replies_add(&run->master.replies, has_news ? &answer->base : NULL);
    return BOBBIN_OK;
}

static void repeat(struct cluster *cluster, struct exchange *exchange, struct run *run)
{
    exchange->answer->master = kept_message(exchange->arena, &cluster__to_master__descriptor, run->master.replies.last);
    MESSAGE_SET(exchange->answer->master, action, CLUSTER__ACTION__CONTINUE);
    if (!app_has_ended(run->app))
        attempt_hear_master(cluster, run);
}

enum bobbin_code handle_allocate(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__Allocate *request = exchange->call->allocate;
    struct run *run = find_run(cluster, exchange, request->attempt, true);
    if (run == NULL)
        return BOBBIN_OK;
    enum echo echo = replies_judge(&run->master.replies, request->response_id);
    if (echo == ECHO_ASTRAY)
        return error_set(exchange->error, BOBBIN_MALFORMED, "its response_id is %d, but the last answer had %d",
                         request->response_id, run->master.replies.last_id);
    if (echo == ECHO_REPEAT)
        repeat(cluster, exchange, run);
    else if (allocate(cluster, exchange, run) != BOBBIN_OK)
        return error_code(exchange->error);
    add_figures(cluster, run, exchange->answer->master, exchange->arena);
    return BOBBIN_OK;
}

enum bobbin_code handle_finish_master(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__FinishMaster *request = exchange->call->finish_master;
    if (protobuf_c_enum_descriptor_get_value(&yarn__final_application_status__descriptor, (int)request->status) == NULL)
        return error_set(exchange->error, BOBBIN_MALFORMED, "%d is not a final status", (int)request->status);
    if (bound_text("its tracking URL", request->tracking_url, TEXT_BYTES_MAX, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    const struct app *app = app_find(cluster, attempt_key(request->attempt));
    if (!is_current(app, attempt_key(request->attempt)) || app->state != APP_STATE(FINISHED)) {
        struct run *run = find_run(cluster, exchange, request->attempt, true);
        if (run == NULL)
            return BOBBIN_OK;
        struct attempt_outcome outcome = {
            .state = ATTEMPT_STATE(FINISHED),
            .tracking_url = request->tracking_url.len > 0 ? request->tracking_url : bytes_of_text("N/A"),
            .diagnostics = request->diagnostics,
            .has_final_status = true,
            .final_status = request->status,
            .exit_status = EXIT_STATUS_INVALID,
            .finish_time = cluster->now_ms,
        };
        attempt_finish(cluster, run, outcome);
    }
    answer_master(exchange, CLUSTER__ACTION__CONTINUE, NULL);
    return BOBBIN_OK;
}
