#include "tools/migrate/zookeeper_session.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

enum {
    WINDOW_BYTES = 8 << 20,
    /* So that at most 512 are under way. At 1,000 a server stops reading from all of its clients. */
    REQUEST_BYTES_MIN = WINDOW_BYTES / 512,
};

struct call {
    struct zk_request request;
    struct zk_session *session;
    size_t cost;
    struct call *prev, *next;
    char path[]; /* Absolute. The value follows it. */
};

struct zk_session {
    const struct zk_access *access;
    struct zk_link link;
    struct call *queue;
    size_t queued_bytes, sent_bytes;
    size_t reply_bytes;   /* A guess from the latest replies, since a node's size is unknown until it is read. */
    bool has_large_value; /* A server hangs up on one that is over its limit. */
    struct bobbin_error failure;
};

enum bobbin_code zk_open(const struct zk_access *access, struct zk_session **out, struct bobbin_error *error)
{
    struct zk_link link;
    if (zk_link_open(access, &link, error) != BOBBIN_OK)
        return error_code(error);
    *out = must(malloc(sizeof **out));
    **out = (struct zk_session){.access = access, .link = link, .reply_bytes = WINDOW_BYTES / 8};
    return BOBBIN_OK;
}

void zk_close(struct zk_session *session)
{
    if (session == NULL)
        return;
    session->failure.code = BOBBIN_FAILED; /* Keeps the handlers from running. */
    zookeeper_close(session->link.client);
    for (struct call *call = session->queue, *next; call != NULL; call = next) {
        next = call->next;
        free(call);
    }
    free(session);
}

/* Either part may be empty. Returns where the terminator is. */
static char *join(char *out, const char *parent, const char *child)
{
    return stpcpy(stpcpy(stpcpy(out, parent), parent[0] != '\0' && child[0] != '\0' ? "/" : ""), child);
}

void zk_ask(struct zk_session *session, struct zk_request request)
{
    const char *root = request.path[0] == '/' ? "" : session->access->address.root;
    struct call *call = must(malloc(sizeof *call + strlen(root) + strlen(request.path) + 2 + request.value.len));
    *call = (struct call){.request = request, .session = session, .cost = MAX(request.value.len, REQUEST_BYTES_MIN)};
    char *end = join(call->path, root, request.path);
    call->request.path = end - strlen(request.path);
    if (request.value.data != NULL)
        call->request.value.data = memcpy(end + 1, request.value.data, request.value.len);
    session->has_large_value |= request.value.len > ZK_DEFAULT_MAX_BUFFER;
    DL_APPEND(session->queue, call);
    session->queued_bytes += call->cost;
}

static void fail_as_lost(struct zk_session *session)
{
    error_format(&session->failure, BOBBIN_UNAVAILABLE, "the connection to ZooKeeper was lost; %s",
                 session->has_large_value ? "check that its jute.maxbuffer is as high as --zk-max-buffer"
                                          : "try again once it serves");
}

static void fail(struct zk_session *session, const struct call *call, int result)
{
    static const char *const verbs[] = {
        [ZK_SYNC] = "reach",    [ZK_GET] = "read", [ZK_LIST] = "list",     [ZK_GET_ACL] = "read",
        [ZK_CREATE] = "create", [ZK_SET] = "set",  [ZK_DELETE] = "delete",
    };
    if (result == ZCONNECTIONLOSS || result == ZOPERATIONTIMEOUT || result == ZSESSIONEXPIRED) {
        fail_as_lost(session);
        return;
    }
    const char *reason = zerror(result);
    if (result == ZNOAUTH && session->access->identities.count == 0)
        reason = "ZooKeeper denies it; give the RM's hadoop.zk.auth with --zk-auth FILE or in " ZK_AUTH_VARIABLE;
    else if (result == ZNOAUTH)
        reason = "ZooKeeper denies it to this user and password; check them against the RM's hadoop.zk.auth";
    else if (result == ZNONODE || result == ZNODEEXISTS || result == ZNOTEMPTY || result == ZBADVERSION)
        reason = ZK_CHANGED;
    error_format(&session->failure, BOBBIN_FAILED, "%s %s: %s", verbs[call->request.verb],
                 TEXT_SHOWN(bytes_of_text(call->path)), reason);
}

