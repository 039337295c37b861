#include "rpc/client/reservations.h"

#include "rpc/client/plain_reservation.h"

#include <stdio.h>

enum bobbin_code bobbin_new_reservation(struct bobbin *client, char id[BOBBIN_ID_MAX], struct bobbin_error *error)
{
    struct arena arena = {0};
    Cluster__NewReservation nothing = CLUSTER__NEW_RESERVATION__INIT;
    Cluster__Call call = {CLUSTER_CALL(NEW_RESERVATION, new_reservation, &nothing)};
    Cluster__Answer *answer;
    enum bobbin_code code = cluster_call(client, &call, &arena, &answer, error);
    if (code == BOBBIN_OK)
        snprintf(id, BOBBIN_ID_MAX, "%s", plain_id(&arena, answer->reservation_id));
    arena_free(&arena);
    return code;
}

/* `id` is the field of `asked` that names the reservation. */
static enum bobbin_code call_for_reservation(struct reservation_call *call, const Cluster__Call *asked,
                                             Yarn__ReservationId **id, struct bobbin_error *error)
{
    Cluster__Answer *answer = NULL;
    enum bobbin_code code = reservation_id_from_text(call->arena, call->id, id, error);
    if (code == BOBBIN_OK)
        code = cluster_call(call->client, asked, call->arena, &answer, error);
    call->refusal = answer == NULL ? NULL : answer->refusal;
    if (code != BOBBIN_OK)
        return code;
    if (answer == NULL || answer->n_reservations != 1)
        return error_set(error, BOBBIN_MALFORMED, "the scheduler's answer lacks the reservation");
    call->report = answer->reservations[0];
    return BOBBIN_OK;
}

enum bobbin_code client_reserve(struct reservation_call *call, const char *user, const char *queue,
                                const struct bobbin_definition *definition, struct bobbin_error *error)
{
    Cluster__SubmitReservation submit = CLUSTER__SUBMIT_RESERVATION__INIT;
    MESSAGE_SET_TEXT(&submit, user, user);
    MESSAGE_SET_TEXT(&submit, queue, queue);
    if (definition_from_plain(call->arena, definition, &submit.definition, error) != BOBBIN_OK)
        return error_code(error);
    Cluster__Call asked = {CLUSTER_CALL(SUBMIT_RESERVATION, submit_reservation, &submit)};
    return call_for_reservation(call, &asked, &submit.id, error);
}

enum bobbin_code client_update_reservation(struct reservation_call *call, const struct bobbin_definition *definition,
                                           struct bobbin_error *error)
{
    Cluster__UpdateReservation update = CLUSTER__UPDATE_RESERVATION__INIT;
    if (definition_from_plain(call->arena, definition, &update.definition, error) != BOBBIN_OK)
        return error_code(error);
    Cluster__Call asked = {CLUSTER_CALL(UPDATE_RESERVATION, update_reservation, &update)};
    return call_for_reservation(call, &asked, &update.id, error);
}

enum bobbin_code client_get_reservation(struct reservation_call *call, struct bobbin_error *error)
{
    Cluster__List list = CLUSTER__LIST__INIT;
    Cluster__Call asked = {CLUSTER_CALL(LIST_RESERVATIONS, list_reservations, &list)};
    return call_for_reservation(call, &asked, &list.reservation, error);
}

static enum bobbin_code keep_refusal(struct reservation_call *call, enum bobbin_code code, struct bobbin_refusal *out)
{
    if (out != NULL)
        *out = plain_refusal(call->refusal);
    arena_free(call->arena);
    return code;
}

enum bobbin_code bobbin_reserve(struct bobbin *client, const char *id, const char *user, const char *queue,
                                const struct bobbin_definition *definition, struct bobbin_refusal *refusal,
                                struct bobbin_error *error)
{
    struct reservation_call call = {.client = client, .arena = &(struct arena){0}, .id = id};
    return keep_refusal(&call, client_reserve(&call, user, queue, definition, error), refusal);
}

enum bobbin_code bobbin_update_reservation(struct bobbin *client, const char *id,
                                           const struct bobbin_definition *definition, struct bobbin_refusal *refusal,
                                           struct bobbin_error *error)
{
    struct reservation_call call = {.client = client, .arena = &(struct arena){0}, .id = id};
    return keep_refusal(&call, client_update_reservation(&call, definition, error), refusal);
}

enum bobbin_code bobbin_delete_reservation(struct bobbin *client, const char *id, struct bobbin_error *error)
{
    struct arena arena = {0};
    Cluster__Call call = {CLUSTER_CALL(DELETE_RESERVATION, delete_reservation, NULL)};
    enum bobbin_code code = reservation_id_from_text(&arena, id, &call.delete_reservation, error);
    if (code == BOBBIN_OK)
        code = cluster_call(client, &call, &arena, &(Cluster__Answer *){NULL}, error);
    arena_free(&arena);
    return code;
}

enum bobbin_code client_list_reservations(struct bobbin *client, const struct bobbin_reservation_filter *filter,
                                          cluster_visit *visit, void *context, struct bobbin_error *error)
{
    struct arena arena = {0};
    Cluster__List list = CLUSTER__LIST__INIT;
    MESSAGE_SET_TEXT(&list, queue, filter->queue);
    MESSAGE_SET_TEXT(&list, user, filter->user);
    if (filter->from != 0)
        MESSAGE_SET(&list, from, filter->from);
    if (filter->until != 0)
        MESSAGE_SET(&list, until, filter->until);
    enum bobbin_code code =
        filter->id == NULL ? BOBBIN_OK : reservation_id_from_text(&arena, filter->id, &list.reservation, error);
    if (code == BOBBIN_OK)
        code = cluster_list_filtered(client, CLUSTER__CALL__CALL_LIST_RESERVATIONS, list, visit, context, error);
    arena_free(&arena);
    return code;
}

struct visitor {
    bobbin_visit_reservation *visit;
    void *context;
};

static enum bobbin_code visit_reservation(void *context, const ProtobufCMessage *report, struct arena *arena,
                                          struct bobbin_error *error)
{
    const struct visitor *visitor = context;
    struct bobbin_reservation plain = plain_reservation(arena, (const Cluster__ReservationReport *)report);
    return visitor->visit(visitor->context, &plain, error);
}

enum bobbin_code bobbin_list_reservations(struct bobbin *client, const struct bobbin_reservation_filter *filter,
                                          bobbin_visit_reservation *visit, void *context, struct bobbin_error *error)
{
    static const struct bobbin_reservation_filter all;
    return client_list_reservations(client, filter == NULL ? &all : filter, visit_reservation,
                                    &(struct visitor){visit, context}, error);
}
