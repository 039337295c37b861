/* What clients are told about reservations. It needs no configuration, so it also covers plans that are gone. */
#include "scheduler/calls/pages.h"

#include "records/message.h"

enum { KEY_PLAN = 3 }; /* The part of a key that reservation_order leaves free. */

static Cluster__ReservationReport *add_report(struct exchange *exchange, const struct reservation *reservation)
{
    Cluster__ReservationReport *report = message_new(exchange->arena, &cluster__reservation_report__descriptor);
    MESSAGE_SET(report, queue, arena_bytes(exchange->arena, reservation->id.plan));
    report->record = reservation_record(reservation, exchange->arena);
    ARENA_APPEND(exchange->arena, exchange->answer->reservations, exchange->answer->n_reservations, report);
    return report;
}

void answer_reservation(struct cluster *cluster, struct exchange *exchange, const struct reservation *reservation)
{
    Cluster__ReservationReport *report = add_report(exchange, reservation);
    MESSAGE_SET(report, text, bytes_of_text(reservation_text(reservation, cluster->config, exchange->arena)));
}

enum bobbin_code find_named_reservation(struct cluster *cluster, const Yarn__ReservationId *id,
                                        struct reservation **out, struct bobbin_error *error)
{
    if (id == NULL)
        return error_set(error, BOBBIN_MALFORMED, "it names no reservation");
    struct record_id wanted = id_to_record_id(&id->base);
    *out = plans_find_reservation(&cluster->plans, &wanted);
    return *out != NULL ? BOBBIN_OK : error_set(error, BOBBIN_NOT_FOUND, "there is no %s", RECORD_ID_SHOWN(&wanted));
}

/* The plans are merged by ranking the next reservation of each. Two plans may hold the same id, so the plan's number
 * completes the key. */
struct source {
    struct rank rank;
    const struct reservation *next;
    int64_t plan;
};

static void source_move(struct ranking *sources, struct source *source, const struct rank *to)
{
    source->next = RANKED(to, struct reservation, by_acceptance);
    if (source->next == NULL) {
        rank_remove(&source->rank);
        return;
    }
    struct rank_key key = to->key;
    key.part[KEY_PLAN] = source->plan;
    ranking_put(sources, &source->rank, key);
}

static enum bobbin_code open_sources(struct cluster *cluster, bytes queue, struct rank_key from,
                                     struct ranking *sources, struct bobbin_error *error)
{
    bool is_known = queue.len == 0 || cluster->config == NULL;
    for (size_t i = 0; i < cluster->plans.count; i++) {
        const struct plan *plan = plans_at(&cluster->plans, i);
        if (queue.len > 0 && !name_ends_path(queue, plan->name.exact))
            continue;
        struct source *source = ARENA_NEW(&cluster->scratch, struct source, {.plan = (int64_t)i});
        struct rank_key own = from;
        own.part[KEY_PLAN] = from.part[KEY_PLAN] > source->plan;
        source_move(sources, source, ranking_from(&plan->by_acceptance, own));
        is_known = true;
    }
    return is_known ? BOBBIN_OK
                    : config_find_queue(cluster->config, queue, &(const struct queue_config *){NULL}, error);
}

static bool is_wanted(const struct reservation *reservation, const Cluster__List *list)
{
    bool any_time = !list->has_from && !list->has_until;
    return (list->user.len == 0 || bytes_equal(reservation->user, list->user)) &&
           (any_time || reservation_meets(reservation, (struct span){list->from, time_after(list->until, 1)}));
}

static Cluster__Planning planning_of(const struct config *config, bytes name)
{
    const struct queue_config *queue;
    if (!config->reservations_enabled)
        return CLUSTER__PLANNING__PLANNING_OFF;
    return config_find_queue(config, name, &queue, &(struct bobbin_error){0}) == BOBBIN_OK && queue->has_plan
               ? CLUSTER__PLANNING__PLANNING_ON
               : CLUSTER__PLANNING__PLANNING_NONE;
}

static enum bobbin_code list_page(struct cluster *cluster, struct exchange *exchange, const Cluster__List *list)
{
    struct page page;
    struct ranking sources = {0};
    if (list->until < list->from)
        return error_set(exchange->error, BOBBIN_MALFORMED, "the time that it asks about ends before it starts");
    if (page_open(&page, exchange, list) != BOBBIN_OK ||
        open_sources(cluster, list->queue, page.from, &sources, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    if (list->queue.len > 0 && cluster->config != NULL)
        MESSAGE_SET(exchange->answer, planning, planning_of(cluster->config, list->queue));
    for (struct rank *rank; (rank = ranking_first(&sources)) != NULL && page_has_room(&page, rank->key);) {
        struct source *source = RANKED(rank, struct source, rank);
        if (is_wanted(source->next, list))
            page_count(&page, &add_report(exchange, source->next)->base);
        page_count_glances(&page, 1);
        source_move(&sources, source, rank_next(&source->next->by_acceptance));
    }
    return BOBBIN_OK;
}

enum bobbin_code handle_list_reservations(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__List *list = exchange->call->list_reservations;
    struct reservation *only;
    if (list->reservation == NULL)
        return list_page(cluster, exchange, list);
    if (find_named_reservation(cluster, list->reservation, &only, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    answer_reservation(cluster, exchange, only);
    return BOBBIN_OK;
}
