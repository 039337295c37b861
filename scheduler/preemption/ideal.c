/* Ideal shares. Each child starts with what it uses of its guarantee. The rest is offered to the worst served again and
 * again, in proportion to the guarantees of those that still want more. */
#include "scheduler/preemption/internal.h"
#include "scheduler/ranking.h"

#include <math.h>

struct bidder {
    struct rank rank;
    const struct branch *branch;
    const struct snapshot_share *share;
    struct resource *ideal;
    struct resource demand;
    bool capped;         /* A leaf does not grow past both its use and its guarantee, except when balancing. */
    struct resource cap; /* The greater of those. */
    struct bidder *next_tied;
};

/* Over the bidders that want more, and the types that count. */
struct weights {
    int64_t count, count_with_capacity;
    double capacity;
    struct resource guaranteed;
    struct resource rounded_away; /* How many have some capacity, but a guarantee of none of each type. */
};

struct auction {
    struct chooser *chooser;
    const struct calculator *calculator;
    int partition;
    struct resource total, left;
    bool evenly; /* The bidders have no guarantee. */
    struct ranking needy;
    struct weights weights;
};

static bool is_some(const struct auction *auction, struct resource a)
{
    return calculator_compare(auction->calculator, auction->total, a, RESOURCE_NONE) > 0;
}

static void weigh(struct auction *auction, const struct snapshot_share *share, int sign)
{
    struct weights *weights = &auction->weights;
    bool has_capacity = share->absolute_capacity != 0;
    weights->count += sign;
    weights->count_with_capacity += has_capacity ? sign : 0;
    weights->capacity += sign * (double)share->absolute_capacity;
    for (int i = 0; i < types_counted(auction->calculator); i++) {
        weights->guaranteed.of[i] += sign * share->guaranteed.of[i];
        weights->rounded_away.of[i] += has_capacity && share->guaranteed.of[i] == 0 ? sign : 0;
    }
}

static float weight_of(const struct auction *auction, const struct weights *weights, const struct snapshot_share *share,
                       int type)
{
    if (auction->evenly || weights->count_with_capacity == 0 || weights->guaranteed.of[type] == 0)
        return 1.0F / (float)weights->count;
    if (weights->rounded_away.of[type] > 0)
        return share->absolute_capacity / (float)weights->capacity;
    return (float)share->guaranteed.of[type] / (float)weights->guaranteed.of[type];
}

static struct resource portion(const struct auction *auction, const struct weights *weights,
                               const struct snapshot_share *share, struct resource whole)
{
    if (!auction->calculator->dominant)
        return calculator_scale_up(auction->calculator, whole, weight_of(auction, weights, share, RESOURCE_MEMORY));
    for (int i = 0; i < auction->calculator->types; i++)
        whole.of[i] = truncated(ceil((double)whole.of[i] * weight_of(auction, weights, share, i)));
    return whole;
}

/* Priority counts among those below their guarantees, and among those at or above them. */
static void enter(struct auction *auction, struct bidder *bidder)
{
    float served = auction->evenly ? (float)INT32_MAX
                                   : calculator_divide(auction->calculator, auction->total, *bidder->ideal,
                                                       bidder->share->guaranteed);
    ranking_put(&auction->needy, &bidder->rank,
                RANK_KEY(served >= 1, -(int64_t)bidder->branch->queue->priority, key_of_real(served),
                         (int64_t)bidder->branch->index));
    weigh(auction, bidder->share, 1);
}

static bool are_tied(const struct rank *a, const struct rank *b)
{
    return b != NULL && a->key.part[1] == b->key.part[1] && a->key.part[2] == b->key.part[2];
}

static struct bidder *take_worst_served(struct auction *auction)
{
    struct bidder *first = RANKED(ranking_first(&auction->needy), struct bidder, rank);
    for (struct bidder *bidder = first; bidder != NULL; bidder = bidder->next_tied) {
        rank_remove(&bidder->rank);
        weigh(auction, bidder->share, -1);
        struct rank *next = ranking_first(&auction->needy);
        bidder->next_tied = are_tied(&bidder->rank, next) ? RANKED(next, struct bidder, rank) : NULL;
    }
    return first;
}

static struct resource accepted(const struct auction *auction, const struct bidder *bidder, struct resource offer)
{
    const struct calculator *calculator = auction->calculator;
    struct resource room = resource_most(resource_subtract(bidder->share->maximum, *bidder->ideal), RESOURCE_NONE);
    struct resource wanted = resource_subtract(bidder->demand, *bidder->ideal);
    struct resource taken = resource_least(room, calculator_lesser(calculator, auction->total, offer, wanted));
    if (bidder->capped) {
        room = calculator_greater(calculator, auction->total, resource_subtract(bidder->cap, *bidder->ideal),
                                  RESOURCE_NONE);
        taken = calculator_lesser(calculator, auction->total, taken, room);
    }
    return resource_least(resource_most(taken, RESOURCE_NONE), offer);
}

