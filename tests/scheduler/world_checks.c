/* What must hold after every step, between the scheduler's reports and what really runs. */
#include "tests/scheduler/world.h"

#define APP_SHOWN(world, job) ID_SHOWN(world, app_id_of(&(world)->scratch, (job)->app))

/* All the reports in one. */
static Cluster__Answer read_reports(struct world *world)
{
    static const Cluster__Call__CallCase kinds[] = {
        CLUSTER__CALL__CALL_LIST_APPS,       CLUSTER__CALL__CALL_LIST_NODES,        CLUSTER__CALL__CALL_LIST_QUEUES,
        CLUSTER__CALL__CALL_LIST_CONTAINERS, CLUSTER__CALL__CALL_LIST_RESERVATIONS, CLUSTER__CALL__CALL_LIST_TOTALS};
    Cluster__Answer reports = CLUSTER__ANSWER__INIT;
    Cluster__Call call = CLUSTER__CALL__INIT;
    call.list_apps = WORLD_NEW(world, Cluster__List, cluster__list);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        call.call_case = kinds[i];
        struct bobbin_error error;
        enum bobbin_code code =
            scheduler_call(world->scheduler, &call, world->now_ms, &world->scratch, &reports, &error);
        WORLD_REQUIRE(world, code == BOBBIN_OK && !reports.has_cursor, "report %d is not one page", call.call_case);
    }
    return reports;
}

static struct resource amount(const Yarn__Resource *message)
{
    return message == NULL ? RESOURCE_NONE : (struct resource){{message->memory, message->virtual_cores}};
}

static const Yarn__ApplicationReport *find_app(const Cluster__Answer *reports, const struct world_job *job)
{
    for (size_t i = 0; i < reports->n_apps; i++) {
        if (rank_key_compare(app_key(reports->apps[i]->applicationid), job->app) == 0)
            return reports->apps[i];
    }
    return NULL;
}

static bool is_live(const Yarn__ApplicationReport *app)
{
    return app != NULL && app->yarn_application_state < YARN__YARN_APPLICATION_STATE__FINISHED;
}

static bool is_being_removed(const struct world *world, const struct world_job *job)
{
    for (size_t i = 0; i < world->unstored_count; i++) {
        const struct record_id *id = &world->unstored[i].id;
        if (world->unstored[i].remove && id->kind == BOBBIN_APP &&
            rank_key_compare(RANK_KEY(id->cluster_timestamp, id->number), job->app) == 0)
            return true;
    }
    return false;
}

static void check_job(struct world *world, const Cluster__Answer *reports, const struct world_job *job)
{
    if (!job->acknowledged || job->forgotten || is_being_removed(world, job))
        return;
    const Yarn__ApplicationReport *app = find_app(reports, job);
    WORLD_REQUIRE(world, app != NULL && world_has_stored(world, job->app), "%s is lost", APP_SHOWN(world, job));
    WORLD_REQUIRE(world, job->promise == 0 || job->promise == app->yarn_application_state,
                  "%s had ended in state %d, and is now in %d", APP_SHOWN(world, job), job->promise,
                  app->yarn_application_state);
}

static bool is_within(const char *path, const char *queue)
{
    return strncmp(path, queue, strlen(queue)) == 0;
}

static bool is_queue_of(const struct world_job *job, const char *path)
{
    return is_within(path, job->queue) || (job->moving_to != NULL && is_within(path, job->moving_to));
}

static void check_charge(struct world *world, const Cluster__ContainerReport *report)
{
    const Yarn__Container *container = report->container;
    const struct world_job *job = world_find_job(world, container_key(container->id));
    const struct world_node *node = &world->nodes[container->nodeid->port - 1];
    const struct world_container *real = world_find_container(world, container_key(container->id));
    world->tally->reserved_containers += is_within(report->queue, "root.a.reservation_");
    WORLD_REQUIRE(world, is_queue_of(job, report->queue) && strcmp(report->partition, node->label) == 0,
                  "%s is charged to %s in \"%s\"", ID_SHOWN(world, container->id), report->queue, report->partition);
    WORLD_REQUIRE(world,
                  real == NULL || (real->node == node && resource_equal(real->size, amount(container->resource))),
                  "%s is not where and what the report says", ID_SHOWN(world, container->id));
}

