#include "tools/migrate/zookeeper_names.h"

#include "base/text.h"
#include "records/decimal.h"

#include <stdio.h>

#define HIERARCHIES NAME_APPS "/HIERARCHIES"
#define TOKEN_PREFIX "RMDelegationToken_"

/* Takes what comes before the first `separator` off the front of `text`, and the separator too. */
static bytes take_until(bytes *text, char separator)
{
    const uint8_t *end = text->len == 0 ? NULL : memchr(text->data, separator, text->len);
    bytes taken = bytes_of(text->data, end == NULL ? text->len : (size_t)(end - text->data));
    *text = end == NULL ? (bytes){0} : bytes_of(end + 1, text->len - taken.len - 1);
    return taken;
}

static bool is_text(bytes text, const char *expected)
{
    return bytes_equal(text, bytes_of_text(expected));
}

static enum bobbin_code add_server(bytes text, struct arena *arena, struct zk_address *address,
                                   struct bobbin_error *error)
{
    bytes port = text;
    bool is_bracketed = prefix_take(&port, "[");
    bytes host = take_until(&port, is_bracketed ? ']' : ':');
    int64_t number = 0;
    if (host.len == 0 || !text_is_plain(host) || (is_bracketed && !prefix_take(&port, ":")) ||
        !decimal_parse(port, UINT16_MAX, &number) || number <= 0)
        return error_set(error, BOBBIN_MALFORMED, "\"%s\" is not HOST:PORT, such as zk1:2181", TEXT_SHOWN(text));
    struct zk_server server = {arena_text(arena, host), arena_printf(arena, "%d", (int)number)};
    ARENA_APPEND(arena, address->servers, address->server_count, server);
    return BOBBIN_OK;
}

/* Takes the root's own path too, since that is what ZooKeeper's shell shows. */
static enum bobbin_code parse_root(bytes path, struct arena *arena, const char **root, struct bobbin_error *error)
{
    if (path.len > ZK_PARENT_MAX || !text_is_plain(path))
        return error_set(error, BOBBIN_MALFORMED, "the path must be at most %d bytes of plain UTF-8", ZK_PARENT_MAX);
    const char *parent = "";
    while (path.len > 0) {
        bytes step = take_until(&path, '/');
        if (step.len == 0 || is_text(step, ".") || is_text(step, ".."))
            return error_set(error, BOBBIN_MALFORMED, "no step of the path may be empty, \".\" or \"..\"");
        if (path.len > 0 || !is_text(step, ZK_ROOT))
            parent = arena_printf(arena, "%s/%.*s", parent, (int)step.len, step.data);
    }
    *root = arena_printf(arena, "%s/" ZK_ROOT, parent);
    return BOBBIN_OK;
}

enum bobbin_code zk_address_parse(bytes text, struct arena *arena, struct zk_address *out, struct bobbin_error *error)
{
    *out = (struct zk_address){0};
    if (text.len > 0 && memchr(text.data, '@', text.len) != NULL)
        return error_set(error, BOBBIN_MALFORMED, "the address takes no user or password; put those in --zk-auth FILE");
    bytes servers = take_until(&text, '/');
    do {
        if (add_server(text_trimmed(take_until(&servers, ',')), arena, out, error) != BOBBIN_OK)
            return error_code(error);
    } while (servers.len > 0);
    if (text.len == 0)
        return error_set(error, BOBBIN_MALFORMED,
                         "the address lacks a path; add yarn.resourcemanager.zk-state-store.parent-path, which by "
                         "default is /rmstore");
    return parse_root(text, arena, &out->root, error);
}

enum bobbin_code zk_identities_parse(bytes text, struct arena *arena, struct zk_identities *out,
                                     struct bobbin_error *error)
{
    *out = (struct zk_identities){0};
    text = text_trimmed(text_without_bom(text));
    do {
        bytes secret = text_trimmed(take_until(&text, ','));
        if (!prefix_take(&secret, "digest:") || memchr(secret.data, ':', secret.len) == NULL || !text_is_plain(secret))
            return error_set(error, BOBBIN_MALFORMED,
                             "expected digest:USER:PASSWORD in UTF-8 as in hadoop.zk.auth, or several with commas");
        ARENA_APPEND(arena, out->secrets, out->count, secret);
    } while (text.len > 0);
    return BOBBIN_OK;
}

