/* The records that Hadoop writes as a Writable rather than as protobuf.
 * Unpacking gives NULL unless `packed` is exactly one such record, and the result borrows from it. */
#ifndef RECORDS_WRITABLE_H
#define RECORDS_WRITABLE_H

#include "base/arena.h"

/* A Yarn__DelegationKey. */
ProtobufCMessage *writable_unpack_key(struct arena *arena, bytes packed);
bytes writable_pack_key(struct arena *arena, const ProtobufCMessage *message);

/* A Yarn__TokenSequence. */
ProtobufCMessage *writable_unpack_sequence(struct arena *arena, bytes packed);
bytes writable_pack_sequence(struct arena *arena, const ProtobufCMessage *message);

/* A Yarn__RMDelegationTokenIdentifierData, from the form that old releases wrote. */
bool writable_is_legacy_token(bytes packed);
ProtobufCMessage *writable_unpack_legacy_token(struct arena *arena, bytes packed);

#endif
