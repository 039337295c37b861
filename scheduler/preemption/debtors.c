/* A round has figures for the apps of the leaves that it shares out anew. This adds the others that have victims. */
#include "scheduler/preemption/internal.h"

#include <utlist.h>

static struct debtor *add_debtor(struct chooser *chooser, const struct branch *leaf, struct holder *holder,
                                 int partition)
{
    struct debtor *debtor = arena_alloc(chooser->arena, sizeof *debtor);
    debtor->app = holder->app;
    debtor->queue = leaf->index;
    debtor->partition = partition;
    debtor->usage = chooser->snapshot->source->app_usage(holder->app, partition);
    debtor->selected = RESOURCE_NONE;
    LL_PREPEND(holder->as_debtor, debtor);
    ARENA_APPEND(chooser->arena, chooser->round->debtors, chooser->round->debtor_count, debtor);
    return debtor;
}

void debtors_note(struct chooser *chooser, const struct branch *leaf, const struct candidate *victim)
{
    struct debtor *debtor;
    LL_SEARCH_SCALAR(victim->holder->as_debtor, debtor, partition, victim->container->partition);
    if (debtor == NULL)
        debtor = add_debtor(chooser, leaf, victim->holder, victim->container->partition);
    debtor->selected = resource_add(debtor->selected, victim->container->size);
}

void debtors_drop_shared_out(struct chooser *chooser)
{
    struct round *round = chooser->round;
    size_t kept = 0;
    for (size_t i = 0; i < round->debtor_count; i++)
        if (standing_of(chooser, round->debtors[i]->queue, round->debtors[i]->partition)->sharing == NULL)
            round->debtors[kept++] = round->debtors[i];
    round->debtor_count = kept;
}
