/* Bytes on the heap that outlive a call. Start from zeroed ones, and end with free on their data. */
#ifndef SCHEDULER_CLUSTER_KEPT_H
#define SCHEDULER_CLUSTER_KEPT_H

#include "base/arena.h"

/* Each replaces what was kept. */
void keep_bytes(bytes *kept, bytes value);
void keep_message(bytes *kept, const ProtobufCMessage *message);

/* Unpacks what keep_message packed. */
__attribute__((returns_nonnull)) void *kept_message(struct arena *arena, const ProtobufCMessageDescriptor *type,
                                                    bytes kept);

#endif