static void complete(const void *context, int result, struct zk_reply reply)
{
    struct call *call = (struct call *)context;
    struct zk_session *session = call->session;
    session->sent_bytes -= call->cost;
    session->reply_bytes = MAX(reply.value.len, session->reply_bytes - session->reply_bytes / 32);
    reply.path = call->request.path;
    reply.is_tolerated = result != ZOK;
    struct bobbin_error error;
    if (session->failure.code == BOBBIN_OK) {
        if (result != ZOK && result != call->request.tolerated)
            fail(session, call, result);
        else if (call->request.handle && call->request.handle(call->request.context, &reply, &error) != BOBBIN_OK)
            session->failure = error;
    }
    free(call);
}

static void on_done(int result, const void *call)
{
    complete(call, result, (struct zk_reply){0});
}

static void on_path(int result, const char *path, const void *call)
{
    (void)path;
    on_done(result, call);
}

static void on_stat(int result, const struct Stat *stat, const void *call)
{
    complete(call, result, (struct zk_reply){.stat = stat});
}

static void on_value(int result, const char *value, int length, const struct Stat *stat, const void *call)
{
    bytes found = length > 0 ? bytes_of(value, length) : bytes_of_text(length == 0 ? "" : NULL);
    complete(call, result, (struct zk_reply){.stat = stat, .value = found});
}

static void on_children(int result, const struct String_vector *children, const void *call)
{
    complete(call, result, (struct zk_reply){.children = children});
}

static void on_acl(int result, struct ACL_vector *acl, struct Stat *stat, const void *call)
{
    complete(call, result, (struct zk_reply){.stat = stat, .acl = acl});
}

static int send_call(struct zk_session *session, const struct call *call)
{
    const char *value = (const char *)call->request.value.data;
    int length = value == NULL ? -1 : (int)call->request.value.len;
    const struct ACL_vector *acl = session->access->identities.count > 0 ? &ZOO_CREATOR_ALL_ACL : &ZOO_OPEN_ACL_UNSAFE;
    switch (call->request.verb) {
    case ZK_SYNC:
        return zoo_async(session->link.client, call->path, on_path, call);
    case ZK_GET:
        return zoo_aget(session->link.client, call->path, false, on_value, call);
    case ZK_LIST:
        return zoo_aget_children(session->link.client, call->path, false, on_children, call);
    case ZK_GET_ACL:
        return zoo_aget_acl(session->link.client, call->path, on_acl, call);
    case ZK_CREATE:
        return zoo_acreate(session->link.client, call->path, value, length, acl, ZOO_PERSISTENT, on_path, call);
    case ZK_SET:
        return zoo_aset(session->link.client, call->path, value, length, call->request.version, on_stat, call);
    default:
        return zoo_adelete(session->link.client, call->path, -1, on_done, call);
    }
}

static void send_queued(struct zk_session *session)
{
    zk_link_cork(&session->link, true);
    while (session->queue != NULL && session->sent_bytes < WINDOW_BYTES && session->failure.code == BOBBIN_OK) {
        struct call *call = session->queue;
        DL_DELETE(session->queue, call);
        session->queued_bytes -= call->cost;
        call->cost = MAX(call->cost, call->request.verb == ZK_GET ? session->reply_bytes : 0);
        session->sent_bytes += call->cost;
        int result = send_call(session, call);
        if (result != ZOK)
            on_done(result, call);
    }
    zk_link_cork(&session->link, false);
}

static void advance(struct zk_session *session)
{
    if (session->sent_bytes <= WINDOW_BYTES / 2)
        send_queued(session);
    if (session->failure.code != BOBBIN_OK)
        return;
    bool is_up = zk_link_is_up(&session->link) && zk_link_serve(&session->link, INT32_MAX);
    if (!is_up && session->failure.code == BOBBIN_OK)
        fail_as_lost(session);
}

static enum bobbin_code outcome(const struct zk_session *session, struct bobbin_error *error)
{
    if (session->failure.code != BOBBIN_OK)
        *error = session->failure;
    return session->failure.code;
}

enum bobbin_code zk_wait_for_room(struct zk_session *session, struct bobbin_error *error)
{
    while (session->failure.code == BOBBIN_OK && session->queued_bytes >= WINDOW_BYTES / 2)
        advance(session);
    return outcome(session, error);
}

enum bobbin_code zk_wait_for_all(struct zk_session *session, struct bobbin_error *error)
{
    while (session->failure.code == BOBBIN_OK && session->queued_bytes + session->sent_bytes > 0)
        advance(session);
    return outcome(session, error);
}

char *zk_child_path(const struct zk_reply *reply, int index)
{
    const char *child = reply->children->data[index];
    char *path = must(malloc(strlen(reply->path) + strlen(child) + 2));
    join(path, reply->path, child);
    return path;
}
