#include "scheduler/cluster/kept.h"

#include "records/message.h"

#include <stdlib.h>

static void replace(bytes *kept, bytes copy)
{
    free(kept->data);
    *kept = copy;
}

void keep_bytes(bytes *kept, bytes value)
{
    if (bytes_equal(*kept, value))
        return;
    replace(kept, bytes_of(value.len == 0 ? NULL : memcpy(must(malloc(value.len)), value.data, value.len), value.len));
}

void keep_message(bytes *kept, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t *packed = size == 0 ? NULL : must(malloc(size));
    replace(kept, bytes_of(packed, size == 0 ? 0 : protobuf_c_message_pack(message, packed)));
}

void *kept_message(struct arena *arena, const ProtobufCMessageDescriptor *type, bytes kept)
{
    return kept.len == 0 ? message_new(arena, type) : must(arena_unpack(arena, type, kept));
}
