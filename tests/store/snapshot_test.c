#include "store/key.h"
#include "store/seal.h"
#include "store/snapshot.h"
#include "tests/store/fixture.h"

STORE_SUITE(store_snapshots);

static struct snapshot_facts facts;

static const char *app_numbered(int number)
{
    return arena_printf(&scratch_arena, "application_1_%04d", number);
}

/* Adds a page's ids and checksums to `seen`. */
static enum bobbin_code read_page(struct store_snapshot *snapshot, bytes *cursor, const char **seen)
{
    struct snapshot_page page;
    enum bobbin_code code = store_snapshot_read(snapshot, cursor, &scratch_arena, &page, &last_error);
    for (size_t i = 0; code == BOBBIN_OK && i < page.count; i++)
        *seen = arena_printf(&scratch_arena, "%s%s:%x ", *seen, KEY_SHOWN(page.rows[i].key),
                             seal_checksum(page.rows[i].sealed));
    return code;
}

static const char *read_whole(struct store_snapshot *snapshot)
{
    const char *seen = "";
    bytes cursor = {0};
    do
        ASSERT_OK(read_page(snapshot, &cursor, &seen));
    while (cursor.len > 0);
    return seen;
}

/* An app whose padding does not compress. */
static Store__Change *put_noise(int number, unsigned *seed)
{
    Store__Change *change = put_app(app_numbered(number), rand_r(seed) % 2, 60000);
    for (size_t i = 0; i < 50000; i++)
        change->value.data[change->value.len - 5000 - i] = (uint8_t)rand_r(seed);
    return change;
}

static void change_at_random(unsigned *seed)
{
    for (int i = 0; i < 20; i++) {
        int number = rand_r(seed) % 100 * 10;
        WRITE(rand_r(seed) % 2 == 0 ? removal(app_numbered(number)) : put_noise(number, seed));
    }
}

Test(store_snapshots, each_reader_sees_its_own_instant_whatever_changes_between_pages)
{
    unsigned seed = 1;
    for (int number = 0; number < 1000; number += 10)
        WRITE(put_noise(number, &seed));
    struct store_snapshot *first = store_snapshot_open(store, SNAPSHOT_RECORDS, SIZE_MAX, &facts);
    cr_expect_eq(facts.rows, 100);
    const char *at_first = read_whole(first);
    change_at_random(&seed);
    struct store_snapshot *second = store_snapshot_open(store, SNAPSHOT_RECORDS, SIZE_MAX, &facts);
    const char *at_second = read_whole(second), *seen = "";
    cr_expect_str_neq(at_first, at_second);

    bytes cursor = {0};
    int pages = 0;
    do {
        bytes repeated = cursor;
        ASSERT_OK(read_page(first, &repeated, &(const char *){""}));
        change_at_random(&seed);
        ASSERT_OK(read_page(first, &cursor, &seen));
        pages++;
    } while (cursor.len > 0);
    cr_expect_gt(pages, 3);
    cr_expect_str_eq(seen, at_first);
    store_snapshot_close(first);
    change_at_random(&seed);
    cr_expect_str_eq(read_whole(second), at_second);
    store_snapshot_close(second);
}

Test(store_snapshots, one_that_would_keep_too_much_is_cut_off_and_writes_go_on)
{
    unsigned seed = 1;
    WRITE(put_noise(1, &seed), put_noise(2, &seed));
    struct store_snapshot *snapshot = store_snapshot_open(store, SNAPSHOT_RECORDS, 80 << 10, &facts);
    WRITE(put_noise(1, &seed), put_noise(1, &seed), put_noise(3, &seed));
    read_whole(snapshot);
    WRITE(removal(app_numbered(2)));
    ASSERT_FAILS(read_page(snapshot, &(bytes){0}, &(const char *){""}), BOBBIN_NOT_FOUND, "of records changed");
    store_snapshot_close(snapshot);
}

Test(store_snapshots, removing_all_records_cuts_it_off)
{
    WRITE(put_sample("application_1_0001"));
    struct store_snapshot *snapshot = store_snapshot_open(store, SNAPSHOT_RECORDS, SIZE_MAX, &facts);
    WRITE(store_prepare_remove(NULL, &scratch_arena));
    ASSERT_FAILS(read_page(snapshot, &(bytes){0}, &(const char *){""}), BOBBIN_NOT_FOUND, "all the records");
    store_snapshot_close(snapshot);
}
