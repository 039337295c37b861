#include "scheduler/preemption/round.h"
#include "tests/support/tableau.h"

#include <criterion/criterion.h>

enum { ROOT = 0 };

static struct arena arena;
static struct tableau tableau;
static struct preemption_config *const config = &tableau.snapshot.config;

static struct resource memory(int64_t amount)
{
    return (struct resource){{amount}};
}

static struct snapshot_share *share(size_t queue)
{
    return &tableau.snapshot.queues[queue].shares[PARTITION_DEFAULT];
}

static size_t add_queue(const char *path, size_t parent, int64_t guaranteed)
{
    size_t queue = tableau_add_queue(&tableau, path, parent);
    *share(queue) = (struct snapshot_share){.guaranteed = memory(guaranteed),
                                            .maximum = memory(100),
                                            .absolute_capacity = (float)guaranteed / 100,
                                            .used_capacity = 1};
    return queue;
}

/* A cluster of 100, and nothing that holds preemption back. */
static void set_up(void)
{
    tableau = (struct tableau){.arena = &arena};
    tableau.snapshot.calculator = (struct calculator){.types = 2, .step = memory(1)};
    tableau.snapshot.partition_count = 1;
    tableau.snapshot.partitions[PARTITION_DEFAULT].total = memory(100);
    *config = (struct preemption_config){.wait_ms = 15, .round_fraction = 1, .natural_termination = 1};
    config->intra_queue.max_allowable_limit = 1;
    add_queue("root", ROOT, 100);
}

static void tear_down(void)
{
    arena_free(&arena);
}

TestSuite(preemption, .init = set_up, .fini = tear_down, .timeout = 60);

static struct tableau_user *user_limited_to(const char *name, int64_t limit)
{
    struct tableau_user *user = tableau_add_user(&tableau, name);
    user->usage->limit = memory(limit);
    return user;
}

/* It holds containers of size 1, of which the first is its master's. */
static struct tableau_app *add_app_of(struct tableau_user *user, size_t leaf, int32_t priority, int used, int pending)
{
    struct tableau_app *app = tableau_add_app(&tableau, leaf, user, priority);
    for (int i = 0; i < used; i++)
        tableau_add_container(&tableau, app, (struct snapshot_container){.size = memory(1), .master = i == 0});
    app->usage->pending = memory(pending);
    share(leaf)->pending = share(leaf)->pending_unreserved = resource_add(share(leaf)->pending, memory(pending));
    for (size_t queue = leaf; queue != ROOT; queue = tableau.snapshot.queues[queue].parent)
        share(queue)->used.of[RESOURCE_MEMORY] += used;
    share(ROOT)->used.of[RESOURCE_MEMORY] += used;
    return app;
}

static struct tableau_app *add_app(size_t leaf, int used, int pending)
{
    return add_app_of(user_limited_to("ann", 100), leaf, 0, used, pending);
}

static size_t add_leaf(const char *path, size_t parent, int64_t guaranteed, int used, int pending)
{
    size_t leaf = add_queue(path, parent, guaranteed);
    add_app(leaf, used, pending);
    return leaf;
}

static const struct round *run(void)
{
    return round_run(&tableau.snapshot, &arena);
}