static void check_share(struct world *world, const Cluster__Answer *reports, const char *path,
                        const Cluster__QueueShare *share)
{
    struct resource used = RESOURCE_NONE, reserved = RESOURCE_NONE;
    int64_t count = 0;
    for (size_t i = 0; i < reports->n_containers; i++) {
        const Cluster__ContainerReport *report = reports->containers[i];
        if (!is_within(report->queue, path) || strcmp(report->partition, share->partition) != 0)
            continue;
        bool is_reserved = report->state == CLUSTER__CONTAINER_STATE__CONTAINER_RESERVED;
        used = resource_add(used, amount(report->container->resource));
        reserved = resource_add_times(reserved, amount(report->container->resource), is_reserved);
        count += !is_reserved;
    }
    WORLD_REQUIRE(world,
                  resource_equal(used, amount(share->used)) && resource_equal(reserved, amount(share->reserved)) &&
                      count == share->containers,
                  "the figures of %s in \"%s\" are not those of its containers", path, share->partition);
}

/* The leaves of a plan never hold more than its queue, and hold all of it but for rounding. */
static void check_guarantees(struct world *world, const Cluster__Answer *reports)
{
    int64_t left = reports->queues[1]->partitions[0]->guaranteed->memory, leaves = 0;
    for (size_t i = 0; i < reports->n_queues; i++) {
        if (is_within(reports->queues[i]->path, "root.a.")) {
            left -= reports->queues[i]->partitions[0]->guaranteed->memory;
            leaves++;
        }
    }
    WORLD_REQUIRE(world, leaves == 0 || (left >= 0 && left < leaves), "the leaves of root.a are %lld MiB short of it",
                  (long long)left);
}

/* Whether the scheduler has any reason to end it. */
static bool may_be_ended(const struct world *world, const Cluster__Answer *reports,
                         const struct world_container *container)
{
    const Yarn__ApplicationReport *app = find_app(reports, container->job);
    if (!is_live(app) || ranking_find(&world->preempted.members, container->id) != NULL)
        return true;
    if (!container->reported_running && world->now_ms - container->granted_ms > WORLD_CONTAINER_EXPIRY_MS)
        return true;
    bool is_kept = container->job->keeps_containers && container->reported_running && container->master == NULL;
    return !is_kept && app->currentapplicationattemptid->attemptid != container->id.part[KEY_ATTEMPT];
}

static bool is_listed(const Cluster__Answer *reports, const struct world_container *container)
{
    for (size_t i = 0; i < reports->n_containers; i++) {
        if (rank_key_compare(container_key(reports->containers[i]->container->id), container->id) == 0)
            return true;
    }
    return false;
}

static const Cluster__NodeReport *find_node(const Cluster__Answer *reports, const struct world_node *node)
{
    for (size_t i = 0; i < reports->n_nodes; i++) {
        if (reports->nodes[i]->id->port == node->id->port)
            return reports->nodes[i];
    }
    return NULL;
}

static void check_survival(struct world *world, const Cluster__Answer *reports, const Cluster__NodeReport *node,
                           struct world_container *container)
{
    container->forfeit |= may_be_ended(world, reports, container) ||
                          (node != NULL && node->state != CLUSTER__NODE_STATE__NODE_RUNNING) ||
                          container->granted_ms <= container->node->out_of_service_ms;
    WORLD_REQUIRE(world, container->forfeit || node == NULL || is_listed(reports, container),
                  "%s runs, but is charged to nobody",
                  ID_SHOWN(world, container_id_of(&world->scratch, container->id)));
}

static void check_node(struct world *world, const Cluster__Answer *reports, struct world_node *node)
{
    const struct calculator *calculator = &world->config->calculator;
    const Cluster__NodeReport *report = find_node(reports, node);
    if (report != NULL && report->state != CLUSTER__NODE_STATE__NODE_RUNNING)
        node->out_of_service_ms = world->now_ms;
    struct resource running = RESOURCE_NONE, listed = RESOURCE_NONE;
    struct world_container *container;
    DL_FOREACH (node->containers, container) {
        if (container->state == RUNS) {
            running = resource_add(running, container->size);
            check_survival(world, reports, report, container);
        }
    }
    for (size_t i = 0; i < reports->n_containers; i++) {
        const Cluster__ContainerReport *each = reports->containers[i];
        if (each->container->nodeid->port == node->id->port &&
            each->state != CLUSTER__CONTAINER_STATE__CONTAINER_RESERVED)
            listed = resource_add(listed, amount(each->container->resource));
    }
    struct resource used = report == NULL ? RESOURCE_NONE : amount(report->used);
    WORLD_REQUIRE(world, calculator_fits(calculator, running, node->total), "%s runs more than it has room for",
                  ID_SHOWN(world, node->id));
    WORLD_REQUIRE(world, resource_within(listed, used) && calculator_fits(calculator, used, node->total),
                  "%s is overcommitted by its report", ID_SHOWN(world, node->id));
}

