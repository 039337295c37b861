#include "records/resources.h"

#include "records/message.h"
#include "records/order.h"

Yarn__Resource *resource_new(struct arena *arena, int64_t memory_mb, int32_t vcores)
{
    Yarn__Resource *resource = message_new(arena, &yarn__resource__descriptor);
    MESSAGE_SET(resource, memory, memory_mb);
    MESSAGE_SET(resource, virtual_cores, vcores);
    return resource;
}

Yarn__Priority *priority_new(struct arena *arena, int32_t priority)
{
    Yarn__Priority *message = message_new(arena, &yarn__priority__descriptor);
    MESSAGE_SET(message, priority, priority);
    return message;
}

Yarn__ResourceRequest *resource_request_new(struct arena *arena, int32_t priority, bytes host,
                                            Yarn__Resource *capability, int32_t containers)
{
    Yarn__ResourceRequest *request = message_new(arena, &yarn__resource_request__descriptor);
    request->priority = priority_new(arena, priority);
    MESSAGE_SET(request, resource_name, host);
    request->capability = capability;
    MESSAGE_SET(request, num_containers, containers);
    request->execution_type_request = message_new(arena, &yarn__execution_type_request__descriptor);
    MESSAGE_SET(request->execution_type_request, execution_type, YARN__EXECUTION_TYPE__GUARANTEED);
    MESSAGE_SET(request->execution_type_request, enforce_execution_type, false);
    return request;
}

int resource_compare(const Yarn__Resource *a, const Yarn__Resource *b)
{
    static const Yarn__Resource none = YARN__RESOURCE__INIT;
    a = a == NULL ? &none : a;
    b = b == NULL ? &none : b;
    return a->memory != b->memory ? ORDER(a->memory, b->memory) : ORDER(a->virtual_cores, b->virtual_cores);
}

int priority_compare(const Yarn__Priority *a, const Yarn__Priority *b)
{
    return ORDER(b == NULL ? 0 : b->priority, a == NULL ? 0 : a->priority);
}

int resource_request_compare(const Yarn__ResourceRequest *a, const Yarn__ResourceRequest *b)
{
    int order = priority_compare(a->priority, b->priority);
    if (order == 0)
        order = text_order(a->resource_name, b->resource_name);
    return order != 0 ? order : resource_compare(a->capability, b->capability);
}
