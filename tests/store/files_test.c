#include "base/file.h"
#include "store/internal.h"
#include "store/journal.h"
#include "store/seal.h"
#include "store/state.h"
#include "store/tables.h"
#include "tests/store/fixture.h"

#include <sys/stat.h>
#include <unistd.h>

STORE_SUITE(store_files);

#define TABLES scratch_path("store/" TABLES_FILE)
#define JOURNAL scratch_path("store/" JOURNAL_FILE)

static void flip(const char *path, size_t offset)
{
    bytes contents = scratch_read(path);
    contents.data[offset] ^= 1;
    scratch_write(path, contents);
}

/* Each gets one block of the journal, after the header's. */
static void journal_three_apps_and_kill(void)
{
    reopen_store();
    WRITE(put_sample("application_1_0001"));
    WRITE(put_sample("application_1_0002"));
    WRITE(put_sample("application_1_0003"));
    kill_store();
}

Test(store_files, the_checksum_is_crc32c)
{
    cr_assert_eq(checksum(checksum(0, bytes_of_text("1234")), bytes_of_text("56789")), 0xe3069283);
}

Test(store_files, a_store_is_private)
{
    struct stat directory, tables, journal;
    cr_assert_eq(stat(store_directory, &directory) | stat(TABLES, &tables) | stat(JOURNAL, &journal), 0);
    cr_assert_eq(directory.st_mode & 0777, 0700);
    cr_assert_eq((tables.st_mode | journal.st_mode) & 0777, 0600);
}

Test(store_files, init_never_overwrites)
{
    ASSERT_FAILS(store_init(store_directory, TEST_JOURNAL_BYTES, &last_error), BOBBIN_HELD, "in use");
    close_store();
    ASSERT_FAILS(store_init(store_directory, TEST_JOURNAL_BYTES, &last_error), BOBBIN_MALFORMED,
                 "already holds a store");
    unlink(TABLES);
    ASSERT_FAILS(store_init(store_directory, TEST_JOURNAL_BYTES, &last_error), BOBBIN_MALFORMED, "it holds journal");
}

Test(store_files, a_missing_empty_or_cut_file_is_an_error_and_stays_as_it_is)
{
    WRITE(put_app("application_1_0001", true, 50000));
    close_store();
    const char *paths[] = {TABLES, JOURNAL};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        bytes whole = scratch_read(paths[i]);
        size_t sizes[] = {0, 10, 4096, 8192, 30000};
        for (size_t j = 0; j < COUNT_OF(sizes); j++) {
            scratch_write(paths[i], bytes_of(whole.data, sizes[j]));
            ASSERT_FAILS(open_store(), BOBBIN_DAMAGED, paths[i]);
            cr_assert(bytes_equal(scratch_read(paths[i]), bytes_of(whole.data, sizes[j])));
        }
        unlink(paths[i]);
        ASSERT_FAILS(open_store(), i == 0 ? BOBBIN_NOT_FOUND : BOBBIN_DAMAGED, "is missing");
        cr_assert_neq(access(paths[i], F_OK), 0);
        scratch_write(paths[i], whole);
    }
    ASSERT_OK(open_store());
}

Test(store_files, a_newer_format_is_refused_untouched)
{
    close_store();
    struct tables tables;
    struct sealer sealer = {0};
    bytes key = bytes_of_text("format");
    ASSERT_OK(tables_open(&tables, store_directory, TABLES_FILE, TABLES_EXISTING, &last_error));
    tables_put(&tables, TABLE_META, key, seal(&sealer, key, bytes_of(&(uint32_t){STATE_FORMAT + 1}, 4)));
    ASSERT_OK(tables_commit(&tables, &last_error));
    tables_close(&tables);
    sealer_free(&sealer);

    bytes tables_before = scratch_read(TABLES), journal_before = scratch_read(JOURNAL);
    ASSERT_FAILS(open_store(), BOBBIN_UNSUPPORTED, "and this bobbin reads up to");
    cr_assert(bytes_equal(scratch_read(TABLES), tables_before) && bytes_equal(scratch_read(JOURNAL), journal_before));
}

Test(store_files, a_bad_last_frame_is_dropped_only_if_it_has_no_receipt)
{
    journal_three_apps_and_kill();
    flip(JOURNAL, 3 * JOURNAL_BLOCK + 100);
    ASSERT_FAILS(open_store(), BOBBIN_DAMAGED, "was flushed and is now unreadable");
    flip(JOURNAL, 4 * JOURNAL_BLOCK);
    ASSERT_OK(open_store());
    cr_assert_str_eq(loaded(BOBBIN_APP), "application_1_0001 application_1_0002");
}

/* Before writing part of a block that it has not cached, the kernel reads the rest from the disk. */
Test(store_files, a_receipt_is_written_as_a_whole_block)
{
    size_t last_byte = 3 * JOURNAL_BLOCK - 1; /* After the header's block and the frame's. */
    close_store();
    flip(JOURNAL, last_byte);
    cr_assert_eq(scratch_read(JOURNAL).data[last_byte], 1);
    ASSERT_OK(open_store());
    WRITE(put_sample("application_1_0001"));
    cr_assert_eq(scratch_read(JOURNAL).data[last_byte], 0);
}

