#include "scheduler/cluster/containers.h"

#include "records/message.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/visits.h"
#include "scheduler/sizes.h"

struct live_container *container_on_node(const struct node *node, struct rank_key key)
{
    return RANKED(ranking_find(&node->containers, key), struct live_container, on_node);
}

/* Most containers end without ever having been looked for by their app. */
const struct ranking *containers_by_id(struct run *run)
{
    while (run->unranked != NULL) {
        struct live_container *container = run->unranked;
        DL_DELETE2(run->unranked, container, previous_unranked, next_unranked);
        ranking_put(&run->ranked, &container->of_run, container->on_node.key);
    }
    return &run->ranked;
}

struct live_container *container_of_run(struct run *run, struct rank_key key)
{
    return RANKED(ranking_find(containers_by_id(run), key), struct live_container, of_run);
}

bool container_is_master(const struct live_container *container)
{
    return container->run != NULL && rank_key_compare(container->on_node.key, container->run->master.container) == 0;
}

Yarn__Container *container_message(const struct cluster *cluster, struct rank_key key,
                                   const struct allocation *allocation, struct arena *arena)
{
    const struct node *node = allocation->machine->owner;
    Yarn__Container *message = ARENA_NEW(arena, Yarn__Container, YARN__CONTAINER__INIT);
    message->id = container_id_of(arena, key);
    message->nodeid = node_id_new(arena, arena_bytes(arena, node->host), node->port);
    MESSAGE_SET(message, node_http_address, arena_bytes(arena, node->http_address));
    message->resource = size_message(cluster->config, allocation->size, arena);
    message->priority = priority_new(arena, allocation->priority);
    MESSAGE_SET(message, execution_type, YARN__EXECUTION_TYPE__GUARANTEED);
    MESSAGE_SET(message, allocation_request_id, allocation->request_id);
    return message;
}

Yarn__Container *container_describe(const struct cluster *cluster, const struct live_container *container,
                                    struct arena *arena)
{
    return container_message(cluster, container->on_node.key, container->allocation, arena);
}

struct rank_key drawn_key(const struct cluster *cluster, const struct allocation *allocation)
{
    const struct run *run = allocation->tenant->owner;
    struct rank_key key = app_attempt_key(run->app);
    key.part[KEY_CONTAINER] = container_number(cluster->epoch, allocation->sequence);
    return key;
}

struct live_container *container_add(struct run *run, struct node *node, struct rank_key key,
                                     struct allocation *allocation, int64_t creation_ms)
{
    struct live_container *container = allocation->owner = must(malloc(sizeof *container));
    *container = (struct live_container){
        .run = run,
        .node = node,
        .allocation = allocation,
        .state = CONTAINER_STATE(ALLOCATED),
        .creation_ms = creation_ms,
    };
    ranking_put(&node->containers, &container->on_node, key);
    DL_APPEND2(run->unranked, container, previous_unranked, next_unranked);
    return container;
}

void container_enlist(struct live_container *container, struct live_container **list)
{
    if (container->list != NULL)
        DL_DELETE(*container->list, container);
    container->list = list;
    if (list != NULL)
        DL_APPEND(*list, container);
}

static void expire(struct cluster *cluster, struct timer *timer)
{
    container_abort(cluster, TIMER_HOLDER(timer, struct live_container, unstarted), "It was not started in time.");
}

void container_acquire(struct cluster *cluster, struct live_container *container)
{
    container->state = CONTAINER_STATE(ACQUIRED);
    timer_set(cluster, &container->unstarted, time_after(cluster->now_ms, cluster->config->container_expiry_ms),
              expire);
}

void container_start(struct live_container *container)
{
    container->state = CONTAINER_STATE(RUNNING);
    timer_cancel(&container->unstarted);
    visit_add(container->run, container->node);
}

