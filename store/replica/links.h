/* The members' messages on their way, with a thread at each end of each connection. A message that cannot be sent
 * is dropped, which Raft allows. */
#ifndef STORE_REPLICA_LINKS_H
#define STORE_REPLICA_LINKS_H

#include "base/arena.h"
#include "base/error.h"
#include "base/identity.h"
#include "store/replica/replica.pb-c.h"

struct links;

/* Called on the links' threads. */
struct link_handlers {
    /* It may wait for the disk only if `may_wait`: no message that is in a hurry would be held up. */
    void (*receive)(void *context, const Replica__Message *message, bool may_wait);
    /* Gives an entry that lacks its data that data, just before it is sent. False drops the message. */
    bool (*fill)(void *context, Replica__Entry *entry, struct arena *arena);
    void *context;
};

/* Listens on `peer`. Nothing is received before links_start. SIGPIPE must be ignored. */
enum bobbin_code links_open(const char *peer, struct identity identity, struct link_handlers handlers,
                            struct links **out, struct bobbin_error *error);
void links_start(struct links *links);
void links_stop(struct links *links);  /* From then on no handler runs, and nothing is sent. */
void links_close(struct links *links); /* Accepts NULL. */

/* Never waits: the message, which must be small, leaves at once or is left to a thread. Those that are `in_line` have
 * a connection of their own. */
void links_send(struct links *links, const char *peer, const Replica__Message *message, bool in_line);

#endif
