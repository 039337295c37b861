/* What holds of every round, whatever the snapshot. */
#include "scheduler/preemption/round.h"
#include "tests/support/tableau.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(preemption_properties, .timeout = 60);

enum { SEEDS = 1500, USERS = 3, ROOT = 0 };

static unsigned short dice[3];
static struct tableau tableau;

static int below(int limit)
{
    return (int)(nrand48(dice) % limit);
}

static struct resource some_size(void)
{
    return (struct resource){{512 << below(4), 1 + below(4)}};
}

static void add(struct resource *sum, struct resource more)
{
    *sum = resource_add(*sum, more);
}

static void add_container(size_t leaf, struct tableau_app *app)
{
    int partition = below(tableau.snapshot.partition_count);
    struct snapshot_container container = {.size = some_size(),
                                           .priority = below(3),
                                           .partition = partition,
                                           .asked_partition = below(3) == 0 ? PARTITION_DEFAULT : partition,
                                           .master = app->container_count == 0,
                                           .reserved = app->container_count > 0 && below(20) == 0};
    tableau_add_container(&tableau, app, container);
    for (size_t queue = leaf; queue != ROOT; queue = tableau.snapshot.queues[queue].parent)
        add(&tableau.snapshot.queues[queue].shares[partition].used, container.size);
    add(&tableau.snapshot.queues[ROOT].shares[partition].used, container.size);
}

static void fill_leaf(size_t leaf)
{
    static const char *const names[USERS] = {"ann", "bob", "cy"};
    struct snapshot_queue *queue = &tableau.snapshot.queues[leaf];
    struct tableau_user *users[USERS];
    queue->preemption_disabled = below(10) == 0;
    queue->intra_queue_disabled = below(10) == 0;
    queue->fair = below(3) == 0;
    for (int i = 0; i < USERS; i++) {
        users[i] = tableau_add_user(&tableau, names[i]);
        users[i]->usage[below(tableau.snapshot.partition_count)].limit = resource_scale(some_size(), 10);
    }
    for (int apps = below(6); apps > 0; apps--) {
        struct tableau_app *app = tableau_add_app(&tableau, leaf, users[below(USERS)], below(3));
        for (int i = below(20); i > 0; i--)
            add_container(leaf, app);
        int partition = below(tableau.snapshot.partition_count);
        app->usage[partition].pending = resource_scale(some_size(), below(20));
        add(&queue->shares[partition].pending, app->usage[partition].pending);
        queue->shares[partition].pending_unreserved = queue->shares[partition].pending;
    }
}

static void grow(size_t queue, int depth)
{
    tableau.snapshot.queues[queue].priority = below(2);
    if (depth == 0)
        fill_leaf(queue);
    for (int children = depth == 0 ? 0 : 1 + below(4); children > 0; children--)
        grow(tableau_add_queue(&tableau, "queue", queue), below(depth));
}

/* The partition is full. Siblings' guarantees need not add up to their parent's. */
static void guarantee(int partition)
{
    struct snapshot_queue *queues = tableau.snapshot.queues;
    struct resource total = tableau.snapshot.partitions[partition].total = queues[ROOT].shares[partition].used;
    for (size_t i = 0; i < tableau.snapshot.queue_count; i++) {
        struct snapshot_share *share = &queues[i].shares[partition];
        share->absolute_capacity =
            i == ROOT ? 1 : queues[queues[i].parent].shares[partition].absolute_capacity * (float)below(5) / 8;
        share->guaranteed = resource_scale(total, share->absolute_capacity);
        share->maximum = total;
    }
}

