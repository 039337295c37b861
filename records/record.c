#include "records/record.h"

#include "records/app.h"
#include "records/codec.h"
#include "records/fields.h"
#include "records/own_id.h"
#include "records/principal.h"
#include "records/proxy.h"
#include "records/security.pb-c.h"
#include "records/wire.h"

static enum bobbin_code check_form(enum bobbin_kind kind, bytes value, struct arena *arena, struct bobbin_error *error)
{
    if (kind == BOBBIN_PROXY_CERTIFICATE && !proxy_is_certificate(value))
        return error_set(error, BOBBIN_MALFORMED, "expected an X.509 certificate in DER");
    if (kind == BOBBIN_PROXY_KEY && !proxy_is_key(value))
        return error_set(error, BOBBIN_MALFORMED, "expected an RSA key in unencrypted PKCS#8 DER");
    return record_is_protobuf(kind, value) ? wire_check(record_type(kind), value, arena, error) : BOBBIN_OK;
}

static enum bobbin_code read_app_facts(bytes value, struct arena *arena, struct record_facts *out,
                                       struct bobbin_error *error)
{
    const Yarn__ApplicationStateData *app = app_unpack_outline(arena, value);
    if (app == NULL)
        return error_set(error, BOBBIN_MALFORMED, "not a valid app record");
    out->has_id = own_id_get(BOBBIN_APP, app, &out->id);
    out->live = app_is_live(app);
    return BOBBIN_OK;
}

static bool has_valid_renewer(const ProtobufCMessage *token)
{
    const Yarn__YARNDelegationTokenIdentifier *identifier =
        ((const Yarn__RMDelegationTokenIdentifierData *)token)->token_identifier;
    return identifier == NULL || principal_is_valid(identifier->renewer);
}

static enum bobbin_code read_facts(enum bobbin_kind kind, bytes value, struct arena *arena, struct record_facts *out,
                                   struct bobbin_error *error)
{
    if (kind == BOBBIN_APP)
        return read_app_facts(value, arena, out, error);
    ProtobufCMessage *record;
    if (record_unpack(kind, value, arena, &record, error) != BOBBIN_OK)
        return error_code(error);
    if (kind == BOBBIN_TOKEN && !has_valid_renewer(record))
        return error_set(error, BOBBIN_MALFORMED, "the token's renewer is not a valid Kerberos name");
    out->has_id = own_id_get(kind, record, &out->id);
    return BOBBIN_OK;
}

enum bobbin_code record_inspect(enum bobbin_kind kind, bytes value, struct arena *arena, struct record_facts *out,
                                struct bobbin_error *error)
{
    *out = (struct record_facts){0};
    if (check_form(kind, value, arena, error) != BOBBIN_OK)
        return error_prefix(error, "not a valid %s record", record_kind_name(kind));
    if (read_facts(kind, value, arena, out, error) != BOBBIN_OK)
        return error_code(error);
    if (!out->has_id && kind != BOBBIN_RESERVATION)
        return error_set(error, BOBBIN_MALFORMED, "the %s record holds no id", record_kind_name(kind));
    return BOBBIN_OK;
}

enum bobbin_code record_check(const struct record_id *id, bytes value, struct arena *arena, struct record_facts *out,
                              struct bobbin_error *error)
{
    if (record_inspect(id->kind, value, arena, out, error) != BOBBIN_OK)
        return error_prefix(error, "%s", RECORD_ID_SHOWN(id));
    if (out->has_id && record_id_compare(id, &out->id) != 0)
        return error_set(error, BOBBIN_MALFORMED, "%s: the record's own id is %s", RECORD_ID_SHOWN(id),
                         RECORD_ID_SHOWN(&out->id));
    if (id->kind == BOBBIN_RESERVATION && id->plan.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "%s: a reservation needs a plan", RECORD_ID_SHOWN(id));
    return BOBBIN_OK;
}

enum bobbin_code record_redact(enum bobbin_kind kind, bytes value, struct arena *arena, bytes *out,
                               struct bobbin_error *error)
{
    ProtobufCMessage *record;
    if (record_unpack(kind, value, arena, &record, error) != BOBBIN_OK)
        return error_code(error);
    fields_redact(record);
    *out = record_pack(kind, record, arena);
    return BOBBIN_OK;
}
