/* Hadoop's NodeInfo. */
#ifndef RPC_REST_NODE_INFO_H
#define RPC_REST_NODE_INFO_H

#include "rpc/http/visit.h"

void put_node_info(struct visit *visit, const char *key, const Cluster__NodeReport *node);

#endif
