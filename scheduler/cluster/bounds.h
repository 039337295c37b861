/* How much a call may hold. docs/limits.md lists these. */
#ifndef SCHEDULER_CLUSTER_BOUNDS_H
#define SCHEDULER_CLUSTER_BOUNDS_H

#include "base/error.h"
#include "base/text.h"

enum {
    NAME_BYTES_MAX = 255,           /* A user, host, rack, version, type or tag. */
    TEXT_BYTES_MAX = 16 << 10,      /* An app's name, a queue, a URL; what is kept of a node's own words. */
    DIAGNOSTICS_MAX = 64 << 10,     /* What is kept of those of an app or attempt. */
    CONTEXT_BYTES_MAX = 31 << 20,   /* It leaves a record room for the rest. */
    DEFINITION_BYTES_MAX = 1 << 20, /* Of a reservation. */
    LIST_MAX = 100000,              /* Entries in one list of a call. */
    TAGS_MAX = 100,                 /* Of an app or a container; also a node's attributes. */
    LIVE_NODES_MAX = 100000,
    INACTIVE_NODES_MAX = 10000,
    EARLY_RELEASES_MAX = 100000, /* For each app. */
    WISHES_MAX = 1000000,        /* An attempt's groups of asks, their hosts and racks, and its blacklist. */
    ATTEMPTS_KEPT = 100,         /* Of an app. Failures that count against it stay in any case. */

    /* What does not fit in an answer waits for the next. The last item may pass the mark. */
    PAGE_BYTES = 1 << 20,
    ANSWER_CONTAINERS_MAX = 10000,
};

/* These fail with BOBBIN_TOO_LARGE. */
enum bobbin_code bound_text(const char *what, bytes text, size_t most, struct bobbin_error *error);
enum bobbin_code bound_list(const char *what, size_t count, size_t most, struct bobbin_error *error);
/* A list of at most `most` names. */
enum bobbin_code bound_names(const char *what, const bytes *names, size_t count, size_t most,
                             struct bobbin_error *error);
/* A submission's user, which must also be there and be plain text. */
enum bobbin_code bound_user(bytes user, struct bobbin_error *error);

#endif
