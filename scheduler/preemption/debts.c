/* How much each leaf must give up to other queues in this round. */
#include "scheduler/preemption/internal.h"

/* The cap on a round applies to each set of siblings by itself. */
static float scale_to_budget(const struct chooser *chooser, size_t parent, int partition)
{
    const struct calculator *calculator = &chooser->calculator;
    struct resource total = round_queue(chooser->round, parent, partition)->ideal, needed = RESOURCE_NONE;
    for (size_t i = chooser->branches[parent].first_child; i != NO_CHILD; i = chooser->branches[i].next_sibling) {
        struct resource used = share_of(chooser, i, partition)->used;
        struct resource ideal = round_queue(chooser->round, i, partition)->ideal;
        if (calculator_compare(calculator, total, used, ideal) > 0)
            needed = resource_add(needed, resource_subtract(used, ideal));
    }
    if (calculator_compare(calculator, total, needed, chooser->budget) <= 0)
        return 1;
    return calculator_divide(calculator, total, chooser->budget, needed);
}

/* A queue keeps what it can use of its guarantee, even if its ideal share is less. */
static struct resource excess_of(const struct chooser *chooser, size_t queue, int partition, struct resource total)
{
    const struct calculator *calculator = &chooser->calculator;
    const struct snapshot_share *share = share_of(chooser, queue, partition);
    const struct queue_figures *figures = round_queue(chooser->round, queue, partition);
    if (chooser->snapshot->promise_unmet && calculator->dominant) /* Each type counts by itself. */
        return resource_most(resource_subtract(share->used, resource_most(share->guaranteed, figures->ideal)),
                             RESOURCE_NONE);
    struct resource usable =
        calculator_lesser(calculator, total, resource_add(share->used, figures->pending), share->guaranteed);
    struct resource kept = calculator_greater(calculator, total, usable, figures->ideal);
    bool is_over = calculator_compare(calculator, total, share->used, kept) > 0;
    return is_over ? resource_subtract(share->used, kept) : RESOURCE_NONE;
}

static void assess_children(struct chooser *chooser, size_t parent, int partition)
{
    struct resource total = round_queue(chooser->round, parent, partition)->ideal;
    float scale = scale_to_budget(chooser, parent, partition);
    for (size_t i = chooser->branches[parent].first_child; i != NO_CHILD; i = chooser->branches[i].next_sibling) {
        struct resource excess = excess_of(chooser, i, partition, total);
        round_queue(chooser->round, i, partition)->to_be_preempted =
            resource_is_none(excess) ? excess : resource_scale(excess, scale);
    }
}

/* The dead zone may hold the very room that a reservation was promised, and that cannot wait for natural ends. */
static struct resource debt_of(const struct chooser *chooser, const struct branch *leaf, int partition)
{
    const struct preemption_config *config = chooser->config;
    const struct snapshot_share *share = share_of(chooser, leaf->index, partition);
    struct resource excess = round_queue(chooser->round, leaf->index, partition)->to_be_preempted;
    if (leaf->queue->preemption_disabled || resource_is_none(excess))
        return RESOURCE_NONE;
    if (chooser->snapshot->promise_unmet && partition == PARTITION_DEFAULT)
        return excess;
    if (!exceeds(chooser, share->used, resource_scale(share->guaranteed, 1 + config->dead_zone)))
        return RESOURCE_NONE;
    if ((chooser->selector == SELECTOR_GUARANTEE && config->counts_reserved) || !is_positive(chooser, excess))
        return excess;
    return calculator_scale_up(&chooser->calculator, excess, config->natural_termination);
}

static void assess_leaf(struct chooser *chooser, struct branch *leaf, int partition)
{
    struct payments payments = payments_made(chooser, leaf, partition);
    struct resource debt = debt_after(chooser, debt_of(chooser, leaf, partition), payments, partition);
    if (payments.count > 0)
        debt = calculator_greater(&chooser->calculator, chooser->snapshot->partitions[partition].total, debt,
                                  RESOURCE_NONE);
    round_queue(chooser->round, leaf->index, partition)->actually_preempted = debt;
}

void debts_assess(struct chooser *chooser, int partition)
{
    round_queue(chooser->round, ROOT, partition)->ideal = share_of(chooser, ROOT, partition)->guaranteed;
    for (size_t i = 0; i < chooser->snapshot->queue_count; i++) {
        struct branch *branch = &chooser->branches[i];
        if (branch_is_leaf(branch)) {
            assess_leaf(chooser, branch, partition);
        } else {
            ideal_split(chooser, i, partition);
            assess_children(chooser, i, partition);
        }
    }
}

static int compare_sizes(const void *first, const void *second)
{
    const struct snapshot_container *const *a = first, *const *b = second;
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++)
        if ((*a)->size.of[i] != (*b)->size.of[i])
            return ORDER((*b)->size.of[i], (*a)->size.of[i]);
    return 0;
}

struct payments payments_made(struct chooser *chooser, struct branch *leaf, int partition)
{
    struct payments payments = {0};
    if (resource_is_none(round_queue(chooser->round, leaf->index, partition)->chosen))
        return payments;
    ARRAY_SORT(leaf->picks, leaf->pick_count, compare_sizes);
    for (size_t i = 0; i < leaf->pick_count; i++) {
        const struct snapshot_container *pick = leaf->picks[i];
        if (pick->partition != partition)
            continue;
        if (payments.count == 0 || !resource_equal(payments.of[payments.count - 1].size, pick->size))
            ARENA_APPEND(chooser->arena, payments.of, payments.count, (struct payment){.size = pick->size});
        payments.of[payments.count - 1].count++;
    }
    return payments;
}

/* As in Hadoop, a payment that would clear the debt does not count. */
struct resource debt_after(const struct chooser *chooser, struct resource debt, struct payments payments, int partition)
{
    const struct calculator *calculator = &chooser->calculator;
    struct resource total = chooser->snapshot->partitions[partition].total;
    for (const struct payment *payment = payments.of; payments.count-- > 0; payment++)
        for (size_t i = 0; i < payment->count && calculator_compare(calculator, total, debt, payment->size) > 0; i++)
            debt = resource_subtract(debt, payment->size);
    return debt;
}
