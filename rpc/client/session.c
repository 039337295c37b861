#include "rpc/client/session.h"

#include "records/message.h"

#include <stdlib.h>

static bool is_from_node(const Cluster__Call *call)
{
    return call->call_case == CLUSTER__CALL__CALL_HEARTBEAT || call->call_case == CLUSTER__CALL__CALL_REGISTER_NODE;
}

static void forget_missed(struct session *session)
{
    free(session->missed);
    session->missed = NULL;
    session->missed_size = 0;
}

static void add_missed(struct session *session, const Cluster__Answer *answer)
{
    session->missed = must(realloc(session->missed, session->missed_size + cluster__answer__get_packed_size(answer)));
    session->missed_size += cluster__answer__pack(answer, session->missed + session->missed_size);
}

void session_close(struct session *session)
{
    forget_missed(session);
    arena_free(&session->latest);
}

enum bobbin_code session_conclude(struct session *session, enum bobbin_code code)
{
    arena_free(code == BOBBIN_OK ? &session->latest : &session->arena);
    if (code == BOBBIN_OK)
        session->latest = session->arena;
    session->arena = (struct arena){0};
    return code;
}

enum bobbin_code session_call(struct session *session, const Cluster__Call *call, Cluster__Answer **out,
                              struct bobbin_error *error)
{
    enum bobbin_code code = cluster_call(session->client, call, &session->arena, out, error);
    if (code == BOBBIN_OK && (is_from_node(call) ? (*out)->node == NULL : (*out)->master == NULL))
        return error_set(error, BOBBIN_MALFORMED, "the scheduler's answer is incomplete");
    return code;
}

static enum bobbin_code call_in_turn(struct session *session, Cluster__Call *call, Cluster__Answer **out,
                                     struct bobbin_error *error)
{
    if (call->call_case == CLUSTER__CALL__CALL_HEARTBEAT)
        MESSAGE_SET(call->heartbeat, response_id, session->response_id);
    else if (call->call_case == CLUSTER__CALL__CALL_ALLOCATE)
        MESSAGE_SET(call->allocate, response_id, session->response_id);
    enum bobbin_code code = session_call(session, call, out, error);
    session->in_doubt = code != BOBBIN_OK;
    if (code == BOBBIN_OK &&
        (is_from_node(call) ? (*out)->node->action : (*out)->master->action) == CLUSTER__ACTION__CONTINUE)
        session->response_id = is_from_node(call) ? (*out)->node->response_id : (*out)->master->response_id;
    return code;
}

enum bobbin_code session_register(struct session *session, Cluster__Call *call, Cluster__Answer **out,
                                  struct bobbin_error *error)
{
    forget_missed(session);
    return call_in_turn(session, call, out, error);
}

enum bobbin_code session_continue(struct session *session, Cluster__Call *call, Cluster__Call *empty,
                                  Cluster__Answer **out, struct bobbin_error *error)
{
    if (session->in_doubt) {
        if (call_in_turn(session, empty, out, error) != BOBBIN_OK)
            return error_code(error);
        add_missed(session, *out);
    }
    enum bobbin_code code = call_in_turn(session, call, out, error);
    if (code != BOBBIN_OK || session->missed == NULL)
        return code;
    /* Protobuf merges messages that lie end to end: lists are joined, and the latest of anything else counts. */
    add_missed(session, *out);
    *out = must(
        arena_unpack(&session->arena, &cluster__answer__descriptor, bytes_of(session->missed, session->missed_size)));
    forget_missed(session);
    return BOBBIN_OK;
}
