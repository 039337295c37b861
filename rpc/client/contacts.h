/* The servers that a client knows: those it was given, and the members that it has heard of since. */
#ifndef RPC_CLIENT_CONTACTS_H
#define RPC_CLIENT_CONTACTS_H

#include "rpc/client/link.h"

enum { CONTACTS_MAX = 16 };

struct contact {
    struct link *link;
    uint64_t member; /* Its id, or 0 until it has said. Two addresses may lead to one member. */
};

struct contacts {
    struct contact all[CONTACTS_MAX];
    size_t count, given;
    struct contact *home; /* The first that listened. */
    char name[256];       /* As the user gave it, but short enough to leave room in an error for the cause. */
    const char *data;
    int directory; /* Or -1. */
    struct credentials credentials;
    struct arena arena;
};

/* Succeeds once any of the servers listens. Close `contacts` even after a failure. */
enum bobbin_code contacts_open(struct contacts *contacts, const struct bobbin_options *options, int64_t deadline_ms,
                               struct bobbin_error *error);
void contacts_close(struct contacts *contacts);

/* Adds the members that a redirect names, if need be in place of others that it does not, but never of `busy`. Returns
 * the leader. If it names one that cannot be added, returns NULL and sets `error`. */
struct contact *contacts_learn(struct contacts *contacts, const Rpc__Redirect *redirect, const struct contact *busy,
                               struct bobbin_error *error);

#endif
