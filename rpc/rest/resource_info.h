/* Hadoop's ResourceInfo, and its entries for each partition. */
#ifndef RPC_REST_RESOURCE_INFO_H
#define RPC_REST_RESOURCE_INFO_H

#include "records/resources.pb-c.h"
#include "rpc/http/body.h"

void put_resource(struct body *body, const char *key, const Yarn__Resource *resource);         /* NULL is left out. */
void put_resource_as_text(struct body *body, const char *key, const Yarn__Resource *resource); /* As in reservations. */

/* With `used` but without another figure, that one is zero. Without `am_used` the last three are left out. */
struct partition_usage {
    bytes partition;
    const Yarn__Resource *used, *reserved, *pending, *am_used, *am_limit, *user_am_limit;
};

void put_partition_usage(struct body *body, struct partition_usage usage);

#endif
