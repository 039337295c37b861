/* Victims that clear a node for a container of a plan's reservation. Shares alone cannot do that: the room that they
 * free lies scattered, and what is reserved on a node already counts as used. */
#include "scheduler/preemption/internal.h"

struct blocker {
    const struct snapshot_jam *jam;
    struct branch *leaf;
    struct candidate *candidate;
};

struct blockers {
    struct blocker *of;
    size_t count;
};

static int compare_jams(const void *first, const void *second)
{
    return ORDER(((const struct snapshot_jam *)first)->node, ((const struct snapshot_jam *)second)->node);
}

static int compare_blockers(const void *first, const void *second)
{
    const struct blocker *a = first, *b = second;
    return a->jam != b->jam ? compare_jams(a->jam, b->jam) : candidate_compare_newest(a->candidate, b->candidate);
}

static bool still_borrows(const struct chooser *chooser, const struct branch *leaf)
{
    const struct snapshot_share *share = share_of(chooser, leaf->index, PARTITION_DEFAULT);
    struct resource chosen = round_queue(chooser->round, leaf->index, PARTITION_DEFAULT)->chosen;
    return goes_beyond(chooser, chooser->cluster, resource_subtract(share->used, chosen), share->guaranteed);
}

/* The plan's own default leaf gives way even within its guarantee, which it gets back on other nodes. */
static bool must_give_way(const struct chooser *chooser, const struct branch *leaf, const struct snapshot_jam *jam)
{
    bool is_own = leaf->queue->plans_default && leaf->queue->parent == chooser->snapshot->queues[jam->queue].parent;
    return is_own || (leaf->index != jam->queue && still_borrows(chooser, leaf));
}

static void find_blockers(struct chooser *chooser, const struct snapshot_jam *jams, struct branch *leaf,
                          struct blockers *found)
{
    branch_fetch_apps(chooser, leaf);
    for (struct holder *holder = leaf->holders; holder < leaf->holders + leaf->holder_count; holder++) {
        holder_fetch_containers(chooser, holder);
        for (size_t i = 0; i < holder->candidate_count; i++) {
            const struct snapshot_container *container = holder->candidates[i].container;
            const struct snapshot_jam *jam = bsearch(&(struct snapshot_jam){.node = container->node}, jams,
                                                     chooser->snapshot->jam_count, sizeof *jams, compare_jams);
            if (jam != NULL && !container->master)
                ARENA_APPEND(chooser->arena, found->of, found->count,
                             ((struct blocker){jam, leaf, &holder->candidates[i]}));
        }
    }
}

void choose_for_jams(struct chooser *chooser)
{
    const struct snapshot *snapshot = chooser->snapshot;
    struct snapshot_jam *jams = arena_copy(chooser->arena, snapshot->jams, snapshot->jam_count * sizeof *jams);
    ARRAY_SORT(jams, snapshot->jam_count, compare_jams);
    struct blockers found = {0};
    for (struct branch *leaf = chooser->branches; leaf < chooser->branches + snapshot->queue_count; leaf++)
        if (branch_is_leaf(leaf) && !leaf->queue->preemption_disabled &&
            (leaf->queue->plans_default || still_borrows(chooser, leaf)))
            find_blockers(chooser, jams, leaf, &found);
    ARRAY_SORT(found.of, found.count, compare_blockers);
    for (size_t i = 0; i < found.count; i++) {
        struct blocker blocker = found.of[i];
        struct snapshot_jam *jam = &jams[blocker.jam - jams];
        if (must_give_way(chooser, blocker.leaf, jam) &&
            candidate_pick(chooser, blocker.leaf, blocker.candidate, &jam->lacking))
            candidate_condemn(chooser, blocker.leaf, blocker.candidate, &snapshot->queues[jam->queue], NULL);
    }
}
