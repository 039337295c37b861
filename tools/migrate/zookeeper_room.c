#include "tools/migrate/zookeeper.h"

#include "base/log.h"
#include "base/text.h"

#include <unistr.h>
#include <uthash.h>

enum {
    PACKET_BYTES = 88, /* The most that a request or reply takes besides a path and a value, or a list. */
    ENTRY_BYTES = 4,   /* In a list, besides each name. */
};

/* The children of one node, in layout 0. */
struct zk_list {
    size_t bytes;
    UT_hash_handle hh;
};

static bool is_allowed_in_path(bytes text)
{
    for (size_t i = 0; i < text.len;) {
        ucs4_t character;
        i += u8_mbtouc(&character, text.data + i, text.len - i);
        if ((character >= 0xd800 && character <= 0xf8ff) || character >= 0xfff0)
            return false;
    }
    return true;
}

enum bobbin_code zk_room_check(const struct zk_room *room, const char *root, const struct record_id *id, bytes value,
                               struct bobbin_error *error)
{
    if (name_check_plan(id, error) != BOBBIN_OK)
        return error_code(error);
    if (!is_allowed_in_path(id->plan))
        return error_set(error, BOBBIN_MALFORMED, "the name of its plan has a character that ZooKeeper forbids");
    size_t size = PACKET_BYTES + strlen(root) + strlen(ZK_NODE_OF(id, ZK_SPLIT_MAX)) + value.len;
    if (size > room->limit)
        return error_set(error, BOBBIN_TOO_LARGE,
                         "it takes %zu bytes, and jute.maxbuffer allows %zu; if ZooKeeper and the RMs allow more, say "
                         "so with --zk-max-buffer",
                         size, room->limit);
    return BOBBIN_OK;
}

static size_t *bytes_of_list(struct zk_room *room, bytes parent)
{
    struct zk_list *list;
    HASH_FIND(hh, room->lists, parent.data, parent.len, list);
    if (list == NULL) {
        list = ARENA_NEW(&room->arena, struct zk_list, {0});
        const uint8_t *key = arena_bytes(&room->arena, parent).data;
        HASH_ADD_KEYPTR(hh, room->lists, key, parent.len, list);
    }
    return &list->bytes;
}

/* An RM reads every layout, whichever it is set to write. */
static void outgrow(struct zk_room *room, enum bobbin_kind kind, bytes parent)
{
    bool can_split = kind == BOBBIN_APP || kind == BOBBIN_TOKEN;
    log_line(LOG_WARNING, "the list of %s in %s is too long for a jute.maxbuffer of %zu; %s", record_kind_plural(kind),
             TEXT_SHOWN(parent), room->limit,
             can_split ? "they get a split index of 4, which any RM reads" : "raise that on the RMs before they start");
    if (kind == BOBBIN_APP)
        room->splits[BOBBIN_ATTEMPT] = ZK_SPLIT_MAX;
    if (can_split)
        room->splits[kind] = ZK_SPLIT_MAX;
}

void zk_room_count(struct zk_room *room, const struct record_id *id)
{
    char path[NAME_PATH_MAX];
    const char *name = strrchr(zk_node_print(id, 0, path), '/');
    if (name == NULL)
        return;
    if (id->kind == BOBBIN_APP)
        room->attempts_bytes = 0;
    bytes parent = bytes_of(path, name - path);
    size_t *size = id->kind == BOBBIN_ATTEMPT ? &room->attempts_bytes : bytes_of_list(room, parent);
    bool did_fit = PACKET_BYTES + *size <= room->limit;
    *size += ENTRY_BYTES + strlen(name + 1);
    if (did_fit && PACKET_BYTES + *size > room->limit)
        outgrow(room, id->kind, parent);
}

void zk_room_free(struct zk_room *room)
{
    HASH_CLEAR(hh, room->lists);
    arena_free(&room->arena);
}