/* A step has at most one round, so none is missed. */
static void check_victims(struct world *world)
{
    Cluster__Answer round = CLUSTER__ANSWER__INIT;
    Cluster__Call call = CLUSTER__CALL__INIT;
    call.call_case = CLUSTER__CALL__CALL_LIST_PREEMPTION;
    call.list_preemption = WORLD_NEW(world, Cluster__List, cluster__list);
    MESSAGE_SET(call.list_preemption, only_victims, true);
    scheduler_call(world->scheduler, &call, world->now_ms, &world->scratch, &round, &(struct bobbin_error){0});
    for (size_t i = 0; i < round.n_preemption; i++) {
        const Cluster__PreemptionReport *victim = round.preemption[i];
        bool is_new = key_set_add(&world->warned, container_key(victim->container));
        if (victim->fate != CLUSTER__FATE__FATE_KILLED)
            continue;
        WORLD_REQUIRE(world, !is_new, "%s is preempted without a warning", ID_SHOWN(world, victim->container));
        world->tally->preempted += key_set_add(&world->preempted, container_key(victim->container));
    }
}

/* They are kept up step by step, and must agree with the lists. */
static void check_totals(struct world *world, const Cluster__Answer *reports)
{
    const Cluster__Totals *totals = reports->totals;
    for (size_t state = 0; state < totals->n_nodes; state++) {
        int64_t listed = 0;
        for (size_t i = 0; i < reports->n_nodes; i++)
            listed += reports->nodes[i]->state == state;
        WORLD_REQUIRE(world, totals->nodes[state] == listed, "the total of nodes in state %zu is wrong", state);
    }
    int64_t ended = totals->finished_apps + totals->failed_apps + totals->killed_apps;
    WORLD_REQUIRE(world,
                  totals->running_apps >= 0 && totals->pending_apps >= 0 &&
                      totals->submitted_apps - ended == totals->root->apps,
                  "the totals of apps do not add up for %s", totals->root->path);
}

void world_check(struct world *world)
{
    check_victims(world);
    Cluster__Answer reports = read_reports(world);
    for (int i = 0; i < WORLD_JOBS; i++)
        check_job(world, &reports, &world->jobs[i]);
    for (int i = 0; i < WORLD_BOOKINGS; i++)
        world_check_booking(world, &reports, &world->bookings[i]);
    check_guarantees(world, &reports);
    check_totals(world, &reports);
    for (int i = 0; i < WORLD_NODES; i++)
        check_node(world, &reports, &world->nodes[i]);
    for (size_t i = 0; i < reports.n_containers; i++)
        check_charge(world, reports.containers[i]);
    for (size_t i = 0; i < reports.n_queues; i++) {
        for (size_t j = 0; j < reports.queues[i]->n_partitions; j++)
            check_share(world, &reports, reports.queues[i]->path, reports.queues[i]->partitions[j]);
    }
}

static bool is_idle(const Cluster__QueueReport *queue)
{
    bool idle = queue->apps == 0 && queue->active_apps == 0 && queue->pending_apps == 0;
    for (size_t i = 0; i < queue->n_partitions; i++) {
        const Cluster__QueueShare *share = queue->partitions[i];
        idle &= resource_is_none(amount(share->used)) && resource_is_none(amount(share->pending)) &&
                resource_is_none(amount(share->am_used)) && share->pending_containers == 0 && share->used_capacity == 0;
    }
    return idle;
}

bool world_is_empty(struct world *world)
{
    Cluster__Answer reports = read_reports(world);
    bool empty = reports.n_containers == 0 && reports.n_nodes == WORLD_NODES;
    for (int i = 0; i < WORLD_JOBS; i++)
        empty &= world->jobs[i].done;
    for (size_t i = 0; i < reports.n_nodes; i++)
        empty &= reports.nodes[i]->containers == 0 && world->nodes[i].containers == NULL &&
                 resource_equal(amount(reports.nodes[i]->available), amount(reports.nodes[i]->total));
    for (size_t i = 0; i < reports.n_queues; i++)
        empty &= is_idle(reports.queues[i]);
    return empty;
}
