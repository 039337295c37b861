#include "store/presealing.h"
#include "tests/store/fixture.h"

#include <sched.h>

STORE_SUITE(store_presealing);

enum { PADDING = 3000, MANY = 2 * PRESEALING_LEAST_BYTES / PADDING };

static const char *app_id(size_t number)
{
    return arena_printf(&scratch_arena, "application_1_%04zu", number);
}

static Store__Entry *apps_entry(uint64_t generation, size_t first, size_t count, size_t padding)
{
    Store__Change **changes = NULL;
    for (size_t made = 0; made < count;)
        ARENA_APPEND(&scratch_arena, changes, made, put_app(app_id(first + made), true, padding));
    return batch_entry(generation, changes, count);
}

static void begin_and_let_finish(struct presealing *presealing, Store__Entry *entry)
{
    Store__Frame frame = STORE__FRAME__INIT;
    frame.entries = &entry;
    frame.n_entries = 1;
    presealing_begin(presealing, &frame);
    while (presealing->unclaimed > 0)
        sched_yield();
}

Test(store_presealing, each_put_gets_its_own_seal_though_others_are_left_out)
{
    Store__Entry *entry = apps_entry(0, 1, MANY, PADDING);
    entry->changes[0] = put_sample("epoch");
    struct presealing presealing = {0};
    struct sealer sealer = {0};
    begin_and_let_finish(&presealing, entry);
    cr_assert_eq(presealing_take(&presealing, entry->changes[0]).len, 0);
    for (size_t i = 1; i < MANY; i += 3) {
        const Store__Change *put = entry->changes[i];
        cr_assert(bytes_equal(presealing_take(&presealing, put), seal(&sealer, put->key, put->value)));
    }
    presealing_end(&presealing);
    sealer_free(&sealer);
}

Test(store_presealing, a_small_frame_and_the_end_of_a_huge_one_are_left_to_the_writer)
{
    Store__Entry *small = apps_entry(0, 1, 3, PADDING), *huge = apps_entry(0, 1, 3, PRESEALING_MOST_BYTES * 2 / 5);
    struct presealing presealing = {0};
    begin_and_let_finish(&presealing, small);
    cr_expect_eq(presealing_take(&presealing, small->changes[2]).len, 0);
    presealing_end(&presealing);
    begin_and_let_finish(&presealing, huge);
    cr_expect_gt(presealing_take(&presealing, huge->changes[1]).len, 0);
    cr_expect_eq(presealing_take(&presealing, huge->changes[2]).len, 0);
    presealing_end(&presealing);
}

Test(store_presealing, a_large_frame_with_a_refused_entry_reads_back_also_after_a_kill)
{
    enum { COUNT = MANY / 4, STALE = 7 };
    Store__Entry *entries[3];
    entries[0] = apps_entry(0, 1, COUNT, PADDING);
    entries[1] = apps_entry(STALE, 1, COUNT, PADDING + 1);
    entries[2] = apps_entry(0, 2, COUNT, PADDING + 2);
    struct store_answer answers[3];
    ASSERT_OK(store_write(store, entries, 3, answers, &last_error));
    cr_assert_eq(answers[1].result.code, BOBBIN_FENCED);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i <= COUNT; i++) {
            bytes value;
            ASSERT_OK(get_value(app_id(1 + i), &value));
            cr_assert(bytes_equal(value, (i == 0 ? entries[0]->changes[0] : entries[2]->changes[i - 1])->value));
        }
        cr_assert_str_eq(problems(), "");
        kill_store();
        ASSERT_OK(open_store());
    }
}
