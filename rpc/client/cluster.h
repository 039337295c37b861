/* What lies behind bobbin_cluster.h: calls to the scheduler as messages. */
#ifndef RPC_CLIENT_CLUSTER_H
#define RPC_CLIENT_CLUSTER_H

#include "rpc/client/client.h"
#include "scheduler/calls.pb-c.h"

/* The fields of a call that select it: CLUSTER_CALL(KILL, kill, &kill). */
#define CLUSTER_CALL(NAME, field, message)                                                                             \
    .base = PROTOBUF_C_MESSAGE_INIT(&cluster__call__descriptor), .call_case = CLUSTER__CALL__CALL_##NAME,              \
    .field = message

/* cluster.c: *out lives in `arena`. After a failure it is NULL, or holds at most a refusal. */
enum bobbin_code cluster_call(struct bobbin *client, const Cluster__Call *call, struct arena *arena,
                              Cluster__Answer **out, struct bobbin_error *error);

/* Visits each report in a list, which is named by its call. `scratch` lasts for the visit. `app` may be NULL. */
typedef enum bobbin_code cluster_visit(void *context, const ProtobufCMessage *report, struct arena *scratch,
                                       struct bobbin_error *error);
enum bobbin_code cluster_list(struct bobbin *client, Cluster__Call__CallCase list, const char *app,
                              cluster_visit *visit, void *context, struct bobbin_error *error);
enum bobbin_code cluster_list_filtered(struct bobbin *client, Cluster__Call__CallCase list, Cluster__List asked,
                                       cluster_visit *visit, void *context, struct bobbin_error *error);

/* apps.c: as the public calls, but each gives the app as it then stands, in `arena`. */
struct app_call {
    struct bobbin *client;
    struct arena *arena;
    Yarn__ApplicationReport *report;
};

/* `reservation` may be NULL. */
enum bobbin_code client_submit(struct app_call *call, const struct bobbin_submission *submission,
                               const char *reservation, struct bobbin_error *error);
enum bobbin_code client_kill(struct app_call *call, const char *app, const char *diagnostics,
                             struct bobbin_error *error);
enum bobbin_code client_move(struct app_call *call, const char *app, const char *queue, struct bobbin_error *error);
enum bobbin_code client_reprioritise(struct app_call *call, const char *app, int32_t priority,
                                     struct bobbin_error *error);

#endif
