#include "rpc/rest/names.h"

#include <strings.h>

static size_t prefix_length(const ProtobufCEnumDescriptor *type)
{
    const char *first = type->values[0].name, *end = strchr(first, '_');
    return end == NULL ? 0 : (size_t)(end + 1 - first);
}

const char *name_of(const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *found = protobuf_c_enum_descriptor_get_value(type, value);
    return found == NULL ? "" : found->name + prefix_length(type);
}

int value_named(const ProtobufCEnumDescriptor *type, bytes name)
{
    for (const ProtobufCEnumValue *value = type->values; value < type->values + type->n_values; value++) {
        const char *own = value->name + prefix_length(type);
        if (strlen(own) == name.len && strncasecmp(own, (const char *)name.data, name.len) == 0)
            return value->value;
    }
    return -1;
}
