#include "records/own_id.h"

#include "records/apps.pb-c.h"
#include "records/attempts.pb-c.h"
#include "records/ids.h"
#include "records/message.h"
#include "records/reservations.pb-c.h"

static bool is_whole(const Yarn__ApplicationId *id)
{
    return id != NULL && id->has_cluster_timestamp && id->has_id;
}

static bool get_of_app(const Yarn__ApplicationStateData *app, struct record_id *out)
{
    const Yarn__ApplicationSubmissionContext *context = app->application_submission_context;
    if (context == NULL || !is_whole(context->application_id))
        return false;
    *out = id_to_record_id(&context->application_id->base);
    return true;
}

static bool get_of_attempt(const Yarn__ApplicationAttemptStateData *attempt, struct record_id *out)
{
    const Yarn__ApplicationAttemptId *id = attempt->attemptid;
    if (id == NULL || !id->has_attemptid || !is_whole(id->application_id))
        return false;
    *out = id_to_record_id(&id->base);
    return true;
}

static bool get_of_reservation(const Yarn__ReservationAllocationState *reservation, struct record_id *out)
{
    if (reservation->reservation_id == NULL)
        return false;
    *out = id_to_record_id(&reservation->reservation_id->base);
    return true;
}

/* Hadoop leaves out a sequence number of 0. */
static bool get_of_token(const Yarn__RMDelegationTokenIdentifierData *token, struct record_id *out)
{
    if (token->token_identifier == NULL)
        return false;
    out->number = token->token_identifier->sequencenumber;
    return true;
}

static bool get_of_key(const Yarn__DelegationKey *key, struct record_id *out)
{
    out->number = key->key_id;
    return key->has_key_id;
}

bool own_id_get(enum bobbin_kind kind, const void *record, struct record_id *out)
{
    *out = (struct record_id){.kind = kind};
    switch (kind) {
    case BOBBIN_APP:
        return get_of_app(record, out);
    case BOBBIN_ATTEMPT:
        return get_of_attempt(record, out);
    case BOBBIN_RESERVATION:
        return get_of_reservation(record, out);
    case BOBBIN_TOKEN:
        return get_of_token(record, out);
    case BOBBIN_TOKEN_KEY:
        return get_of_key(record, out);
    default:
        return true;
    }
}

static void supply_to_app(const struct record_id *id, Yarn__ApplicationStateData *app, struct arena *arena)
{
    if (app->application_submission_context == NULL)
        app->application_submission_context = message_new(arena, &yarn__application_submission_context__descriptor);
    Yarn__ApplicationSubmissionContext *context = app->application_submission_context;
    if (context->application_id == NULL)
        context->application_id = application_id_new(arena, id->cluster_timestamp, id->number);
}

static void supply_to_attempt(const struct record_id *id, Yarn__ApplicationAttemptStateData *attempt,
                              struct arena *arena)
{
    if (attempt->attemptid == NULL)
        attempt->attemptid =
            attempt_id_new(arena, application_id_new(arena, id->cluster_timestamp, id->number), id->attempt);
}

/* The password is derived from the identifier's bytes, so a 0 that Hadoop left out must stay out. */
static void supply_to_token(const struct record_id *id, Yarn__RMDelegationTokenIdentifierData *token,
                            struct arena *arena)
{
    if (token->token_identifier == NULL)
        token->token_identifier = message_new(arena, &yarn__yarndelegation_token_identifier__descriptor);
    if (!token->token_identifier->has_sequencenumber && id->number != 0)
        MESSAGE_SET(token->token_identifier, sequencenumber, id->number);
}

static void supply_to_key(const struct record_id *id, Yarn__DelegationKey *key)
{
    if (!key->has_key_id)
        MESSAGE_SET(key, key_id, id->number);
}

void own_id_supply(const struct record_id *id, void *record, struct arena *arena)
{
    if (id->kind == BOBBIN_APP)
        supply_to_app(id, record, arena);
    else if (id->kind == BOBBIN_ATTEMPT)
        supply_to_attempt(id, record, arena);
    else if (id->kind == BOBBIN_TOKEN)
        supply_to_token(id, record, arena);
    else if (id->kind == BOBBIN_TOKEN_KEY)
        supply_to_key(id, record);
}
