/* The items of one of the server's lists, one at a time. Each page is asked for as the one before arrives. */
#ifndef RPC_HTTP_WALK_H
#define RPC_HTTP_WALK_H

#include "rpc/http/visit.h"

/* Start from APP_WALK or REPORT_WALK(NODES), and set what is wanted. No other question may come between its steps. */
struct walk {
    Cluster__Call__CallCase report; /* The scheduler's, unless it is the summaries of apps, from the highest id down. */
    Cluster__List list;             /* For a report. */
    bool only_live;                 /* For apps. */
    bytes cursor;                   /* Of the next page. That of an earlier walk goes on from there. */

    const struct list_page *page; /* The one that the last item came from. */
    size_t next;                  /* Within it. */
};

#define APP_WALK ((struct walk){.report = CLUSTER__CALL__CALL__NOT_SET})
#define REPORT_WALK(NAME) ((struct walk){.report = CLUSTER__CALL__CALL_LIST_##NAME, .list = CLUSTER__LIST__INIT})

/* *out is the list's type of message, lasts until the next item is taken, and is NULL after the last. A store that a
 * client holds has only apps and reservations, and the server is not asked for anything else. */
enum bobbin_code walk_next(struct visit *visit, struct walk *walk, const void **out, struct bobbin_error *error);
bool walk_is_between_pages(const struct walk *walk); /* So its cursor leads to the next item. */

#endif
