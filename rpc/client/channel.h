/* Gets each request answered by a server or a cluster's leader, or gives up by a deadline. Threads may share it.
 * Compact, verify and measure go to the first server that listened, and a snapshot is read where it was opened. */
#ifndef RPC_CLIENT_CHANNEL_H
#define RPC_CLIENT_CHANNEL_H

#include "base/arena.h"
#include "base/error.h"
#include "rpc/protocol.pb-c.h"

struct channel;

/* BOBBIN_UNAVAILABLE if nothing listens. */
enum bobbin_code channel_open(const struct bobbin_options *options, struct channel **out, struct bobbin_error *error);
void channel_close(struct channel *channel);

struct exchange {
    Rpc__Request *request; /* The channel fills in its version and secret. */
    struct arena *arena;   /* For the reply. */
    unsigned deadline_ms;  /* 0, or less than the channel's own. */
    Rpc__Reply *reply;
    unsigned sends; /* How often the request went out and may have had an effect. */
};

/* Returns the server's verdict, or BOBBIN_UNAVAILABLE without one. */
enum bobbin_code channel_call(struct channel *channel, struct exchange *exchange, struct bobbin_error *error);

#endif
