/* What descriptors do not say about a field. Redaction and JSON both ask here. */
#ifndef RECORDS_FIELDS_H
#define RECORDS_FIELDS_H

#include "base/bytes.h"

bool field_is_secret(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *field);
/* Whether a field of type bytes holds something other than text. */
bool field_is_binary(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *field);

/* Clears every secret, and every unknown field, since a newer Hadoop may keep a secret there. */
void fields_redact(ProtobufCMessage *message);

#endif
