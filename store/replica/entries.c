#include "store/replica/entries.h"

#include "records/message.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    CACHE_BYTES = 8 << 20,
    SLOT_OVERHEAD = 256,     /* So that empty entries leave the cache too. */
    FRAME_BYTES = 256 << 10, /* Reading an entry back costs its whole frame. */
};

uint64_t entries_last(const struct entries *entries)
{
    return entries->first + entries->count - 1;
}

static struct slot *slot_at(const struct entries *entries, uint64_t index)
{
    return index >= entries->first && index - entries->first < entries->count ? &entries->slots[index - entries->first]
                                                                              : NULL;
}

const struct slot *entries_at(const struct entries *entries, uint64_t index)
{
    return slot_at(entries, index);
}

uint64_t entries_term_at(const struct entries *entries, uint64_t index)
{
    const struct slot *slot = slot_at(entries, index);
    return slot != NULL ? slot->term : index == entries->marker->index ? entries->marker->term : 0;
}

struct slot entries_copy(const struct entries *entries, uint64_t index, struct arena *arena)
{
    const struct slot *slot = slot_at(entries, index);
    struct slot copy = slot == NULL ? (struct slot){0} : *slot;
    if (copy.data.data != NULL)
        copy.data.data = arena_copy(arena, copy.data.data, copy.data.len);
    return copy;
}

static Replica__Entry *entry_of(struct slot slot, uint64_t index, struct arena *arena)
{
    Replica__Entry *entry = ARENA_NEW(arena, Replica__Entry, REPLICA__ENTRY__INIT);
    entry->index = index;
    entry->term = slot.term;
    entry->kind = slot.kind;
    MESSAGE_SET(entry, data, slot.data.len > 0 ? slot.data : bytes_of("", 0)); /* protobuf-c cannot pack from NULL. */
    return entry;
}

Replica__Entry *slot_read(struct slot slot, uint64_t index, struct log_site site, struct arena *arena)
{
    if (slot.data.data != NULL)
        return entry_of(slot, index, arena);
    const Replica__Frame *frame = slot.term == 0 ? NULL : segments_read(site, slot.place, arena);
    if (frame == NULL)
        return NULL;
    slot.data = frame->entries[index - frame->entries[0]->index]->data;
    return entry_of(slot, index, arena);
}

static void drop_data(struct entries *entries, struct slot *slot)
{
    if (slot->data.data != NULL)
        entries->cached_bytes -= SLOT_OVERHEAD + slot->data.len;
    free(slot->data.data);
    slot->data = (bytes){0};
}

static void cut_from(struct entries *entries, uint64_t index)
{
    while (entries->count > 0 && entries_last(entries) >= index)
        drop_data(entries, &entries->slots[--entries->count]);
    entries->first = entries->count > 0 ? entries->first : index;
    entries->flushed = MIN(entries->flushed, index - 1);
    entries->evicted = MAX(MIN(entries->evicted, index - 1), entries->first - 1);
}

void entries_free(struct entries *entries)
{
    cut_from(entries, 1);
    free(entries->storage);
    store__marker__free_unpacked(entries->marker, NULL);
    store__roster__free_unpacked(entries->roster, NULL);
}

static void find_roster(struct entries *entries)
{
    store__roster__free_unpacked(entries->roster, NULL);
    for (uint64_t index = entries_last(entries); index > entries->marker->index; index--) {
        const struct slot *slot = slot_at(entries, index);
        if (slot->kind == REPLICA__ENTRY__KIND__ROSTER) {
            entries->roster = must(store__roster__unpack(NULL, slot->data.len, slot->data.data));
            return;
        }
    }
    entries->roster = heap_clone(entries->marker->roster);
}

static void move_to_more_room(struct entries *entries)
{
    entries->capacity = 2 * entries->count + 1;
    struct slot *storage = must(calloc(entries->capacity, sizeof *storage));
    if (entries->count > 0)
        memcpy(storage, entries->slots, entries->count * sizeof *storage);
    free(entries->storage);
    entries->slots = entries->storage = storage;
}

static void put_slot(struct entries *entries, const Replica__Entry *entry)
{
    cut_from(entries, entry->index);
    if (entries->storage == NULL || entries->slots + entries->count == entries->storage + entries->capacity)
        move_to_more_room(entries);
    bytes data = bytes_of(must(malloc(entry->data.len + 1)), entry->data.len);
    if (data.len > 0)
        memcpy(data.data, entry->data.data, data.len);
    entries->slots[entries->count++] = (struct slot){.term = entry->term, .kind = entry->kind, .data = data};
    entries->cached_bytes += SLOT_OVERHEAD + data.len;
}

void entries_add(struct entries *entries, const Replica__Entry *entry)
{
    put_slot(entries, entry);
    if (entry->kind == REPLICA__ENTRY__KIND__ROSTER || entry->index <= entries->roster->index)
        find_roster(entries);
}

void entries_vote(struct entries *entries, uint64_t term, uint64_t vote)
{
    entries->vote_is_unflushed |= term != entries->term || vote != entries->vote;
    entries->term = term;
    entries->vote = vote;
}

void entries_mark(struct entries *entries, const Store__Marker *marker)
{
    store__marker__free_unpacked(entries->marker, NULL);
    entries->marker = heap_clone(marker);
}

