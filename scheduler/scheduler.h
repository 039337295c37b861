/* The scheduler's state, rebuilt from records. It has no I/O, clock or threads; use it from one thread at a time. */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H

#include "records/record.h"

struct scheduler;

struct scheduler *scheduler_create(void);
void scheduler_destroy(struct scheduler *scheduler); /* Accepts NULL. */

/* Takes apps in id order, each followed by its attempts, and reservations. Other kinds, finished apps and their
 * attempts are passed over. A record that fails leaves the scheduler as it was. Borrows `value` for the call. */
enum bobbin_code scheduler_recover(struct scheduler *scheduler, const struct record_id *id, bytes value,
                                   struct bobbin_error *error);

struct scheduler_counts {
    size_t apps, attempts, reservations, plans;
};

struct scheduler_counts scheduler_count(const struct scheduler *scheduler);

/* The text in a summary lasts until the scheduler next changes. */
struct scheduler_app_summary {
    struct record_id id;
    const char *user, *queue;
    const char *state; /* As Hadoop resumes it: "SUBMITTED" without attempts, otherwise "ACCEPTED". */
    size_t attempts;
};

struct scheduler_plan_summary {
    const char *name;
    size_t reservations;
    int64_t peak_memory_mb, peak_vcores; /* The most that is reserved at any one time. */
};

/* Apps are in id order and plans in name order. `index` is below the count. */
struct scheduler_app_summary scheduler_app(const struct scheduler *scheduler, size_t index);
struct scheduler_plan_summary scheduler_plan(struct scheduler *scheduler, size_t index);

#endif
