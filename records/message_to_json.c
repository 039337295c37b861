#include "records/base64.h"
#include "records/common.pb-c.h"
#include "records/decimal.h"
#include "records/fields.h"
#include "records/ids.h"
#include "records/message.h"
#include "records/message_json.h"

#include <math.h>
#include <unistr.h>

/* Most JSON readers refuse a NUL, and ours would take the marker for a missing secret. */
static bool fits_a_string(bytes text)
{
    return text.len == 0 || (u8_check(text.data, text.len) == NULL && memchr(text.data, 0, text.len) == NULL &&
                             !bytes_equal(text, bytes_of_text(JSON_REDACTED)));
}

static json_t *write_text(bytes text, struct arena *scratch)
{
    if (fits_a_string(text))
        return json_stringn_nocheck(text.len == 0 ? "" : (const char *)text.data, text.len);
    return json_pack("{ss}", JSON_BASE64, base64_encode(scratch, text));
}

/* As a string, since many readers hold numbers as doubles. */
static json_t *write_int64(int64_t number)
{
    char text[sizeof "-9223372036854775808"];
    decimal_put(text, "", number, 1);
    return json_string_nocheck(text);
}

static json_t *write_enum(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    return value == NULL ? json_integer(number) : json_string_nocheck(value->name);
}

/* NULL unless the spelling says all that the message does. */
static json_t *write_id(const ProtobufCMessage *id, struct arena *scratch)
{
    bytes text = id_print(scratch, id);
    const ProtobufCMessage *again = id_parse(scratch, id->descriptor, text);
    if (again == NULL || !fits_a_string(text) || !bytes_equal(arena_pack(scratch, id), arena_pack(scratch, again)))
        return NULL;
    return write_text(text, scratch);
}

static json_t *write_nested(const ProtobufCMessage *message, bool show_secrets, struct arena *scratch)
{
    json_t *spelling = id_is_type(message->descriptor) ? write_id(message, scratch) : NULL;
    return spelling != NULL ? spelling : message_to_json(message, show_secrets, scratch);
}

static json_t *write_value(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, size_t index,
                           bool show_secrets, struct arena *scratch)
{
    const void *value = field_value(message, field, index);
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return write_nested(*(ProtobufCMessage *const *)value, show_secrets, scratch);
    case PROTOBUF_C_TYPE_BYTES:
        if (field_is_binary(message->descriptor, field))
            return json_string_nocheck(base64_encode(scratch, *(const bytes *)value));
        return write_text(*(const bytes *)value, scratch);
    case PROTOBUF_C_TYPE_STRING: /* Only the scheduler's reports have these. */
        return write_text(bytes_of_text(*(char *const *)value), scratch);
    case PROTOBUF_C_TYPE_ENUM:
        return write_enum(field->descriptor, *(const int *)value);
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(*(const protobuf_c_boolean *)value);
    case PROTOBUF_C_TYPE_FLOAT:
        return isfinite(*(const float *)value) ? json_real(*(const float *)value) : json_null();
    case PROTOBUF_C_TYPE_INT64:
        return write_int64(*(const int64_t *)value);
    default:
        return json_integer(*(const int32_t *)value);
    }
}

static json_t *write_field(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, bool show_secrets,
                           struct arena *scratch)
{
    if (!show_secrets && field_is_secret(message->descriptor, field))
        return json_string(JSON_REDACTED);
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return write_value(message, field, 0, show_secrets, scratch);
    json_t *array = json_array();
    for (size_t i = 0; i < field_count(message, field); i++)
        json_array_append_new(array, must(write_value(message, field, i, show_secrets, scratch)));
    return array;
}

static json_t *write_unknown_fields(const ProtobufCMessage *message, bool show_secrets, struct arena *scratch)
{
    Yarn__UnknownFields unknown = YARN__UNKNOWN_FIELDS__INIT;
    unknown.base.n_unknown_fields = message->n_unknown_fields;
    unknown.base.unknown_fields = message->unknown_fields;
    return json_string(show_secrets ? base64_encode(scratch, arena_pack(scratch, &unknown.base)) : JSON_REDACTED);
}

json_t *message_to_json(const ProtobufCMessage *message, bool show_secrets, struct arena *scratch)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    json_t *object = must(json_object());
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++)
        if (field_count(message, field) > 0)
            json_object_set_new_nocheck(object, field->name, must(write_field(message, field, show_secrets, scratch)));
    if (message->n_unknown_fields > 0)
        json_object_set_new(object, JSON_UNKNOWN_FIELDS, must(write_unknown_fields(message, show_secrets, scratch)));
    return object;
}
