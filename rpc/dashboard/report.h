/* One of the scheduler's reports as {"rows": [...]}, an item to a step. If there is none, "absent" says why. */
#ifndef RPC_DASHBOARD_REPORT_H
#define RPC_DASHBOARD_REPORT_H

#include "rpc/http/walk.h"

struct report {
    Cluster__Call__CallCase call;
    void (*put_heading)(struct visit *visit, const Cluster__Answer *first); /* May be NULL. */
    void (*put_row)(struct visit *visit, const void *item);
};

enum bobbin_code report_begin(struct visit *visit, const struct report *report, struct bobbin_error *error);

/* By the name of the type. NULL is none. */
void put_amount(struct visit *visit, const char *key, const Yarn__Resource *amount);
void put_id(struct visit *visit, const char *key, const void *id); /* NULL is left out. */

#endif
