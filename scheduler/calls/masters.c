/* How app masters come and go. */
#include "scheduler/calls/calls.h"

#include "records/message.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/attempts.h"
#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/maximum.h"
#include "scheduler/cluster/preloads.h"
#include "scheduler/sizes.h"

Cluster__ToMaster *answer_master(struct exchange *exchange, Cluster__Action action, const char *reason)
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

struct run *find_masters_run(struct cluster *cluster, struct exchange *exchange, const Yarn__ApplicationAttemptId *id,
                             bool must_be_registered)
{
    struct rank_key key = attempt_key(id);
    struct app *app = app_find(cluster, key);
    preload_master(app);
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

/* The rest of a very long list comes with the next answers. */
static void list_inherited(struct cluster *cluster, struct run *run, Cluster__ToMaster *answer, struct arena *arena)
{
    RANKING_EACH (struct live_container, container, containers_by_id(run), rank) {
        if (container->rank.key.part[KEY_ATTEMPT] >= app_attempt(run->app)->number)
            break;
        bool fits = answer->n_inherited < ANSWER_CONTAINERS_MAX;
        container_enlist(container, fits ? NULL : &run->untold);
        if (fits)
            ARENA_APPEND(arena, answer->inherited, answer->n_inherited, container_describe(cluster, container, arena));
    }
}

enum bobbin_code handle_register_master(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__RegisterMaster *request = exchange->call->register_master;
    if (bound_text("its host", request->host, NAME_BYTES_MAX, exchange->error) != BOBBIN_OK ||
        bound_text("its tracking URL", request->tracking_url, TEXT_BYTES_MAX, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    struct run *run = find_masters_run(cluster, exchange, request->attempt, false);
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
    completions_retell(run);
    list_inherited(cluster, run, answer, exchange->arena);
    struct resource maximum = maximum_allocation(cluster, run->tenant->queue->config);
    exchange->answer->maximum_allocation = size_message(cluster->config, maximum, exchange->arena);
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
        struct run *run = find_masters_run(cluster, exchange, request->attempt, true);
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
