/* Hadoop's names for the values of an enum: those of the .proto file, without the prefix that all of them share. */
#ifndef RPC_REST_NAMES_H
#define RPC_REST_NAMES_H

#include "base/bytes.h"

const char *name_of(const ProtobufCEnumDescriptor *type, int value); /* Empty if it has none. */
int value_named(const ProtobufCEnumDescriptor *type, bytes name);    /* In any letter case; -1 if there is none. */

#endif
