#include "base/text.h"
#include "records/base64.h"
#include "records/common.pb-c.h"
#include "records/decimal.h"
#include "records/fields.h"
#include "records/ids.h"
#include "records/message.h"
#include "records/message_json.h"
#include "records/wire.h"

#include <float.h>
#include <math.h>

/* A place in the input. Each step down copies it, and the path is put together only for an error. */
struct place {
    const struct place *parent;
    const char *name; /* NULL for an item of an array. */
    size_t index;
    bool secret; /* Even a mistyped key here might be a password. */
    struct arena *arena;
    struct bobbin_error *error;
};

static struct place step_down(const struct place *parent, const char *name, size_t index)
{
    return (struct place){parent, name, index, parent->secret, parent->arena, parent->error};
}

static const char *path_to(const struct place *place)
{
    if (place->parent == NULL)
        return "";
    const char *above = path_to(place->parent);
    if (place->name == NULL)
        return arena_printf(place->arena, "%s[%zu]", above, place->index);
    return arena_printf(place->arena, "%s%s%s", above, *above == '\0' ? "" : ".", place->name);
}

static bool refuse(const struct place *place, const char *reason)
{
    error_format(place->error, BOBBIN_MALFORMED, "%s%s%s", path_to(place), place->parent == NULL ? "" : ": ", reason);
    return false;
}

static bool refuse_member(const struct place *place, const char *name, const char *reason)
{
    struct place member = step_down(place, name, 0);
    return refuse(&member, reason);
}

bytes json_string_bytes(const json_t *string)
{
    return bytes_of(json_string_value(string), json_string_length(string));
}

static char lower(int character)
{
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

bool json_key_is(bytes key, const char *name)
{
    for (size_t at = 0;; at++, name++) {
        while (at < key.len && (key.data[at] == '_' || key.data[at] == '-'))
            at++;
        while (*name == '_')
            name++;
        if (at == key.len || *name == '\0')
            return at == key.len && *name == '\0';
        if (lower(key.data[at]) != lower(*name))
            return false;
    }
}

static bool get_integer(const json_t *json, int64_t max, int64_t *out)
{
    if (json_is_string(json))
        return decimal_parse(json_string_bytes(json), max, out);
    /* Beyond 2^53 a real may have lost digits already. */
    double real = json_real_value(json);
    bool whole = json_is_real(json) && fabs(real) < 0x1p53 && real == (double)(int64_t)real;
    *out = whole ? (int64_t)real : json_integer_value(json);
    return (whole || json_is_integer(json)) && *out >= -max - 1 && *out <= max;
}

static bool read_int64(const json_t *json, const struct place *place, int64_t *out)
{
    return get_integer(json, INT64_MAX, out) || refuse(place, "expected a whole number that fits 64 bits");
}

static bool get_int32(const json_t *json, int32_t *out)
{
    int64_t number;
    if (!get_integer(json, INT32_MAX, &number))
        return false;
    *out = (int32_t)number;
    return true;
}

static bool read_float(const json_t *json, const struct place *place, float *out)
{
    if (!json_is_number(json) || fabs(json_number_value(json)) > FLT_MAX)
        return refuse(place, "expected a number that fits a float");
    *out = (float)json_number_value(json);
    return true;
}

static bool read_bool(const json_t *json, const struct place *place, protobuf_c_boolean *out)
{
    *out = json_is_true(json);
    return json_is_boolean(json) || refuse(place, "expected true or false");
}

/* The length of a prefix such as "RMAPP_" that all the names share, and that Hadoop's logs leave off. */
static size_t shared_prefix(const ProtobufCEnumDescriptor *type)
{
    const char *first = type->values[0].name, *underscore = strchr(first, '_');
    size_t length = underscore == NULL ? 0 : underscore - first + 1;
    for (unsigned i = 1; i < type->n_values; i++)
        if (strncmp(type->values[i].name, first, length) != 0)
            return 0;
    return length;
}

static bool read_enum(const json_t *json, const ProtobufCEnumDescriptor *type, const struct place *place, int32_t *out)
{
    if (get_int32(json, out))
        return true;
    bytes name = json_string_bytes(json);
    for (const ProtobufCEnumValue *value = type->values; value < type->values + type->n_values; value++) {
        *out = value->value;
        if (json_key_is(name, value->name) || json_key_is(name, value->name + shared_prefix(type)))
            return true;
    }
    const char *reason = "expected one of";
    for (unsigned i = 0; i < type->n_values; i++)
        reason = arena_printf(place->arena, "%s%s %s", reason, i == 0 ? "" : ",", type->values[i].name);
    return refuse(place, reason);
}

static bool read_base64(const json_t *json, const struct place *place, bytes *out)
{
    return (json_is_string(json) && base64_decode(place->arena, json_string_bytes(json), out)) ||
           refuse(place, "expected a string of base64");
}

static bytes copy_string(const json_t *string, struct arena *arena)
{
    return bytes_of(arena_text(arena, json_string_bytes(string)), json_string_length(string));
}

static bool read_text(const json_t *json, const struct place *place, bytes *out)
{
    if (json_object_size(json) == 1 && json_object_get(json, JSON_BASE64) != NULL)
        return read_base64(json_object_get(json, JSON_BASE64), place, out);
    *out = copy_string(json, place->arena);
    return json_is_string(json) || refuse(place, "expected a string");
}

static bool read_message(json_t *json, const ProtobufCMessageDescriptor *type, const struct place *place,
                         ProtobufCMessage **out);

static bool read_value(json_t *json, ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                       const struct place *place)
{
    void *value = field_add(place->arena, message, field);
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return read_message(json, field->descriptor, place, value);
    case PROTOBUF_C_TYPE_BYTES:
        return (field_is_binary(message->descriptor, field) ? read_base64 : read_text)(json, place, value);
    case PROTOBUF_C_TYPE_ENUM:
        return read_enum(json, field->descriptor, place, value);
    case PROTOBUF_C_TYPE_BOOL:
        return read_bool(json, place, value);
    case PROTOBUF_C_TYPE_FLOAT:
        return read_float(json, place, value);
    case PROTOBUF_C_TYPE_INT64:
        return read_int64(json, place, value);
    default:
        return get_int32(json, value) || refuse(place, "expected a whole number that fits 32 bits");
    }
}

