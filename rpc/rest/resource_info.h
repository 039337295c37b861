/* Hadoop's ResourceInfo. */
#ifndef RPC_REST_RESOURCE_INFO_H
#define RPC_REST_RESOURCE_INFO_H

#include "records/resources.pb-c.h"
#include "rpc/http/body.h"

void put_resource(struct body *body, const char *key, const Yarn__Resource *resource); /* NULL is left out. */

#endif
