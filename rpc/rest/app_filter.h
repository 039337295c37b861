/* The query of a list of apps. */
#ifndef RPC_REST_APP_FILTER_H
#define RPC_REST_APP_FILTER_H

#include "records/summary.h"
#include "rpc/http/visit.h"

struct range {
    int64_t begin, end; /* Both count. */
};

struct app_filter {
    unsigned states;  /* A bit for each. */
    int final_status; /* Negative for any. */
    bytes user, queue, name;
    struct words types, tags;
    struct range started, finished;
    int64_t limit;
};

enum bobbin_code app_filter_read(struct visit *visit, struct app_filter *out, struct bobbin_error *error);
bool app_filter_wants_only_live(const struct app_filter *filter);
bool app_filter_passes(const struct app_filter *filter, const Summary__App *app);

/* The fields that `deSelects` leaves out. */
enum bobbin_code app_omissions_read(struct visit *visit, struct words *out, struct bobbin_error *error);

#endif
