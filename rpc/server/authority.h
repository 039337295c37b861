/* The store's own certificate authority, made in the data directory when it is first needed. */
#ifndef RPC_SERVER_AUTHORITY_H
#define RPC_SERVER_AUTHORITY_H

#include "base/arena.h"
#include "rpc/endpoint.h"
#include "rpc/protocol.pb-c.h"

enum bearer { BEARER_CLIENT, BEARER_SERVER, BEARER_MEMBER };

/* Its file, with the key. BOBBIN_NOT_FOUND if there is none yet. */
enum bobbin_code authority_read(const char *directory, struct arena *arena, bytes *out, struct bobbin_error *error);
/* Makes a new key and a certificate for it. Only a member's serves both ends of a connection. *out lives in `arena`. */
enum bobbin_code authority_issue(const char *directory, enum bearer bearer, struct arena *arena, struct identity *out,
                                 struct bobbin_error *error);
/* For HTTPS, whose clients check host names. `names` is as OpenSSL spells them: "DNS:localhost,IP:127.0.0.1". */
enum bobbin_code authority_issue_for_web(const char *directory, const char *names, struct arena *arena,
                                         struct identity *out, struct bobbin_error *error);
/* A client's or member's, as the text of a file of credentials. */
enum bobbin_code authority_issue_file(const char *directory, Rpc__Role role, bytes secret, struct arena *arena,
                                      char **out, struct bobbin_error *error);

#endif
