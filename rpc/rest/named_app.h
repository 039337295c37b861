/* The app that a path names. */
#ifndef RPC_REST_NAMED_APP_H
#define RPC_REST_NAMED_APP_H

#include "rpc/http/visit.h"

/* *out lasts until the next reply is received. The errors are worded as Hadoop's. */
enum bobbin_code app_named_in_path(struct visit *visit, Summary__App **out, struct bobbin_error *error);

#endif
