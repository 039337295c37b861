#include "rpc/rest/resource_info.h"

/* Resources make up most of a list of nodes or apps, so they are written in one go. These are the pieces between
 * their numbers. Each but the first begins by closing one. */
struct pieces {
    const char *memory, *vcores, *memory_entry, *vcores_entry, *custom_entry, *custom_value, *end;
};

#define ENTRY(Q, NONE)                                                                                                 \
    "{\"attributes\":" NONE ",\"maximumAllocation\":" Q "9223372036854775807" Q ",\"minimumAllocation\":" Q "0" Q      \
    ",\"resourceType\":\"COUNTABLE\",\"name\":"
#define PIECES(Q, NONE)                                                                                                \
    {                                                                                                                  \
        .memory = "{\"memory\":" Q, .vcores = Q ",\"vCores\":" Q,                                                      \
        .memory_entry = Q ",\"resourceInformations\":{\"resourceInformation\":[" ENTRY(                                \
            Q, NONE) "\"memory-mb\",\"units\":\"Mi\",\"value\":" Q,                                                    \
        .vcores_entry = Q "}," ENTRY(Q, NONE) "\"vcores\",\"units\":\"\",\"value\":" Q,                                \
        .custom_entry = Q "}," ENTRY(Q, NONE), .custom_value = ",\"value\":" Q, .end = Q "}]}}",                       \
    }

static const struct pieces as_numbers = PIECES("", "{}"), as_text = PIECES("\"", "null");

static void add_number(struct body *body, const char *before, int64_t number)
{
    body_append(body, bytes_of_text(before));
    body_append_integer(body, number);
}

static void add_text(struct body *body, const char *before, bytes text)
{
    body_append(body, bytes_of_text(before));
    body_append_string(body, text);
}

/* `times` is 1, or 0 for none of the same types. A record from Java lists the standard types again. */
static void put_pieces(struct body *body, const char *key, const struct pieces *pieces, const Yarn__Resource *resource,
                       int times)
{
    put_own_json(body, key);
    add_number(body, pieces->memory, times * resource->memory);
    add_number(body, pieces->vcores, times * (int64_t)resource->virtual_cores);
    add_number(body, pieces->memory_entry, times * resource->memory);
    add_number(body, pieces->vcores_entry, times * (int64_t)resource->virtual_cores);
    for (size_t i = 0; i < resource->n_resource_value_map; i++) {
        const Yarn__ResourceInformation *type = resource->resource_value_map[i];
        if (bytes_equal(type->key, bytes_of_text("memory-mb")) || bytes_equal(type->key, bytes_of_text("vcores")))
            continue;
        add_text(body, pieces->custom_entry, type->key);
        add_text(body, ",\"units\":", type->units);
        add_number(body, pieces->custom_value, times * type->value);
    }
    body_append(body, bytes_of_text(pieces->end));
}

void put_resource(struct body *body, const char *key, const Yarn__Resource *resource)
{
    if (resource != NULL)
        put_pieces(body, key, &as_numbers, resource, 1);
}

void put_resource_as_text(struct body *body, const char *key, const Yarn__Resource *resource)
{
    if (resource != NULL)
        put_pieces(body, key, &as_text, resource, 1);
}

static void put_or_zero(struct body *body, const char *key, const Yarn__Resource *resource, const Yarn__Resource *like)
{
    put_pieces(body, key, &as_numbers, resource != NULL ? resource : like, resource != NULL);
}

void put_partition_usage(struct body *body, struct partition_usage usage)
{
    put_object(body, NULL);
    put_text(body, "partitionName", usage.partition);
    put_resource(body, "used", usage.used);
    put_or_zero(body, "reserved", usage.reserved, usage.used);
    put_or_zero(body, "pending", usage.pending, usage.used);
    if (usage.am_used != NULL) {
        put_resource(body, "amUsed", usage.am_used);
        put_or_zero(body, "amLimit", usage.am_limit, usage.used);
        put_or_zero(body, "userAmLimit", usage.user_am_limit, usage.used);
    }
    end_object(body);
}
