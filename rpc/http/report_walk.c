#include "rpc/http/report_walk.h"

#include "records/message.h"

enum { PAGE_BYTES = 32 << 10 }; /* It takes the writer about a millisecond. */

static const void *item_at(const struct report_walk *walk, size_t index)
{
    const Cluster__Answer *page = walk->page;
    switch (walk->report) {
    case CLUSTER__CALL__CALL_LIST_NODES:
        return index < page->n_nodes ? page->nodes[index] : NULL;
    case CLUSTER__CALL__CALL_LIST_QUEUES:
        return index < page->n_queues ? page->queues[index] : NULL;
    case CLUSTER__CALL__CALL_LIST_PREEMPTION:
        return index < page->n_preemption ? page->preemption[index] : NULL;
    case CLUSTER__CALL__CALL_LIST_RESERVATIONS:
        return index < page->n_reservations ? page->reservations[index] : NULL;
    case CLUSTER__CALL__CALL_LIST_TOTALS:
        return index == 0 ? page->totals : NULL;
    default:
        return NULL;
    }
}

static enum bobbin_code post_page(struct visit *visit, const struct report_walk *walk, struct bobbin_error *error)
{
    Cluster__List list = walk->list;
    Cluster__Call call = CLUSTER__CALL__INIT;
    MESSAGE_SET(&list, page_bytes, PAGE_BYTES);
    if (walk->page != NULL)
        MESSAGE_SET(&list, cursor, walk->page->cursor);
    call.call_case = walk->report;
    call.list_apps = &list; /* Every report has the same place in the union. */
    return visit_post(visit, VISIT_CALL(SCHEDULE, schedule, arena_pack(&visit->scratch, &call.base)), error);
}

static enum bobbin_code turn_page(struct visit *visit, struct report_walk *walk, struct bobbin_error *error)
{
    Rpc__Reply *reply;
    if ((walk->page == NULL && post_page(visit, walk, error) != BOBBIN_OK) ||
        visit_receive(visit, &reply, error) != BOBBIN_OK)
        return error_code(error);
    walk->page = visit->received->answer;
    walk->next = 0;
    return walk->page->has_cursor ? post_page(visit, walk, error) : BOBBIN_OK;
}

enum bobbin_code report_walk_next(struct visit *visit, struct report_walk *walk, const void **out,
                                  struct bobbin_error *error)
{
    *out = NULL;
    if (visit_has_only_records(visit) && walk->report != CLUSTER__CALL__CALL_LIST_RESERVATIONS)
        return BOBBIN_OK;
    while (walk->page == NULL || (item_at(walk, walk->next) == NULL && walk->page->has_cursor)) {
        if (turn_page(visit, walk, error) != BOBBIN_OK)
            return error_code(error);
    }
    *out = item_at(walk, walk->next++);
    return BOBBIN_OK;
}

bool share_is_relevant(const Cluster__QueueShare *share)
{
    return share->configured || share->containers + share->reserved_containers + share->pending_containers > 0;
}
