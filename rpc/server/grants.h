/* The secrets that callers may show, and the role of each. A change is durable when its call returns. */
#ifndef RPC_SERVER_GRANTS_H
#define RPC_SERVER_GRANTS_H

#include "base/arena.h"
#include "base/error.h"
#include "rpc/protocol.pb-c.h"
#include "rpc/server/grants.pb-c.h"

enum { GRANTS_MAX = 1000 };

/* Where a cluster keeps them. */
struct grants_keeper {
    enum bobbin_code (*keep)(void *context, bytes packed, struct bobbin_error *error);
    void *context;
};

struct grants {
    const char *directory;
    struct grants_keeper keeper;
    bytes packed;
    struct arena arena;
    Access__Grants *all;
};

/* Borrows `directory`. Whatever the outcome, the caller must free `grants`. */
enum bobbin_code grants_load(struct grants *grants, const char *directory, struct bobbin_error *error);
/* For a member, which starts with none and adopts its cluster's. It still writes the file, for the day it leaves. */
void grants_open_shared(struct grants *grants, const char *directory, struct grants_keeper keeper);
void grants_adopt(struct grants *grants, bytes packed);
/* Unlike that, it fails unless the file has them. */
enum bobbin_code grants_replace(struct grants *grants, bytes packed, struct bobbin_error *error);
void grants_free(struct grants *grants);

const Access__Grant *grants_find(const struct grants *grants, bytes secret); /* NULL if the secret is wrong. */
const char *grants_role_name(Rpc__Role role);

enum bobbin_code grants_add(struct grants *grants, const char *name, Rpc__Role role, bytes secret,
                            struct bobbin_error *error);
enum bobbin_code grants_revoke(struct grants *grants, bytes name, struct bobbin_error *error);

#endif
