/* The server's HTTP side. It is one more client of the protocol, with a reader's role and a thread for each connection.
 *
 *   http.c --> answer.c: checks --> routes.c --> the steps in rest/, monitoring/ or dashboard/ --> visit.c: asks
 *
 * The next step runs only when the connection has taken the last, so a slow reader holds one page and nothing else. */
#ifndef RPC_HTTP_HTTP_H
#define RPC_HTTP_HTTP_H

#include "base/arena.h"
#include "base/error.h"
#include "base/identity.h"
#include "rpc/protocol.pb-c.h"

struct http;

struct http_options {
    const char *address;           /* HOST:PORT, perhaps after https://. */
    const char *certificate, *key; /* Files, or NULL. */
};

struct http_source {
    /* Any thread may call it. *reply lives in `arena`, and may itself be a refusal. */
    enum bobbin_code (*ask)(void *context, const Rpc__Request *request, struct arena *arena, Rpc__Reply **reply,
                            struct bobbin_error *error);
    void *context;
    const char *data; /* The directory whose authority vouches for the server. */
};

enum bobbin_code http_start(const struct http_options *options, struct http_source source, struct http **out,
                            struct bobbin_error *error);
void http_stop(struct http *http);             /* Accepts NULL. */
const char *http_url(const struct http *http); /* With the port that was chosen. */

#endif
