/* The steps of a run, and the network. */
#include "tests/scheduler/world.h"

#include "tests/support/conf.h"

#include <assert.h>
#include <inttypes.h>

enum { STORMY_STEPS = 3000, STEPS_MAX = 40000, STEP_MS_MAX = 60, FLUSH_ONE_IN = 3 };

void world_fail(const struct world *world, const char *what)
{
    cr_assert_fail("seed %" PRIu64 ", at %" PRId64 " ms: %s", world->seed, world->now_ms, what);
    abort();
}

int world_roll(struct world *world, int sides)
{
    assert(sides > 0);
    return (int)(nrand48(world->dice) % sides);
}

bool world_mishap(struct world *world, int one_in)
{
    return !world->calm && world_roll(world, one_in) == 0;
}

void world_note_issued(struct world *world, struct rank_key id, const char *shown)
{
    WORLD_REQUIRE(world, key_set_add(&world->issued_ids, id), "%s is issued twice", shown);
}

void world_join(struct world *world, struct caller *caller, const struct conduct *conduct)
{
    caller->conduct = conduct;
    DL_APPEND(world->callers, caller);
}

static void deliver_call(struct world *world, struct caller *caller)
{
    const Cluster__Call *call = arena_unpack(&world->scratch, &cluster__call__descriptor, caller->call);
    do {
        struct bobbin_error error;
        Cluster__Answer *answer = WORLD_NEW(world, Cluster__Answer, cluster__answer);
        enum bobbin_code code = scheduler_call(world->scheduler, call, world->now_ms, &world->scratch, answer, &error);
        WORLD_REQUIRE(world, code == BOBBIN_OK || caller->conduct->may_be_refused, "%s", error.message);
        bytes sent = arena_pack(&world->scratch, &answer->base);
        caller->answer = code == BOBBIN_OK ? arena_unpack(&world->arena, &cluster__answer__descriptor, sent) : NULL;
        world_collect_changes(world);
    } while (world_mishap(world, 10));
    caller->held = true;
}

void world_call(struct world *world, struct caller *caller, Cluster__Call__CallCase kind, void *request)
{
    Cluster__Call call = CLUSTER__CALL__INIT;
    call.call_case = kind;
    call.new_app = request; /* All the calls share one pointer. */
    caller->call = arena_pack(&world->arena, &call.base);
    caller->called_ms = world->now_ms;
    caller->waiting = true;
    deliver_call(world, caller);
}

static void flush(struct world *world)
{
    world_store(world, world->unstored_count);
    struct caller *caller, *next;
    DL_FOREACH_SAFE (world->callers, caller, next) {
        bool arrives = caller->held && !world_mishap(world, 10);
        world->tally->lost_answers += caller->held && !arrives;
        caller->held = false;
        caller->waiting &= !arrives;
        if (arrives)
            caller->conduct->hear(
                world, caller, arena_unpack(&world->scratch, &cluster__call__descriptor, caller->call), caller->answer);
    }
}

static void give_turn(struct world *world)
{
    struct caller *caller;
    int count;
    DL_COUNT(world->callers, caller, count);
    caller = world->callers;
    for (int skipped = world_roll(world, count); skipped > 0; skipped--)
        caller = caller->next;
    if (world_mishap(world, 250))
        caller->silent_till_ms = world->now_ms + world_roll(world, 20000);
    if (caller->silent_till_ms > world->now_ms)
        return;
    if (caller->waiting && !caller->held)
        deliver_call(world, caller);
    caller->conduct->act(world, caller);
}

#define PREEMPTION "\nyarn.resourcemanager.monitor.capacity.preemption."

static const char *roll_preemption(struct world *world)
{
    return arena_printf(&world->scratch,
                        "yarn.resourcemanager.scheduler.monitor.enable=%s" PREEMPTION
                        "max_wait_before_kill=%d" PREEMPTION "monitoring_interval=200" PREEMPTION
                        "natural_termination_factor=1" PREEMPTION "total_preemption_per_round=0.5" PREEMPTION
                        "intra-queue-preemption.enabled=true",
                        world_mishap(world, 8) ? "false" : "true", 200 * (int)(world->seed % 3));
}

