/* The store's own certificate authority, made in the data directory when it is first needed. */
#ifndef RPC_SERVER_AUTHORITY_H
#define RPC_SERVER_AUTHORITY_H

#include "base/arena.h"
#include "rpc/endpoint.h"
#include "rpc/protocol.pb-c.h"

#define AUTHORITY_MEMBER_NAME "bobbin member" /* The common name by which members know each other. */

enum bearer { BEARER_CLIENT, BEARER_SERVER, BEARER_MEMBER };

/* Makes a new key and a certificate for it. Only a member's serves both ends of a connection. *out lives in `arena`. */
enum bobbin_code authority_issue(const char *directory, enum bearer bearer, struct arena *arena, struct identity *out,
                                 struct bobbin_error *error);
/* The same as the text of a file of credentials. */
enum bobbin_code authority_issue_file(const char *directory, Rpc__Role role, bytes secret, struct arena *arena,
                                      char **out, struct bobbin_error *error);

#endif
