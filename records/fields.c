#include "records/fields.h"

#include "records/apps.pb-c.h"
#include "records/attempts.pb-c.h"
#include "records/message.h"

enum trait { SECRET = 1, BINARY = 2 };

static const struct {
    const ProtobufCMessageDescriptor *type;
    const char *field;
    unsigned traits;
} special_fields[] = {
    {&yarn__application_attempt_state_data__descriptor, "app_attempt_tokens", SECRET | BINARY},
    {&yarn__container_launch_context__descriptor, "tokens", SECRET | BINARY},
    {&yarn__container_launch_context__descriptor, "service_data", SECRET},
    {&yarn__delegation_key__descriptor, "key", SECRET | BINARY},
    {&yarn__master_key__descriptor, "bytes", SECRET | BINARY},
    {&yarn__proxy_key__descriptor, "private_key", SECRET | BINARY},
    {&yarn__rpccaller_context__descriptor, "signature", SECRET | BINARY},

    /* Users put passwords in these. */
    {&yarn__container_launch_context__descriptor, "environment", SECRET},
    {&yarn__container_launch_context__descriptor, "command", SECRET},
    {&yarn__container_launch_context__descriptor, "tokens_conf", SECRET | BINARY},
    {&yarn__url__descriptor, "userInfo", SECRET},

    {&yarn__proxy_certificate__descriptor, "certificate", BINARY},
    {&yarn__string_bytes_map__descriptor, "value", BINARY},
    {&yarn__token__descriptor, "identifier", BINARY},
    {&yarn__token__descriptor, "password", BINARY},
};

static bool has_trait(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *field, enum trait trait)
{
    for (size_t i = 0; i < COUNT_OF(special_fields); i++)
        if (special_fields[i].type == type && strcmp(special_fields[i].field, field->name) == 0)
            return (special_fields[i].traits & trait) != 0;
    return false;
}

bool field_is_secret(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *field)
{
    /* A token goes whole, as it would not parse without its password. */
    return field->descriptor == &yarn__token__descriptor || has_trait(type, field, SECRET);
}

bool field_is_binary(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *field)
{
    return has_trait(type, field, BINARY);
}

void fields_redact(ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    message->n_unknown_fields = 0;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (field_is_secret(type, field))
            field_clear(message, field);
        for (size_t i = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && i < field_count(message, field); i++)
            fields_redact(*(ProtobufCMessage **)field_value(message, field, i));
    }
}
