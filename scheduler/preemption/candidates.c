/* The apps and containers of the leaves that must give something up, and the picking of one. */
#include "scheduler/preemption/internal.h"
#include "scheduler/ranking.h"

int app_compare_ids(const struct snapshot_app *a, const struct snapshot_app *b)
{
    int order = ORDER(a->cluster_timestamp, b->cluster_timestamp);
    return order != 0 ? order : ORDER(a->number, b->number);
}

int app_compare_priorities(const struct snapshot_app *a, const struct snapshot_app *b)
{
    return a->priority != b->priority ? ORDER(b->priority, a->priority) : app_compare_ids(a, b);
}

int candidate_compare_newest(const struct candidate *a, const struct candidate *b)
{
    if (a->holder != b->holder)
        return app_compare_ids(b->holder->app, a->holder->app);
    if (a->container->attempt != b->container->attempt)
        return ORDER(b->container->attempt, a->container->attempt);
    return ORDER(b->container->sequence, a->container->sequence);
}

static int compare_as_fifo(const void *first, const void *second)
{
    const struct holder *a = first, *b = second;
    return app_compare_priorities(a->app, b->app);
}

static int compare_as_fair(const void *first, const void *second)
{
    const struct snapshot_app *a = ((const struct holder *)first)->app, *b = ((const struct holder *)second)->app;
    if (a->fair_use != b->fair_use)
        return ORDER(a->fair_use, b->fair_use);
    return a->started != b->started ? ORDER(a->started, b->started) : app_compare_ids(a, b);
}

void branch_fetch_apps(struct chooser *chooser, struct branch *leaf)
{
    if (leaf->holders != NULL)
        return;
    struct snapshot_app *apps = NULL;
    leaf->holder_count = chooser->snapshot->source->apps(leaf->queue, chooser->arena, &apps);
    leaf->holders = ZEROED(chooser, struct holder, leaf->holder_count);
    for (size_t i = 0; i < leaf->holder_count; i++)
        leaf->holders[i].app = &apps[i];
    ARRAY_SORT(leaf->holders, leaf->holder_count, leaf->queue->fair ? compare_as_fair : compare_as_fifo);
}

/* Reservations go first. A larger number is a lower priority. */
static int compare_candidates(const void *first, const void *second)
{
    const struct snapshot_container *a = ((const struct candidate *)first)->container;
    const struct snapshot_container *b = ((const struct candidate *)second)->container;
    if (a->reserved != b->reserved)
        return ORDER(b->reserved, a->reserved);
    return rank_key_compare(RANK_KEY(b->priority, b->request_id, b->attempt, b->sequence),
                            RANK_KEY(a->priority, a->request_id, a->attempt, a->sequence));
}

void holder_fetch_containers(struct chooser *chooser, struct holder *holder)
{
    if (holder->candidates != NULL)
        return;
    struct snapshot_container *containers = NULL;
    holder->candidate_count = chooser->snapshot->source->containers(holder->app, chooser->arena, &containers);
    holder->candidates = arena_alloc(chooser->arena, holder->candidate_count * sizeof *holder->candidates);
    for (size_t i = 0; i < holder->candidate_count; i++)
        holder->candidates[i] = (struct candidate){.container = &containers[i], .holder = holder};
    ARRAY_SORT(holder->candidates, holder->candidate_count, compare_candidates);
}

bool lacks_a_type(const struct chooser *chooser, struct resource a)
{
    return !calculator_fits(&chooser->calculator, (struct resource){{1, 1, 1, 1, 1, 1, 1, 1}}, a);
}

/* The conservative rule stops as soon as one type is paid, so as not to take more of it than is owed. */
static bool lessens(const struct chooser *chooser, struct resource debt, struct resource size)
{
    const struct preemption_config *config = chooser->config;
    if (chooser->selector == SELECTOR_INTRA_QUEUE ? config->intra_queue.conservative_drf : config->conservative_drf)
        return !lacks_a_type(chooser, debt);
    if (!chooser->calculator.dominant)
        return is_positive(chooser, debt) && is_positive(chooser, size);
    return exceeds(chooser, resource_most(debt, RESOURCE_NONE),
                   resource_most(resource_subtract(debt, size), RESOURCE_NONE));
}

bool candidate_pick(struct chooser *chooser, struct branch *leaf, struct candidate *candidate, struct resource *debt)
{
    const struct snapshot_container *container = candidate->container;
    if (candidate->picked || !calculator_fits(&chooser->calculator, container->size, chooser->budget) ||
        !lessens(chooser, *debt, container->size))
        return false;
    struct resource *chosen = &round_queue(chooser->round, leaf->index, container->partition)->chosen;
    *chosen = resource_add(*chosen, container->size);
    *debt = resource_subtract(*debt, container->size);
    chooser->budget = resource_subtract(chooser->budget, container->size);
    ARENA_APPEND(chooser->arena, leaf->picks, leaf->pick_count, container);
    return candidate->picked = true;
}

void candidate_condemn(struct chooser *chooser, const struct branch *leaf, struct candidate *candidate,
                       const struct snapshot_queue *for_queue, const struct snapshot_app *for_app)
{
    const struct preemption_config *config = chooser->config;
    struct round *round = chooser->round;
    struct victim victim = {.container = candidate->container,
                            .app = candidate->holder->app,
                            .queue = leaf->queue,
                            .selector = chooser->selector,
                            .for_queue = for_queue,
                            .for_app = for_app};
    if (!candidate->container->reserved) {
        bool is_patient = chooser->selector == SELECTOR_BALANCE && config->balance_wait_ms > 0;
        victim.wait_ms = is_patient ? config->balance_wait_ms : config->wait_ms;
        ARENA_APPEND(chooser->arena, round->victims, round->victim_count, victim);
        if (for_app == NULL)
            debtors_note(chooser, leaf, candidate);
    } else if (!candidate->dropped) {
        candidate->dropped = true;
        ARENA_APPEND(chooser->arena, round->reservations, round->reservation_count, victim);
    }
}
