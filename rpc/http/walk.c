#include "rpc/http/walk.h"

#include "records/message.h"

enum { REPORT_PAGE_BYTES = 32 << 10 }; /* It takes the writer about a millisecond. */

static bool is_of_apps(const struct walk *walk)
{
    return walk->report == CLUSTER__CALL__CALL__NOT_SET;
}

static const void *next_in_page(const struct walk *walk)
{
    const Cluster__Answer *report = walk->page->report;
    size_t index = walk->next;
    switch (walk->report) {
    case CLUSTER__CALL__CALL_LIST_NODES:
        return index < report->n_nodes ? report->nodes[index] : NULL;
    case CLUSTER__CALL__CALL_LIST_QUEUES:
        return index < report->n_queues ? report->queues[index] : NULL;
    case CLUSTER__CALL__CALL_LIST_PREEMPTION:
        return index < report->n_preemption ? report->preemption[index] : NULL;
    case CLUSTER__CALL__CALL_LIST_RESERVATIONS:
        return index < report->n_reservations ? report->reservations[index] : NULL;
    case CLUSTER__CALL__CALL_LIST_TOTALS:
        return index == 0 ? report->totals : NULL;
    default:
        return index < walk->page->app_count ? walk->page->apps[index] : NULL;
    }
}

static enum bobbin_code ask_for_apps(struct visit *visit, const struct walk *walk, struct bobbin_error *error)
{
    Rpc__Summaries asked = RPC__SUMMARIES__INIT;
    MESSAGE_SET(&asked, only_live, walk->only_live);
    MESSAGE_SET_IF_GIVEN(&asked, cursor, walk->cursor);
    return visit_post(visit, VISIT_CALL(SUMMARIES, summaries, &asked), error);
}

static enum bobbin_code ask_for_report(struct visit *visit, const struct walk *walk, struct bobbin_error *error)
{
    Cluster__List list = walk->list;
    Cluster__Call call = CLUSTER__CALL__INIT;
    MESSAGE_SET(&list, page_bytes, REPORT_PAGE_BYTES);
    MESSAGE_SET_IF_GIVEN(&list, cursor, walk->cursor);
    call.call_case = walk->report;
    call.list_apps = &list; /* Every report has the same place in the union. */
    return visit_post(visit, VISIT_CALL(SCHEDULE, schedule, arena_pack(&visit->scratch, &call.base)), error);
}

static enum bobbin_code ask_for_page(struct visit *visit, const struct walk *walk, struct bobbin_error *error)
{
    return (is_of_apps(walk) ? ask_for_apps : ask_for_report)(visit, walk, error);
}

static enum bobbin_code turn_page(struct visit *visit, struct walk *walk, struct bobbin_error *error)
{
    Rpc__Reply *reply;
    if ((walk->page == NULL && ask_for_page(visit, walk, error) != BOBBIN_OK) ||
        visit_receive(visit, &reply, error) != BOBBIN_OK)
        return error_code(error);
    walk->page = &visit->received->page;
    walk->next = 0;
    walk->cursor = is_of_apps(walk) ? reply->cursor : walk->page->report->cursor;
    return walk->cursor.len > 0 ? ask_for_page(visit, walk, error) : BOBBIN_OK;
}

bool walk_is_between_pages(const struct walk *walk)
{
    return walk->page == NULL || (walk->cursor.len > 0 && next_in_page(walk) == NULL);
}

enum bobbin_code walk_next(struct visit *visit, struct walk *walk, const void **out, struct bobbin_error *error)
{
    *out = NULL;
    if (visit_has_only_records(visit) && !is_of_apps(walk) && walk->report != CLUSTER__CALL__CALL_LIST_RESERVATIONS)
        return BOBBIN_OK;
    while (walk_is_between_pages(walk)) {
        if (turn_page(visit, walk, error) != BOBBIN_OK)
            return error_code(error);
    }
    *out = next_in_page(walk);
    walk->next++;
    return BOBBIN_OK;
}