static void offer_to_worst_served(struct auction *auction)
{
    struct weights weights = auction->weights;
    struct resource whole = auction->left;
    for (struct bidder *bidder = take_worst_served(auction);
         bidder != NULL && calculator_any_positive(auction->calculator, auction->left); bidder = bidder->next_tied) {
        struct resource offer = resource_least(portion(auction, &weights, bidder->share, whole), auction->left);
        struct resource taken = accepted(auction, bidder, offer);
        *bidder->ideal = resource_add(*bidder->ideal, taken);
        auction->left = resource_subtract(auction->left, taken);
        if (is_some(auction, taken))
            enter(auction, bidder);
    }
}

static void add_bidder(struct auction *auction, const struct branch *branch, struct resource *ideal)
{
    struct chooser *chooser = auction->chooser;
    const struct snapshot_share *share = share_of(chooser, branch->index, auction->partition);
    struct standing *standing = standing_of(chooser, branch->index, auction->partition);
    struct resource pending = chooser->selector == SELECTOR_GUARANTEE && chooser->config->counts_reserved
                                  ? round_queue(chooser->round, branch->index, auction->partition)->pending
                                  : standing->pending_unreserved;
    struct bidder *bidder = arena_alloc(chooser->arena, sizeof *bidder);
    *bidder = (struct bidder){
        .branch = branch,
        .share = share,
        .ideal = ideal,
        .demand = resource_add(share->used, pending),
        .capped = branch_is_leaf(branch) && chooser->selector != SELECTOR_BALANCE,
        .cap = calculator_greater(auction->calculator, auction->total, share->used, share->guaranteed),
    };
    standing->needy = true;
    enter(auction, bidder);
}

static void admit(struct auction *auction, const struct branch *branch)
{
    const struct snapshot_share *share = share_of(auction->chooser, branch->index, auction->partition);
    struct queue_figures *figures = round_queue(auction->chooser->round, branch->index, auction->partition);
    figures->ideal = share->used;
    if (goes_beyond(auction->chooser, auction->total, share->used, share->guaranteed))
        figures->ideal = resource_add(resource_least(share->guaranteed, share->used), figures->untouchable);
    auction->left = resource_subtract(auction->left, figures->ideal);
    struct resource demand = resource_add(share->used, figures->pending);
    if (calculator_compare(auction->calculator, auction->total, figures->ideal, demand) < 0)
        add_bidder(auction, branch, &figures->ideal);
}

static void hold(struct auction *auction, size_t parent)
{
    const struct branch *branches = auction->chooser->branches;
    for (size_t i = branches[parent].first_child; i != NO_CHILD; i = branches[i].next_sibling)
        if (is_some(auction, share_of(auction->chooser, i, auction->partition)->guaranteed) != auction->evenly)
            admit(auction, &branches[i]);
    while (!ranking_is_empty(&auction->needy) && is_some(auction, auction->left))
        offer_to_worst_served(auction);
}

/* Those without a guarantee share what the others leave. As in Hadoop, if that is nothing they keep the ideal shares
 * that an earlier selector gave them. */
void ideal_split(struct chooser *chooser, size_t parent, int partition)
{
    struct resource total = round_queue(chooser->round, parent, partition)->ideal;
    struct auction auction = {
        .chooser = chooser, .calculator = &chooser->calculator, .partition = partition, .total = total, .left = total};
    hold(&auction, parent);
    auction.evenly = true;
    if (is_some(&auction, auction.left))
        hold(&auction, parent);
}

/* A parent's `preemptable` comes in as the sum of its children's. */
static void divide_extra(struct chooser *chooser, size_t queue, int partition)
{
    const struct calculator *calculator = &chooser->calculator;
    const struct snapshot_share *share = share_of(chooser, queue, partition);
    struct resource total = chooser->snapshot->partitions[partition].total;
    struct resource extra =
        calculator_greater(calculator, total, resource_subtract(share->used, share->guaranteed), RESOURCE_NONE);
    struct resource *preemptable = &standing_of(chooser, queue, partition)->preemptable;
    struct resource *untouchable = &round_queue(chooser->round, queue, partition)->untouchable;
    if (branch_is_leaf(&chooser->branches[queue]))
        *(chooser->snapshot->queues[queue].preemption_disabled ? untouchable : preemptable) = extra;
    else if (calculator_compare(calculator, total, *preemptable, extra) < 0)
        *untouchable = resource_subtract(extra, *preemptable);
    else
        *preemptable = calculator_lesser(calculator, total, *preemptable, extra);
}

void ideal_prepare(struct chooser *chooser, int partition)
{
    for (size_t i = chooser->snapshot->queue_count; i-- > 0;) {
        struct standing *standing = standing_of(chooser, i, partition);
        struct queue_figures *figures = round_queue(chooser->round, i, partition);
        if (branch_is_leaf(&chooser->branches[i])) {
            figures->pending = share_of(chooser, i, partition)->pending;
            standing->pending_unreserved = share_of(chooser, i, partition)->pending_unreserved;
        }
        divide_extra(chooser, i, partition);
        if (i == ROOT)
            break;
        size_t parent = chooser->snapshot->queues[i].parent;
        struct standing *above = standing_of(chooser, parent, partition);
        struct resource *pending = &round_queue(chooser->round, parent, partition)->pending;
        *pending = resource_add(*pending, figures->pending);
        above->pending_unreserved = resource_add(above->pending_unreserved, standing->pending_unreserved);
        above->preemptable = resource_add(above->preemptable, standing->preemptable);
    }
}
