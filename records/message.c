#include "records/message.h"

#include <assert.h>

#define MEMBER(type, message, offset) ((type *)((char *)(message) + (offset)))

static size_t value_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(ProtobufCMessage *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(bytes);
    case PROTOBUF_C_TYPE_INT64:
        return sizeof(int64_t);
    default:
        assert(field->type == PROTOBUF_C_TYPE_INT32 || field->type == PROTOBUF_C_TYPE_ENUM ||
               field->type == PROTOBUF_C_TYPE_BOOL || field->type == PROTOBUF_C_TYPE_FLOAT);
        return sizeof(int32_t);
    }
}

size_t field_count(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return *MEMBER(size_t, message, field->quantifier_offset);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING)
        return *MEMBER(void *, message, field->offset) != NULL;
    return field->label == PROTOBUF_C_LABEL_REQUIRED || *MEMBER(protobuf_c_boolean, message, field->quantifier_offset);
}

void *field_value(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, size_t index)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return *MEMBER(char *, message, field->offset) + index * value_size(field);
    return MEMBER(void, message, field->offset);
}

void *field_add(struct arena *arena, ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t *count = MEMBER(size_t, message, field->quantifier_offset);
        void **values = MEMBER(void *, message, field->offset);
        *values = arena_grow(arena, *values, *count, value_size(field));
        return field_value(message, field, (*count)++);
    }
    if (field->quantifier_offset != 0)
        *MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = true;
    return field_value(message, field, 0);
}

void field_clear(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    assert(field->label != PROTOBUF_C_LABEL_REQUIRED);
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        *MEMBER(size_t, message, field->quantifier_offset) = 0;
    else if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        *MEMBER(ProtobufCMessage *, message, field->offset) = NULL;
    else
        *MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = false;
}

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static void copy_value(struct arena *arena, const ProtobufCFieldDescriptor *field, void *to, const void *from)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        *(ProtobufCMessage **)to = message_copy(arena, *(ProtobufCMessage *const *)from);
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const bytes *content = from;
        *(bytes *)to = arena_bytes(arena, *content);
    } else {
        memcpy(to, from, value_size(field));
    }
}

void *message_copy(struct arena *arena, const void *original)
{
    const ProtobufCMessage *from = original;
    if (from == NULL)
        return NULL;
    ProtobufCMessage *copy = message_new(arena, from->descriptor);
    for (unsigned i = 0; i < from->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &from->descriptor->fields[i];
        for (size_t at = 0; at < field_count(from, field); at++)
            copy_value(arena, field, field_add(arena, copy, field), field_value(from, field, at));
    }
    for (unsigned i = 0; i < from->n_unknown_fields; i++) {
        ProtobufCMessageUnknownField unknown = from->unknown_fields[i];
        unknown.data = arena_copy(arena, unknown.data, unknown.len);
        ARENA_APPEND(arena, copy->unknown_fields, copy->n_unknown_fields, unknown);
    }
    return copy;
}
