/* From its first node to its last, the target bears a mark: its version is ZK_UNFINISHED. */
#include "tools/migrate/zookeeper.h"

#include "base/log.h"
#include "base/text.h"

#include <libgen.h>
#include <stdlib.h>

#define ADVICE                                                                                                         \
    "export to another path and set yarn.resourcemanager.zk-state-store.parent-path to it, or stop the RMs and erase " \
    "this one with `yarn resourcemanager -format-state-store`"

enum { NO_MARK = -1, MAJOR = 1, MINOR = 5 };

struct target {
    struct zk_access access;
    struct zk_room room;
    struct zk_session *session;
    int32_t
        mark; /* The mark's data version. Whoever takes over an unfinished export raises it, and so ends that one. */
    bool has_begun, is_finished;
    bool is_fenced;
    int root_children;
    char folder[NAME_PATH_MAX]; /* The last that was made. */
    struct arena arena;
};

static void ask(struct target *target, struct zk_request request)
{
    request.context = target;
    zk_ask(target->session, request);
}

static void hang_up(struct target *target)
{
    zk_close(target->session);
    target->session = NULL;
}

/* An RM of an HA pair keeps the rights to create and delete in the root for itself. */
static enum bobbin_code note_root(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    (void)error;
    struct target *target = context;
    if (reply->is_tolerated)
        return BOBBIN_OK;
    target->root_children = reply->stat->numChildren;
    for (int i = 0; i < reply->acl->count; i++)
        target->is_fenced |= reply->acl->data[i].perms == (ZOO_PERM_CREATE | ZOO_PERM_DELETE);
    return BOBBIN_OK;
}

static enum bobbin_code note_mark(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    (void)error;
    struct target *target = context;
    if (bytes_equal(reply->value, ZK_UNFINISHED))
        target->mark = reply->stat->version;
    return BOBBIN_OK;
}

static enum bobbin_code check_is_free(struct target *target, struct bobbin_error *error)
{
    ask(target, (struct zk_request){.verb = ZK_SYNC, .path = ""});
    ask(target, (struct zk_request){ZK_GET_ACL, "", .tolerated = ZNONODE, .handle = note_root});
    ask(target, (struct zk_request){ZK_GET, NAME_VERSION, .tolerated = ZNONODE, .handle = note_mark});
    if (zk_wait_for_all(target->session, error) != BOBBIN_OK)
        return error_code(error);
    bytes root = bytes_of_text(target->access.address.root);
    if (target->is_fenced)
        return error_set(error, BOBBIN_FAILED, "%s is fenced by an HA pair, so only its last RM may write; " ADVICE,
                         TEXT_SHOWN(root));
    if (target->root_children > 0 && target->mark == NO_MARK)
        return error_set(error, BOBBIN_FAILED, "%s is not empty; " ADVICE, TEXT_SHOWN(root));
    return BOBBIN_OK;
}

static enum bobbin_code read_neighbours(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    (void)error;
    struct target *target = context;
    const char *parent = strcmp(reply->path, "/") == 0 ? "" : reply->path;
    const char *root_name = strrchr(target->access.address.root, '/');
    for (int i = 0; !reply->is_tolerated && i < reply->children->count; i++) {
        const char *path = arena_printf(&target->arena, "%s/%s%s", parent, reply->children->data[i], root_name);
        ask(target, (struct zk_request){ZK_GET, path, .tolerated = ZNONODE});
    }
    return BOBBIN_OK;
}

/* Without an identity the nodes are open to all. That is a leak if the RMs keep their old store, beside it, private. */
static enum bobbin_code check_may_be_open(struct target *target, struct bobbin_error *error)
{
    char *root = arena_text(&target->arena, bytes_of_text(target->access.address.root));
    ask(target, (struct zk_request){ZK_LIST, dirname(dirname(root)), .tolerated = ZNONODE, .handle = read_neighbours});
    enum bobbin_code code = zk_wait_for_all(target->session, error);
    if (code != BOBBIN_FAILED)
        return code;
    return error_prefix(
        error, "a store beside the target may be private, so it takes --zk-open to write one that all may read");
}

/* Deletes the leaves, except the mark. */
static enum bobbin_code prune(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    (void)error;
    struct target *target = context;
    if (reply->path[0] == '\0')
        target->root_children = reply->children->count;
    else if (reply->children->count == 0)
        ask(target, (struct zk_request){.verb = ZK_DELETE, .path = reply->path});
    for (int i = 0; i < reply->children->count; i++) {
        char *path = zk_child_path(reply, i);
        if (strcmp(path, NAME_VERSION) != 0)
            ask(target, (struct zk_request){ZK_LIST, path, .handle = prune});
        free(path);
    }
    return BOBBIN_OK;
}

/* Leaves the root with only the mark. */
static enum bobbin_code take_over(struct target *target, struct bobbin_error *error)
{
    ask(target, (struct zk_request){ZK_SET, NAME_VERSION, ZK_UNFINISHED, .version = target->mark});
    if (zk_wait_for_all(target->session, error) != BOBBIN_OK)
        return error_code(error);
    target->mark++;
    do {
        ask(target, (struct zk_request){ZK_LIST, "", .handle = prune});
        if (zk_wait_for_all(target->session, error) != BOBBIN_OK)
            return error_code(error);
    } while (target->root_children > 1);
    return BOBBIN_OK;
}

static enum bobbin_code make_if_absent(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    (void)error;
    if (reply->is_tolerated)
        ask(context, (struct zk_request){ZK_CREATE, reply->path, .tolerated = ZNODEEXISTS});
    return BOBBIN_OK;
}