static void make_snapshot(int seed, struct arena *arena)
{
    memcpy(dice, (unsigned short[]){seed, seed * 31, 5}, sizeof dice);
    tableau = (struct tableau){.arena = arena, .snapshot.partition_count = 1 + below(2)};
    tableau.snapshot.calculator = (struct calculator){.types = 2, .dominant = below(2), .step = {{512, 1}}};
    struct preemption_config *config = &tableau.snapshot.config;
    config->round_fraction = (float)below(11) / 20;
    config->dead_zone = below(3) / 10.0;
    config->natural_termination = (1 + below(5)) / 5.0;
    config->conservative_drf = below(2);
    config->balances = below(2);
    config->intra_queue = (struct intra_queue_config){.enabled = true, .max_allowable_limit = 1};
    config->intra_queue.priority_first = below(2);
    grow(tableau_add_queue(&tableau, "root", ROOT), 1 + below(3));
    for (int i = 0; i < tableau.snapshot.partition_count; i++)
        guarantee(i);
}

static bool is_beyond_dead_zone(const struct victim *victim, struct resource cluster)
{
    const struct snapshot_share *share = &victim->queue->shares[victim->container->partition];
    return calculator_compare(&tableau.snapshot.calculator, cluster, share->used,
                              resource_scale(share->guaranteed, 1 + tableau.snapshot.config.dead_zone)) > 0;
}

/* Each of these gives the promise that is broken, or NULL. */
static const char *judge_victim(const struct victim *victim, struct resource cluster)
{
    const struct tableau_app *app = victim->app->owner;
    if (victim->queue->preemption_disabled || victim->container->reserved)
        return "an exempt leaf or a reservation gives no victim";
    if (app->fetches != 1 || ((const struct tableau_queue *)victim->queue->owner)->fetches != 1)
        return "a list is fetched once";
    if (victim->selector != SELECTOR_INTRA_QUEUE)
        return is_beyond_dead_zone(victim, cluster) && victim->for_app == NULL ? NULL : "only a borrower pays";
    if (victim->container->master || victim->queue->intra_queue_disabled)
        return "within a queue, masters and exempt leaves are spared";
    if (victim->for_app == NULL || victim->for_queue != victim->queue ||
        (bytes_equal(victim->for_app->user, victim->app->user) && victim->for_app->priority <= victim->app->priority))
        return "an app gives way to another user or a higher priority";
    return NULL;
}

static const char *judge(const struct round *round)
{
    struct resource cluster = resource_add(round->snapshot->partitions[0].total, round->snapshot->partitions[1].total);
    struct resource taken = RESOURCE_NONE, chosen = RESOURCE_NONE;
    for (const struct victim *victim = round->victims; victim != NULL && victim < round->victims + round->victim_count;
         victim++) {
        const char *broken = judge_victim(victim, cluster);
        for (const struct victim *earlier = round->victims; earlier < victim; earlier++)
            if (earlier->app->number == victim->app->number &&
                earlier->container->sequence == victim->container->sequence)
                broken = "no container is a victim twice";
        if (broken != NULL)
            return broken;
        add(&taken, victim->container->size);
    }
    for (size_t i = 0; i < round->snapshot->queue_count * (size_t)round->snapshot->partition_count; i++)
        add(&chosen, round->queues[i].chosen);
    if (!resource_within(taken, chosen) || (round->reservation_count == 0 && !resource_equal(taken, chosen)))
        return "the figures count every victim";
    return calculator_fits(&round->snapshot->calculator, chosen, round->budget) ? NULL : "the budget holds";
}

Test(preemption_properties, no_round_breaks_a_promise)
{
    int by_selector[SELECTOR_INTRA_QUEUE + 1] = {0};
    struct arena arena = {0};
    for (int seed = 1; seed <= SEEDS; seed++) {
        make_snapshot(seed, &arena);
        const struct round *round = round_run(&tableau.snapshot, &arena);
        const char *broken = judge(round);
        cr_assert_null(broken, "seed %d breaks this: %s", seed, broken);
        for (size_t i = 0; i < round->victim_count; i++)
            by_selector[round->victims[i].selector]++;
        arena_reset(&arena);
    }
    arena_free(&arena);
    for (size_t i = 0; i < COUNT_OF(by_selector); i++)
        cr_expect_geq(by_selector[i], 100, "selector %zu has only %d victims", i, by_selector[i]);
}
