#include "rpc/rest/resource_info.h"

/* These make up half of a list of nodes, so they bypass the generator. */
#define ANY_TYPE                                                                                                       \
    "\"attributes\":{},\"maximumAllocation\":9223372036854775807,\"minimumAllocation\":0,"                             \
    "\"resourceType\":\"COUNTABLE\","
#define MEMORY ANY_TYPE "\"name\":\"memory-mb\",\"units\":\"Mi\","
#define VCORES ANY_TYPE "\"name\":\"vcores\",\"units\":\"\","

static void put_standard_type(struct body *body, bytes start, int64_t value)
{
    put_object_starting(body, NULL, start);
    put_integer(body, "value", value);
    end_object(body);
}

/* A record from Java lists the standard types again. */
static void put_custom_type(struct body *body, const Yarn__ResourceInformation *type)
{
    if (bytes_equal(type->key, bytes_of_text("memory-mb")) || bytes_equal(type->key, bytes_of_text("vcores")))
        return;
    put_object_starting(body, NULL, bytes_of_text(ANY_TYPE));
    put_text(body, "name", type->key);
    put_text(body, "units", type->units);
    put_integer(body, "value", type->value);
    end_object(body);
}

void put_resource(struct body *body, const char *key, const Yarn__Resource *resource)
{
    if (resource == NULL)
        return;
    put_object(body, key);
    put_integer(body, "memory", resource->memory);
    put_integer(body, "vCores", resource->virtual_cores);
    put_object(body, "resourceInformations");
    put_list(body, "resourceInformation");
    put_standard_type(body, bytes_of_text(MEMORY), resource->memory);
    put_standard_type(body, bytes_of_text(VCORES), resource->virtual_cores);
    for (size_t i = 0; i < resource->n_resource_value_map; i++)
        put_custom_type(body, resource->resource_value_map[i]);
    end_list(body);
    end_object(body);
    end_object(body);
}