/* Layout n of a tree lies in `splits`/n, where an id takes two steps. Hadoop reads those that start with `prefix`. */
static const struct tree {
    const char *flat, *splits, *prefix;
} apps = {NAME_APPS, HIERARCHIES "/", "application"},
  tokens = {NAME_ZOOKEEPER_TOKENS, NAME_ZOOKEEPER_TOKENS "/", TOKEN_PREFIX};

static bool is_folder(bytes path)
{
    static const char *const folders[] = {
        NAME_APPS, HIERARCHIES, NAME_SECRETS, NAME_ZOOKEEPER_TOKENS, NAME_ZOOKEEPER_KEYS, NAME_RESERVATIONS, NAME_PROXY,
    };
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (is_text(path, folders[i]))
            return true;
    }
    return prefix_take(&path, NAME_RESERVATIONS "/") && memchr(path.data, '/', path.len) == NULL;
}

/* Takes the folder of a split layout off the front of `path`. It gives 0, and takes nothing, for any other path. */
static int take_split(bytes *path, const struct tree *tree)
{
    bytes rest = *path;
    if (!prefix_take(&rest, tree->splits))
        return 0;
    bytes step = take_until(&rest, '/');
    if (step.len != 1 || step.data[0] < '1' || step.data[0] > '0' + ZK_SPLIT_MAX)
        return 0;
    *path = rest;
    return step.data[0] - '0';
}

static enum bobbin_code parse_split(bytes path, const struct tree *tree, struct zk_node *out,
                                    struct bobbin_error *error)
{
    bytes head = take_until(&path, '/');
    if (head.len > 0 && !bytes_start_with(head, bytes_of_text(tree->prefix)))
        return error_set(error, BOBBIN_NOT_FOUND, "an RM does not read it");
    out->is_folder = path.len == 0;
    if (out->is_folder)
        return BOBBIN_OK;
    char flat[NAME_PATH_MAX];
    int length =
        snprintf(flat, sizeof flat, "%s/%.*s%.*s", tree->flat, (int)head.len, head.data, (int)path.len, path.data);
    if (length >= (int)sizeof flat)
        return error_set(error, BOBBIN_MALFORMED, "its name is too long for an id");
    return name_parse(LAYOUT_ZOOKEEPER, bytes_of(flat, length), &out->id, error);
}

enum bobbin_code zk_node_parse(bytes path, struct zk_node *out, struct bobbin_error *error)
{
    const struct tree *tree = bytes_start_with(path, bytes_of_text(NAME_APPS)) ? &apps : &tokens;
    *out = (struct zk_node){.is_folder = is_folder(path)};
    if (out->is_folder)
        return BOBBIN_OK;
    out->split = take_split(&path, tree);
    return out->split > 0 ? parse_split(path, tree, out, error) : name_parse(LAYOUT_ZOOKEEPER, path, &out->id, error);
}

const char *zk_node_print(const struct record_id *id, int split, char out[NAME_PATH_MAX])
{
    bool is_token = id->kind == BOBBIN_TOKEN, is_attempt = id->kind == BOBBIN_ATTEMPT;
    if (split == 0 || !(is_token || is_attempt || id->kind == BOBBIN_APP))
        return name_print(LAYOUT_ZOOKEEPER, id, out);
    char name[RECORD_ID_TEXT_MAX];
    struct record_id app = {.kind = BOBBIN_APP, .cluster_timestamp = id->cluster_timestamp, .number = id->number};
    int length =
        is_token ? snprintf(name, sizeof name, TOKEN_PREFIX "%04d", (int)id->number) : (int)record_id_print(&app, name);
    snprintf(out, NAME_PATH_MAX, "%s%d/%.*s/%s%s%s", is_token ? tokens.splits : apps.splits, split, length - split,
             name, name + length - split, is_attempt ? "/" : "", is_attempt ? RECORD_ID_SHOWN(id) : "");
    return out;
}
