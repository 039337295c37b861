/* A master's or node's run of calls, in which each names the answer before. The scheduler takes a call that names an
 * older one for a repeat, and gives its last answer again without reading the call. So after a failure a session first
 * makes an empty call, which fetches any answer that was lost, and only then the caller's own. */
#ifndef RPC_CLIENT_SESSION_H
#define RPC_CLIENT_SESSION_H

#include "rpc/client/cluster.h"

struct session {
    struct bobbin *client;
    struct arena arena;  /* For the call in hand and its answer. */
    struct arena latest; /* The last answer, which the caller may be passing back. */
    int32_t response_id;
    bool in_doubt;
    uint8_t *missed; /* Packed answers that the caller has not seen. */
    size_t missed_size;
};

void session_close(struct session *session);
/* Ends the call in hand, and passes on its code. A success replaces the last answer. */
enum bobbin_code session_conclude(struct session *session, enum bobbin_code code);

/* A call that names no answer. *out has its part for a master or a node, as the call demands. */
enum bobbin_code session_call(struct session *session, const Cluster__Call *call, Cluster__Answer **out,
                              struct bobbin_error *error);
/* A registration, which starts the run afresh. */
enum bobbin_code session_register(struct session *session, Cluster__Call *call, Cluster__Answer **out,
                                  struct bobbin_error *error);
/* An allocate or a heartbeat. It fills in their response ids. */
enum bobbin_code session_continue(struct session *session, Cluster__Call *call, Cluster__Call *empty,
                                  Cluster__Answer **out, struct bobbin_error *error);

#endif
