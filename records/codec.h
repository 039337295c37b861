/* Between a record's stored bytes and a message, for every kind, whether or not it is stored as protobuf. */
#ifndef RECORDS_CODEC_H
#define RECORDS_CODEC_H

#include "records/record.h"

/* NULL if there is no such kind. */
const ProtobufCMessageDescriptor *record_type(enum bobbin_kind kind);
/* Whether `value`, as a record of this kind, is meant to be protobuf. */
bool record_is_protobuf(enum bobbin_kind kind, bytes value);

/* Checks less than record_inspect, so it also takes what record_redact made. The result may borrow from `value`. */
enum bobbin_code record_unpack(enum bobbin_kind kind, bytes value, struct arena *arena, ProtobufCMessage **out,
                               struct bobbin_error *error);
bytes record_pack(enum bobbin_kind kind, const ProtobufCMessage *message, struct arena *arena);

#endif
