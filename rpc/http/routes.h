#ifndef RPC_HTTP_ROUTES_H
#define RPC_HTTP_ROUTES_H

#include "rpc/http/visit.h"

/* The first step of the answer, or NULL for an unknown path. Sets visit->operand. */
visit_step *route_find(struct visit *visit, const char *path);

#endif
