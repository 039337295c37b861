#include "records/container.h"

#include "records/message.h"
#include "records/resources.h"

struct container container_new(struct arena *arena, Yarn__ContainerId *id, Yarn__NodeId *node, bytes node_http_address,
                               Yarn__Resource *resource, int32_t priority, Yarn__Token *token)
{
    Yarn__Container *grant = message_new(arena, &yarn__container__descriptor);
    grant->id = id;
    grant->nodeid = node;
    MESSAGE_SET(grant, node_http_address, node_http_address);
    grant->resource = resource;
    grant->priority = priority_new(arena, priority);
    grant->container_token = token;
    MESSAGE_SET(grant, execution_type, YARN__EXECUTION_TYPE__GUARANTEED);
    MESSAGE_SET(grant, allocation_request_id, 0);

    Yarn__ContainerStatus *status = message_new(arena, &yarn__container_status__descriptor);
    status->container_id = id;
    MESSAGE_SET(status, state, YARN__CONTAINER_STATE__C_NEW);
    status->capability = resource;
    return (struct container){grant, status};
}

struct container container_copy(struct arena *arena, struct container original)
{
    return (struct container){message_copy(arena, original.grant), message_copy(arena, original.status)};
}
