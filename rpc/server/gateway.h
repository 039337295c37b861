/* The way from other threads of this process to the writer. It holds one request at a time, and the writer takes that
 * after its clients', so a write waits for at most one however many threads ask. */
#ifndef RPC_SERVER_GATEWAY_H
#define RPC_SERVER_GATEWAY_H

#include "base/arena.h"
#include "rpc/server/inbox.h"
#include "rpc/server/service.h"

#include <pthread.h>

struct gateway {
    struct inbox *inbox; /* Where the writer waits. */
    pthread_mutex_t turn, mutex;
    pthread_cond_t answered;
    struct message message; /* Its body is empty unless it waits to be taken. */
    struct arena *arena;
    bytes reply;
};

void gateway_init(struct gateway *gateway, struct inbox *inbox);
/* Has the writer answer this as it would a reader. Blocks until then. The reply is as from arena_unpack. */
Rpc__Reply *gateway_ask(struct gateway *gateway, const Rpc__Request *request, struct arena *arena);
bool gateway_take(struct gateway *gateway, struct message *out); /* For the writer. */

#endif
