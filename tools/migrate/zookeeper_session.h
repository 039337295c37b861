/* Requests to ZooKeeper, many at a time. They take effect, and are answered, in order. */
#ifndef TOOLS_MIGRATE_ZOOKEEPER_SESSION_H
#define TOOLS_MIGRATE_ZOOKEEPER_SESSION_H

#include "tools/migrate/zookeeper_link.h"

#define ZK_CHANGED "the store changed meanwhile; stop every RM and export that uses it, and try again"

enum { ZK_DEFAULT_MAX_BUFFER = 0xfffff };

enum zk_verb { ZK_SYNC, ZK_GET, ZK_LIST, ZK_GET_ACL, ZK_CREATE, ZK_SET, ZK_DELETE };

/* Borrowed for the handler's call. Only the parts that the verb gives are set. */
struct zk_reply {
    const char *path;
    bool is_tolerated; /* The request failed as it was allowed to, and nothing below is set. */
    const struct Stat *stat;
    bytes value; /* NULL data stands for ZooKeeper's null, which is not the same as no bytes. */
    const struct String_vector *children;
    const struct ACL_vector *acl;
};

struct zk_request {
    enum zk_verb verb;
    const char *path; /* Below the store's root, which is "", unless it starts with a slash. */
    bytes value;      /* To create or set. */
    int32_t version;  /* That a node must have, to be set. */
    int tolerated;    /* A result besides ZOK that is no failure. */
    /* May be NULL. It may ask for more, but not wait. */
    enum bobbin_code (*handle)(void *context, const struct zk_reply *reply, struct bobbin_error *error);
    void *context;
};

struct zk_session;

/* Borrows `access` until it is closed. Sets *out only on success. */
enum bobbin_code zk_open(const struct zk_access *access, struct zk_session **out, struct bobbin_error *error);
void zk_close(struct zk_session *session); /* Accepts NULL. */

/* Queues a copy of the request. Nodes are created for the session's identities alone, or for all if it has none. */
void zk_ask(struct zk_session *session, struct zk_request request);
/* These two run the handlers. They give the first failure, after which a session does nothing more. */
enum bobbin_code zk_wait_for_room(struct zk_session *session, struct bobbin_error *error);
enum bobbin_code zk_wait_for_all(struct zk_session *session, struct bobbin_error *error);

/* The path of a child of the node that was listed. Free it. */
char *zk_child_path(const struct zk_reply *reply, int index);

#endif
