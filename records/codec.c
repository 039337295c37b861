#include "records/codec.h"

#include "records/apps.pb-c.h"
#include "records/attempts.pb-c.h"
#include "records/cluster.pb-c.h"
#include "records/message.h"
#include "records/reservations.pb-c.h"
#include "records/writable.h"

/* The bytes of a record that is not ours to decode are the only field of its message. */
static ProtobufCMessage *wrap(struct arena *arena, const ProtobufCMessageDescriptor *type, bytes packed)
{
    ProtobufCMessage *message = message_new(arena, type);
    if (packed.len > 0)
        *(bytes *)field_add(arena, message, type->fields) = packed;
    return message;
}

static bytes unwrap(struct arena *arena, const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field = message->descriptor->fields;
    bytes content = field_count(message, field) == 0 ? (bytes){0} : *(bytes *)field_value(message, field, 0);
    return arena_bytes(arena, content);
}

static ProtobufCMessage *wrap_certificate(struct arena *arena, bytes packed)
{
    return wrap(arena, &yarn__proxy_certificate__descriptor, packed);
}

static ProtobufCMessage *wrap_key(struct arena *arena, bytes packed)
{
    return wrap(arena, &yarn__proxy_key__descriptor, packed);
}

static const struct codec {
    const ProtobufCMessageDescriptor *type;
    bytes (*pack)(struct arena *arena, const ProtobufCMessage *message);
    ProtobufCMessage *(*unpack_other)(struct arena *arena, bytes packed); /* For what is not protobuf. */
} codecs[BOBBIN_KINDS] = {
    [BOBBIN_APP] = {&yarn__application_state_data__descriptor, arena_pack, NULL},
    [BOBBIN_ATTEMPT] = {&yarn__application_attempt_state_data__descriptor, arena_pack, NULL},
    [BOBBIN_RESERVATION] = {&yarn__reservation_allocation_state__descriptor, arena_pack, NULL},
    [BOBBIN_TOKEN] = {&yarn__rmdelegation_token_identifier_data__descriptor, arena_pack, writable_unpack_legacy_token},
    [BOBBIN_TOKEN_KEY] = {&yarn__delegation_key__descriptor, writable_pack_key, writable_unpack_key},
    [BOBBIN_TOKEN_SEQUENCE] = {&yarn__token_sequence__descriptor, writable_pack_sequence, writable_unpack_sequence},
    [BOBBIN_AMRM_KEYS] = {&yarn__amrmtoken_secret_manager_state__descriptor, arena_pack, NULL},
    [BOBBIN_PROXY_CERTIFICATE] = {&yarn__proxy_certificate__descriptor, unwrap, wrap_certificate},
    [BOBBIN_PROXY_KEY] = {&yarn__proxy_key__descriptor, unwrap, wrap_key},
    [BOBBIN_EPOCH] = {&yarn__epoch__descriptor, arena_pack, NULL},
    [BOBBIN_STATE_VERSION] = {&yarn__version__descriptor, arena_pack, NULL},
};

const ProtobufCMessageDescriptor *record_type(enum bobbin_kind kind)
{
    return (unsigned)kind < BOBBIN_KINDS ? codecs[kind].type : NULL;
}

bool record_is_protobuf(enum bobbin_kind kind, bytes value)
{
    if (kind == BOBBIN_TOKEN)
        return !writable_is_legacy_token(value);
    return record_type(kind) != NULL && codecs[kind].unpack_other == NULL;
}

enum bobbin_code record_unpack(enum bobbin_kind kind, bytes value, struct arena *arena, ProtobufCMessage **out,
                               struct bobbin_error *error)
{
    if (record_type(kind) == NULL)
        return error_set(error, BOBBIN_MALFORMED, "there is no kind of record numbered %d", (int)kind);
    const struct codec *codec = &codecs[kind];
    *out =
        record_is_protobuf(kind, value) ? arena_unpack(arena, codec->type, value) : codec->unpack_other(arena, value);
    if (*out == NULL)
        return error_set(error, BOBBIN_MALFORMED, "not a valid %s record", record_kind_name(kind));
    return BOBBIN_OK;
}

bytes record_pack(enum bobbin_kind kind, const ProtobufCMessage *message, struct arena *arena)
{
    return codecs[kind].pack(arena, message);
}
