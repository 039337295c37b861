#include "tools/shared/columns.h"

#include "rpc/client/plain.h"

#include <inttypes.h>
#include <time.h>

static const char *format_time(int64_t milliseconds, struct arena *arena)
{
    enum { SIZE = 40 };
    struct tm parts;
    char *text = arena_alloc(arena, SIZE);
    bool valid = milliseconds > 0 && gmtime_r(&(time_t){milliseconds / 1000}, &parts) != NULL;
    return valid && strftime(text, SIZE, "%FT%TZ", &parts) > 0 ? text : "-";
}

static const char *format_number(const ProtobufCFieldDescriptor *field, const void *value, enum style style,
                                 struct arena *arena)
{
    int64_t number = field->type == PROTOBUF_C_TYPE_INT64 ? *(const int64_t *)value : *(const int32_t *)value;
    if (style == AMOUNT && number < 0)
        return "-";
    if (style != STATE)
        return style == TIME ? format_time(number, arena) : arena_printf(arena, "%" PRId64, number);
    bool known = protobuf_c_enum_descriptor_get_value(field->descriptor, (int)number) != NULL;
    return known ? plain_enum(field->descriptor, (int)number) : "live";
}

bytes column_format(const ProtobufCFieldDescriptor *field, const void *value, enum style style, struct arena *arena)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return *(const bytes *)value;
    case PROTOBUF_C_TYPE_STRING:
        return bytes_of_text(*(char *const *)value);
    case PROTOBUF_C_TYPE_BOOL:
        return bytes_of_text(*(const protobuf_c_boolean *)value ? "yes" : "no");
    case PROTOBUF_C_TYPE_FLOAT:
        return bytes_of_text(arena_printf(arena, "%.1f%%", *(const float *)value * (style == FRACTION ? 100.0 : 1.0)));
    case PROTOBUF_C_TYPE_MESSAGE:
        return id_print(arena, *(ProtobufCMessage *const *)value);
    default:
        return bytes_of_text(format_number(field, value, style, arena));
    }
}

const void *column_find(const ProtobufCMessage *message, const char *const *path,
                        const ProtobufCFieldDescriptor **field)
{
    for (; *path != NULL; path++) {
        *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, *path);
        if (field_count(message, *field) == 0)
            break;
        const void *value = field_value(message, *field, 0);
        if (path[1] == NULL)
            return value;
        message = *(ProtobufCMessage *const *)value;
    }
    return NULL;
}

bytes column_cell(const struct column *column, const ProtobufCMessage *message, struct arena *arena)
{
    const ProtobufCFieldDescriptor *field;
    const void *value = column_find(message, column->path, &field);
    if (value == NULL)
        return bytes_of_text(column->style == STATE ? "live" : "-");
    return column_format(field, value, column->style, arena);
}
