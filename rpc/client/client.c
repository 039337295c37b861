/* A client's life, and the three shapes of call: repeatable, numbered and paged. */
#include "rpc/client/client.h"

#include <stdlib.h>

enum bobbin_code bobbin_connect(const struct bobbin_options *options, struct bobbin **out, struct bobbin_error *error)
{
    struct channel *channel;
    enum bobbin_code code = channel_open(options, &channel, error);
    if (code != BOBBIN_OK)
        return code;
    *out = must(malloc(sizeof **out));
    **out = (struct bobbin){
        .channel = channel,
        .pipeline = pipeline_create(),
        .renewal = {.mutex = PTHREAD_MUTEX_INITIALIZER, .stop = PTHREAD_COND_INITIALIZER},
        .numbering = PTHREAD_MUTEX_INITIALIZER,
    };
    return BOBBIN_OK;
}

void bobbin_close(struct bobbin *client)
{
    if (client == NULL)
        return;
    pipeline_destroy(client);
    claim_give_up(client);
    channel_close(client->channel);
    free(client);
}

enum bobbin_code client_call(struct bobbin *client, struct exchange *exchange, struct bobbin_error *error)
{
    exchange->request->generation = client->generation;
    exchange->request->has_generation = exchange->request->generation != 0;
    return channel_call(client->channel, exchange, error);
}

static enum bobbin_code enrol(struct bobbin *client, const struct exchange *for_call, struct bobbin_error *error)
{
    Rpc__Request request = {CALL(ENROL, enrol, EMPTY)};
    struct exchange exchange = {.request = &request, .arena = for_call->arena, .deadline_ms = for_call->deadline_ms};
    enum bobbin_code code = channel_call(client->channel, &exchange, error);
    if (code == BOBBIN_OK)
        client->number = exchange.reply->client;
    return code;
}

static enum bobbin_code send_numbered(struct bobbin *client, struct exchange *exchange, struct bobbin_error *error)
{
    exchange->sends = 0;
    enum bobbin_code code = client->number == 0 ? enrol(client, exchange, error) : BOBBIN_OK;
    if (code != BOBBIN_OK)
        return code;
    Rpc__Request *request = exchange->request;
    request->has_client = request->has_sequence = true;
    request->client = client->number;
    request->sequence = ++client->sequence;
    code = client_call(client, exchange, error);
    if (code == BOBBIN_OUTCOME_UNKNOWN)
        client->number = 0;
    return code;
}

enum bobbin_code client_call_numbered(struct bobbin *client, struct exchange *exchange, struct bobbin_error *error)
{
    pthread_mutex_lock(&client->numbering);
    enum bobbin_code code = send_numbered(client, exchange, error);
    if (code == BOBBIN_OUTCOME_UNKNOWN && exchange->sends == 1) /* Forgotten while idle; nothing was applied. */
        code = send_numbered(client, exchange, error);
    pthread_mutex_unlock(&client->numbering);
    if (code != BOBBIN_UNAVAILABLE || exchange->sends == 0)
        return code;
    error->code = BOBBIN_OUTCOME_UNKNOWN;
    return error_prefix(error, "the write may or may not be stored");
}

enum bobbin_code client_call_paged(struct bobbin *client, Rpc__Request *request, bytes *cursor,
                                   protobuf_c_boolean *has_cursor, client_page_handler *handle, void *context,
                                   struct bobbin_error *error)
{
    struct arena arenas[2] = {0}; /* One page's cursor must outlive the request for the next. */
    enum bobbin_code code;
    size_t pages = 0;
    do {
        struct exchange exchange = {.request = request, .arena = &arenas[pages++ % 2]};
        arena_reset(exchange.arena);
        code = client_call(client, &exchange, error);
        if (code != BOBBIN_OK)
            break;
        *cursor = exchange.reply->cursor;
        *has_cursor = exchange.reply->has_cursor;
        code = handle(context, exchange.reply, error);
    } while (code == BOBBIN_OK && *has_cursor);
    arena_free(&arenas[0]);
    arena_free(&arenas[1]);
    return code;
}
