/* The query of a list of reservations. */
#ifndef RPC_REST_RESERVATION_QUERY_H
#define RPC_REST_RESERVATION_QUERY_H

#include "rpc/http/walk.h"

/* Checks it as Hadoop does, and takes the first reservation that it asks for from the walk, as walk_next. */
enum bobbin_code reservation_query_start(struct visit *visit, struct walk *walk, const void **first,
                                         struct bobbin_error *error);

#endif
