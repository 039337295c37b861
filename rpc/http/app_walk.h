/* The server's apps, one at a time from the highest id down. */
#ifndef RPC_HTTP_APP_WALK_H
#define RPC_HTTP_APP_WALK_H

#include "records/summary.h"
#include "rpc/http/visit.h"

/* A zeroed walk is at the start. No other question may come between its steps. */
struct app_walk {
    bool only_live;
    bytes from; /* The cursor of an earlier walk's page, to go on from there. */
    const Rpc__Reply *page;
    size_t next, count; /* Within that page. */
};

/* *out lasts for this step, and is NULL after the last. */
enum bobbin_code app_walk_next(struct visit *visit, struct app_walk *walk, Summary__App **out,
                               struct bobbin_error *error);
/* The one that visit->operand names, likewise. The errors are worded as Hadoop's. */
enum bobbin_code app_named_in_path(struct visit *visit, Summary__App **out, struct bobbin_error *error);

#endif
