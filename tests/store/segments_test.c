/* A member's log across restarts and damage. */
#include "store/replica/entries.h"
#include "store/store.h"
#include "tests/support/scratch.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST = 3, PER_SEGMENT = STORE_JOURNAL_MIN / JOURNAL_BLOCK - 2 };

static struct log_site site;
static struct entries entries;
static struct segments segments;
static Store__Roster roster = STORE__ROSTER__INIT;
static Store__Marker marker = STORE__MARKER__INIT;

static void close_log(void)
{
    segments_close(&segments);
    entries_free(&entries);
    entries = (struct entries){0};
}

static enum bobbin_code reopen(void)
{
    close_log();
    return entries_load(&entries, &segments, site, &marker, &last_error);
}

static void flush(void)
{
    struct place place;
    Replica__Frame *frame = entries_frame(&entries, &scratch_arena);
    ASSERT_OK(segments_append(&segments, frame, marker.index, NULL, &place, &last_error));
    entries_note_flushed(&entries, frame, place);
}

static void add(uint64_t index, uint64_t term, const char *text)
{
    Replica__Entry entry = REPLICA__ENTRY__INIT;
    entry.index = index;
    entry.term = term;
    entry.data = bytes_of_text(text);
    entries_add(&entries, &entry);
}

static void append(size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++) {
        add(entries_last(&entries) + 1, 1, text);
        flush();
    }
}

static void commit_all(void)
{
    marker.index = entries_last(&entries);
    entries_mark(&entries, &marker);
}

static const char *file_numbered(size_t which)
{
    glob_t found;
    cr_assert_eq(glob(scratch_path("log/*"), 0, NULL, &found), 0);
    const char *path = which < found.gl_pathc ? arena_printf(&scratch_arena, "%s", found.gl_pathv[which]) : NULL;
    globfree(&found);
    return path;
}

static bool disk_holds(const char *text)
{
    bool found = false;
    for (size_t i = 0; file_numbered(i) != NULL; i++) {
        bytes file = scratch_read(file_numbered(i));
        found |= memmem(file.data, file.len, text, strlen(text)) != NULL;
    }
    return found;
}

static void set_up(void)
{
    site = (struct log_site){scratch_path("."), 7, STORE_JOURNAL_MIN};
    marker.index = FIRST - 1;
    marker.term = 1;
    marker.roster = &roster;
    ASSERT_OK(segments_create(site, &last_error));
    ASSERT_OK(reopen());
}

static void tear_down(void)
{
    close_log();
    scratch_remove();
}

TestSuite(segments, .init = set_up, .fini = tear_down, .timeout = 60);

Test(segments, a_later_entry_replaces_the_tail_also_after_a_restart)
{
    append(5, "old");
    add(FIRST + 1, 2, "new");
    entries_vote(&entries, 2, 9);
    flush();
    ASSERT_OK(reopen());
    cr_assert(entries_last(&entries) == FIRST + 1 && entries.term == 2 && entries.vote == 9);
    cr_assert(bytes_equal(entries_at(&entries, FIRST + 1)->data, bytes_of_text("new")));
}

Test(segments, an_entry_that_is_replaced_during_its_flush_stays_unflushed)
{
    struct place place;
    add(FIRST, 1, "old");
    Replica__Frame *frame = entries_frame(&entries, &scratch_arena);
    add(FIRST, 2, "new");
    ASSERT_OK(segments_append(&segments, frame, 0, NULL, &place, &last_error));
    entries_note_flushed(&entries, frame, place);
    cr_assert_eq(entries.flushed, FIRST - 1);
}

static void count_if_written(void *runs)
{
    *(int *)runs += disk_holds("meanwhile");
}

Test(segments, a_chore_runs_once_the_frame_is_written)
{
    int runs = 0;
    add(FIRST, 1, "meanwhile");
    Replica__Frame *frame = entries_frame(&entries, &scratch_arena);
    struct chore chore = {count_if_written, &runs};
    ASSERT_OK(segments_append(&segments, frame, 0, &chore, &(struct place){0}, &last_error));
    cr_assert_eq(runs, 1);
    ASSERT_OK(reopen());
    cr_assert(bytes_equal(entries_at(&entries, FIRST)->data, bytes_of_text("meanwhile")));
}

