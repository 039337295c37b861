/* Reads the file that `bobbin credentials` writes, however it has been saved or pasted since. */
#ifndef RPC_CLIENT_CREDENTIALS_H
#define RPC_CLIENT_CREDENTIALS_H

#include "base/arena.h"
#include "rpc/endpoint.h"

enum { CREDENTIALS_MAX = 64 << 10 };

struct credentials {
    bytes secret;
    struct identity identity; /* Parts that the file lacks are NULL. */
};

/* The results live in `arena`. */
enum bobbin_code credentials_parse(bytes text, struct arena *arena, struct credentials *out,
                                   struct bobbin_error *error);
enum bobbin_code credentials_read(const char *path, struct arena *arena, struct credentials *out,
                                  struct bobbin_error *error);

#endif