Test(store_files, a_bad_frame_before_a_good_one_is_damage)
{
    journal_three_apps_and_kill();
    size_t in_header_and_body[] = {9, 100};
    for (size_t i = 0; i < COUNT_OF(in_header_and_body); i++) {
        flip(JOURNAL, 2 * JOURNAL_BLOCK + in_header_and_body[i]);
        ASSERT_FAILS(open_store(), BOBBIN_DAMAGED, "was flushed and is now unreadable");
        flip(JOURNAL, 2 * JOURNAL_BLOCK + in_header_and_body[i]);
    }
    ASSERT_OK(open_store());
    cr_assert_eq(store_status(store).records[BOBBIN_APP], 3);
}

Test(store_files, tables_that_have_gone_back_in_time_are_refused)
{
    reopen_store();
    bytes old = scratch_read(TABLES);
    WRITE(put_sample("epoch"));
    close_store();
    scratch_write(TABLES, old);
    ASSERT_FAILS(open_store(), BOBBIN_DAMAGED, "older than its journal");
}

Test(store_files, the_journal_of_another_store_is_refused)
{
    close_store();
    ASSERT_OK(store_init(scratch_path("other"), TEST_JOURNAL_BYTES, &last_error));
    scratch_write(JOURNAL, scratch_read(scratch_path("other/" JOURNAL_FILE)));
    ASSERT_FAILS(open_store(), BOBBIN_DAMAGED, "another store");
}

static bool holds(const char *path, const char *text)
{
    bytes contents = scratch_read(path);
    return memmem(contents.data, contents.len, text, strlen(text)) != NULL;
}

Test(store_files, compaction_keeps_the_records_and_the_claim_and_erases_removed_secrets)
{
    uint64_t generation = claim_store("rm1");
    for (int i = 1; i <= 200; i++)
        ASSERT_OK(submit(BATCH(generation, put_app(arena_printf(&scratch_arena, "application_1_%d", i), true, 30000))));
    Store__Entry *last = BATCH(generation, store_prepare_remove(NULL, &scratch_arena), put_sample("epoch"));
    ASSERT_OK(submit(last));
    struct store_compaction compaction = {0};
    ASSERT_FAILS(store_compact(store_directory, &compaction, &last_error), BOBBIN_HELD, "in use");
    kill_store();
    cr_assert(holds(TABLES, SAMPLE_SECRET) && holds(JOURNAL, SAMPLE_SECRET));

    ASSERT_OK(store_compact(store_directory, &compaction, &last_error));
    cr_assert(!holds(TABLES, SAMPLE_SECRET) && !holds(JOURNAL, SAMPLE_SECRET));
    cr_assert_gt(compaction.bytes_before, 200 * 30000);
    cr_assert_eq(compaction.bytes_after, scratch_read(TABLES).len + scratch_read(JOURNAL).len);
    cr_assert_lt(compaction.bytes_after, 100000 + TEST_JOURNAL_BYTES);
    ASSERT_OK(open_store());
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), "epoch");
    ASSERT_OK(submit(BATCH(generation, put_sample("version"))));
}

Test(store_files, text_is_compressed_and_noise_is_not)
{
    struct sealer sealer = {0};
    struct record_id id = id_of("application_1_0001");
    bytes key = bytes_of_text("key"), noise = sample_app(&scratch_arena, &id, true, 20000), value;
    bytes text = bytes_of_text(arena_printf(&scratch_arena, "%20000s", "spaces"));
    cr_assert_eq(seal(&sealer, key, noise).len, noise.len + 5);
    bytes sealed = seal(&sealer, key, text);
    cr_assert_lt(sealed.len, 100);
    sealed.data = arena_copy(&scratch_arena, sealed.data, sealed.len);
    cr_assert(unseal(&sealer, key, sealed, &value) && bytes_equal(value, text));
    cr_assert_not(unseal(&sealer, bytes_of_text("other"), sealed, &value));
    sealer_free(&sealer);
}

/* The system marks a mapping without read-ahead as "rr". */
static bool tables_are_read_ahead(void)
{
    bytes maps;
    ASSERT_OK(file_read("/proc/self/smaps", 64 << 20, &scratch_arena, &maps, &last_error));
    const char *flags = strstr(strstr((char *)maps.data, "/" TABLES_FILE "\n"), "VmFlags:");
    return memmem(flags, strcspn(flags, "\n"), " rr", 3) == NULL;
}

Test(store_files, read_ahead_can_be_turned_off_and_is_on_after_opening)
{
    reopen_store();
    cr_assert(tables_are_read_ahead());
    tables_read_ahead(&store->tables, false);
    cr_assert(!tables_are_read_ahead());
}
