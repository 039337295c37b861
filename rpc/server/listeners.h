/* The server's socket and the addresses that it listens on. */
#ifndef RPC_SERVER_LISTENERS_H
#define RPC_SERVER_LISTENERS_H

#include "rpc/endpoint.h"
#include "rpc/server/server.h"

/* On each listener, so that a crowd on one cannot shut out another. TLS counts only callers with a certificate, so it
 * can take a whole cluster's nodes and masters. */
enum { CONNECTIONS_MAX = 128, TLS_CONNECTIONS_MAX = 50000 };

struct listener {
    _Atomic int id, connections, connections_max;
    char *url;
};

struct listeners {
    nng_socket socket;
    struct listener each[2 + SERVER_LISTENERS_MAX];
    size_t count;
    int directory;
    struct arena arena;
};

/* The store must be locked first, since its socket file is replaced. Whatever the outcome, the caller must close.
 * `member_url` may be NULL. */
enum bobbin_code listeners_open(struct listeners *listeners, const struct server_options *options,
                                const char *member_url, struct bobbin_error *error);
void listeners_close(struct listeners *listeners);

#endif
