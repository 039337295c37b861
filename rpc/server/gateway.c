#include "rpc/server/gateway.h"

#include <utlist.h>

void gateway_init(struct gateway *gateway, struct inbox *inbox)
{
    *gateway = (struct gateway){inbox, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, NULL};
}

void gateway_post(struct gateway *gateway, struct question *question)
{
    pthread_mutex_lock(&gateway->mutex);
    LL_APPEND(gateway->waiting, question);
    pthread_mutex_unlock(&gateway->mutex);
    inbox_nudge(gateway->inbox);
}

void gateway_await(struct gateway *gateway, struct question *question)
{
    pthread_mutex_lock(&gateway->mutex);
    while (question->reply.len == 0)
        pthread_cond_wait(&gateway->answered, &gateway->mutex);
    pthread_mutex_unlock(&gateway->mutex);
}

static void take_reply(void *context, const Rpc__Reply *reply)
{
    struct gateway *gateway = context;
    bytes packed = arena_pack(&gateway->taken->arena, &reply->base);
    pthread_mutex_lock(&gateway->mutex);
    gateway->taken->reply = packed;
    pthread_mutex_unlock(&gateway->mutex);
    pthread_cond_broadcast(&gateway->answered);
}

bool gateway_take(struct gateway *gateway, struct message *out)
{
    pthread_mutex_lock(&gateway->mutex);
    struct question *question = gateway->taken = gateway->waiting;
    gateway->waiting = question == NULL ? NULL : question->next;
    bool has_more = gateway->waiting != NULL;
    pthread_mutex_unlock(&gateway->mutex);
    if (has_more)
        inbox_nudge(gateway->inbox);
    if (question != NULL)
        *out = (struct message){question->request, SENDER_VISITOR, 0, take_reply, gateway, question};
    return question != NULL;
}
