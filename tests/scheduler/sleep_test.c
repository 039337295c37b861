/* Two copies of a cluster take the same random steps. In the second every queue is woken before each offer. */
#include "scheduler/capacity/internal.h"
#include "tests/support/conf.h"

#include <criterion/criterion.h>

TestSuite(sleep, .timeout = 60);

enum { MACHINES = 24, TENANTS = 60, STEPS = 3000, SEEDS = 40 };

static const char *const leaves[] = {"a1", "a2", "a3", "b1", "b2", "c11", "c12", "c2", "d"};

static const char *const shares[] = {"a=30",    "b=20",    "c=49",    "d=1",     "a.a1=50",     "a.a2=30",    "a.a3=20",
                                     "b.b1=60", "b.b2=40", "c.c1=70", "c.c2=30", "c.c1.c11=50", "c.c1.c12=50"};

static struct config *configure(struct arena *arena, int seed)
{
    const char *text = arena_printf(
        arena,
        "yarn.node-labels.enabled=true\nbobbin.node-labels=x(exclusive=false)\n"
        "per-node-heartbeat.multiple-assignments-enabled=false\nreservations-continue-look-all-nodes=%s\n"
        "resource-calculator=org.apache.hadoop.yarn.util.resource.%sResourceCalculator\n"
        "root.queues=a,b,c,d\nroot.a.queues=a1,a2,a3\nroot.b.queues=b1,b2\nroot.c.queues=c1,c2\n"
        "root.c.c1.queues=c11,c12\nroot.accessible-node-labels.x.capacity=100\n"
        "root.b.maximum-capacity=25\nroot.d.maximum-capacity=1\nroot.a.a2.maximum-capacity=35\n"
        "root.a.a1.ordering-policy=fair\nroot.a.a3.user-limit-factor=0.3\nroot.c.c2.user-limit-factor=3\n"
        "root.b.b1.minimum-user-limit-percent=30\nroot.ordering-policy=priority-utilization\nroot.d.priority=1\n",
        seed % 3 == 0 ? "false" : "true", seed % 2 == 0 ? "Default" : "Dominant");
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        const char *path = shares[i], *value = strchr(path, '=');
        text = arena_printf(arena, "%sroot.%.*s.capacity%s\nroot.%.*s.accessible-node-labels.x.capacity%s\n", text,
                            (int)(value - path), path, value, (int)(value - path), path, value);
    }
    return conf_new(text);
}

struct copy {
    struct capacity *capacity;
    bool sleepless;
    unsigned short seed[3];
    struct machine *machines[MACHINES];
    struct tenant *tenants[TENANTS];
};

static int pick(struct copy *copy, int count)
{
    return (int)(nrand48(copy->seed) % count);
}

static struct resource pick_size(struct copy *copy, int largest_gb)
{
    struct resource size = {{1024 * (1 + pick(copy, largest_gb)), 1 + pick(copy, 2)}};
    return calculator_normalize(copy->capacity->calculator, size, size);
}

static struct queue *pick_leaf(struct copy *copy)
{
    const struct queue_config *leaf;
    struct bobbin_error error;
    cr_assert_eq(
        config_find_queue(copy->capacity->config, bytes_of_text(leaves[pick(copy, COUNT_OF(leaves))]), &leaf, &error),
        BOBBIN_OK);
    return copy->capacity->queues[leaf->index];
}

static void submit(struct copy *copy, int index)
{
    bytes user = bytes_of(&"uvw"[pick(copy, 3)], 1);
    copy->tenants[index] = tenant_add(pick_leaf(copy), &(struct record_id){.number = index}, user, 0, NULL);
    tenant_begin_attempt(copy->tenants[index],
                         &(struct attempt_terms){.master = pick_size(copy, 2), .unmanaged = true});
}

static void finish(struct tenant *tenant)
{
    ROSTER_EACH (struct allocation, each, &tenant->allocations, of_tenant)
        if (each->reserved_for == NULL)
            allocation_vacate(each);
    tenant_end_attempt(tenant);
    tenant_remove(tenant);
}

static void ask(struct copy *copy, struct tenant *tenant)
{
    struct ask_update update = {.place = bytes_of_text("*"), .relax_locality = true};
    update.partition = update.priority = pick(copy, 5) == 0;
    update.count = pick(copy, 12);
    update.size = pick_size(copy, 4);
    tenant_ask(tenant, &update, 1);
}

