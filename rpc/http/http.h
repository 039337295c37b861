/* The server's HTTP side. It is one more client of the protocol, with a reader's role and a thread for each connection.
 *
 *   http.c --> answer.c: checks --> routes.c --> the steps in rest/, monitoring/ or dashboard/ --> visit.c: asks
 *
 * The next step runs only when the connection has taken the last, so a slow reader holds two pages and nothing else. */
#ifndef RPC_HTTP_HTTP_H
#define RPC_HTTP_HTTP_H

#include "rpc/http/question.h"

struct http;

struct http_options {
    const char *address;           /* HOST:PORT, perhaps after https://. */
    const char *certificate, *key; /* Files, or NULL. */
};

/* `data` is the directory whose authority vouches for the server. */
enum bobbin_code http_start(const struct http_options *options, const char *data, struct http_source source,
                            struct http **out, struct bobbin_error *error);
void http_stop(struct http *http);             /* Accepts NULL. */
const char *http_url(const struct http *http); /* With the port that was chosen. */

#endif
