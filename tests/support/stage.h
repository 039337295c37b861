/* A scheduler with a clock and a store in memory, spoken to in JSON that has ' for ". There is one at a time.
 * It aborts, saying why, if the scheduler makes a record that a real store would refuse. Text lasts until the close. */
#ifndef TESTS_SUPPORT_STAGE_H
#define TESTS_SUPPORT_STAGE_H

#include "scheduler/scheduler.h"

#define STAGE_FORMAT(index) __attribute__((format(printf, index, (index) + 1)))

extern struct stage {
    struct scheduler *scheduler;
    int64_t now_ms; /* It starts at 1,000. */
    struct arena arena;
    Cluster__Answer answer; /* The last. */
    struct bobbin_error error;
    size_t changes_until_crash; /* How many more reach the store. */
} stage;

/* Starts a scheduler from the store, in place of any before it. `conf` is as for conf_new, and NULL keeps the last.
 * Returns a line for each loss. */
const char *stage_start(const char *conf);
const char *stage_rehearse(const char *conf); /* The same as Hadoop would, storing nothing. */
void stage_close(void);
void stage_wait(int64_t span_ms);
/* These give "done", or the message of the error. */
const char *stage_configure(const char *conf, const char *excluded_hosts);
const char *stage_send(const Cluster__Call *call);
/* `name` is a field of Call, and `fields` the inside of its object. A context is given as JSON too. A heartbeat or an
 * allocate that has no response_id gets the one that is due. */
STAGE_FORMAT(2) const char *stage_call(const char *name, const char *fields, ...);
STAGE_FORMAT(2) Cluster__Call stage_parse(const char *name, const char *fields, ...);

/* Part of the last answer, by a path such as "apps.0.user". A list gives its items, with spaces between, and "*" stands
 * for each. What is absent gives "". */
const char *answered(const char *path);
const char *stored(const char *id, const char *path); /* The same for a stored record. */
/* What was written since it was last called: "ID", "ID=STATE" for an end, or "-ID" for a removal. */
const char *written(void);

void stage_put_bytes(const struct record_id *id, bytes value);
STAGE_FORMAT(2) void stage_put(enum bobbin_kind kind, const char *fields, ...);

#endif