Test(segments, the_ring_keeps_what_the_store_lacks_and_then_shrinks)
{
    append(30 * PER_SEGMENT, "kept");
    cr_assert_geq(segments.count, 30);
    ASSERT_OK(reopen());
    cr_assert_eq(entries.first, FIRST);
    commit_all();
    append(2 * PER_SEGMENT, "more");
    cr_assert(file_numbered(15) != NULL && file_numbered(16) == NULL);
    ASSERT_OK(reopen());
    cr_assert_eq(entries_last(&entries), FIRST + 32 * PER_SEGMENT - 1);
}

Test(segments, large_entries_leave_memory_and_are_read_back)
{
    char *large = memset(arena_alloc(&scratch_arena, 3 << 20), 'x', 3 << 20);
    large[(3 << 20) - 1] = '\0';
    append(10, large);
    cr_assert_lt(entries.cached_bytes, 10 << 20);
    struct slot slot = entries_copy(&entries, FIRST, &scratch_arena);
    cr_assert_null(slot.data.data);
    cr_assert(bytes_equal(slot_read(slot, FIRST, site, &scratch_arena)->data, bytes_of_text(large)));
}

Test(segments, a_store_that_is_ahead_restarts_the_log)
{
    append(3, "old");
    marker.index = 100;
    marker.term = 4;
    ASSERT_OK(reopen());
    add(101, 4, "new");
    flush();
    ASSERT_OK(reopen());
    cr_assert(entries.first == 101 && entries.count == 1 && entries_term_at(&entries, 100) == 4);
}

Test(segments, erasing_leaves_no_old_entry_and_keeps_the_vote)
{
    uint64_t first;
    entries_vote(&entries, 5, 9);
    append(3 * PER_SEGMENT, "secret");
    ASSERT_OK(segments_start_afresh(&segments, &first, &last_error));
    flush();
    ASSERT_OK(segments_erase_before(&segments, first, marker.index, &last_error));
    cr_assert(disk_holds("secret"), "the store has not committed it yet");
    commit_all();
    ASSERT_OK(segments_erase_before(&segments, first, marker.index, &last_error));
    cr_assert_not(disk_holds("secret"));
    ASSERT_OK(reopen());
    cr_assert(entries.term == 5 && entries.vote == 9 && entries_last(&entries) == marker.index);
}

Test(segments, damage_to_any_flushed_frame_is_reported)
{
    append(3 * PER_SEGMENT, "entry");
    size_t frames = 0;
    for (size_t i = 0; file_numbered(i) != NULL; i++) {
        bytes file = scratch_read(file_numbered(i));
        for (uint8_t *at = file.data; (at = memmem(at, file.data + file.len - at, "entry", 5)) != NULL;
             at++, frames++) {
            *at ^= 1;
            scratch_write(file_numbered(i), file);
            ASSERT_FAILS(reopen(), BOBBIN_DAMAGED, "bobbin cluster replace");
            *at ^= 1;
            scratch_write(file_numbered(i), file);
        }
    }
    cr_assert_eq(frames, 3 * PER_SEGMENT);
    ASSERT_OK(reopen());
}

Test(segments, a_missing_segment_or_log_is_reported)
{
    append(4 * PER_SEGMENT, "entry");
    for (size_t i = 1; file_numbered(i) != NULL; i++) {
        const char *path = file_numbered(i);
        cr_assert_eq(rename(path, scratch_path("away")), 0);
        if (i == 1)
            unlink(file_numbered(0)); /* It is empty. */
        ASSERT_FAILS(reopen(), BOBBIN_DAMAGED, "damaged or incomplete");
        cr_assert_eq(rename(scratch_path("away"), path), 0);
    }
    ASSERT_OK(segments_delete(site.data, &last_error));
    ASSERT_FAILS(reopen(), BOBBIN_DAMAGED, "damaged or incomplete");
}
