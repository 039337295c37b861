/* Victims for the sake of other queues: a leaf's guests, then its apps from the last served, and their masters last. */
#include "scheduler/preemption/internal.h"

/* Whom a leaf's last victims in a partition make room for. It stays the nearest while it is short. */
struct taker {
    size_t queue;                            /* ROOT for none. */
    struct resource lacking;                 /* When it was named. */
    struct resource given;                   /* Since then. */
    const struct snapshot_queue *last_named; /* Victims overshoot what is needed. */
};

struct collector {
    struct chooser *chooser;
    struct branch *leaf;
    struct resource debts[CONFIG_PARTITIONS_MAX];
    uint64_t unpaid; /* A bit for each partition. */
    struct taker takers[CONFIG_PARTITIONS_MAX];

    struct candidate **masters;
    size_t master_count;
    struct resource masters_size;
};

static bool is_unpaid(const struct collector *collector, int partition)
{
    return (collector->unpaid >> partition & 1) != 0;
}

static struct resource lack_of(const struct chooser *chooser, size_t queue, int partition)
{
    struct resource assured =
        resource_add(share_of(chooser, queue, partition)->used, standing_of(chooser, queue, partition)->promised);
    return resource_subtract(round_queue(chooser->round, queue, partition)->ideal, assured);
}

static bool is_short(const struct chooser *chooser, size_t queue, int partition)
{
    const struct queue_figures *figures = round_queue(chooser->round, queue, partition);
    return is_positive(chooser, figures->pending) && !is_positive(chooser, figures->actually_preempted) &&
           is_positive(chooser, lack_of(chooser, queue, partition));
}

/* The first queue below this one that is short of its ideal share and has no such child; ROOT if there is none. */
static size_t first_short_below(struct chooser *chooser, size_t queue, int partition)
{
    size_t *child = &standing_of(chooser, queue, partition)->next_short;
    for (; *child != NO_CHILD; *child = chooser->branches[*child].next_sibling) {
        size_t found = first_short_below(chooser, *child, partition);
        if (found != ROOT)
            return found;
        if (is_short(chooser, *child, partition))
            return *child;
    }
    return ROOT;
}

static size_t nearest_short(struct chooser *chooser, size_t leaf, int partition)
{
    const struct snapshot_queue *queues = chooser->snapshot->queues;
    size_t found = ROOT;
    for (size_t i = leaf; i != ROOT && found == ROOT; i = queues[i].parent)
        found = first_short_below(chooser, queues[i].parent, partition);
    return found;
}

static void dismiss_taker(struct collector *collector, int partition)
{
    struct taker *taker = &collector->takers[partition];
    for (; taker->queue != ROOT; taker->queue = collector->chooser->snapshot->queues[taker->queue].parent) {
        struct standing *standing = standing_of(collector->chooser, taker->queue, partition);
        standing->promised = resource_add(standing->promised, taker->given);
    }
}

static void find_taker(struct collector *collector, int partition)
{
    struct chooser *chooser = collector->chooser;
    struct taker *taker = &collector->takers[partition];
    dismiss_taker(collector, partition);
    taker->queue = nearest_short(chooser, collector->leaf->index, partition);
    taker->lacking = lack_of(chooser, taker->queue, partition);
    taker->given = RESOURCE_NONE;
    if (taker->queue != ROOT)
        taker->last_named = &chooser->snapshot->queues[taker->queue];
}

/* Room is not earmarked, so this is only the likeliest taker: the nearest relation that is still short. */
static const struct snapshot_queue *name_taker(struct collector *collector, const struct snapshot_container *victim)
{
    struct taker *taker = &collector->takers[victim->partition];
    if (taker->queue == ROOT || !is_positive(collector->chooser, resource_subtract(taker->lacking, taker->given)))
        find_taker(collector, victim->partition);
    taker->given = resource_add(taker->given, victim->size);
    return taker->last_named;
}

static bool collect(struct collector *collector, struct candidate *candidate)
{
    struct chooser *chooser = collector->chooser;
    int partition = candidate->container->partition;
    if (!is_unpaid(collector, partition) ||
        !candidate_pick(chooser, collector->leaf, candidate, &collector->debts[partition]))
        return false;
    if (!is_positive(chooser, collector->debts[partition]))
        collector->unpaid &= ~(UINT64_C(1) << partition);
    candidate_condemn(chooser, collector->leaf, candidate, name_taker(collector, candidate->container), NULL);
    return true;
}

