/* The form of a change. It is checked where one is built or read back, so that applying can trust it. */
#include "store/internal.h"

#include "base/text.h"
#include "records/summary.h"

static Store__Change *new_change(Store__Change__Action action, const struct record_id *id, struct arena *arena)
{
    Store__Change *change = ARENA_NEW(arena, Store__Change, STORE__CHANGE__INIT);
    change->action = action;
    if (id != NULL)
        change->key = arena_bytes(arena, key_encode(id, &(struct key){0}));
    change->value = bytes_of("", 0); /* protobuf-c copies even no bytes, which it may not do from NULL. */
    return change;
}

enum bobbin_code change_check_record(const struct record_id *id, bytes value, bool *live, struct bobbin_error *error)
{
    if (value.len > BOBBIN_RECORD_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "%s: the record has %zu bytes, and the limit is %s",
                         RECORD_ID_SHOWN(id), value.len, SIZE_SHOWN(BOBBIN_RECORD_MAX));
    struct arena unpacked = {0};
    struct record_facts facts = {0};
    enum bobbin_code code = id->kind == KIND_SUMMARY ? summary_check_kept(id, value, &unpacked, error)
                                                     : record_check(id, value, &unpacked, &facts, error);
    arena_free(&unpacked);
    *live = code == BOBBIN_OK && facts.live;
    return code;
}

enum bobbin_code store_prepare_put(const struct record_id *id, bytes value, bool use_reserve, struct arena *arena,
                                   Store__Change **out, struct bobbin_error *error)
{
    bool live;
    if (change_check_record(id, value, &live, error) != BOBBIN_OK)
        return error_code(error);
    *out = new_change(STORE__CHANGE__ACTION__PUT, id, arena);
    (*out)->value = value;
    (*out)->live = live;
    (*out)->use_reserve = use_reserve;
    return BOBBIN_OK;
}

Store__Change *store_prepare_remove(const struct record_id *id, struct arena *arena)
{
    return new_change(id == NULL ? STORE__CHANGE__ACTION__REMOVE_ALL : STORE__CHANGE__ACTION__REMOVE, id, arena);
}

enum bobbin_code store_prepare_quarantine(const struct record_id *id, struct arena *arena, Store__Change **out,
                                          struct bobbin_error *error)
{
    if (!damage_can_do_without(id->kind))
        return error_set(error, BOBBIN_MALFORMED,
                         "%s cannot be quarantined: without it an RM would reuse numbers or disown its tokens. "
                         "`bobbin put` replaces it",
                         RECORD_ID_SHOWN(id));
    *out = new_change(STORE__CHANGE__ACTION__QUARANTINE, id, arena);
    return BOBBIN_OK;
}

Store__Change *store_prepare_restore(const struct record_id *id, struct arena *arena)
{
    return new_change(STORE__CHANGE__ACTION__RESTORE, id, arena);
}

static bool is_well_formed(const Store__Frame *frame)
{
    for (size_t i = 0; i < frame->n_entries; i++) {
        for (size_t j = 0; j < frame->entries[i]->n_changes; j++) {
            const Store__Change *change = frame->entries[i]->changes[j];
            bool keyed =
                change->action == STORE__CHANGE__ACTION__PUT || change->action == STORE__CHANGE__ACTION__REMOVE;
            if (keyed ? key_kind(change->key) == BOBBIN_ANY_KIND || change->value.len > BOBBIN_RECORD_MAX
                      : change->action != STORE__CHANGE__ACTION__REMOVE_ALL)
                return false;
        }
    }
    return true;
}

Store__Frame *store_decode_frame(bytes body)
{
    Store__Frame *frame = store__frame__unpack(NULL, body.len, body.data);
    if (frame == NULL || is_well_formed(frame))
        return frame;
    store__frame__free_unpacked(frame, NULL);
    return NULL;
}