void entries_restart(struct entries *entries, const Store__Marker *marker)
{
    cut_from(entries, 1);
    entries_mark(entries, marker);
    entries->first = marker->index + 1;
    entries->flushed = entries->evicted = marker->index;
    entries->restart_is_unflushed = true;
    find_roster(entries);
}

void entries_forget(struct entries *entries, uint64_t index)
{
    uint64_t through = MIN(MIN(index, entries->evicted), entries->marker->index);
    for (; entries->first <= through; entries->first++, entries->count--)
        drop_data(entries, entries->slots++);
}

/* Flushing */

bool entries_are_flushed(const struct entries *entries)
{
    return !entries->vote_is_unflushed && !entries->restart_is_unflushed && entries->flushed == entries_last(entries);
}

Replica__Frame *entries_frame(const struct entries *entries, struct arena *arena)
{
    Replica__Frame *frame = ARENA_NEW(arena, Replica__Frame, REPLICA__FRAME__INIT);
    frame->term = entries->term;
    frame->vote = entries->vote;
    frame->restart = entries->restart_is_unflushed ? arena_clone(arena, entries->marker) : NULL;
    size_t size = 0;
    const struct slot *slot;
    for (uint64_t index = entries->flushed + 1; (slot = slot_at(entries, index)) != NULL; index++) {
        if ((size += SLOT_OVERHEAD + slot->data.len) > FRAME_BYTES && frame->n_entries > 0)
            break;
        Replica__Entry *entry = entry_of(entries_copy(entries, index, arena), index, arena);
        ARENA_APPEND(arena, frame->entries, frame->n_entries, entry);
    }
    return frame;
}

/* The latest entry stays, however large, since it has yet to be sent and applied. */
static void evict(struct entries *entries)
{
    while (entries->cached_bytes > CACHE_BYTES && entries->evicted + 1 < entries->flushed) {
        struct slot *slot = slot_at(entries, ++entries->evicted);
        if (slot->kind != REPLICA__ENTRY__KIND__ROSTER)
            drop_data(entries, slot);
    }
}

void entries_note_flushed(struct entries *entries, const Replica__Frame *frame, struct place place)
{
    if (frame->term == entries->term && frame->vote == entries->vote)
        entries->vote_is_unflushed = false;
    if (frame->restart != NULL && frame->restart->index == entries->marker->index)
        entries->restart_is_unflushed = false;
    for (size_t i = 0; i < frame->n_entries && !entries->restart_is_unflushed; i++) {
        struct slot *slot = slot_at(entries, entries->flushed + 1);
        if (slot == NULL || frame->entries[i]->index != entries->flushed + 1 || frame->entries[i]->term != slot->term)
            break;
        slot->place = place;
        entries->flushed++;
    }
    evict(entries);
}

/* Opening */

static bool replay(void *context, const Replica__Frame *frame, struct place place)
{
    struct entries *entries = context;
    entries_vote(entries, frame->term, frame->vote);
    if (frame->restart != NULL)
        entries_restart(entries, frame->restart);
    for (size_t i = 0; i < frame->n_entries; i++) {
        const Replica__Entry *entry = frame->entries[i];
        if (!entry_is_well_formed(entry) || (entries->first > 0 && entry->index > entries_last(entries) + 1) ||
            (entries->marker != NULL && entry->index <= entries->marker->index) ||
            (i > 0 && entry->index != entries_last(entries) + 1))
            return false;
        put_slot(entries, entry);
        entries->flushed = frame->entries[0]->index - 1;
    }
    entries_note_flushed(entries, frame, place);
    return true;
}

/* A copy of the leader's records can put the store ahead of the log, and a restart the log ahead of the store. */
static bool settle(struct entries *entries, const Store__Marker *of_store)
{
    if (entries->first == 0)
        entries->first = (entries->flushed = entries->evicted = of_store->index) + 1;
    if (entries->marker != NULL && entries->marker->index >= of_store->index) {
        find_roster(entries);
        return true;
    }
    if (entries->first > of_store->index + 1)
        return false;
    entries_mark(entries, of_store);
    if (of_store->index > entries_last(entries) || entries_term_at(entries, of_store->index) != of_store->term)
        entries_restart(entries, of_store);
    find_roster(entries);
    return true;
}

enum bobbin_code entries_load(struct entries *entries, struct segments *segments, struct log_site site,
                              const Store__Marker *of_store, struct bobbin_error *error)
{
    if (segments_open(segments, site, (struct frame_visitor){replay, entries}, error) != BOBBIN_OK)
        return error_code(error);
    return settle(entries, of_store) ? BOBBIN_OK : segments_explain_damage(segments, error);
}

bool entry_is_well_formed(const Replica__Entry *entry)
{
    if (entry->kind != REPLICA__ENTRY__KIND__ROSTER)
        return entry->index > 0 && entry->term > 0;
    Store__Roster *roster = store__roster__unpack(NULL, entry->data.len, entry->data.data);
    bool fits = roster != NULL && roster->index == entry->index && entry->index > 0 && entry->term > 0;
    store__roster__free_unpacked(roster, NULL);
    return fits;
}
