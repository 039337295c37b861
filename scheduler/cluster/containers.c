#include "scheduler/cluster/containers.h"

#include "records/message.h"
#include "scheduler/array.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/visits.h"
#include "scheduler/sizes.h"

static uint64_t hash_of(struct rank_key id)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(id.part); i++)
        hash = hash_add(hash, id.part[i]);
    return hash;
}

static bool has_id(const void *member, const void *wanted)
{
    const struct live_container *container = member;
    return memcmp(&container->rank.key, wanted, sizeof container->rank.key) == 0;
}

struct live_container *container_on_node(const struct node *node, struct rank_key key)
{
    return directory_find(&node->containers, hash_of(key), has_id, &key);
}

const struct live_container *container_guess(const struct node *node, struct rank_key key)
{
    return directory_find(&node->containers, hash_of(key), NULL, NULL);
}

static int by_id(const void *a, const void *b)
{
    return rank_key_compare((*(struct live_container *const *)a)->rank.key,
                            (*(struct live_container *const *)b)->rank.key);
}

size_t containers_on_node(const struct node *node, struct arena *arena, struct live_container ***out)
{
    size_t count = 0;
    *out = arena_alloc(arena, node->containers.count * sizeof **out);
    if (node->machine != NULL)
        ROSTER_EACH (const struct allocation, each, &node->machine->allocations, on_machine)
            (*out)[count++] = each->owner;
    ARRAY_SORT(*out, count, by_id);
    return count;
}

/* Most containers end without ever having been looked for by their app. Those not yet ranked are among its newest. */
const struct ranking *containers_by_id(struct run *run)
{
    const struct roster *allocations = &run->tenant->allocations;
    for (uint32_t place = allocations->length; run->unranked_count > 0;) {
        const struct allocation *allocation = SEATED(allocations->places[--place], struct allocation, of_tenant);
        struct live_container *container = allocation == NULL ? NULL : allocation->owner;
        if (container != NULL && container->rank.ranking == NULL) {
            ranking_put(&run->ranked_containers, &container->rank, container->rank.key);
            run->unranked_count--;
        }
    }
    return &run->ranked_containers;
}

struct live_container *container_of_run(struct run *run, struct rank_key key)
{
    return RANKED(ranking_find(containers_by_id(run), key), struct live_container, rank);
}

bool container_is_master(const struct live_container *container)
{
    return container->run != NULL && rank_key_compare(container->rank.key, container->run->master.container) == 0;
}

struct description description_of(struct rank_key key, const struct allocation *allocation, const struct node *node)
{
    return (struct description){
        .id = key,
        .size = allocation->size,
        .request_id = allocation->request_id,
        .priority = allocation->priority,
        .port = node->port,
        .host = node->host,
        .http_address = node->http_address,
    };
}

Yarn__Container *container_message(const struct cluster *cluster, const struct description *description,
                                   struct arena *arena)
{
    Yarn__Container *message = ARENA_NEW(arena, Yarn__Container, YARN__CONTAINER__INIT);
    message->id = container_id_of(arena, description->id);
    message->nodeid = node_id_new(arena, arena_bytes(arena, description->host), description->port);
    MESSAGE_SET(message, node_http_address, arena_bytes(arena, description->http_address));
    message->resource = size_message(cluster->config, description->size, arena);
    message->priority = priority_new(arena, description->priority);
    MESSAGE_SET(message, execution_type, YARN__EXECUTION_TYPE__GUARANTEED);
    MESSAGE_SET(message, allocation_request_id, description->request_id);
    return message;
}

Yarn__Container *container_describe(const struct cluster *cluster, const struct live_container *container,
                                    struct arena *arena)
{
    struct description description = description_of(container->rank.key, container->allocation, container->node);
    return container_message(cluster, &description, arena);
}

struct rank_key drawn_key(const struct cluster *cluster, const struct allocation *allocation)
{
    const struct tenant *tenant = allocation->tenant;
    const struct run *run = tenant->owner;
    return RANK_KEY(tenant->cluster_timestamp, tenant->number, run->master.attempt,
                    container_number(cluster->epoch, allocation->sequence));
}

struct live_container *container_add(struct cluster *cluster, struct run *run, struct node *node, struct rank_key key,
                                     struct allocation *allocation, int64_t creation_ms)
{
    struct live_container *container = allocation->owner = pool_take(cluster_pool(cluster), sizeof *container);
    *container = (struct live_container){
        .run = run,
        .rank.key = key,
        .node = node,
        .allocation = allocation,
        .state = CONTAINER_STATE(ALLOCATED),
        .creation_ms = creation_ms,
    };
    directory_add(&node->containers, hash_of(key), container);
    run->unranked_count++;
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
    if (container->previous_warned != NULL)
        DL_DELETE2(container->run->warned, container, previous_warned, next_warned);
    container->previous_warned = NULL;
}

void container_warn(struct live_container *container, int64_t now_ms)
{
    container_unlist_warning(container);
    container->warning = (struct warning){.given = true, .since_ms = now_ms, .lapses_ms = now_ms};
    DL_APPEND2(container->run->warned, container, previous_warned, next_warned);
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
    ROSTER_EACH (const struct allocation, each, &run->tenant->allocations, of_tenant)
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
    completion_add(cluster, container->run, container->node, container->rank.key, exit_status, diagnostics);

    if (container->state == CONTAINER_STATE(ALLOCATED))
        allocation_ask_again(container->allocation);
    allocation_release(container->allocation);
    timer_cancel(&container->unstarted);
    container_enlist(container, NULL);
    container_unlist_warning(container);
    container->run->unranked_count -= container->rank.ranking == NULL;
    rank_remove(&container->rank);
    container->run = NULL;
}

static void vacate(struct cluster *cluster, struct live_container *container)
{
    allocation_vacate(container->allocation);
    directory_remove(&container->node->containers, hash_of(container->rank.key), container);
    free(container->tags.data);
    POOL_GIVE_BACK(cluster_pool(cluster), container);
}

static void take_away(struct cluster *cluster, struct live_container *container, int32_t exit_status, const char *why)
{
    end(cluster, container, exit_status, bytes_of_text(why));
    if (container->state != CONTAINER_STATE(ALLOCATED))
        key_set_add(&container->node->kills, container->rank.key);
    if (container->state != CONTAINER_STATE(RUNNING))
        vacate(cluster, container);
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
    vacate(cluster, container);
}
