/* Any message of records/ as JSON, by its descriptor. docs/records.md gives the form. */
#ifndef RECORDS_MESSAGE_JSON_H
#define RECORDS_MESSAGE_JSON_H

#include "base/arena.h"
#include "base/error.h"

#include <jansson.h>

#define JSON_REDACTED "<redacted>"
#define JSON_UNKNOWN_FIELDS "unknown_fields"
#define JSON_BASE64 "base64"

/* Returns an object that the caller owns. `scratch` holds nothing that it needs. */
json_t *message_to_json(const ProtobufCMessage *message, bool show_secrets, struct arena *scratch);

/* The result lives in `arena`. An error names a place in the object, and never a value. */
enum bobbin_code message_from_json(const ProtobufCMessageDescriptor *type, json_t *object, struct arena *arena,
                                   ProtobufCMessage **out, struct bobbin_error *error);

/* Whether a key is this name, whatever its letter case and underscores. */
bool json_key_is(bytes key, const char *name);
/* Borrows the content of a JSON string. */
bytes json_string_bytes(const json_t *string);

/* Words a mistake in JSON without quoting it. */
enum bobbin_code json_syntax_error(const json_error_t *mistake, int first_line, const char *advice,
                                   struct bobbin_error *error);

#endif
