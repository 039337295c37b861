/* Which fields are secret. Redaction and JSON both ask here. */
#ifndef RECORDS_SECRETS_H
#define RECORDS_SECRETS_H

#include "base/bytes.h"

bool field_is_secret(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *field);

/* Clears every secret, and every unknown field, since a newer Hadoop may keep a secret there. */
void message_redact(ProtobufCMessage *message);

#endif