static int64_t offer(struct copy *copy, struct machine *machine)
{
    for (size_t i = 0; copy->sleepless && i < copy->capacity->config->queue_count; i++)
        queue_wake(copy->capacity->queues[i]);
    struct allocation **granted;
    return machine_offer(machine, &granted) == 0 ? -1 : granted[0]->tenant->number;
}

static struct allocation *oldest_on(const struct machine *machine)
{
    ROSTER_EACH (struct allocation, each, &machine->allocations, on_machine)
        return each;
    return NULL;
}

/* Returns what a caller would see. */
static int64_t take_step(struct copy *copy)
{
    int kind = pick(copy, 200), index = pick(copy, TENANTS);
    struct machine *machine = copy->machines[pick(copy, MACHINES)];
    struct tenant *tenant = copy->tenants[index];
    if (kind < 120)
        return offer(copy, machine);
    if (kind < 130)
        return queue_am_limit(tenant->queue, PARTITION_DEFAULT).of[RESOURCE_MEMORY];
    if (kind < 140)
        return tenant_headroom(tenant).of[RESOURCE_MEMORY];
    if (kind < 165) {
        ask(copy, tenant);
    } else if (kind < 192 && oldest_on(machine) != NULL) {
        allocation_vacate(oldest_on(machine));
    } else if (kind < 197) {
        finish(tenant);
        submit(copy, index);
    } else if (kind < 199) {
        tenant_move(tenant, pick_leaf(copy));
    } else {
        machine_resize(machine, machine->total);
    }
    return 0;
}

static void start(struct copy *copy, const struct config *config, int seed, bool sleepless)
{
    *copy = (struct copy){.capacity = capacity_create(config, false), .sleepless = sleepless, .seed = {0, seed}};
    for (int i = 0; i < MACHINES; i++)
        copy->machines[i] = machine_add(copy->capacity, bytes_of_text("host"), bytes_of_text("rack"), i % 6 == 0,
                                        (struct resource){{6000 + 1500 * (seed % 8), 4 + seed % 7}}, NULL);
    for (int i = 0; i < TENANTS; i++)
        submit(copy, i);
}

static void stop(struct copy *copy)
{
    for (int i = 0; i < TENANTS; i++)
        finish(copy->tenants[i]);
    for (int i = 0; i < MACHINES; i++)
        machine_remove(copy->machines[i]);
    capacity_destroy(copy->capacity);
}

Test(sleep, sleeping_queues_change_no_placement_limit_or_headroom)
{
    struct arena arena = {0};
    int64_t asleep[2] = {0}; /* Parents, then leaves. */
    for (int seed = 0; seed < SEEDS; seed++) {
        struct config *config = configure(&arena, seed);
        struct copy sleepy, sleepless;
        start(&sleepy, config, seed, false);
        start(&sleepless, config, seed, true);
        for (int step = 0; step < STEPS; step++) {
            cr_assert_eq(take_step(&sleepy), take_step(&sleepless), "seed %d, step %d", seed, step);
            for (size_t i = 0; i < config->queue_count; i++)
                asleep[queue_is_leaf(sleepy.capacity->queues[i])] += sleepy.capacity->queues[i]->sleeping_shares > 0;
        }
        stop(&sleepy);
        stop(&sleepless);
        config_free(config);
    }
    cr_expect_gt(asleep[0], SEEDS * STEPS / 10, "parents slept for only %lld steps", (long long)asleep[0]);
    cr_expect_gt(asleep[1], SEEDS * STEPS, "leaves slept for only %lld steps", (long long)asleep[1]);
    arena_free(&arena);
}

static void report_users(struct copy *copy, struct arena *arena)
{
    for (int i = 0; i < TENANTS; i++) {
        struct queue *leaf = copy->tenants[i]->queue;
        struct user_standing *users;
        cr_assert_gt(leaf_list_users(leaf, TENANTS, arena, &users), 0);
        (void)queue_user_am_limit(leaf, PARTITION_DEFAULT, users[0].weight);
    }
}

Test(sleep, reports_change_no_placement_limit_or_headroom)
{
    struct arena arena = {0};
    for (int seed = 0; seed < SEEDS; seed += 4) {
        struct config *config = configure(&arena, seed);
        struct copy watched, alone;
        start(&watched, config, seed, false);
        start(&alone, config, seed, false);
        for (int step = 0; step < STEPS; step++) {
            if (step % 7 == 0)
                report_users(&watched, &arena);
            cr_assert_eq(take_step(&watched), take_step(&alone), "seed %d, step %d", seed, step);
        }
        stop(&watched);
        stop(&alone);
        config_free(config);
    }
    arena_free(&arena);
}