/* By partition, and then the newest first. */
static int compare_guests(const void *first, const void *second)
{
    const struct candidate *a = *(struct candidate *const *)first, *b = *(struct candidate *const *)second;
    if (a->container->partition != b->container->partition)
        return ORDER(a->container->partition, b->container->partition);
    return candidate_compare_newest(a, b);
}

static bool is_guest(const struct snapshot_container *container)
{
    return container->asked_partition == PARTITION_DEFAULT && container->partition != PARTITION_DEFAULT;
}

static void collect_guests(struct collector *collector)
{
    struct candidate **guests = NULL;
    size_t guest_count = 0;
    for (size_t i = 0; i < collector->leaf->holder_count; i++) {
        struct holder *holder = &collector->leaf->holders[i];
        holder_fetch_containers(collector->chooser, holder);
        for (size_t j = 0; j < holder->candidate_count; j++)
            if (is_guest(holder->candidates[j].container))
                ARENA_APPEND(collector->chooser->arena, guests, guest_count, &holder->candidates[j]);
    }
    ARRAY_SORT(guests, guest_count, compare_guests);
    for (size_t i = 0; i < guest_count; i++)
        collect(collector, guests[i]);
}

/* As in Hadoop, a reservation that is met while anything is owed is dropped, whether or not that pays. */
static void collect_from(struct collector *collector, struct holder *holder)
{
    holder_fetch_containers(collector->chooser, holder);
    for (size_t i = 0; i < holder->candidate_count && collector->unpaid != 0; i++) {
        struct candidate *candidate = &holder->candidates[i];
        if (candidate->picked)
            continue;
        if (candidate->container->master && !candidate->container->reserved) {
            ARENA_APPEND(collector->chooser->arena, collector->masters, collector->master_count, candidate);
            collector->masters_size = resource_add(collector->masters_size, candidate->container->size);
        } else if (!collect(collector, candidate) && candidate->container->reserved) {
            candidate_condemn(collector->chooser, collector->leaf, candidate, NULL, NULL);
        }
    }
}

/* Masters are spared as far as they fit the leaf's limit on them. */
static void collect_masters(struct collector *collector)
{
    const struct snapshot_queue *leaf = collector->leaf->queue;
    struct resource spared = resource_scale(leaf->shares[PARTITION_DEFAULT].guaranteed, leaf->am_fraction);
    for (size_t i = 0; i < collector->master_count && exceeds(collector->chooser, collector->masters_size, spared); i++)
        if (collect(collector, collector->masters[i]))
            collector->masters_size =
                resource_subtract(collector->masters_size, collector->masters[i]->container->size);
}

static void turn_to(struct collector *collector, struct branch *leaf)
{
    collector->leaf = leaf;
    collector->unpaid = 0;
    collector->masters = NULL;
    collector->master_count = 0;
    collector->masters_size = RESOURCE_NONE;
    for (int i = 0; i < collector->chooser->snapshot->partition_count; i++) {
        collector->debts[i] = round_queue(collector->chooser->round, leaf->index, i)->actually_preempted;
        collector->unpaid |= (uint64_t)is_positive(collector->chooser, collector->debts[i]) << i;
    }
}

static void collect_debts(struct collector *collector)
{
    struct branch *leaf = collector->leaf;
    branch_fetch_apps(collector->chooser, leaf);
    if (collector->unpaid != 1 << PARTITION_DEFAULT)
        collect_guests(collector);
    for (size_t i = leaf->holder_count; i-- > 0 && collector->unpaid != 0;)
        if (leaf->holders[i].app->active)
            collect_from(collector, &leaf->holders[i]);
    collect_masters(collector);
    for (int i = 0; i < collector->chooser->snapshot->partition_count; i++)
        dismiss_taker(collector, i);
}

void choose_between_queues(struct chooser *chooser)
{
    for (int partition = 0; partition < chooser->snapshot->partition_count; partition++) {
        debts_assess(chooser, partition);
        for (size_t i = 0; i < chooser->snapshot->queue_count; i++)
            standing_of(chooser, i, partition)->next_short = chooser->branches[i].first_child;
    }
    struct collector collector = {.chooser = chooser};
    for (size_t i = 0; i < chooser->snapshot->queue_count; i++) {
        turn_to(&collector, &chooser->branches[i]);
        if (collector.unpaid != 0)
            collect_debts(&collector);
    }
}