void container_unlist_warning(struct live_container *container)
{
    if (container->warning.prev != NULL)
        DL_DELETE2(container->run->warned, container, warning.prev, warning.next);
    container->warning.prev = NULL;
}

void container_warn(struct live_container *container, int64_t now_ms)
{
    container_unlist_warning(container);
    container->warning = (struct warning){.given = true, .since_ms = now_ms, .lapses_ms = now_ms};
    DL_APPEND2(container->run->warned, container, warning.prev, warning.next);
}

/* An inherited container's earlier time is in the record of the attempt before. */
static struct resource seconds_so_far(const struct cluster *cluster, const struct live_container *container)
{
    const struct app *app = container->run->app;
    int64_t since_ms = container->creation_ms;
    if (app->attempt_count > 1 && app->attempts[app->attempt_count - 2].finish_ms > since_ms)
        since_ms = app->attempts[app->attempt_count - 2].finish_ms;
    return seconds_of_use(container->allocation->size, since_ms < cluster->now_ms ? cluster->now_ms - since_ms : 0);
}

struct resource containers_seconds(const struct cluster *cluster, const struct run *run)
{
    struct resource seconds = run->master.seconds;
    for (const struct allocation *each = run->tenant->allocations; each != NULL; each = each->next_of_tenant)
        if (each->reserved_for == NULL)
            seconds = seconds_add(seconds, seconds_so_far(cluster, each->owner));
    return seconds;
}

static void count_preemption(struct cluster *cluster, const struct live_container *container, struct resource seconds)
{
    struct run *run = container->run;
    run->master.preempted_seconds = seconds_add(run->master.preempted_seconds, seconds);
    run->app->preempted.memory_mb += container->allocation->size.of[RESOURCE_MEMORY];
    run->app->preempted.vcores += container->allocation->size.of[RESOURCE_VCORES];
    run->app->preempted.containers += !container_is_master(container);
    cluster->tallies.preemptions++;
}

/* Ends all that the container is to its app. */
static void end(struct cluster *cluster, struct live_container *container, int32_t exit_status, bytes diagnostics)
{
    struct master *master = &container->run->master;
    struct resource seconds = seconds_so_far(cluster, container);
    master->seconds = seconds_add(master->seconds, seconds);
    if (exit_status == EXIT_PREEMPTED)
        count_preemption(cluster, container, seconds);
    completion_add(cluster, container->run, container->node, container->on_node.key, exit_status, diagnostics);

    if (container->state == CONTAINER_STATE(ALLOCATED))
        allocation_ask_again(container->allocation);
    allocation_release(container->allocation);
    timer_cancel(&container->unstarted);
    container_enlist(container, NULL);
    container_unlist_warning(container);
    if (container->of_run.ranking == NULL)
        DL_DELETE2(container->run->unranked, container, previous_unranked, next_unranked);
    rank_remove(&container->of_run);
    container->run = NULL;
}

static void vacate(struct live_container *container)
{
    allocation_vacate(container->allocation);
    rank_remove(&container->on_node);
    free(container->tags.data);
    free(container);
}

static void take_away(struct cluster *cluster, struct live_container *container, int32_t exit_status, const char *why)
{
    end(cluster, container, exit_status, bytes_of_text(why));
    if (container->state != CONTAINER_STATE(ALLOCATED))
        key_set_add(&container->node->kills, container->on_node.key);
    if (container->state != CONTAINER_STATE(RUNNING))
        vacate(container);
}

void container_abort(struct cluster *cluster, struct live_container *container, const char *why)
{
    take_away(cluster, container, EXIT_ABORTED, why);
}

void container_preempt(struct cluster *cluster, struct live_container *container, const char *why)
{
    take_away(cluster, container, EXIT_PREEMPTED, why);
}

void container_exit(struct cluster *cluster, struct live_container *container, int32_t exit_status, bytes diagnostics)
{
    if (container->run != NULL)
        end(cluster, container, exit_status, diagnostics);
    vacate(container);
}
