/* The nodes, queues, reservations or other items of one of the scheduler's reports, one at a time. */
#ifndef RPC_HTTP_REPORT_WALK_H
#define RPC_HTTP_REPORT_WALK_H

#include "rpc/http/visit.h"

/* Start from REPORT_WALK(NODES), and set what is wanted in `list`. No other question may come between its steps. */
struct report_walk {
    Cluster__Call__CallCase report;
    Cluster__List list;
    const Cluster__Answer *page; /* The one that the last item came from. */
    size_t next;
};

#define REPORT_WALK(NAME) ((struct report_walk){.report = CLUSTER__CALL__CALL_LIST_##NAME, .list = CLUSTER__LIST__INIT})

/* *out is the report's type of message, lasts until the next item is taken, and is NULL after the last. A store that a
 * client holds has only reservations, and the server is not asked for anything else. */
enum bobbin_code report_walk_next(struct visit *visit, struct report_walk *walk, const void **out,
                                  struct bobbin_error *error);

/* Whether a queue has a capacity, containers or asks in that partition, and not merely access to it. */
bool share_is_relevant(const Cluster__QueueShare *share);

#endif
