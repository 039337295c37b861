/* YARN's scheduler as a state machine: calls, records and the time go in; answers and records to store come out.
 * It has no I/O, clock or threads. Use it from one thread at a time.
 *
 *   scheduler_create, scheduler_recover for each record, scheduler_start, then any calls and ticks
 *
 * It acts at once, so its driver must store all that scheduler_take_changes gives before passing on any answer. If that
 * fails, the driver drops the scheduler with those answers and recovers a new one. Time must not run backwards.
 *
 *   calls/       a handler for each call and report     recovery/   from records to a running cluster
 *   cluster/     apps, attempts, nodes and containers   plans/      reservations, and their load over time
 *   capacity/    who gets which room                    admission/  whether and when a plan takes one more
 *   preemption/  who must give room back                config/     Hadoop's files, read and checked */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H

#include "records/record.h"
#include "records/summary.pb-c.h"
#include "scheduler/calls.pb-c.h"
#include "scheduler/config/config.h"

struct scheduler;

struct scheduler_options {
    const struct config *config; /* Borrowed until it is replaced. */
    group_lookup *groups_of;     /* May be NULL. */
    bool survey;      /* Keeps only an outline of each live app. It answers reports, but cannot be started. */
    bool only_counts; /* A survey that keeps still less. It says what recovery found, and must be given no call. */
    bool as_hadoop;   /* Recovery also loses the apps that a ResourceManager would lose, and bobbin would keep. */
};

struct scheduler *scheduler_create(const struct scheduler_options *options);
void scheduler_destroy(struct scheduler *scheduler); /* Accepts NULL. */

/* Recovery */

/* Takes apps in id order, each followed by its attempts, and reservations and the epoch at any time. Other kinds are
 * passed over. A record that fails leaves the scheduler as it was. Borrows `value` for the call. */
enum bobbin_code scheduler_recover(struct scheduler *scheduler, const struct record_id *id, bytes value,
                                   struct bobbin_error *error);

/* Undoes the recovery of a reservation, in every plan unless the id names one. It need not be there. */
void scheduler_forget_reservation(struct scheduler *scheduler, const struct record_id *id);

/* A live app or a reservation that does not survive recovery. */
struct scheduler_loss {
    struct record_id id;
    const char *outcome; /* "KILLED" or "FAILED" for an app; "DROPPED" for a reservation, whose record stays. */
    const char *reason;
    bool stops_hadoop; /* A ResourceManager would not start at all. */
};

/* Takes a new epoch and puts the apps in their queues. Returns how many losses it lists, in `arena`. */
size_t scheduler_start(struct scheduler *scheduler, int64_t now_ms, struct arena *arena,
                       struct scheduler_loss **losses);

/* Running */

/* Whether the call is a report, which changes nothing and needs no start. */
bool scheduler_call_is_report(const Cluster__Call *call);
/* Fills an initialised `answer`, which lives in `arena` and borrows nothing. A call that fails has changed nothing,
 * and its answer holds at most a refusal. */
enum bobbin_code scheduler_call(struct scheduler *scheduler, const Cluster__Call *call, int64_t now_ms,
                                struct arena *arena, Cluster__Answer *answer, struct bobbin_error *error);
/* Expires what is due. It costs nothing when nothing is. */
void scheduler_tick(struct scheduler *scheduler, int64_t now_ms);
/* Takes a configuration that was loaded with the present one as `previous`. A failure leaves the present one. */
enum bobbin_code scheduler_configure(struct scheduler *scheduler, const struct config *config, int64_t now_ms,
                                     struct bobbin_error *error);
bool scheduler_has_nodes(const struct scheduler *scheduler);
int64_t scheduler_timestamp(const struct scheduler *scheduler); /* The one in the ids that it hands out. */
/* Adds what a started scheduler knows beyond the app's records. That lives in `arena`, and borrows nothing. */
void scheduler_update_summary(struct scheduler *scheduler, Summary__App *summary, int64_t now_ms, struct arena *arena);

struct scheduler_change {
    struct record_id id;
    bool remove; /* An app takes its attempts along. */
    bytes value;
    const char *warning; /* For the operator, to follow the id; or NULL. */
};

/* Hands over the changes made since it was last called, and returns how many. They last until the next call of any
 * kind. They must be stored in order, and a crash may keep any number of the first ones. */
size_t scheduler_take_changes(struct scheduler *scheduler, const struct scheduler_change **changes);

/* What recovery found; for use before the start. */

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
