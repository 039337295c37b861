/* It first walks the folders, and keeps only the numbers of the apps and tokens that it finds. It then reads those in
 * the order of their ids, each from the layout that Hadoop would take it from. */
#include "tools/migrate/zookeeper.h"

#include "base/text.h"

#include <roaring/roaring.h>
#include <stdlib.h>
#include <uthash.h>

/* The tokens, or the apps of one cluster timestamp. */
struct series {
    struct record_id id; /* Without a number. */
    const char *name;    /* That id's spelling. */
    roaring_bitmap_t *in_layout[ZK_SPLIT_MAX + 1];
    UT_hash_handle hh;
};

struct reader {
    struct intake *intake;
    struct zk_access access;
    struct zk_session *session;
    struct series *series;
    struct Stat root;
    uint64_t done, total;
    struct arena arena;
};

static struct series *series_of(struct reader *reader, const struct record_id *id)
{
    struct record_id shared = {.kind = id->kind, .cluster_timestamp = id->cluster_timestamp};
    const char *name = RECORD_ID_SHOWN(&shared);
    struct series *series;
    HASH_FIND_STR(reader->series, name, series);
    if (series != NULL)
        return series;
    series = ARENA_NEW(&reader->arena, struct series, {.id = shared});
    series->name = arena_text(&reader->arena, bytes_of_text(name));
    for (int split = 0; split <= ZK_SPLIT_MAX; split++)
        series->in_layout[split] = must(roaring_bitmap_create());
    HASH_ADD_KEYPTR(hh, reader->series, series->name, strlen(name), series);
    return series;
}

/* The highest layout under `split` that has this number, or -1. */
static int layout_under(const struct series *series, uint32_t number, int split)
{
    do
        split--;
    while (split >= 0 && !roaring_bitmap_contains(series->in_layout[split], number));
    return split;
}

/* Whether its id and layout are enough to find it again. */
static bool is_in_series(const struct zk_node *node, const char *path)
{
    return (node->id.kind == BOBBIN_APP || node->id.kind == BOBBIN_TOKEN) &&
           strcmp(path, ZK_NODE_OF(&node->id, node->split)) == 0;
}

static enum bobbin_code take_record(void *context, const struct zk_reply *reply, struct bobbin_error *error);
static enum bobbin_code take_children(void *context, const struct zk_reply *reply, struct bobbin_error *error);

static void ask_for_record(struct reader *reader, const char *path)
{
    zk_ask(reader->session, (struct zk_request){ZK_GET, path, .handle = take_record, .context = reader});
}

static void ask_for_children(struct reader *reader, const char *path)
{
    zk_ask(reader->session, (struct zk_request){ZK_LIST, path, .handle = take_children, .context = reader});
}

static void meet(struct reader *reader, const char *path)
{
    struct zk_node node;
    struct bobbin_error reason;
    enum bobbin_code code = zk_node_parse(bytes_of_text(path), &node, &reason);
    if (code != BOBBIN_OK)
        intake_skip(reader->intake, code == BOBBIN_NOT_FOUND ? SKIP_HARMLESS : SKIP_LOSS, bytes_of_text(path),
                    reason.message);
    else if (node.is_folder)
        ask_for_children(reader, path);
    else if (is_in_series(&node, path))
        reader->total +=
            roaring_bitmap_add_checked(series_of(reader, &node.id)->in_layout[node.split], (uint32_t)node.id.number);
    else
        ask_for_record(reader, path);
}

static enum bobbin_code take_children(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    (void)error;
    for (int i = 0; i < reply->children->count; i++) {
        char *path = zk_child_path(reply, i);
        meet(context, path);
        free(path);
    }
    return BOBBIN_OK;
}

static enum bobbin_code take_guess(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    if (!reply->is_tolerated)
        return take_record(context, reply, error);
    char app[NAME_PATH_MAX];
    snprintf(app, sizeof app, "%.*s", (int)(strrchr(reply->path, '/') - reply->path), reply->path);
    ask_for_children(context, app);
    return BOBBIN_OK;
}

/* An app's only child is nearly always its first attempt. To guess so saves one request in three. */
static void ask_for_only_child(struct reader *reader, const struct zk_node *app)
{
    struct record_id first = app->id;
    first.kind = BOBBIN_ATTEMPT;
    first.attempt = 1;
    zk_ask(reader->session, (struct zk_request){ZK_GET, ZK_NODE_OF(&first, app->split), .tolerated = ZNONODE,
                                                .handle = take_guess, .context = reader});
}

/* Hadoop passes over a token without data, so one in a lower layout stands. */
static void settle_duplicates(struct reader *reader, const struct zk_node *node, bool has_data)
{
    const struct series *series = series_of(reader, &node->id);
    for (int split = node->split; (split = layout_under(series, node->id.number, split)) >= 0;) {
        if (!has_data && node->id.kind == BOBBIN_TOKEN) {
            ask_for_record(reader, ZK_NODE_OF(&node->id, split));
            return;
        }
        intake_skip(reader->intake, SKIP_HARMLESS, bytes_of_text(ZK_NODE_OF(&node->id, split)),
                    "an RM takes the copy with the higher split index");
    }
}

