#include "records/secrets.h"

#include "records/apps.pb-c.h"
#include "records/attempts.pb-c.h"
#include "records/message.h"

static const struct {
    const ProtobufCMessageDescriptor *type;
    const char *field;
} secrets[] = {
    {&yarn__application_attempt_state_data__descriptor, "app_attempt_tokens"},
    {&yarn__container_launch_context__descriptor, "tokens"},
    {&yarn__container_launch_context__descriptor, "service_data"},
    {&yarn__delegation_key__descriptor, "key"},
    {&yarn__master_key__descriptor, "bytes"},
    {&yarn__proxy_key__descriptor, "private_key"},
    {&yarn__rpccaller_context__descriptor, "signature"},
    /* Users put passwords in these. */
    {&yarn__container_launch_context__descriptor, "environment"},
    {&yarn__container_launch_context__descriptor, "command"},
    {&yarn__container_launch_context__descriptor, "tokens_conf"},
    {&yarn__url__descriptor, "userInfo"},
};

bool field_is_secret(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *field)
{
    /* A token goes whole, as it would not parse without its password. */
    if (field->descriptor == &yarn__token__descriptor)
        return true;
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (secrets[i].type == type && strcmp(secrets[i].field, field->name) == 0)
            return true;
    return false;
}

void message_redact(ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    message->n_unknown_fields = 0;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (field_is_secret(type, field))
            field_clear(message, field);
        for (size_t i = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && i < field_count(message, field); i++)
            message_redact(*(ProtobufCMessage **)field_value(message, field, i));
    }
}
