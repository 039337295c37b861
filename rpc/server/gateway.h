/* The way from HTTP's threads to the writer, which takes one question a turn, after its clients' requests. So a write
 * waits for at most one, however many threads ask. */
#ifndef RPC_SERVER_GATEWAY_H
#define RPC_SERVER_GATEWAY_H

#include "rpc/http/question.h"
#include "rpc/server/inbox.h"
#include "rpc/server/service.h"

#include <pthread.h>

struct gateway {
    struct inbox *inbox; /* Where the writer waits. */
    pthread_mutex_t mutex;
    pthread_cond_t answered;
    struct question *waiting, *taken;
};

void gateway_init(struct gateway *gateway, struct inbox *inbox);
void gateway_post(struct gateway *gateway, struct question *question);
void gateway_await(struct gateway *gateway, struct question *question);
/* For the writer, which must answer it before it takes the next. */
bool gateway_take(struct gateway *gateway, struct message *out);

#endif
