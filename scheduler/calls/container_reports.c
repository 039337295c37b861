/* What clients are told about containers: by app, each app's in id order and then its reservations. */
#include "scheduler/calls/pages.h"

#include "records/message.h"
#include "records/order.h"
#include "scheduler/array.h"
#include "scheduler/cluster/containers.h"
#include "scheduler/cluster/kept.h"

static Cluster__ContainerReport *report_of(const struct cluster *cluster, const struct allocation *allocation,
                                           struct arena *arena)
{
    const struct live_container *container = allocation->reserved_for == NULL ? allocation->owner : NULL;
    Cluster__ContainerReport *report = ARENA_NEW(arena, Cluster__ContainerReport, CLUSTER__CONTAINER_REPORT__INIT);
    struct rank_key key = container == NULL ? drawn_key(cluster, allocation) : container->rank.key;
    struct description description = description_of(key, allocation, allocation->machine->owner);
    report->container = container_message(cluster, &description, arena);
    report->queue = arena_text(arena, bytes_of_text(allocation->tenant->queue->config->path));
    report->partition =
        arena_text(arena, bytes_of_text(cluster->config->partitions[allocation->machine->partition].name));
    MESSAGE_SET(report, state, container == NULL ? CONTAINER_STATE(RESERVED) : container->state);
    MESSAGE_SET(report, master, container != NULL && container_is_master(container));
    if (container != NULL) {
        const Yarn__Container *tags = kept_message(arena, &yarn__container__descriptor, container->tags);
        report->container->n_allocation_tags = tags->n_allocation_tags;
        report->container->allocation_tags = tags->allocation_tags;
        MESSAGE_SET(report, creation_time, container->creation_ms);
    }
    return report;
}

static bool add(struct cluster *cluster, struct page *page, struct rank_key key, const struct allocation *allocation)
{
    struct exchange *exchange = page->exchange;
    if (rank_key_compare(key, page->from) < 0)
        return true;
    if (!page_has_room(page, key))
        return false;
    Cluster__ContainerReport *report = report_of(cluster, allocation, exchange->arena);
    ARENA_APPEND(exchange->arena, exchange->answer->containers, exchange->answer->n_containers, report);
    page_count(page, &report->base);
    return true;
}

static int by_sequence(const void *a, const void *b)
{
    return ORDER((*(struct allocation *const *)a)->sequence, (*(struct allocation *const *)b)->sequence);
}

static bool add_reservations(struct cluster *cluster, struct page *page, const struct run *run)
{
    struct allocation **reservations = NULL;
    size_t count = 0;
    ROSTER_EACH (struct allocation, each, &run->tenant->allocations, of_tenant)
        if (each->reserved_for != NULL)
            ARENA_APPEND(&cluster->scratch, reservations, count, each);
    ARRAY_SORT(reservations, count, by_sequence);
    const int64_t *app = run->app->rank.key.part;
    for (size_t i = 0; i < count; i++)
        if (!add(cluster, page, RANK_KEY(app[KEY_TIMESTAMP], app[KEY_APP], INT64_MAX, reservations[i]->sequence),
                 reservations[i]))
            return false;
    return true;
}

/* False once the page is full. */
static bool add_run(struct cluster *cluster, struct page *page, struct run *run)
{
    for (struct rank *rank = ranking_from(containers_by_id(run), page->from); rank != NULL; rank = rank_next(rank))
        if (!add(cluster, page, rank->key, RANKED(rank, struct live_container, rank)->allocation))
            return false;
    return run->tenant->reservations == 0 || add_reservations(cluster, page, run);
}

enum bobbin_code handle_list_containers(struct cluster *cluster, struct exchange *exchange)
{
    enum { GLANCES_AT_AN_APP = 8 };
    const Cluster__List *list = exchange->call->list_containers;
    struct page page;
    struct app *only;
    if (page_open_for_apps(&page, cluster, exchange, list, &only) != BOBBIN_OK)
        return error_code(exchange->error);
    struct rank *rank = only != NULL ? &only->rank : ranking_from(&cluster->apps, app_key_of(page.from));
    for (; rank != NULL; rank = only != NULL ? NULL : rank_next(rank)) {
        struct run *run = RANKED(rank, struct app, rank)->run;
        struct rank_key start = RANK_KEY(rank->key.part[KEY_TIMESTAMP], rank->key.part[KEY_APP], INT64_MIN, INT64_MIN);
        if (!page_has_room(&page, start) || (run != NULL && !add_run(cluster, &page, run)))
            break;
        page_count_glances(&page, GLANCES_AT_AN_APP);
    }
    return BOBBIN_OK;
}
