/* Protobuf read in place, for what protobuf-c cannot do: refuse all that Java refuses, say where the fault lies, and
 * pass over a field without copying it. */
#ifndef RECORDS_WIRE_H
#define RECORDS_WIRE_H

#include "base/arena.h"
#include "base/error.h"

struct wire_field {
    uint32_t number;
    ProtobufCWireType type;
    uint64_t varint; /* The value, or the length of `content`. */
    bytes content;   /* Empty in a varint field. */
    bytes whole;     /* From the tag on. */
};

/* Takes a field off the front of `rest`. False, with `rest` as it was, at the end or at what is not a field. */
bool wire_next(bytes *rest, struct wire_field *out);

/* Succeeds only if both Java and arena_unpack can read `packed` as such a message. */
enum bobbin_code wire_check(const ProtobufCMessageDescriptor *type, bytes packed, struct arena *arena,
                            struct bobbin_error *error);

#endif
