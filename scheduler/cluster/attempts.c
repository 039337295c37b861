#include "scheduler/cluster/attempts.h"

#include "records/message.h"
#include "scheduler/array.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/maximum.h"
#include "scheduler/cluster/nodes.h"
#include "scheduler/cluster/records.h"
#include "scheduler/cluster/requests.h"
#include "scheduler/cluster/shunning.h"
#include "scheduler/sizes.h"

static void wait_for_activation(struct run *run, bool recovering)
{
    run->master.attempt = app_attempt(run->app)->number;
    run->master.is_scheduled = !recovering;
    struct attempt_terms terms = {
        .master = run->master_size,
        .master_partition = run->master_partition,
        .unmanaged = run->unmanaged,
        .recovering = recovering,
        .keeps_blacklist = run->keeps_containers,
    };
    tenant_begin_attempt(run->tenant, &terms);
}

void attempt_hear_master(struct cluster *cluster, struct run *run)
{
    int64_t due_ms = time_after(cluster->now_ms, cluster->config->master_expiry_ms);
    timer_set(cluster, &run->master.silence, due_ms, attempt_expire);
}

/* The launch time is only for people, so a record that has no room for it goes without. */
static void launch(struct cluster *cluster, struct run *run, Yarn__Container *master_container)
{
    attempt_store_start(cluster, run, master_container);
    app_attempt(run->app)->state = ATTEMPT_STATE(LAUNCHED);
    run->master.is_scheduled = false;
    attempt_hear_master(cluster, run);
    if (run->launched)
        return;
    Yarn__ApplicationStateData *record = app_record(cluster, run->app);
    MESSAGE_SET(record, launch_time, cluster->now_ms);
    (void)app_store(cluster, run->app, record);
    run->launched = true;
}

static void ask_for_master(struct cluster *cluster, struct run *run)
{
    run->master_size =
        calculator_normalize(&cluster->config->calculator, run->master_size, maximum_allocation(cluster, NULL));
    struct ask_update *asks;
    size_t count = master_asks(cluster, run, &asks);
    tenant_ask(run->tenant, asks, count);
    shunned_hosts_apply(cluster, run, asks, count);
    /* Hadoop works out headroom here only for an attempt that inherits. That moment shows in the users' AM limits. */
    if (run->keeps_containers && run->app->attempt_count > 1)
        (void)tenant_headroom(run->tenant);
}

void attempt_begin(struct cluster *cluster, struct run *run)
{
    struct app *app = run->app;
    int32_t number = (int32_t)app_attempt_key(app).part[KEY_ATTEMPT] + 1;
    struct attempt attempt = {.number = number, .state = ATTEMPT_STATE(SCHEDULED), .exit_status = EXIT_STATUS_INVALID};
    ARRAY_APPEND(app->attempts, app->attempt_count, attempt);
    app->state = APP_STATE(ACCEPTED);
    run->master.start_ms = cluster->now_ms;
    wait_for_activation(run, false);
    if (run->unmanaged)
        launch(cluster, run, NULL);
    else
        ask_for_master(cluster, run);
}

static void await_master(struct cluster *cluster, struct run *run, const Yarn__Container *container)
{
    if (container == NULL || container->id == NULL)
        return;
    run->master.container = container_key(container->id);
    if (container->nodeid != NULL)
        ranking_put(&cluster->awaited_masters, &run->master.awaited,
                    RANK_KEY(node_digest(container->nodeid->host), container->nodeid->port, ++cluster->serial));
}

void attempt_resume(struct cluster *cluster, struct run *run)
{
    const struct attempt *attempt = app_attempt(run->app);
    const Yarn__ApplicationAttemptStateData *record = attempt_record(cluster, attempt);
    run->master.start_ms = record->start_time;
    run->master.seconds = attempt_seconds(cluster->config, record);
    run->master.preempted_seconds = attempt_preempted_seconds(cluster->config, record);
    run->master.allocated_containers = record->total_allocated_containers;
    wait_for_activation(run, true);
    if (attempt->state != ATTEMPT_STATE(LAUNCHED))
        return;
    await_master(cluster, run, record->master_container);
    attempt_hear_master(cluster, run);
}

void attempt_take_grant(struct cluster *cluster, struct node *node, struct allocation *allocation)
{
    struct run *run = allocation->tenant->owner;
    struct rank_key key = drawn_key(cluster, allocation);
    struct live_container *container = container_add(cluster, run, node, key, allocation, cluster->now_ms);
    run->master.allocated_containers += run->master.allocated_containers < INT32_MAX;
    if (!run->master.is_scheduled) {
        container_enlist(container, &run->untold);
        return;
    }
    run->master.container = key;
    container_acquire(cluster, container);
    container_enlist(container, &node->launches);
    (void)tenant_headroom(run->tenant);
    launch(cluster, run, container_describe(cluster, container, &cluster->scratch));
}
