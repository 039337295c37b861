/* How a visit reaches the server. The answer is worked out while the visit goes on with the page before. */
#ifndef RPC_HTTP_QUESTION_H
#define RPC_HTTP_QUESTION_H

#include "base/arena.h"
#include "base/error.h"
#include "records/summary.pb-c.h"
#include "scheduler/calls.pb-c.h"

/* From its posting until it has been awaited, it is the server's alone. */
struct question {
    bytes request, reply; /* Packed, in the arena. */
    struct arena arena;

    /* The bulk of a reply comes here instead, since packing and unpacking it would add a quarter to a list's cost. */
    Cluster__Answer *answer;
    Summary__App **summaries;
    size_t summary_count;

    struct question *next; /* For the server. */
};

/* Any thread may call these. The server answers as it would a reader. */
struct http_source {
    enum bobbin_code (*post)(void *context, struct question *question, struct bobbin_error *error);
    void (*await)(void *context, struct question *question);
    void *context;
};

#endif
