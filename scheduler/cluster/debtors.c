/* A round has figures only for the apps of leaves that it shares out anew. This adds the others that have victims. */
#include "scheduler/cluster/monitor.h"

#include "scheduler/directory.h"

static size_t share_index(const struct round *round, const struct snapshot_queue *queue, int partition)
{
    return (size_t)partition * round->snapshot->queue_count + (size_t)(queue - round->snapshot->queues);
}

static bool *shared_anew(const struct round *round, struct arena *arena)
{
    size_t count = round->snapshot->queue_count * (size_t)round->snapshot->partition_count;
    bool *marks = memset(arena_alloc(arena, count * sizeof *marks), 0, count * sizeof *marks);
    for (size_t i = 0; i < round->leaf_count; i++)
        marks[share_index(round, round->leaves[i].queue, round->leaves[i].partition)] = true;
    return marks;
}

static bool gives_up(const void *member, const void *wanted)
{
    const struct debtor *debtor = member;
    const struct victim *victim = wanted;
    return debtor->figures.app == victim->app && debtor->partition == victim->container->partition;
}

static struct debtor *find_or_add(struct minutes *minutes, struct directory *known, const struct victim *victim)
{
    int partition = victim->container->partition;
    uint64_t hash = hash_add(hash_add(0, victim->app->number), partition);
    struct debtor *debtor = directory_find(known, hash, gives_up, victim);
    if (debtor != NULL)
        return debtor;
    struct app_usage usage = minutes->round->snapshot->source->app_usage(victim->app, partition);
    debtor = ARENA_NEW(&minutes->arena, struct debtor, {.queue = victim->queue, .partition = partition});
    debtor->figures = (struct app_figures){
        .app = victim->app,
        .used = usage.used,
        .am = victim->app->awaits_master ? RESOURCE_NONE : usage.am,
        .reserved = usage.reserved,
        .pending = usage.pending,
    };
    directory_add(known, hash, debtor);
    ARENA_APPEND(&minutes->arena, minutes->debtors, minutes->debtor_count, debtor);
    return debtor;
}

void minutes_note_debtors(struct minutes *minutes)
{
    const struct round *round = minutes->round;
    const bool *has_figures = shared_anew(round, &minutes->arena);
    struct directory known = {0};
    struct debtor *debtor = NULL;
    for (size_t i = 0; i < round->victim_count; i++) {
        const struct victim *victim = &round->victims[i];
        if (has_figures[share_index(round, victim->queue, victim->container->partition)])
            continue;
        if (debtor == NULL || !gives_up(debtor, victim))
            debtor = find_or_add(minutes, &known, victim);
        debtor->figures.selected = resource_add(debtor->figures.selected, victim->container->size);
    }
    directory_free(&known);
}