static void skip_null(struct reader *reader, const struct record_id *id, const char *path)
{
    enum bobbin_kind kind = id->kind;
    if (kind == BOBBIN_TOKEN || kind == BOBBIN_TOKEN_KEY || kind == BOBBIN_PROXY_CERTIFICATE ||
        kind == BOBBIN_PROXY_KEY)
        intake_skip(reader->intake, SKIP_HARMLESS, bytes_of_text(path), "it has no data");
    else if (kind != BOBBIN_TOKEN_SEQUENCE && kind != BOBBIN_AMRM_KEYS) /* An RM makes these ahead of their data. */
        intake_lose(reader->intake, id, "its node has no data");
}

static enum bobbin_code take_record(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    struct reader *reader = context;
    struct zk_node node;
    if (zk_node_parse(bytes_of_text(reply->path), &node, error) != BOBBIN_OK)
        return error_code(error);
    if (node.id.kind == BOBBIN_STATE_VERSION && bytes_equal(reply->value, ZK_UNFINISHED))
        return error_set(error, BOBBIN_FAILED, "it holds an export that has not finished; run that export again");
    bool in_series = is_in_series(&node, reply->path);
    if (in_series && node.id.kind == BOBBIN_APP && reply->stat->numChildren == 1)
        ask_for_only_child(reader, &node);
    else if (reply->stat->numChildren > 0)
        ask_for_children(reader, reply->path);
    if (in_series)
        settle_duplicates(reader, &node, reply->value.data != NULL);
    if (reply->value.data != NULL)
        return intake_record(reader->intake, &node.id, reply->value, error);
    skip_null(reader, &node.id, reply->path);
    return BOBBIN_OK;
}

static enum bobbin_code read_series(struct reader *reader, const struct series *series, struct bobbin_error *error)
{
    roaring_bitmap_t *all =
        must(roaring_bitmap_or_many(ZK_SPLIT_MAX + 1, (const roaring_bitmap_t **)series->in_layout));
    roaring_uint32_iterator_t at;
    enum bobbin_code code = BOBBIN_OK;
    for (roaring_init_iterator(all, &at); at.has_value && code == BOBBIN_OK; roaring_advance_uint32_iterator(&at)) {
        struct record_id id = series->id;
        id.number = (int32_t)at.current_value;
        ask_for_record(reader, ZK_NODE_OF(&id, layout_under(series, at.current_value, ZK_SPLIT_MAX + 1)));
        intake_progress(reader->intake, reader->done++, reader->total);
        code = zk_wait_for_room(reader->session, error);
    }
    roaring_bitmap_free(all);
    return code;
}

static int compare_series(const struct series *a, const struct series *b)
{
    return record_id_compare(&a->id, &b->id);
}

static enum bobbin_code read_nodes(struct reader *reader, struct bobbin_error *error)
{
    ask_for_children(reader, "");
    if (zk_wait_for_all(reader->session, error) != BOBBIN_OK)
        return error_code(error);
    HASH_SORT(reader->series, compare_series);
    for (const struct series *series = reader->series; series != NULL; series = series->hh.next) {
        if (read_series(reader, series, error) != BOBBIN_OK)
            return error_code(error);
    }
    return zk_wait_for_all(reader->session, error);
}

static enum bobbin_code note_root(void *context, const struct zk_reply *reply, struct bobbin_error *error)
{
    struct reader *reader = context;
    if (reply->is_tolerated)
        return error_set(error, BOBBIN_NOT_FOUND,
                         "there is no %s; give the path in yarn.resourcemanager.zk-state-store.parent-path",
                         TEXT_SHOWN(bytes_of_text(reader->access.address.root)));
    reader->root = *reply->stat;
    return BOBBIN_OK;
}

/* The server first catches up with its leader. */
static enum bobbin_code look_at_root(struct reader *reader, struct bobbin_error *error)
{
    zk_ask(reader->session, (struct zk_request){.verb = ZK_SYNC, .path = ""});
    zk_ask(reader->session,
           (struct zk_request){ZK_GET, "", .tolerated = ZNONODE, .handle = note_root, .context = reader});
    return zk_wait_for_all(reader->session, error);
}

/* An RM sets the root's ACL when it starts, and with each write it makes and deletes a child of the root. */
static enum bobbin_code read_unchanged(struct reader *reader, struct bobbin_error *error)
{
    if (look_at_root(reader, error) != BOBBIN_OK)
        return error_code(error);
    struct Stat before = reader->root;
    if (read_nodes(reader, error) != BOBBIN_OK || look_at_root(reader, error) != BOBBIN_OK)
        return error_code(error);
    if (reader->root.pzxid != before.pzxid || reader->root.aversion != before.aversion)
        return error_set(error, BOBBIN_FAILED, ZK_CHANGED);
    intake_vouch(reader->intake);
    return BOBBIN_OK;
}

enum bobbin_code zk_read(const struct place *source, struct intake *intake, struct bobbin_error *error)
{
    struct reader reader = {.intake = intake};
    enum bobbin_code code = zk_access_read(source->address, source->options, &reader.arena, &reader.access, error);
    if (code == BOBBIN_OK)
        code = zk_open(&reader.access, &reader.session, error);
    if (code == BOBBIN_OK)
        code = read_unchanged(&reader, error);
    zk_close(reader.session);
    for (struct series *series = reader.series; series != NULL; series = series->hh.next) {
        for (int split = 0; split <= ZK_SPLIT_MAX; split++)
            roaring_bitmap_free(series->in_layout[split]);
    }
    HASH_CLEAR(hh, reader.series);
    arena_free(&reader.arena);
    return code;
}
