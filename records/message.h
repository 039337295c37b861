/* Any protobuf-c message of records/, handled through its descriptor. */
#ifndef RECORDS_MESSAGE_H
#define RECORDS_MESSAGE_H

#include "base/arena.h"

/* Sets an optional field and marks it present. */
#define MESSAGE_SET(message, field, ...) ((message)->has_##field = true, (message)->field = (__VA_ARGS__))
/* The same for bytes, unless they have no data, which stands for Java's null. */
#define MESSAGE_SET_IF_GIVEN(message, field, given)                                                                    \
    ((given).data == NULL ? (void)0 : (void)MESSAGE_SET(message, field, given))

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type);
/* Shares no memory with the original, and keeps its unknown fields. NULL gives NULL. */
void *message_copy(struct arena *arena, const void *original);

/* How many values a field holds; 0 if it is absent. */
size_t field_count(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);
/* Where one of them lies. That of a nested message is a pointer to it. */
void *field_value(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, size_t index);
/* Marks one more value present and returns where to put it. A repeated field must have been filled by this call. */
void *field_add(struct arena *arena, ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);
void field_clear(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);

#endif
