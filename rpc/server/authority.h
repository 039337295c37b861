/* The store's own certificate authority, made in the data directory when it is first needed. */
#ifndef RPC_SERVER_AUTHORITY_H
#define RPC_SERVER_AUTHORITY_H

#include "base/arena.h"
#include "rpc/endpoint.h"

/* Makes a new key and a certificate for it, good for a server or for a client but not both. *out lives in `arena`. */
enum bobbin_code authority_issue(const char *directory, bool for_server, struct arena *arena, struct identity *out,
                                 struct bobbin_error *error);

#endif
