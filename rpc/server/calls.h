/* What the service shares with the handlers of its calls. */
#ifndef RPC_SERVER_CALLS_H
#define RPC_SERVER_CALLS_H

#include "records/message.h"
#include "rpc/server/grants.h"
#include "rpc/server/lease.h"
#include "rpc/server/service.h"
#include "scheduler/scheduler.h"

struct call {
    struct service *service;
    const struct message *message;
    struct arena *arena;
    Rpc__Request *request;
    Rpc__Role role;
    Rpc__Reply reply;
    Store__Entry *entry; /* Set by a handler whose answer must wait for the store's. */
};

struct service {
    const char *directory;
    struct store *store;
    struct scheduler *scheduler;
    struct grants grants;
    struct lease lease;
    struct arena arena; /* For the calls in hand. */

    struct call waiting[SERVICE_GROUP_MAX]; /* For the next flush. */
    size_t waiting_count;
    int64_t tended_ms;                          /* When the store was last written or tended. */
    int64_t slow_flush_ms, slow_flush_ended_ms; /* The latest that was slow. */

    char *listeners[1 + SERVER_LISTENERS_MAX];
    size_t listener_count;
};

typedef enum bobbin_code call_handler(struct call *call, struct bobbin_error *error);

/* writes.c: each checks the form of its request and sets call->entry. */
call_handler call_enrol, call_claim, call_release, call_write;
/* Completes the reply to an entry that the store has accepted. */
void call_accepted(struct call *call, const struct store_answer *answer);
enum bobbin_code call_check_name(bytes name, struct bobbin_error *error);

/* reads.c */
call_handler call_renew, call_get, call_load, call_verify;

/* status.c */
call_handler call_status, call_recovered;

/* credentials.c */
call_handler call_credentials;

/* recovery.c: rebuilds the scheduler from the store, and logs what it found. */
enum bobbin_code recover_scheduler(struct store *store, struct scheduler *scheduler, struct bobbin_error *error);

#endif
