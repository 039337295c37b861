#include "scheduler/cluster/preloads.h"

#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/statuses.h"
#include "scheduler/cluster/visits.h"
#include "scheduler/preload.h"

enum { BATCH_MAX = 32 }; /* More would push the first out of the cache again. */

struct batch {
    const struct live_container *of[BATCH_MAX];
    size_t count;
};

static void preload_start(const struct live_container *container, int step)
{
    if (container->run == NULL || container->state != CONTAINER_STATE(ACQUIRED))
        return;
    if (step == 0)
        preload_line(container->unstarted.appointment);
    visits_preload(container->run, step);
}

static void preload_end(const struct live_container *container, int step)
{
    const struct run *run = container->run;
    if (step == 0)
        PRELOAD_BEFORE(container->allocation, rank);
    else
        allocation_preload_release(container->allocation, step - 1);
    if (run != NULL && step == 0)
        PRELOAD_BEFORE(run, master.registered);
    if (run != NULL && step == 1) {
        preload_line(&run->app->attempt_count);
        preload_line(run->completions);
    }
}

static void sort_out(const struct node *node, const Cluster__Heartbeat *beat, struct batch *starts, struct batch *ends)
{
    starts->count = ends->count = 0;
    for (size_t i = 0; i < beat->n_containers && i < BATCH_MAX; i++) {
        const Yarn__ContainerStatus *status = beat->containers[i];
        const struct live_container *container =
            status_counts(status) ? container_guess(node, container_key(status->container_id)) : NULL;
        if (container == NULL)
            continue;
        PRELOAD(container);
        struct batch *batch = status_is_complete(status) ? ends : starts;
        batch->of[batch->count++] = container;
    }
}

void preload_heartbeat(const struct node *node, const Cluster__Heartbeat *beat)
{
    if (node->machine == NULL)
        return;
    PRELOAD(node->machine);
    if (beat->n_containers == 0)
        return;
    if (node->containers.room <= 2 * BATCH_MAX)
        preload(node->containers.table, node->containers.room * sizeof *node->containers.table);
    struct batch starts, ends;
    sort_out(node, beat, &starts, &ends);
    roster_preload_end(&node->machine->allocations);
    for (int step = 0; step < 1 + RELEASE_PRELOADS; step++) {
        for (size_t i = 0; i < ends.count; i++)
            preload_end(ends.of[i], step);
        for (size_t i = 0; i < starts.count; i++)
            preload_start(starts.of[i], step);
    }
}

void preload_master(const struct app *app)
{
    if (app != NULL && app->run != NULL)
        PRELOAD_BEFORE(app->run, master.start_ms);
}

/* These two take one step along a list, and return the next. */

static const struct live_container *preload_untold(const struct live_container *container)
{
    if (container == NULL)
        return NULL;
    if (container->next != NULL)
        PRELOAD(container->next);
    PRELOAD_BEFORE(container->allocation, of_tenant);
    preload(&container->node->host, sizeof *container->node - offsetof(struct node, host) + 1);
    return container->next;
}

static const struct completion *preload_completion(const struct completion *completion, bool is_told)
{
    if (completion == NULL)
        return NULL;
    if (completion->next != NULL)
        PRELOAD(completion->next);
    if (is_told && completion->node != NULL) {
        preload_line(&completion->node->unheard);
        preload_line(completion->previous_on_node);
        preload_line(completion->next_on_node);
    }
    return completion->next;
}

/* The lists are walked side by side, so that their waits overlap. */
void preload_allocate(const struct run *run)
{
    tenant_preload_asks(run->tenant, 0);
    preload_line(run->told);
    preload_line(run->completions);
    const struct live_container *untold = run->untold;
    const struct completion *told = run->told, *ended = run->completions;
    for (int step = 1; step < ASK_PRELOADS || (step < BATCH_MAX && (untold || told || ended)); step++) {
        untold = preload_untold(untold);
        told = preload_completion(told, true);
        ended = preload_completion(ended, false);
        tenant_preload_asks(run->tenant, step);
    }
}
