#include "rpc/server/gateway.h"

#include "base/system.h"

void gateway_init(struct gateway *gateway, struct inbox *inbox)
{
    *gateway = (struct gateway){.inbox = inbox,
                                .turn = PTHREAD_MUTEX_INITIALIZER,
                                .mutex = PTHREAD_MUTEX_INITIALIZER,
                                .answered = PTHREAD_COND_INITIALIZER};
}

static void take_reply(void *context, const Rpc__Reply *reply)
{
    struct gateway *gateway = context;
    pthread_mutex_lock(&gateway->mutex);
    gateway->reply = arena_pack(gateway->arena, &reply->base);
    pthread_mutex_unlock(&gateway->mutex);
    pthread_cond_signal(&gateway->answered);
}

Rpc__Reply *gateway_ask(struct gateway *gateway, const Rpc__Request *request, struct arena *arena)
{
    struct message message = {arena_pack(arena, &request->base), SENDER_VISITOR, system_now_us(), take_reply, gateway};
    pthread_mutex_lock(&gateway->turn);
    pthread_mutex_lock(&gateway->mutex);
    gateway->message = message;
    gateway->arena = arena;
    gateway->reply = (bytes){0};
    inbox_nudge(gateway->inbox);
    while (gateway->reply.len == 0)
        pthread_cond_wait(&gateway->answered, &gateway->mutex);
    bytes reply = gateway->reply;
    pthread_mutex_unlock(&gateway->mutex);
    pthread_mutex_unlock(&gateway->turn);
    return arena_unpack(arena, &rpc__reply__descriptor, reply);
}

bool gateway_take(struct gateway *gateway, struct message *out)
{
    pthread_mutex_lock(&gateway->mutex);
    *out = gateway->message;
    gateway->message.body.len = 0;
    pthread_mutex_unlock(&gateway->mutex);
    return out->body.len > 0;
}
