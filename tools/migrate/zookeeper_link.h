/* A connection to ZooKeeper, through the client library that has no threads. Replies wait in the socket until they are
 * handled, so only one is in memory at a time. A connection that is left idle for 20 seconds is lost. */
#ifndef TOOLS_MIGRATE_ZOOKEEPER_LINK_H
#define TOOLS_MIGRATE_ZOOKEEPER_LINK_H

#include "tools/migrate/zookeeper_names.h"
#include "tools/shared/options.h"

#include <zookeeper/zookeeper.h>

#define ZK_AUTH_VARIABLE "BOBBIN_ZK_AUTH"

/* Where a store is, and who asks for it. */
struct zk_access {
    struct zk_address address;
    struct zk_identities identities;
};

enum bobbin_code zk_access_read(const char *address, const struct options *options, struct arena *arena,
                                struct zk_access *out, struct bobbin_error *error);

struct zk_link {
    zhandle_t *client;
    int socket;
};

/* Takes the first server that answers. After a success the caller must close out->client. */
enum bobbin_code zk_link_open(const struct zk_access *access, struct zk_link *out, struct bobbin_error *error);
/* Do not serve one that is down: the library would connect again, and forget what was under way. */
bool zk_link_is_up(const struct zk_link *link);
/* Waits for the socket, and completes all that has been answered. False leaves the cause in errno. */
bool zk_link_serve(struct zk_link *link, int64_t longest_ms);
/* The library sends two packets for each request. Those made while it is corked share a few. */
void zk_link_cork(const struct zk_link *link, bool is_corked);

#endif
