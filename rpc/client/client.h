/* What lies behind bobbin.h, and the calls of the protocol that only the bobbin command makes. */
#ifndef RPC_CLIENT_CLIENT_H
#define RPC_CLIENT_CLIENT_H

#include "rpc/client/channel.h"

#include <pthread.h>

/* The thread that renews the lease. */
struct renewal {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stop;
    bool running, stopping;
    unsigned interval_ms;
};

struct bobbin {
    struct channel *channel;
    struct pipeline *pipeline;
    struct renewal renewal;
    _Atomic uint64_t generation; /* Stays after a fencing, so that later writes are refused too. */

    pthread_mutex_t numbering; /* Held while a numbered request is in flight. */
    uint64_t number, sequence;
};

/* Makes a call that can be repeated freely, under the client's generation. */
enum bobbin_code client_call(struct bobbin *client, struct exchange *exchange, struct bobbin_error *error);
/* Makes a call that must take effect once. */
enum bobbin_code client_call_numbered(struct bobbin *client, struct exchange *exchange, struct bobbin_error *error);

typedef enum bobbin_code client_page_handler(void *context, const Rpc__Reply *page, struct bobbin_error *error);
/* Repeats a request for each page. `cursor` and `has_cursor` are fields of that request. */
enum bobbin_code client_call_paged(struct bobbin *client, Rpc__Request *request, bytes *cursor,
                                   protobuf_c_boolean *has_cursor, client_page_handler *handle, void *context,
                                   struct bobbin_error *error);

/* The fields of a request that select its call: CALL(GET, get, &get). */
#define CALL(NAME, field, message)                                                                                     \
    .base = PROTOBUF_C_MESSAGE_INIT(&rpc__request__descriptor), .call_case = RPC__REQUEST__CALL_##NAME, .field = message
#define EMPTY (&(Rpc__Empty)RPC__EMPTY__INIT)

/* read.c */
struct bobbin_record client_record(const Rpc__Record *got); /* Borrows from it. */
/* As bobbin_load, with every choice that the protocol has. */
enum bobbin_code client_load(struct bobbin *client, Rpc__Load *load, bobbin_visit *visit, void *context,
                             uint64_t *set_aside, struct bobbin_error *error);
/* *out lives in `arena`, and has all its parts. */
enum bobbin_code client_status(struct bobbin *client, struct arena *arena, Rpc__Status **out,
                               struct bobbin_error *error);

/* claim.c */
void claim_give_up(struct bobbin *client);

/* pipeline.c */
struct pipeline *pipeline_create(void);
void pipeline_destroy(struct bobbin *client); /* Drains it first. */

#endif