#define EXPECT_MEMORY(amount, expected)                                                                                \
    cr_expect_eq((amount).of[RESOURCE_MEMORY], expected, #amount " is %ld", (long)(amount).of[RESOURCE_MEMORY])

static int count_for(const struct round *round, size_t queue)
{
    int count = 0;
    for (size_t i = 0; i < round->victim_count; i++)
        count += round->victims[i].for_queue == &tableau.snapshot.queues[queue];
    return count;
}

Test(preemption, a_queues_figures_show_the_cap_and_natural_termination)
{
    size_t borrower = add_leaf("a", ROOT, 20, 100, 0), lender = add_leaf("b", ROOT, 80, 0, 40);
    config->round_fraction = 0.2F;
    config->natural_termination = 0.5;
    const struct round *round = run();
    EXPECT_MEMORY(round->budget, 20);
    EXPECT_MEMORY(round_queue(round, ROOT, 0)->pending, 40);
    EXPECT_MEMORY(round_queue(round, lender, 0)->ideal, 40);
    EXPECT_MEMORY(round_queue(round, borrower, 0)->ideal, 60);
    EXPECT_MEMORY(round_queue(round, borrower, 0)->to_be_preempted, 20);
    EXPECT_MEMORY(round_queue(round, borrower, 0)->actually_preempted, 10);
    EXPECT_MEMORY(round_queue(round, borrower, 0)->chosen, 10);
    cr_assert_eq(count_for(round, lender), 10);
    cr_expect_eq(round->victims[0].container->sequence, 100);
}

Test(preemption, what_an_exempt_leaf_has_borrowed_is_untouchable_in_its_parent_too)
{
    size_t parent = add_queue("a", ROOT, 40), exempt = add_leaf("a.x", parent, 20, 60, 0);
    size_t sibling = add_leaf("a.y", parent, 20, 40, 0);
    add_leaf("b", ROOT, 60, 0, 60);
    tableau.snapshot.queues[exempt].preemption_disabled = true;
    const struct round *round = run();
    EXPECT_MEMORY(round_queue(round, exempt, 0)->untouchable, 40);
    EXPECT_MEMORY(round_queue(round, parent, 0)->untouchable, 40);
    EXPECT_MEMORY(round_queue(round, exempt, 0)->chosen, 0);
    EXPECT_MEMORY(round_queue(round, sibling, 0)->chosen, 20);
}

Test(preemption, queues_without_a_guarantee_get_only_what_the_others_leave)
{
    size_t first = add_leaf("a", ROOT, 50, 0, 40), second = add_leaf("b", ROOT, 50, 0, 40);
    size_t squatter = add_leaf("c", ROOT, 0, 100, 0);
    const struct round *round = run();
    EXPECT_MEMORY(round_queue(round, squatter, 0)->ideal, 20);
    cr_expect_eq(count_for(round, first), 40);
    cr_expect_eq(count_for(round, second), 40);
}

Test(preemption, victims_make_room_for_the_nearest_queue_that_is_short_and_then_for_others)
{
    size_t cousin = add_leaf("a", ROOT, 50, 0, 30), parent = add_queue("b", ROOT, 50);
    add_leaf("b.x", parent, 25, 100, 0);
    size_t sibling = add_leaf("b.y", parent, 25, 0, 10);
    const struct round *round = run();
    cr_assert_eq(count_for(round, sibling), 10);
    cr_expect_eq(count_for(round, cousin), 30);
    cr_expect_str_eq(round->victims[0].for_queue->path, "b.y");
}

Test(preemption, a_queue_above_its_maximum_makes_room_for_nobody)
{
    share(add_leaf("a", ROOT, 20, 50, 0))->maximum = memory(30);
    const struct round *round = run();
    cr_assert_eq(round->victim_count, 20);
    cr_expect_null(round->victims[0].for_queue);
}

Test(preemption, balancing_has_its_own_wait_if_that_is_positive)
{
    add_leaf("a", ROOT, 20, 80, 0);
    size_t modest = add_leaf("b", ROOT, 20, 20, 80);
    cr_expect_eq(run()->victim_count, 0);
    config->balances = true;
    cr_expect_eq(run()->victims[0].wait_ms, 15);
    config->balance_wait_ms = 300;
    const struct round *round = run();
    cr_assert_eq(count_for(round, modest), 30);
    cr_expect_eq(round->victims[0].selector, SELECTOR_BALANCE);
    cr_expect_eq(round->victims[0].wait_ms, 300);
}

Test(preemption, a_reservation_pays_first_and_is_no_victim)
{
    size_t borrower = add_queue("a", ROOT, 50);
    tableau_add_container(&tableau, add_app(borrower, 96, 0),
                          (struct snapshot_container){.size = memory(4), .reserved = true});
    share(borrower)->used = memory(100);
    add_leaf("b", ROOT, 50, 0, 10);
    const struct round *round = run();
    cr_expect_eq(round->reservation_count, 1);
    cr_expect_eq(round->victim_count, 6);
}

/* Hadoop throws here. */
Test(preemption, guests_pay_the_debts_of_several_partitions)
{
    tableau.snapshot.partition_count = 3;
    tableau.snapshot.queue_count = 0; /* Root needs a share of each. */
    add_queue("root", ROOT, 100);
    size_t visitor = add_queue("a", ROOT, 100), host = add_queue("b", ROOT, 0);
    struct tableau_app *app = add_app(visitor, 0, 0);
    struct snapshot_queue *queues = tableau.snapshot.queues;
    struct resource all = memory(10);
    for (int partition = 1; partition < 3; partition++) {
        tableau.snapshot.partitions[partition].total = all;
        tableau_add_container(&tableau, app, (struct snapshot_container){.size = all, .partition = partition});
        queues[ROOT].shares[partition] = (struct snapshot_share){.guaranteed = all, .maximum = all, .used = all};
        queues[visitor].shares[partition] = (struct snapshot_share){.maximum = all, .used = all};
        queues[host].shares[partition] =
            (struct snapshot_share){.guaranteed = all, .maximum = all, .pending = all, .pending_unreserved = all};
    }
    cr_expect_eq(count_for(run(), host), 2);
}

Test(preemption, only_the_apps_that_pay_have_their_containers_fetched)
{
    size_t borrower = add_queue("a", ROOT, 40), content = add_leaf("b", ROOT, 40, 40, 0);
    struct tableau_app *older = add_app(borrower, 30, 0), *newer = add_app(borrower, 30, 0);
    add_leaf("c", ROOT, 20, 0, 10);
    cr_expect_eq(run()->victim_count, 10);
    cr_expect_eq(newer->fetches, 1);
    cr_expect_eq(older->fetches, 0);
    cr_expect_eq(((struct tableau_queue *)tableau.snapshot.queues[content].owner)->fetches, 0);
}

Test(preemption, the_figures_within_a_queue_show_who_wants_and_who_gives)
{
    size_t leaf = add_queue("a", ROOT, 100);
    add_app_of(user_limited_to("bob", 50), leaf, 0, 90, 0)->usage->reserved = memory(3);
    add_app_of(user_limited_to("ann", 50), leaf, 0, 10, 70);
    config->intra_queue = (struct intra_queue_config){.enabled = true, .max_allowable_limit = 0.25F};
    const struct round *round = run();
    cr_assert_eq(round->leaf_count, 1);
    const struct app_figures *giver = &round->leaves->apps[0], *claimant = &round->leaves->apps[1];
    EXPECT_MEMORY(giver->used, 90);
    EXPECT_MEMORY(giver->am, 1);
    EXPECT_MEMORY(giver->reserved, 3);
    EXPECT_MEMORY(giver->ideal, 49);
    EXPECT_MEMORY(giver->to_be_preempted, 25);
    EXPECT_MEMORY(giver->actually_preempted, 25);
    EXPECT_MEMORY(giver->chosen, 25);
    EXPECT_MEMORY(claimant->pending, 70);
    EXPECT_MEMORY(claimant->wanted, 40);
    EXPECT_MEMORY(claimant->unmet, 15);

    const struct user_figures *ann = &round->leaves->users[0];
    cr_expect_eq(claimant->user, ann);
    EXPECT_MEMORY(ann->used, 10);
    EXPECT_MEMORY(ann->am, 1);
    EXPECT_MEMORY(ann->limit, 49);
    EXPECT_MEMORY(ann->ideal, 49);
}

Test(preemption, victims_within_a_queue_name_the_claimants_in_turn)
{
    size_t leaf = add_queue("a", ROOT, 100);
    struct tableau_user *ann = user_limited_to("ann", 100);
    add_app_of(ann, leaf, 0, 98, 0);
    add_app_of(ann, leaf, 1, 1, 2);
    add_app_of(ann, leaf, 2, 1, 3);
    config->intra_queue.enabled = config->intra_queue.priority_first = true;
    const struct round *round = run();
    cr_assert_eq(round->victim_count, 5);
    for (size_t i = 0; i < 5; i++)
        cr_expect_eq(round->victims[i].for_app->number, i < 3 ? 3 : 2);
}

Test(preemption, users_of_a_fair_leaf_that_use_the_same_take_turns)
{
    size_t leaf = add_queue("a", ROOT, 100);
    struct tableau_user *ann = user_limited_to("ann", 50), *bob = user_limited_to("bob", 50);
    add_app_of(ann, leaf, 0, 40, 1);
    add_app_of(bob, leaf, 0, 49, 1);
    add_app_of(ann, leaf, 0, 10, 1);
    tableau.snapshot.queues[leaf].fair = config->intra_queue.enabled = true;
    const struct round *round = run();
    cr_assert_eq(round->leaf_count, 1);
    for (int i = 0; i < 3; i++)
        cr_expect_eq(round->leaves->apps[i].app->number, 3 - i);
}
