#include "records/writable.h"

#include "records/message.h"
#include "records/security.pb-c.h"

/* A number from -112 up is one signed byte. Otherwise that byte counts down from one of two bases to give the number
 * of big-endian bytes that follow; those of a negative number hold its complement. */
enum { POSITIVE_BASE = -112, NEGATIVE_BASE = -120, NUMBER_MAX = 9 };
enum { KEY_MAX = 1 << 20, TEXT_MAX = (1 << 20) - 1, NO_KEY = -1 };

/* After a failure, reads give nothing, so one check at the end is enough. */
struct reader {
    bytes rest;
    bool failed;
};

static bytes read_bytes(struct reader *reader, int64_t count, int64_t max)
{
    reader->failed |= count < 0 || count > max || (size_t)count > reader->rest.len;
    if (reader->failed || count == 0)
        return (bytes){0};
    bytes taken = bytes_of(reader->rest.data, count);
    reader->rest = bytes_of(taken.data + count, reader->rest.len - count);
    return taken;
}

static uint64_t read_big_endian(struct reader *reader, int size)
{
    bytes taken = read_bytes(reader, size, size);
    uint64_t value = 0;
    for (size_t i = 0; i < taken.len; i++)
        value = value << 8 | taken.data[i];
    return value;
}

static int64_t read_long(struct reader *reader)
{
    int8_t first = (int8_t)read_big_endian(reader, 1);
    if (first >= POSITIVE_BASE)
        return first;
    if (first >= NEGATIVE_BASE)
        return (int64_t)read_big_endian(reader, POSITIVE_BASE - first);
    return (int64_t)~read_big_endian(reader, NEGATIVE_BASE - first);
}

static int32_t read_int(struct reader *reader)
{
    int64_t value = read_long(reader);
    reader->failed |= value != (int32_t)value;
    return (int32_t)value;
}

static bytes read_text(struct reader *reader)
{
    return read_bytes(reader, read_int(reader), TEXT_MAX);
}

static ProtobufCMessage *if_read_whole(const struct reader *reader, ProtobufCMessage *message)
{
    return reader->failed || reader->rest.len > 0 ? NULL : message;
}

static uint8_t *write_big_endian(uint8_t *out, uint64_t value, int size)
{
    while (size-- > 0)
        *out++ = (uint8_t)(value >> (8 * size));
    return out;
}

static uint8_t *write_long(uint8_t *out, int64_t value)
{
    if (value >= POSITIVE_BASE && value <= INT8_MAX)
        return write_big_endian(out, value, 1);
    uint64_t magnitude = value < 0 ? ~value : value;
    int size = 8 - __builtin_clzll(magnitude) / 8;
    *out = (uint8_t)((value < 0 ? NEGATIVE_BASE : POSITIVE_BASE) - size);
    return write_big_endian(out + 1, magnitude, size);
}

ProtobufCMessage *writable_unpack_key(struct arena *arena, bytes packed)
{
    struct reader reader = {.rest = packed};
    Yarn__DelegationKey *key = ARENA_NEW(arena, Yarn__DelegationKey, YARN__DELEGATION_KEY__INIT);
    MESSAGE_SET(key, key_id, read_int(&reader));
    MESSAGE_SET(key, expiry_date, read_long(&reader));
    int32_t length = read_int(&reader);
    if (length != NO_KEY)
        MESSAGE_SET(key, key, read_bytes(&reader, length, KEY_MAX));
    return if_read_whole(&reader, &key->base);
}

bytes writable_pack_key(struct arena *arena, const ProtobufCMessage *message)
{
    const Yarn__DelegationKey *key = (const Yarn__DelegationKey *)message;
    uint8_t *packed = arena_alloc(arena, 3 * NUMBER_MAX + key->key.len);
    uint8_t *end = write_long(write_long(packed, key->key_id), key->expiry_date);
    end = write_long(end, key->has_key ? (int64_t)key->key.len : NO_KEY);
    if (key->has_key && key->key.len > 0)
        end = mempcpy(end, key->key.data, key->key.len);
    return bytes_of(packed, end - packed);
}

ProtobufCMessage *writable_unpack_sequence(struct arena *arena, bytes packed)
{
    struct reader reader = {.rest = packed};
    Yarn__TokenSequence *sequence = ARENA_NEW(arena, Yarn__TokenSequence, YARN__TOKEN_SEQUENCE__INIT);
    sequence->sequence_number = (int32_t)read_big_endian(&reader, 4);
    return if_read_whole(&reader, &sequence->base);
}

bytes writable_pack_sequence(struct arena *arena, const ProtobufCMessage *message)
{
    uint8_t *packed = arena_alloc(arena, 4);
    write_big_endian(packed, ((const Yarn__TokenSequence *)message)->sequence_number, 4);
    return bytes_of(packed, 4);
}

/* It opens with its version, 0, which no protobuf message can. */
bool writable_is_legacy_token(bytes packed)
{
    return packed.len > 0 && packed.data[0] == 0;
}

ProtobufCMessage *writable_unpack_legacy_token(struct arena *arena, bytes packed)
{
    struct reader reader = {.rest = packed};
    read_big_endian(&reader, 1); /* The version. */
    Yarn__YARNDelegationTokenIdentifier *identifier =
        ARENA_NEW(arena, Yarn__YARNDelegationTokenIdentifier, YARN__YARNDELEGATION_TOKEN_IDENTIFIER__INIT);
    MESSAGE_SET(identifier, owner, read_text(&reader));
    MESSAGE_SET(identifier, renewer, read_text(&reader));
    MESSAGE_SET(identifier, realuser, read_text(&reader));
    MESSAGE_SET(identifier, issuedate, read_long(&reader));
    MESSAGE_SET(identifier, maxdate, read_long(&reader));
    MESSAGE_SET(identifier, sequencenumber, read_int(&reader));
    MESSAGE_SET(identifier, masterkeyid, read_int(&reader));

    Yarn__RMDelegationTokenIdentifierData *token =
        ARENA_NEW(arena, Yarn__RMDelegationTokenIdentifierData, YARN__RMDELEGATION_TOKEN_IDENTIFIER_DATA__INIT);
    token->token_identifier = identifier;
    MESSAGE_SET(token, renewdate, (int64_t)read_big_endian(&reader, 8));
    return if_read_whole(&reader, &token->base);
}
