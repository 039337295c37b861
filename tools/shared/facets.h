/* The state, user, queue and time of a record or report, and choosing by them. */
#ifndef TOOLS_SHARED_FACETS_H
#define TOOLS_SHARED_FACETS_H

#include "tools/commands.h"

/* What its type does not have is empty. The text borrows from the message, or lies in `arena`. */
struct facets {
    bytes state, user, queue;
    int64_t start_ms, end_ms; /* The end is INT64_MAX while it lasts. */
};

struct facets facets_of(const ProtobufCMessage *message, struct arena *arena);
/* An attempt's user and queue are those of its app, and a reservation's queue is its plan. */
struct facets facets_of_record(const struct bobbin_record *record, const ProtobufCMessage *message,
                               const struct facets *app, struct arena *arena);

struct filter {
    bool is_set;
    bytes *states;
    size_t state_count;
    const char *user, *queue;
    int64_t from_ms, by_ms;
};

/* From --state, --user, --queue, --from and --by. It refuses those that could never match this type. */
enum bobbin_code filter_read(struct job *job, const ProtobufCMessageDescriptor *type, const char *plural,
                             struct filter *out, struct bobbin_error *error);
bool filter_passes(const struct filter *filter, struct facets facets);
bool filter_wants_only_live(const struct filter *filter);

#endif
