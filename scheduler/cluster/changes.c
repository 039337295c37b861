#include "scheduler/cluster/changes.h"

static void forget_taken(struct changes *changes)
{
    if (!changes->taken)
        return;
    arena_reset(&changes->arena);
    *changes = (struct changes){.arena = changes->arena};
}

void changes_put(struct changes *changes, struct record_id id, const ProtobufCMessage *record)
{
    forget_taken(changes);
    struct scheduler_change change = {.id = id, .value = arena_pack(&changes->arena, record)};
    ARENA_APPEND(&changes->arena, changes->list, changes->count, change);
}

void changes_put_packed(struct changes *changes, struct record_id id, bytes record)
{
    forget_taken(changes);
    struct scheduler_change change = {.id = id, .value = arena_bytes(&changes->arena, record)};
    ARENA_APPEND(&changes->arena, changes->list, changes->count, change);
}

void changes_remove(struct changes *changes, struct record_id id)
{
    forget_taken(changes);
    struct scheduler_change change = {.id = id, .remove = true};
    ARENA_APPEND(&changes->arena, changes->list, changes->count, change);
}

void changes_warn(struct changes *changes, const char *warning)
{
    changes->list[changes->count - 1].warning = arena_text(&changes->arena, bytes_of_text(warning));
}

size_t changes_take(struct changes *changes, const struct scheduler_change **out)
{
    forget_taken(changes);
    changes->taken = changes->count > 0;
    *out = changes->list;
    return changes->count;
}
