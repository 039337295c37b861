/* The server, which joins the store and the scheduler to the network.
 *
 *   listeners --> inbox --> the writer thread: service --> scheduler, store
 *   http ------> gateway ---^
 *
 * nng's threads only queue requests. One thread does the rest, so requests that arrive during a flush share the next,
 * and a read sees every acknowledged write. A store that fails ends the process: clients repeat what was in flight. */
#ifndef RPC_SERVER_SERVER_H
#define RPC_SERVER_SERVER_H

#include "rpc/http/http.h"
#include "store/store.h"

enum { SERVER_LISTENERS_MAX = 8, SERVER_LEASE_DEFAULT_MS = 10000 };

struct server;

struct server_options {
    const char *data;
    const char *conf;                         /* Hadoop's configuration directory, or NULL for the defaults. */
    const char *listen[SERVER_LISTENERS_MAX]; /* Besides the socket in `data`; the rest are NULL. */
    struct http_options http;
    struct store_settings store;
    unsigned lease_ms; /* 0 for the default. */
    /* Serves this process alone, so that a command speaks one protocol whether or not a server is running. */
    bool in_process;
    bool skip_recovery;
    /* Unless NULL, gives the exit status for a failure that ends the process, in place of 1. */
    int (*exit_status)(const struct bobbin_error *failure);
};

/* Borrows the text in `options` until the server stops. BOBBIN_HELD means that the store is in use. */
enum bobbin_code server_start(const struct server_options *options, struct server **out, struct bobbin_error *error);
/* Frees the server, whatever the outcome. Accepts NULL. */
enum bobbin_code server_stop(struct server *server, struct bobbin_error *error);

/* Has the writer read the configuration again, soon. The log and the status give the outcome. */
void server_reload(struct server *server);

/* Call it every second. It warns while the writer is stuck on the disk, and so cannot say that itself. */
void server_watch(const struct server *server);

/* The URLs being served, with the ports that were chosen: the local one, then those of `listen`, then a
 * member's own. NULL after the last. */
const char *server_url(const struct server *server, size_t index);

#endif