/* It looks before it creates, as it may have no right to create a node that is there already. */
static enum bobbin_code make_marked_root(struct target *target, struct bobbin_error *error)
{
    const char *root = target->access.address.root;
    for (const char *end = root; *end != '\0';) {
        end = strchrnul(end + 1, '/');
        const char *path = arena_text(&target->arena, bytes_of(root, end - root));
        ask(target, (struct zk_request){ZK_GET, path, .tolerated = ZNONODE, .handle = make_if_absent});
    }
    if (zk_wait_for_all(target->session, error) != BOBBIN_OK)
        return error_code(error);
    ask(target, (struct zk_request){.verb = ZK_CREATE, .path = NAME_VERSION, .value = ZK_UNFINISHED});
    target->mark = 0;
    return zk_wait_for_all(target->session, error);
}

/* With a new session, since the first could not be left idle while the records were checked. */
static enum bobbin_code begin(struct target *target, struct bobbin_error *error)
{
    if (target->has_begun)
        return BOBBIN_OK;
    if (target->access.identities.count == 0)
        log_line(LOG_WARNING, "without --zk-auth, all who can reach ZooKeeper may read and change these nodes, which "
                              "hold the cluster's secret keys");
    if (zk_open(&target->access, &target->session, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = target->mark == NO_MARK ? make_marked_root(target, error) : take_over(target, error);
    target->has_begun = code == BOBBIN_OK;
    return code;
}

/* If this fails, the mark still guards what is left. */
static void undo(struct target *target)
{
    struct bobbin_error ignored;
    if (zk_open(&target->access, &target->session, &ignored) != BOBBIN_OK || take_over(target, &ignored) != BOBBIN_OK)
        return;
    ask(target, (struct zk_request){.verb = ZK_DELETE, .path = NAME_VERSION});
    ask(target, (struct zk_request){.verb = ZK_DELETE, .path = ""});
    zk_wait_for_all(target->session, &ignored);
}

static void close_target(void *opened)
{
    struct target *target = opened;
    hang_up(target);
    if (target->has_begun && !target->is_finished)
        undo(target);
    hang_up(target);
    zk_room_free(&target->room);
    arena_free(&target->arena);
    free(target);
}

static enum bobbin_code open_target(const struct place *place, void **out, struct bobbin_error *error)
{
    struct target *target = must(malloc(sizeof *target));
    uint64_t limit = place->options->zk_max_buffer;
    *target = (struct target){.room.limit = limit == 0 ? ZK_DEFAULT_MAX_BUFFER : limit, .mark = NO_MARK};
    if (zk_access_read(place->address, place->options, &target->arena, &target->access, error) != BOBBIN_OK ||
        zk_open(&target->access, &target->session, error) != BOBBIN_OK || check_is_free(target, error) != BOBBIN_OK ||
        (target->access.identities.count == 0 && !place->options->zk_open &&
         check_may_be_open(target, error) != BOBBIN_OK)) {
        close_target(target);
        return error_code(error);
    }
    hang_up(target);
    *out = target;
    return BOBBIN_OK;
}

static enum bobbin_code can_hold(void *opened, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct target *target = opened;
    if (zk_room_check(&target->room, target->access.address.root, id, value, error) != BOBBIN_OK)
        return error_code(error);
    zk_room_count(&target->room, id);
    return BOBBIN_OK;
}

/* With null data. An RM makes any others that it needs. */
static void make_folders(struct target *target, const char *path)
{
    for (const char *end = strchr(path, '/'); end != NULL; end = strchr(end + 1, '/')) {
        size_t length = end - path;
        if (strncmp(target->folder, path, length) == 0 && strchr("/", target->folder[length]) != NULL)
            continue;
        *(char *)mempcpy(target->folder, path, length) = '\0';
        ask(target, (struct zk_request){ZK_CREATE, target->folder, .tolerated = ZNODEEXISTS});
    }
}

static enum bobbin_code write_record(void *opened, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct target *target = opened;
    if (begin(target, error) != BOBBIN_OK)
        return error_code(error);
    if (id->kind == BOBBIN_STATE_VERSION)
        return BOBBIN_OK;
    char path[NAME_PATH_MAX];
    zk_node_print(id, target->room.splits[id->kind], path);
    if (id->kind != BOBBIN_ATTEMPT)
        make_folders(target, path);
    ask(target, (struct zk_request){ZK_CREATE, path, .value = value.len == 0 ? bytes_of_text("") : value});
    return zk_wait_for_room(target->session, error);
}

static enum bobbin_code finish(void *opened, struct bobbin_error *error)
{
    static const uint8_t version[] = {0x08, MAJOR, 0x10, MINOR};
    struct target *target = opened;
    if (begin(target, error) != BOBBIN_OK || zk_wait_for_all(target->session, error) != BOBBIN_OK)
        return error_code(error);
    ask(target, (struct zk_request){ZK_SET, NAME_VERSION, bytes_of(version, sizeof version), .version = target->mark});
    enum bobbin_code code = zk_wait_for_all(target->session, error);
    target->is_finished = code == BOBBIN_OK;
    return code;
}

const struct format format_zookeeper = {
    .scheme = "zk://",
    .major = MAJOR,
    .minor = MINOR,
    .read = zk_read,
    .open = open_target,
    .can_hold = can_hold,
    .write = write_record,
    .finish = finish,
    .close = close_target,
};