/* The same queues every time, with other shares, orders, limits and states. */
static struct config *roll_config(struct world *world, const struct config *previous)
{
    int share = 10 + world_roll(world, 80), inner = 10 + world_roll(world, 80), limit = 2 + world_roll(world, 9);
    const char *order = world_roll(world, 2) == 0 ? "fair" : "fifo";
    const char *text = arena_printf(
        &world->scratch,
        "resource-calculator=org.apache.hadoop.yarn.util.resource.%sResourceCalculator\n"
        "root.queues=a,b\nroot.a.capacity=%d\nroot.b.capacity=%d\nroot.a.user-limit-factor=3\n"
        "root.b.queues=c,d\nroot.b.c.capacity=%d\nroot.b.d.capacity=%d\nroot.b.c.ordering-policy=%s\n"
        "root.b.c.user-limit-factor=-1\nroot.b.d.user-limit-factor=9\nroot.b.d.max-parallel-apps=%d\nroot.b.d.state=%"
        "s\n"
        "yarn.node-labels.enabled=true\nbobbin.node-labels=x(exclusive=false)\n"
        "root.accessible-node-labels.x.capacity=100\nroot.a.accessible-node-labels.x.capacity=100\n"
        "root.b.accessible-node-labels= \nmaximum-am-resource-percent=0.4\nyarn.cluster.max-application-priority=3\n"
        "yarn.resourcemanager.am.max-attempts=3\nyarn.resourcemanager.max-completed-applications=12\n"
        "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms=500\n"
        "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms=%d\n"
        "yarn.nm.liveness-monitor.expiry-interval-ms=10000\nyarn.am.liveness-monitor.expiry-interval-ms=15000",
        world->dominant ? "Dominant" : "Default", share, 100 - share, inner, 100 - inner, order, limit,
        world_mishap(world, 6) ? "STOPPED" : "RUNNING", WORLD_CONTAINER_EXPIRY_MS);
    if (world->preempts)
        text = arena_printf(&world->scratch, "%s\n%s", text, roll_preemption(world));
    if (world->reserves && !world_mishap(world, 8))
        text = arena_printf(&world->scratch,
                            "%s\nroot.a.reservable=true\nroot.a.reservation-move-on-expiry=%s\n"
                            "yarn.resourcemanager.reservation-system.enable=true",
                            text, world_mishap(world, 8) ? "false" : "true");
    struct config *config;
    struct bobbin_error error;
    WORLD_REQUIRE(world, conf_load(text, previous, &config, &error) == BOBBIN_OK, "%s", error.message);
    return config;
}

static void reload(struct world *world)
{
    struct config *config = roll_config(world, world->config);
    struct bobbin_error error;
    WORLD_REQUIRE(world, scheduler_configure(world->scheduler, config, world->now_ms, &error) == BOBBIN_OK, "%s",
                  error.message);
    world_collect_changes(world);
    config_free(world->config);
    world->config = config;
    world->tally->reloads++;
}

static void crash(struct world *world)
{
    size_t kept = (size_t)world_roll(world, (int)world->unstored_count + 1);
    world->tally->crashes++;
    world->tally->lost_changes += (long)(world->unstored_count - kept);
    world_store(world, kept);
    struct caller *caller;
    DL_FOREACH (world->callers, caller)
        caller->held = false;
    scheduler_destroy(world->scheduler);
    config_free(world->config);
    world->config = roll_config(world, NULL);
    world->now_ms += 1 + world_roll(world, 2) * world_roll(world, 3000);
    world_recover(world);
}

/* A crash is likelier while there is something to lose. */
static void step(struct world *world)
{
    arena_reset(&world->scratch);
    world->tally->steps++;
    if (world_mishap(world, world->unstored_count > 0 ? 20 : 500)) {
        crash(world);
    } else if (world_mishap(world, 300)) {
        reload(world);
    } else if (world_roll(world, FLUSH_ONE_IN) == 0) {
        flush(world);
    } else if (world_roll(world, 3) == 0) {
        world->now_ms += world_roll(world, 3 * STEP_MS_MAX);
        scheduler_tick(world->scheduler, world->now_ms);
        world_collect_changes(world);
    } else {
        give_turn(world);
    }
    world_check(world);
}

void world_run(uint64_t seed, struct world_tally *tally)
{
    struct world world = {seed, {0x330e, seed, seed >> 16}, .now_ms = 1700000000000, .tally = tally};
    world.dominant = seed % 2 == 0;
    world.preempts = seed % 4 >= 2;
    world.reserves = seed % 8 >= 4;
    world.config = roll_config(&world, NULL);
    world_recover(&world);
    for (int i = 0; i < WORLD_NODES; i++)
        world_add_node(&world, i);
    for (int steps = 0, jobs = 0, bookings = 0; !world.calm || steps % 16 != 0 || !world_is_empty(&world); steps++) {
        if (jobs < WORLD_JOBS && steps >= jobs * STORMY_STEPS / (WORLD_JOBS + 4))
            world_add_job(&world, &world.jobs[jobs++]);
        if (world.reserves && bookings < WORLD_BOOKINGS && jobs > bookings * WORLD_JOBS / WORLD_BOOKINGS)
            world_add_booking(&world, &world.bookings[bookings++]);
        world.calm = steps >= STORMY_STEPS;
        step(&world);
        WORLD_REQUIRE(&world, steps < STEPS_MAX, "the work never ends, or a figure never returns to zero");
    }
    scheduler_destroy(world.scheduler);
    config_free(world.config);
    for (int i = 0; i < WORLD_NODES; i++)
        key_set_clear(&world.nodes[i].killed);
    key_set_clear(&world.issued_ids);
    key_set_clear(&world.warned);
    key_set_clear(&world.preempted);
    arena_free(&world.arena);
    arena_free(&world.scratch);
}
