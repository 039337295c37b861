/* What a client is told about an app. */
#ifndef RECORDS_REPORT_H
#define RECORDS_REPORT_H

#include "base/arena.h"
#include "records/reports.pb-c.h"

/* Null pointers, text without data and a state of 0 are left out of the report. */
struct report_parts {
    Yarn__ApplicationId *id;
    Yarn__ApplicationAttemptId *current_attempt;
    bytes user, queue, name, type;
    const bytes *tags;
    size_t tag_count;
    Yarn__Priority *priority;

    Yarn__YarnApplicationState state;
    Yarn__FinalApplicationStatus final_status;
    bytes diagnostics;
    float progress;
    int64_t start_time, launch_time, finish_time;
    Yarn__ApplicationResourceUsageReport *usage;

    bytes host, tracking_url, original_tracking_url; /* Of the app's master, as is the port. */
    int32_t rpc_port;
    Yarn__Token *client_to_am_token, *am_rm_token;
};

/* The result lives in `arena` and borrows what `parts` points to. */
Yarn__ApplicationReport *report_new(struct arena *arena, const struct report_parts *parts);

#endif
