/* Victims for the sake of other apps of the same leaf. Masters and reservations are never among them. */
#include "scheduler/preemption/internal.h"

struct levy {
    struct chooser *chooser;
    struct sharing *sharing;
    struct resource debt;   /* The apps' debts are pooled, so one can lose more than its own. */
    struct resource *taken; /* By user. */
};

static bool may_be_shared_out(const struct chooser *chooser, const struct branch *branch, int partition)
{
    return branch_is_leaf(branch) && standing_of(chooser, branch->index, partition)->needy &&
           !branch->queue->preemption_disabled && !branch->queue->intra_queue_disabled &&
           !(share_of(chooser, branch->index, partition)->used_capacity <
             chooser->config->intra_queue.minimum_threshold);
}

/* As in Hadoop, each victim chosen for another queue lessens the debt of every app. */
static void share_out(struct chooser *chooser, struct branch *leaf, int partition)
{
    branch_fetch_apps(chooser, leaf);
    if (leaf->holder_count < 2)
        return;
    struct sharing *sharing = sharing_work_out(chooser, leaf, partition);
    claims_settle(chooser, sharing);
    struct payments payments = payments_made(chooser, leaf, partition);
    for (size_t i = 0; i < sharing->figures.app_count; i++) {
        struct resource *debt = &sharing->figures.apps[i].actually_preempted;
        *debt = debt_after(chooser, *debt, payments, partition);
    }
    standing_of(chooser, leaf->index, partition)->sharing = sharing;
    ARENA_APPEND(chooser->arena, chooser->round->leaves, chooser->round->leaf_count, sharing->figures);
}

/* A user stays above its limit. As in Hadoop, that is its limit in the partition where the container runs. */
static bool is_protected(const struct levy *levy, const struct member *giver,
                         const struct snapshot_container *container)
{
    const struct chooser *chooser = levy->chooser;
    const struct sharing *there = standing_of(chooser, levy->sharing->leaf->index, container->partition)->sharing;
    if (chooser->config->intra_queue.priority_first || there == NULL)
        return false;
    const struct user_figures *user = &there->figures.users[giver->holder->user];
    struct resource left = resource_subtract(giver->figures->user->used, levy->taken[giver->holder->user]);
    return !exceeds(chooser, resource_subtract(left, container->size), resource_add(user->limit, user->am));
}

/* The claims are met in turn, and the last gets what is left over. */
static const struct snapshot_app *name_claimant(const struct chooser *chooser, struct member *giver,
                                                struct resource size)
{
    struct claim *claim = giver->claims;
    claim->amount = resource_subtract(claim->amount, size);
    if (giver->claim_count > 1 && !is_positive(chooser, claim->amount)) {
        giver->claims++;
        giver->claim_count--;
    }
    return claim->app;
}

static void levy_from(struct levy *levy, struct member *giver)
{
    struct chooser *chooser = levy->chooser;
    struct branch *leaf = levy->sharing->leaf;
    struct resource *taken = &levy->taken[giver->holder->user];
    holder_fetch_containers(chooser, giver->holder);
    for (size_t i = 0; i < giver->holder->candidate_count && is_positive(chooser, levy->debt); i++) {
        struct candidate *candidate = &giver->holder->candidates[i];
        const struct snapshot_container *container = candidate->container;
        if (candidate->picked || container->master || container->reserved)
            continue;
        if (is_protected(levy, giver, container))
            return;
        if (container->partition != levy->sharing->figures.partition ||
            !candidate_pick(chooser, leaf, candidate, &levy->debt))
            continue;
        *taken = resource_add(*taken, container->size);
        giver->figures->chosen = resource_add(giver->figures->chosen, container->size);
        candidate_condemn(chooser, leaf, candidate, leaf->queue, name_claimant(chooser, giver, container->size));
    }
}

static void levy_debts(struct chooser *chooser, struct sharing *sharing)
{
    const struct leaf_figures *figures = &sharing->figures;
    struct levy levy = {chooser, sharing, .taken = ZEROED(chooser, struct resource, figures->user_count)};
    for (size_t i = 0; i < figures->app_count; i++)
        levy.debt = resource_add(levy.debt, figures->apps[i].actually_preempted);
    for (size_t i = figures->app_count; i-- > 0 && is_positive(chooser, levy.debt);)
        if (!resource_is_none(figures->apps[i].actually_preempted))
            levy_from(&levy, &sharing->members[i]);
}

/* Every leaf is shared out with the same budget, before any of them spends it. */
void choose_within_queues(struct chooser *chooser)
{
    const struct snapshot *snapshot = chooser->snapshot;
    for (int partition = 0; partition < snapshot->partition_count; partition++)
        for (size_t i = 0; i < snapshot->queue_count; i++)
            if (may_be_shared_out(chooser, &chooser->branches[i], partition))
                share_out(chooser, &chooser->branches[i], partition);
    for (size_t i = 0; i < snapshot->queue_count * (size_t)snapshot->partition_count; i++)
        if (chooser->standings[i].sharing != NULL)
            levy_debts(chooser, chooser->standings[i].sharing);
}
