#include "scheduler/cluster/monitor.h"

#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/snapshot.h"
#include "scheduler/preload.h"

#include <sys/param.h>

enum { VICTIMS_AHEAD = 16 }; /* For preloading. */

static const char *why_preempted(struct cluster *cluster, const struct victim *victim)
{
    struct arena *arena = &cluster->scratch;
    if (victim->for_app != NULL) {
        struct rank_key app = RANK_KEY(victim->for_app->cluster_timestamp, victim->for_app->number);
        return arena_printf(arena, "It was preempted to make room for %s in its own queue, %s.",
                            id_print(arena, &app_id_of(arena, app)->base).data, victim->queue->path);
    }
    if (victim->for_queue != NULL)
        return arena_printf(arena, "It was preempted to make room for the queue %s.", victim->for_queue->path);
    return arena_printf(arena, "It was preempted because its queue, %s, held more than its share.",
                        victim->queue->path);
}

/* A warning stands for twice the wait of whichever selector picks the container, and then for one more round. Hadoop
 * takes the main selector's wait for all, so its balancing can warn for ever. */
static struct fate warn_or_kill(struct cluster *cluster, const struct victim *victim)
{
    struct live_container *container = victim->container->owner;
    struct warning *warning = &container->warning;
    bool stands = warning->given && warning->lapses_ms >= cluster->monitor.previous_round_ms;
    if (!stands)
        container_warn(container, cluster->now_ms);
    int64_t kill_ms = time_after(warning->since_ms, victim->wait_ms);
    warning->lapses_ms = MAX(warning->lapses_ms, time_after(kill_ms, victim->wait_ms));
    if (!stands || kill_ms > cluster->now_ms)
        return (struct fate){CLUSTER__FATE__FATE_WARNED, kill_ms};
    container_preempt(cluster, container, why_preempted(cluster, victim));
    return (struct fate){CLUSTER__FATE__FATE_KILLED, cluster->now_ms};
}

static void preload_victims_after(const struct round *round, size_t index)
{
    size_t near = index + VICTIMS_AHEAD, far = near + VICTIMS_AHEAD;
    if (near < round->victim_count)
        preload_line(round->victims[near].container->owner);
    if (far < round->victim_count)
        preload_line(round->victims[far].container);
}

static void act(struct cluster *cluster, struct minutes *minutes)
{
    const struct round *round = minutes->round;
    bool observing = round->snapshot->config.observe_only;
    minutes->fates = arena_alloc(&minutes->arena, round->victim_count * sizeof *minutes->fates);
    for (size_t i = 0; i < round->reservation_count && !observing; i++)
        allocation_unreserve(round->reservations[i].container->owner);
    for (size_t i = 0; i < round->victim_count; i++) {
        preload_victims_after(round, i);
        minutes->fates[i] =
            observing ? (struct fate){CLUSTER__FATE__FATE_OBSERVED, 0} : warn_or_kill(cluster, &round->victims[i]);
    }
}

static struct minutes *open_minutes(struct monitor *monitor, int64_t now_ms)
{
    struct arena spare = monitor->last.arena;
    if (monitor->last_is_paged) {
        spare = monitor->paged.arena;
        monitor->paged = monitor->last;
    }
    arena_reset(&spare);
    monitor->last = (struct minutes){.arena = spare, .time_ms = now_ms};
    monitor->last_is_paged = false;
    return &monitor->last;
}

static void run_round(struct cluster *cluster)
{
    struct minutes *minutes = open_minutes(&cluster->monitor, cluster->now_ms);
    minutes->round = round_run(snapshot_take(cluster, &minutes->arena), &minutes->arena);
    act(cluster, minutes);
    cluster->monitor.previous_round_ms = cluster->now_ms;
}

static timer_action wake;

/* Rounds keep to a beat that begins at the start. Those that are missed are not made up for. */
static void set_timer(struct cluster *cluster)
{
    int64_t interval_ms = cluster->config->preemption.interval_ms;
    int64_t late_ms = (cluster->now_ms - cluster->start_ms) % interval_ms;
    timer_set(cluster, &cluster->monitor.timer, time_after(cluster->now_ms, (interval_ms - late_ms) % interval_ms),
              wake);
}

/* While nodes are still bringing containers back, the queues' use is not known. */
static void wake(struct cluster *cluster, struct timer *timer)
{
    (void)timer;
    if (cluster->now_ms > cluster->wait_ends_ms)
        run_round(cluster);
    set_timer(cluster);
}

void monitor_follow_config(struct cluster *cluster)
{
    struct monitor *monitor = &cluster->monitor;
    if (!cluster->config->preemption.enabled) {
        monitor_free(monitor);
        return;
    }
    if (monitor->last.round == NULL)
        monitor->previous_round_ms = cluster->now_ms;
    set_timer(cluster);
}

void monitor_free(struct monitor *monitor)
{
    timer_cancel(&monitor->timer);
    arena_free(&monitor->last.arena);
    arena_free(&monitor->paged.arena);
    *monitor = (struct monitor){0};
}
