/* Where HTTP listens, and whom it lets in. */
#ifndef RPC_HTTP_DOOR_H
#define RPC_HTTP_DOOR_H

#include "base/identity.h"
#include "rpc/http/http.h"

struct door {
    int socket;
    const char *url;
    bool is_guarded;          /* By TLS, and by a secret in each request. */
    struct identity identity; /* If it is. */
};

/* The caller owns the socket on success. The rest lives in `arena`. */
enum bobbin_code door_open(const struct http_options *options, const char *data, struct arena *arena, struct door *out,
                           struct bobbin_error *error);
/* Whether a Host header names loopback. A page from elsewhere can point its own name there, but must then send that. */
bool door_is_loopback_host(const char *header);

#endif
