#include "records/wire.h"

#include <assert.h>

enum {
    VARINT_MAX = 10,
    VARINT32_MAX = 5,
    /* More than protobuf-c spends on a field, apart from its content. */
    FIELD_OVERHEAD = 112,
    /* A message that unpacks to no more than these is well inside the budget of arena_unpack. */
    MODEST_BASE = 32 << 10,
    MODEST_FACTOR = 24,
    MODEST_MAX = 256 << 20,
};

static inline bool take_varint(bytes *rest, size_t longest, uint64_t *out)
{
    uint64_t value = 0;
    for (size_t i = 0; i < rest->len && i < longest; i++) {
        value |= (uint64_t)(rest->data[i] & 0x7f) << (7 * i);
        if (rest->data[i] < 0x80) {
            *rest = bytes_of(rest->data + i + 1, rest->len - i - 1);
            *out = value;
            return true;
        }
    }
    return false;
}

static inline bool take_content(bytes *rest, uint64_t length, bytes *out)
{
    if (length > rest->len)
        return false;
    *out = bytes_of(rest->data, length);
    *rest = bytes_of(rest->data + length, rest->len - length);
    return true;
}

__attribute__((always_inline)) static inline bool take_value(bytes *rest, struct wire_field *field)
{
    switch (field->type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return take_varint(rest, VARINT_MAX, &field->varint);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return take_varint(rest, VARINT32_MAX, &field->varint) && take_content(rest, field->varint, &field->content);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return take_content(rest, 8, &field->content);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return take_content(rest, 4, &field->content);
    default:
        return false;
    }
}

/* Forced inline, which keeps `out` in registers while a record is checked. */
__attribute__((always_inline)) static inline bool take_field(bytes *rest, struct wire_field *out)
{
    bytes after = *rest;
    uint64_t tag;
    if (!take_varint(&after, VARINT32_MAX, &tag) || tag >> 3 == 0 || tag > UINT32_MAX)
        return false;
    *out = (struct wire_field){.number = tag >> 3, .type = tag & 7};
    if (!take_value(&after, out))
        return false;
    out->whole = bytes_of(rest->data, rest->len - after.len);
    *rest = after;
    return true;
}

bool wire_next(bytes *rest, struct wire_field *out)
{
    return take_field(rest, out);
}

static bool is_packed_varints(bytes content)
{
    for (uint64_t ignored; take_varint(&content, VARINT_MAX, &ignored);)
        continue;
    return content.len == 0;
}

static bool has_declared_type(const struct wire_field *field, const ProtobufCFieldDescriptor *declared)
{
    if (declared->type == PROTOBUF_C_TYPE_BYTES || declared->type == PROTOBUF_C_TYPE_MESSAGE)
        return field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    if (declared->label == PROTOBUF_C_LABEL_REPEATED && field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return is_packed_varints(field->content);
    return field->type == PROTOBUF_C_WIRE_TYPE_VARINT; /* No record holds a number of fixed width. */
}

struct walk {
    size_t overhead; /* A bound on what unpacking takes beyond the bytes themselves, unless it `merges`. */
    bool merges;
    struct bobbin_error *error;
};

static enum bobbin_code check_required(const ProtobufCMessageDescriptor *type, uint64_t seen, struct walk *walk)
{
    for (unsigned i = 0; i < type->n_fields; i++)
        if (type->fields[i].label == PROTOBUF_C_LABEL_REQUIRED && (seen >> i & 1) == 0)
            return error_set(walk->error, BOBBIN_MALFORMED, "%s lacks its %s", type->short_name, type->fields[i].name);
    return BOBBIN_OK;
}

/* No record's type contains itself, which bounds the depth. */
static enum bobbin_code check_message(const ProtobufCMessageDescriptor *type, bytes rest, struct walk *walk)
{
    uint64_t seen = 0;
    walk->overhead += type->sizeof_message;
    for (struct wire_field field; take_field(&rest, &field);) {
        walk->overhead += FIELD_OVERHEAD;
        uint32_t index = field.number - 1;
        if (index >= type->n_fields)
            continue;
        const ProtobufCFieldDescriptor *declared = &type->fields[index];
        assert(declared->id == field.number && index < 64); /* Hadoop numbers its fields without gaps. */
        if (!has_declared_type(&field, declared))
            return error_set(walk->error, BOBBIN_MALFORMED, "%s.%s has the wrong wire type", type->short_name,
                             declared->name);
        if (declared->type == PROTOBUF_C_TYPE_MESSAGE) {
            walk->merges |= declared->label != PROTOBUF_C_LABEL_REPEATED && (seen >> index & 1) != 0;
            if (check_message(declared->descriptor, field.content, walk) != BOBBIN_OK)
                return BOBBIN_MALFORMED;
        }
        seen |= UINT64_C(1) << index;
    }
    if (rest.len > 0)
        return error_set(walk->error, BOBBIN_MALFORMED, "%s is cut short or is not protobuf", type->short_name);
    return check_required(type, seen, walk);
}

enum bobbin_code wire_check(const ProtobufCMessageDescriptor *type, bytes packed, struct arena *arena,
                            struct bobbin_error *error)
{
    struct walk walk = {.error = error};
    if (check_message(type, packed, &walk) != BOBBIN_OK)
        return BOBBIN_MALFORMED;
    bool modest =
        !walk.merges && walk.overhead <= MODEST_BASE + packed.len * MODEST_FACTOR && walk.overhead <= MODEST_MAX;
    if (!modest && arena_unpack(arena, type, packed) == NULL)
        return error_set(error, BOBBIN_MALFORMED, "%s would take too much memory to unpack", type->short_name);
    return BOBBIN_OK;
}
