/* A container with its status, which Hadoop keeps in two messages. */
#ifndef RECORDS_CONTAINER_H
#define RECORDS_CONTAINER_H

#include "base/arena.h"
#include "records/containers.pb-c.h"

struct container {
    Yarn__Container *grant;
    Yarn__ContainerStatus *status;
};

/* A guaranteed container in state NEW. It lives in `arena` and borrows its arguments. `token` may be NULL. */
struct container container_new(struct arena *arena, Yarn__ContainerId *id, Yarn__NodeId *node, bytes node_http_address,
                               Yarn__Resource *resource, int32_t priority, Yarn__Token *token);
/* Shares no memory with the original. */
struct container container_copy(struct arena *arena, struct container original);

#endif
