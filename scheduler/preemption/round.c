#include "scheduler/preemption/internal.h"

static void link_branches(struct chooser *chooser)
{
    const struct snapshot *snapshot = chooser->snapshot;
    for (size_t i = snapshot->queue_count; i-- > 0;) {
        struct branch *branch = &chooser->branches[i];
        branch->queue = &snapshot->queues[i];
        branch->index = i;
        if (i == ROOT)
            break;
        struct branch *parent = &chooser->branches[branch->queue->parent];
        branch->next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

static void prepare(struct chooser *chooser)
{
    const struct snapshot *snapshot = chooser->snapshot;
    size_t share_count = snapshot->queue_count * (size_t)snapshot->partition_count;
    for (int i = 0; i < snapshot->partition_count; i++)
        chooser->cluster = resource_add(chooser->cluster, snapshot->partitions[i].total);
    chooser->budget = resource_scale(chooser->cluster, chooser->config->round_fraction);
    chooser->branches = ZEROED(chooser, struct branch, snapshot->queue_count);
    chooser->standings = ZEROED(chooser, struct standing, share_count);
    chooser->round = ARENA_NEW(chooser->arena, struct round, {.snapshot = snapshot});
    chooser->round->budget = chooser->budget;
    chooser->round->queues = ZEROED(chooser, struct queue_figures, share_count);
    link_branches(chooser);
    for (int i = 0; i < snapshot->partition_count; i++)
        ideal_prepare(chooser, i);
}

struct round *round_run(const struct snapshot *snapshot, struct arena *arena)
{
    struct chooser chooser = {
        .snapshot = snapshot,
        .config = &snapshot->config,
        .calculator = {.types = snapshot->calculator.types, .dominant = snapshot->calculator.dominant},
        .arena = arena,
        .selector = SELECTOR_GUARANTEE,
    };
    prepare(&chooser);
    if (snapshot->jam_count > 0)
        choose_for_jams(&chooser);
    choose_between_queues(&chooser);
    if (snapshot->config.balances) {
        chooser.selector = SELECTOR_BALANCE;
        choose_between_queues(&chooser);
    }
    if (snapshot->config.intra_queue.enabled) {
        chooser.selector = SELECTOR_INTRA_QUEUE;
        choose_within_queues(&chooser);
        debtors_drop_shared_out(&chooser);
    }
    return chooser.round;
}
