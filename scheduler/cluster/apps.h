/* The live apps, in id order, and their attempts. A zeroed table is empty. */
#ifndef SCHEDULER_APPS_H
#define SCHEDULER_APPS_H

#include "records/attempts.pb-c.h"
#include "records/record.h"
#include "scheduler/name.h"

struct attempt {
    int32_t number;
    bool ended;
    Yarn__RMAppAttemptState state; /* As Hadoop resumes it. */
};

struct app {
    struct record_id id;
    struct name user, queue;
    struct attempt *attempts; /* In order of their numbers, which may have gaps. */
    size_t attempt_count;
};

struct apps {
    struct app **list;
    size_t count, attempt_count;
};

/* Passes over a finished app. */
enum bobbin_code apps_recover(struct apps *apps, const struct record_id *id, bytes value, struct arena *scratch,
                              struct bobbin_error *error);
/* Passes over an attempt that is not the latest app's. */
enum bobbin_code apps_recover_attempt(struct apps *apps, const struct record_id *id, bytes value, struct arena *scratch,
                                      struct bobbin_error *error);
void apps_free(struct apps *apps);

#endif
