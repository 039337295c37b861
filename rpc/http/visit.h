/* One HTTP request, as the steps that answer it see it. */
#ifndef RPC_HTTP_VISIT_H
#define RPC_HTTP_VISIT_H

#include "rpc/http/body.h"
#include "rpc/http/question.h"
#include "rpc/protocol.pb-c.h"
#include "scheduler/calls.pb-c.h"

#define CONTENT_JSON "application/json; charset=utf-8"
#define CONTENT_TEXT "text/plain; charset=utf-8"

struct visit;

/* Adds a bounded amount to the body, and sets visit->next if more is to come. A failure among the first 64 KiB becomes
 * Hadoop's error body. After that it can only break the connection. */
typedef enum bobbin_code visit_step(struct visit *visit, struct bobbin_error *error);

/* Which of Hadoop's exceptions BOBBIN_MALFORMED becomes. */
enum complaint { BAD_REQUEST, ILLEGAL_ARGUMENT, BAD_REQUEST_FROM_ILLEGAL_ARGUMENT, NUMBER_FORMAT, IO_FAILURE };

struct visit {
    const char *operand;      /* The part of the path that its route leaves open. */
    const Rpc__Reply *server; /* To the call `figures`, made as the request arrived. */
    int64_t now_ms;           /* Then, on the wall clock. */

    struct body body;
    const char *content_type; /* JSON unless a step says otherwise. */
    enum complaint complaint;
    visit_step *next;
    void *state;          /* For the steps. */
    struct arena arena;   /* For the whole visit. */
    struct arena scratch; /* Emptied after each step. */

    /* The rest is for this folder. */
    struct MHD_Connection *connection;
    struct http_source source;
    const _Atomic bool *is_stopping;
    bytes secret;
    struct question questions[2];
    struct question *received, *posted; /* Either may be NULL. */
    size_t sent;
};

/* The fields of a request that select its call: VISIT_CALL(LOAD, load, &load). */
#define VISIT_CALL(NAME, field, message)                                                                               \
    (Rpc__Request)                                                                                                     \
    {                                                                                                                  \
        .base = PROTOBUF_C_MESSAGE_INIT(&rpc__request__descriptor), .call_case = RPC__REQUEST__CALL_##NAME,            \
        .field = (message)                                                                                             \
    }

/* A question that was posted and not received is dropped. */
enum bobbin_code visit_post(struct visit *visit, Rpc__Request request, struct bobbin_error *error);
/* A refusal is a failure. The reply lasts until the next is received, and so does what is put in its arena. */
enum bobbin_code visit_receive(struct visit *visit, Rpc__Reply **out, struct bobbin_error *error);
enum bobbin_code visit_ask(struct visit *visit, Rpc__Request request, Rpc__Reply **out,
                           struct bobbin_error *error); /* Both. */
void visit_close(struct visit *visit);

/* Whether a client holds the store, or held it last. Only a leader knows, and any other member refuses questions. */
static inline bool visit_has_only_records(const struct visit *visit)
{
    return visit->server->figures->leads && visit->server->figures->claimed_by_client;
}

/* The first value of a parameter in the query. It has no data if there is none. */
bytes visit_parameter(const struct visit *visit, const char *name);

struct words {
    bytes *each;
    size_t count;
};

/* Splits `text` at commas and adds the parts, trimmed, without the empty ones. Borrows it. */
void words_add(struct words *words, bytes text, struct arena *arena);
void visit_add_words(struct visit *visit, const char *name, struct words *words); /* Of all a parameter's values. */
bool words_have(struct words words, bytes word);                                  /* In any letter case. */

#endif
