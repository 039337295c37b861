#include "rpc/client/plain.h"

#include "base/text.h"
#include "records/resources.h"

static enum bobbin_code check_id(const void *parsed, const char *text, const char *example, struct bobbin_error *error)
{
    if (parsed != NULL)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_MALFORMED, "\"%s\" is not an id like %s", TEXT_SHOWN(bytes_of_text(text)), example);
}

enum bobbin_code app_id_from_text(struct arena *arena, const char *text, Yarn__ApplicationId **out,
                                  struct bobbin_error *error)
{
    *out = id_parse(arena, &yarn__application_id__descriptor, bytes_of_text(text));
    return check_id(*out, text, "application_1700000000000_0007", error);
}

enum bobbin_code attempt_id_from_text(struct arena *arena, const char *text, Yarn__ApplicationAttemptId **out,
                                      struct bobbin_error *error)
{
    *out = id_parse(arena, &yarn__application_attempt_id__descriptor, bytes_of_text(text));
    return check_id(*out, text, "appattempt_1700000000000_0007_000001", error);
}

enum bobbin_code container_id_from_text(struct arena *arena, const char *text, Yarn__ContainerId **out,
                                        struct bobbin_error *error)
{
    *out = id_parse(arena, &yarn__container_id__descriptor, bytes_of_text(text));
    return check_id(*out, text, "container_1700000000000_0007_01_000005", error);
}

enum bobbin_code reservation_id_from_text(struct arena *arena, const char *text, Yarn__ReservationId **out,
                                          struct bobbin_error *error)
{
    *out = id_parse(arena, &yarn__reservation_id__descriptor, bytes_of_text(text));
    return check_id(*out, text, "reservation_1700000000000_0007", error);
}

enum bobbin_code node_id_from_text(struct arena *arena, const char *text, Yarn__NodeId **out,
                                   struct bobbin_error *error)
{
    *out = id_parse(arena, &yarn__node_id__descriptor, bytes_of_text(text));
    return check_id(*out, text, "host:8041", error);
}

void texts_append(struct arena *arena, const char *const *texts, bytes **field, size_t *count)
{
    for (; texts != NULL && *texts != NULL; texts++)
        ARENA_APPEND(arena, *field, *count, bytes_of_text(*texts));
}

Yarn__Resource *resource_from_plain(struct arena *arena, struct bobbin_resource resource)
{
    Yarn__Resource *message = resource_new(arena, resource.memory_mb, resource.vcores);
    for (size_t i = 0; i < resource.custom_count; i++) {
        const struct bobbin_amount *amount = &resource.custom[i];
        Yarn__ResourceInformation *part = message_new(arena, &yarn__resource_information__descriptor);
        part->key = bytes_of_text(amount->name == NULL ? "" : amount->name);
        MESSAGE_SET(part, value, amount->value);
        MESSAGE_SET_TEXT(part, units, amount->units);
        ARENA_APPEND(arena, message->resource_value_map, message->n_resource_value_map, part);
    }
    return message;
}

const char *plain_id(struct arena *arena, const void *id)
{
    return id == NULL ? "" : (const char *)id_print(arena, id).data;
}

const char *const *plain_ids(struct arena *arena, void *const *ids, size_t count)
{
    const char **plain = arena_alloc(arena, (count + 1) * sizeof *plain);
    for (size_t i = 0; i < count; i++)
        plain[i] = plain_id(arena, ids[i]);
    plain[count] = NULL;
    return plain;
}

const char *const *plain_texts(struct arena *arena, const bytes *texts, size_t count)
{
    const char **plain = arena_alloc(arena, (count + 1) * sizeof *plain);
    for (size_t i = 0; i < count; i++)
        plain[i] = arena_text(arena, texts[i]);
    plain[count] = NULL;
    return plain;
}

const char *plain_enum(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    if (value == NULL)
        return "UNKNOWN";
    bool prefixed = type != &yarn__yarn_application_state__descriptor;
    return prefixed ? strchr(value->name, '_') + 1 : value->name;
}

struct bobbin_resource plain_resource(struct arena *arena, const Yarn__Resource *resource)
{
    if (resource == NULL)
        return (struct bobbin_resource){0};
    struct bobbin_amount *custom = NULL;
    size_t count = 0;
    for (size_t i = 0; i < resource->n_resource_value_map; i++) {
        const Yarn__ResourceInformation *part = resource->resource_value_map[i];
        if (bytes_equal(part->key, bytes_of_text("memory-mb")) || bytes_equal(part->key, bytes_of_text("vcores")))
            continue;
        struct bobbin_amount amount = {arena_text(arena, part->key), part->value, arena_text(arena, part->units)};
        ARENA_APPEND(arena, custom, count, amount);
    }
    return (struct bobbin_resource){resource->memory, resource->virtual_cores, custom, count};
}

struct bobbin_container plain_container(struct arena *arena, const Yarn__Container *container)
{
    static const Yarn__Container none = YARN__CONTAINER__INIT;
    container = container == NULL ? &none : container;
    return (struct bobbin_container){
        .id = plain_id(arena, container->id),
        .attempt = plain_id(arena, container->id == NULL ? NULL : container->id->app_attempt_id),
        .node = plain_id(arena, container->nodeid),
        .size = plain_resource(arena, container->resource),
        .priority = container->priority == NULL ? 0 : container->priority->priority,
        .request_id = container->allocation_request_id,
        .tags = plain_texts(arena, container->allocation_tags, container->n_allocation_tags),
        .label = "",
        .diagnostics = "",
    };
}
