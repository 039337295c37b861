/* A master's regular call: its asks and releases go in, and news of its containers comes out. */
#include "scheduler/calls/calls.h"

#include "records/message.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/attempts.h"
#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/handover.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/preloads.h"
#include "scheduler/cluster/requests.h"
#include "scheduler/sizes.h"

#include <math.h>

static enum bobbin_code check_releases(struct cluster *cluster, const struct run *run, const Cluster__Allocate *request,
                                       struct bobbin_error *error)
{
    if (bound_list("releases", request->n_releases, LIST_MAX, error) != BOBBIN_OK)
        return error_code(error);
    struct rank_key own = app_attempt_key(run->app);
    for (size_t i = 0; i < request->n_releases; i++) {
        struct rank_key key = attempt_key(request->releases[i]->app_attempt_id);
        if (run->keeps_containers)
            key.part[KEY_ATTEMPT] = own.part[KEY_ATTEMPT];
        if (rank_key_compare(key, own) != 0)
            return error_set(error, BOBBIN_MALFORMED, "%s is not this attempt's to release",
                             id_print(&cluster->scratch, &request->releases[i]->base).data);
    }
    return BOBBIN_OK;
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

/* A call that only withdraws demand or shortens the blacklist is always taken. */
static enum bobbin_code check_wishes(const struct run *run, const Cluster__Allocate *request,
                                     struct bobbin_error *error)
{
    bool may_add = request->n_blacklist_additions > 0;
    for (size_t i = 0; i < request->n_asks; i++)
        may_add |= request->asks[i]->num_containers > 0 || !bytes_equal(request->asks[i]->resource_name, ANYWHERE);
    if (may_add && tenant_wishes(run->tenant) >= WISHES_MAX)
        return error_set(error, BOBBIN_FULL,
                         "the attempt already has %zu groups of asks, places in them and blacklisted places, and the "
                         "limit is %d. Withdraw some first",
                         tenant_wishes(run->tenant), WISHES_MAX);
    return BOBBIN_OK;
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

static void pull_completions(struct run *run)
{
    for (size_t count = 0, size = 0; run->completions != NULL && count < ANSWER_CONTAINERS_MAX && size < PAGE_BYTES;
         count++) {
        struct completion *completion = run->completions;
        size += completion->diagnostics.len;
        DL_DELETE(run->completions, completion);
        DL_APPEND(run->told, completion);
    }
}

/* They are kept until the master has had them, so a repeat needs no copy. */
static void add_completions(const struct run *run, Cluster__ToMaster *answer, struct arena *arena)
{
    for (const struct completion *completion = run->told; completion != NULL; completion = completion->next) {
        Yarn__ContainerStatus *status = ARENA_NEW(arena, Yarn__ContainerStatus, YARN__CONTAINER_STATUS__INIT);
        status->container_id = container_id_of(arena, completion->container);
        MESSAGE_SET(status, state, YARN__CONTAINER_STATE__C_COMPLETE);
        MESSAGE_SET(status, exit_status, completion->exit_status);
        MESSAGE_SET(status, diagnostics, arena_bytes(arena, completion->diagnostics));
        ARENA_APPEND(arena, answer->completed, answer->n_completed, status);
    }
}

/* As in Hadoop, what the warned containers hold is also asked back as so many of the smallest size. */
static void pull_warnings(struct cluster *cluster, struct run *run, Cluster__ToMaster *answer, struct arena *arena)
{
    enum { PRIORITY_UNDEFINED = -1 };
    struct resource total = RESOURCE_NONE;
    for (; run->warned != NULL && answer->n_warned < ANSWER_CONTAINERS_MAX; container_unlist_warning(run->warned)) {
        ARENA_APPEND(arena, answer->warned, answer->n_warned, container_id_of(arena, run->warned->rank.key));
        total = resource_add(total, run->warned->allocation->size);
    }
    if (answer->n_warned == 0)
        return;
    const struct calculator *calculator = &cluster->config->calculator;
    int64_t count = truncated(ceilf(calculator_divide(calculator, cluster->capacity->total, total, calculator->step)));
    Yarn__Resource *smallest = size_message(cluster->config, calculator->step, arena);
    ARENA_APPEND(arena, answer->asked_back, answer->n_asked_back,
                 resource_request_new(arena, PRIORITY_UNDEFINED, ANYWHERE, smallest,
                                      count < INT32_MAX ? (int32_t)count : INT32_MAX));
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
        check_wishes(run, request, exchange->error) != BOBBIN_OK ||
        check_releases(cluster, run, request, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    Cluster__ToMaster *answer = answer_master(exchange, CLUSTER__ACTION__CONTINUE, NULL);
    handover_drop(cluster, run);
    if (!app_has_ended(run->app)) {
        apply(cluster, run, request, asks);
        handover_take(cluster, run);
        pull_warnings(cluster, run, answer, exchange->arena);
    }
    completions_acknowledge(cluster, run);
    pull_completions(run);
    replies_add(&run->master.replies, answer->n_warned > 0 ? &answer->base : NULL);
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
    struct run *run = find_masters_run(cluster, exchange, request->attempt, true);
    if (run == NULL)
        return BOBBIN_OK;
    preload_allocate(run);
    enum echo echo = replies_judge(&run->master.replies, request->response_id);
    if (echo == ECHO_ASTRAY)
        return error_set(exchange->error, BOBBIN_MALFORMED, "its response_id is %d, but the last answer had %d",
                         request->response_id, run->master.replies.last_id);
    if (echo == ECHO_REPEAT)
        repeat(cluster, exchange, run);
    else if (allocate(cluster, exchange, run) != BOBBIN_OK)
        return error_code(exchange->error);
    handover_tell(cluster, run, exchange->answer->master, exchange->arena);
    add_completions(run, exchange->answer->master, exchange->arena);
    add_figures(cluster, run, exchange->answer->master, exchange->arena);
    return BOBBIN_OK;
}
