/* Builders of an attempt's record. Results live in `arena` and borrow their arguments. */
#ifndef RECORDS_ATTEMPT_H
#define RECORDS_ATTEMPT_H

#include "base/arena.h"
#include "records/attempts.pb-c.h"

enum { EXIT_STATUS_INVALID = -1000 };

/* Resource-seconds under the names of resources, such as "memory-mb" and "vcores". */
struct usage {
    const struct usage_entry {
        const char *resource;
        int64_t seconds;
    } * entries;
    size_t count;
};

Yarn__StringLongMap **usage_map_new(struct arena *arena, struct usage usage); /* It has `count` entries. */

/* What is known of every attempt. Pointers other than `id` may be NULL. */
struct attempt_progress {
    Yarn__ApplicationAttemptId *id;
    Yarn__Container *master_container;
    bytes tokens;
    int64_t start_time;
    struct usage used, preempted;
    int32_t allocated_containers;
};

struct attempt_outcome {
    Yarn__RMAppAttemptState state; /* 0 for none. */
    bytes tracking_url;            /* Left out if it has no data. */
    bytes diagnostics;
    bool has_final_status;
    Yarn__FinalApplicationStatus final_status;
    int32_t exit_status;
    int64_t finish_time;
};

/* An attempt that has not ended: no state, tracking URL "N/A", empty diagnostics, an invalid exit status. */
Yarn__ApplicationAttemptStateData *attempt_new(struct arena *arena, const struct attempt_progress *progress);
/* Absent diagnostics become empty ones, and the memory- and vcore-seconds are taken from the usage. */
Yarn__ApplicationAttemptStateData *attempt_new_with_outcome(struct arena *arena,
                                                            const struct attempt_progress *progress,
                                                            const struct attempt_outcome *outcome);

#endif
