/* How a visit, on its connection's thread, asks the server's writer. It posts a question, may go on with other work,
 * and then awaits the reply. In between, the question is the server's alone. */
#ifndef RPC_HTTP_QUESTION_H
#define RPC_HTTP_QUESTION_H

#include "base/arena.h"
#include "base/error.h"
#include "records/summary.pb-c.h"
#include "scheduler/calls.pb-c.h"

/* What a client gets packed in a reply's `answer` or `summaries`. A visit gets it as the server built it, since packing
 * and unpacking would add a quarter to a list's cost. */
struct list_page {
    Cluster__Answer *report;
    Summary__App **apps;
    size_t app_count;
};

struct question {
    struct arena arena; /* Holds the rest. */
    bytes request;      /* A packed rpc.Request. */
    bytes reply;        /* A packed rpc.Reply, or empty until it has been answered. */
    struct list_page page;
    struct question *next; /* In the server's queue. */
};

/* Any thread may call these. The server answers as it would a reader. */
struct http_source {
    enum bobbin_code (*post)(void *context, struct question *question, struct bobbin_error *error);
    void (*await)(void *context, struct question *question);
    void *context;
};

#endif