static bool check_not_redacted(const json_t *json, const struct place *place)
{
    return !bytes_equal(json_string_bytes(json), bytes_of_text(JSON_REDACTED)) ||
           refuse(place, "is redacted; get the record again with its secrets shown");
}

static bool read_field(json_t *json, ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                       const struct place *parent)
{
    struct place place = step_down(parent, field->name, 0);
    place.secret |= field_is_secret(message->descriptor, field);
    if (place.secret && !check_not_redacted(json, &place))
        return false;
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return read_value(json, message, field, &place);
    for (size_t i = 0; i < json_array_size(json); i++) {
        struct place item = step_down(&place, NULL, i);
        if (!read_value(json_array_get(json, i), message, field, &item))
            return false;
    }
    return json_is_array(json) || refuse(&place, "expected an array");
}

static bool are_all_unknown(const ProtobufCMessageDescriptor *type, bytes packed)
{
    for (struct wire_field field; wire_next(&packed, &field);)
        if (protobuf_c_message_descriptor_get_field(type, field.number) != NULL)
            return false;
    return packed.len == 0;
}

static bool read_unknown_fields(const json_t *json, ProtobufCMessage *message, const struct place *parent)
{
    struct place place = step_down(parent, JSON_UNKNOWN_FIELDS, 0);
    bytes packed = {0};
    if (!check_not_redacted(json, &place) || !read_base64(json, &place, &packed))
        return false;
    const ProtobufCMessage *unknown = arena_unpack(place.arena, &yarn__unknown_fields__descriptor, packed);
    if (unknown == NULL || !are_all_unknown(message->descriptor, packed))
        return refuse(&place, "expected protobuf fields that the message does not declare");
    message->n_unknown_fields = unknown->n_unknown_fields;
    message->unknown_fields = unknown->unknown_fields;
    return true;
}

/* The members of an object are numbered as the type's fields are, and its unknown fields come after those. */
static const char *member_name(const ProtobufCMessageDescriptor *type, unsigned index)
{
    return index < type->n_fields ? type->fields[index].name : JSON_UNKNOWN_FIELDS;
}

static bool sort_members(json_t *object, const ProtobufCMessageDescriptor *type, const struct place *place,
                         json_t **members)
{
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        bytes key = bytes_of(json_object_iter_key(at), json_object_iter_key_len(at));
        unsigned index = 0;
        while (index <= type->n_fields && !json_key_is(key, member_name(type, index)))
            index++;
        if (index > type->n_fields)
            return refuse_member(place, place->secret ? JSON_REDACTED : TEXT_SHOWN(key),
                                 arena_printf(place->arena, "%s has no such field", type->short_name));
        if (members[index] != NULL)
            return refuse_member(place, member_name(type, index), "is given twice");
        members[index] = json_object_iter_value(at);
    }
    return true;
}

static bool is_given(const json_t *member)
{
    return member != NULL && !json_is_null(member);
}

static bool read_object(json_t *object, ProtobufCMessage *message, const struct place *place)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    size_t size = (type->n_fields + 1) * sizeof(json_t *);
    json_t **members = memset(arena_alloc(place->arena, size), 0, size);
    if (!sort_members(object, type, place, members))
        return false;
    for (unsigned i = 0; i < type->n_fields; i++) {
        if (!is_given(members[i]) && type->fields[i].label == PROTOBUF_C_LABEL_REQUIRED)
            return refuse_member(place, type->fields[i].name, "is missing");
        if (is_given(members[i]) && !read_field(members[i], message, &type->fields[i], place))
            return false;
    }
    return !is_given(members[type->n_fields]) || read_unknown_fields(members[type->n_fields], message, place);
}

static bool read_message(json_t *json, const ProtobufCMessageDescriptor *type, const struct place *place,
                         ProtobufCMessage **out)
{
    if (json_is_string(json) && id_is_type(type)) {
        *out = id_parse(place->arena, type, copy_string(json, place->arena));
        return *out != NULL || refuse(place, arena_printf(place->arena, "is not a valid %s", type->short_name));
    }
    *out = message_new(place->arena, type);
    return json_is_object(json) ? read_object(json, *out, place) : refuse(place, "expected an object");
}

enum bobbin_code message_from_json(const ProtobufCMessageDescriptor *type, json_t *object, struct arena *arena,
                                   ProtobufCMessage **out, struct bobbin_error *error)
{
    struct place root = {.arena = arena, .error = error};
    return read_message(object, type, &root, out) ? BOBBIN_OK : BOBBIN_MALFORMED;
}

/* Jansson quotes the text near a mistake, which could be a secret. */
enum bobbin_code json_syntax_error(const json_error_t *mistake, int first_line, const char *advice,
                                   struct bobbin_error *error)
{
    const char *quotation = strstr(mistake->text, " near ");
    int length = (int)(quotation == NULL ? strlen(mistake->text) : (size_t)(quotation - mistake->text));
    return error_set(error, BOBBIN_MALFORMED, "line %d is not JSON in UTF-8 (%.*s)%s", first_line + mistake->line - 1,
                     length, mistake->text, advice);
}
