/* A member's log with true checksums, which must load and give its entries back, or be reported as damaged. The input
 * is a row of frames, each after a byte with its size. */
#include "store/replica/entries.h"
#include "store/store.h"
#include "tests/fuzz/fuzz.h"

enum { MARKER_INDEX = 4 };

static Store__Marker *marker_at(uint64_t index, struct arena *arena)
{
    Store__Marker *marker = ARENA_NEW(arena, Store__Marker, STORE__MARKER__INIT);
    marker->index = index;
    marker->term = 1;
    marker->roster = ARENA_NEW(arena, Store__Roster, STORE__ROSTER__INIT);
    return marker;
}

static bytes sample_frame(uint64_t first, bool restarts, struct arena *arena)
{
    Replica__Frame frame = REPLICA__FRAME__INIT;
    frame.restart = restarts ? marker_at(first - 1, arena) : NULL;
    for (uint64_t index = first; index < first + 3; index++) {
        Replica__Entry *entry = ARENA_NEW(arena, Replica__Entry, REPLICA__ENTRY__INIT);
        Store__Roster roster = STORE__ROSTER__INIT;
        roster.index = entry->index = index;
        entry->term = 1;
        entry->kind = index % 2 == 0 ? REPLICA__ENTRY__KIND__ROSTER : REPLICA__ENTRY__KIND__WRITES;
        entry->has_data = true;
        entry->data = arena_pack(arena, &roster.base);
        ARENA_APPEND(arena, frame.entries, frame.n_entries, entry);
    }
    bytes sized = bytes_of(arena_alloc(arena, UINT8_MAX), 1 + replica__frame__get_packed_size(&frame));
    sized.data[0] = replica__frame__pack(&frame, sized.data + 1);
    return sized;
}

void fuzz_seeds(struct arena *arena)
{
    for (uint64_t second = 2; second < 9; second++)
        fuzz_add_seed(sample_frame(3, false, arena), sample_frame(second, second % 2 == 0, arena));
}

static void write_frames(struct log_site site, bytes input, struct arena *arena)
{
    struct bobbin_error error;
    struct entries entries = {0};
    struct segments segments;
    REQUIRE(segments_create(site, &error) == BOBBIN_OK);
    REQUIRE(entries_load(&entries, &segments, site, marker_at(MARKER_INDEX, arena), &error) == BOBBIN_OK);
    for (size_t at = 0; at < input.len && input.data[at] < input.len - at; at += 1 + input.data[at]) {
        const Replica__Frame *frame =
            arena_unpack(arena, &replica__frame__descriptor, bytes_of(input.data + at + 1, input.data[at]));
        REQUIRE(frame == NULL || segments_append(&segments, frame, 0, NULL, &(struct place){0}, &error) == BOBBIN_OK);
    }
    segments_close(&segments);
    entries_free(&entries);
}

void fuzz_one(bytes input, struct arena *arena)
{
    struct log_site site = {fuzz_new_store(), 1, STORE_JOURNAL_MIN};
    struct bobbin_error error;
    struct entries entries = {0};
    struct segments segments;
    write_frames(site, input, arena);
    enum bobbin_code code = entries_load(&entries, &segments, site, marker_at(MARKER_INDEX, arena), &error);
    REQUIRE(code == BOBBIN_OK || code == BOBBIN_DAMAGED);
    for (size_t i = 0; code == BOBBIN_OK && i < entries.count; i++) {
        struct slot slot = entries_copy(&entries, entries.first + i, arena);
        bytes cached = slot.data;
        slot.data.data = NULL;
        const Replica__Entry *entry = slot_read(slot, entries.first + i, site, arena);
        REQUIRE(entry != NULL && bytes_equal(entry->data, cached));
    }
    REQUIRE(code != BOBBIN_OK || entries_last(&entries) >= MARKER_INDEX);
    segments_close(&segments);
    entries_free(&entries);
    REQUIRE(segments_delete(site.data, &error) == BOBBIN_OK);
}
