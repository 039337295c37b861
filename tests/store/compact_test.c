/* Compaction of an open store, with writes between its steps. */
#include "store/compact.h"
#include "tests/store/fixture.h"

#include <stdlib.h>
#include <unistd.h>

STORE_SUITE(store_compact);

#define IN_STORE(name) arena_printf(&scratch_arena, "%s/%s", store_directory, name)

enum { IDS = 600, STEP_BYTES = 16 << 10 };

static struct store_compaction report;
static struct compaction *compaction;

static void begin(void)
{
    ASSERT_OK(compaction_begin(store, STEP_BYTES, true, &report, &compaction, &last_error));
}

static enum bobbin_code finish(void)
{
    while (!compaction_has_ended(compaction))
        compaction_step(compaction);
    return compaction_close(compaction, &last_error);
}

static const char *app_id(long number)
{
    return arena_printf(&scratch_arena, "application_1_%04ld", number);
}

static void write_apps(long first, long count, size_t padding)
{
    for (long number = first; number < first + count; number++)
        WRITE(put_app(app_id(number), true, padding));
}

static bool has_draft(void)
{
    return access(IN_STORE("data.mdb.new"), F_OK) == 0;
}

/* What the store should hold: for each number an app, its attempt and a token, in that order. */
static struct modelled {
    const char *id;
    bytes value;
} model[IDS][3];

static Store__Change *modelled_put(struct modelled *record, Store__Change *put)
{
    record->value = put->value;
    return put;
}

static void forget(struct modelled *records, size_t count)
{
    for (size_t i = 0; i < count; i++)
        records[i].value = (bytes){0};
}

static Store__Change *random_change(bool may_remove_all)
{
    struct modelled *app = model[random() % IDS], *attempt = app + 1, *token = app + 2;
    long choice = random() % 1000;
    if (choice < 3 && may_remove_all) {
        for (size_t i = 0; i < IDS; i++)
            forget(model[i], 3);
        return store_prepare_remove(NULL, &scratch_arena);
    }
    if (choice < 450)
        return modelled_put(app, put_app(app->id, random() % 2, (size_t)random() % 6000));
    if (choice < 750) {
        struct modelled *record = choice < 600 && app->value.len > 0 ? attempt : token;
        return modelled_put(record, put_sample(record->id));
    }
    forget(choice < 900 ? app : token, choice < 900 ? 2 : 1);
    return removal(choice < 900 ? app->id : token->id);
}

static void write_randomly(long count, bool may_remove_all)
{
    Store__Change **changes = arena_alloc(&scratch_arena, (size_t)count * sizeof *changes);
    for (long i = 0; i < count; i++)
        changes[i] = random_change(may_remove_all);
    ASSERT_OK(submit(batch_entry(0, changes, (size_t)count)));
}

static void check_against_model(unsigned seed)
{
    for (size_t i = 0; i < (size_t)IDS * 3; i++) {
        const struct modelled *record = &model[i / 3][i % 3];
        bytes value = {0};
        enum bobbin_code code = get_value(record->id, &value);
        if (code != (record->value.len > 0 ? BOBBIN_OK : BOBBIN_NOT_FOUND) || !bytes_equal(value, record->value))
            cr_assert_fail("seed %u: %s is wrong", seed, record->id);
    }
    cr_assert_str_empty(problems(), "seed %u", seed);
}

Test(store_compact, any_writes_between_the_steps_are_kept)
{
    for (int i = 0; i < IDS; i++) {
        model[i][0].id = app_id(i);
        model[i][1].id = arena_printf(&scratch_arena, "appattempt_1_%04d_000001", i);
        model[i][2].id = arena_printf(&scratch_arena, "RMDelegationToken_%d", i);
    }
    for (unsigned seed = 1; seed <= 6; seed++) {
        srandom(seed);
        write_randomly(800, false);
        begin();
        while (!compaction_has_ended(compaction)) {
            write_randomly(1 + random() % (seed % 3 == 0 ? 40 : 4), seed % 2 == 0);
            (random() % 3 == 0 ? compaction_keep_up : compaction_step)(compaction);
        }
        ASSERT_OK(finish());
        check_against_model(seed);
        kill_store();
        ASSERT_OK(open_store());
        check_against_model(seed);
    }
}

Test(store_compact, it_ends_although_new_apps_come_faster_than_its_steps_copy)
{
    write_apps(0, 20, STEP_BYTES);
    begin();
    long steps = 0;
    for (; !compaction_has_failed(compaction) && report.bytes_after == 0; steps++) {
        cr_assert_lt(steps, 50);
        write_apps(20 + 4 * steps, 4, STEP_BYTES);
        compaction_step(compaction);
    }
    ASSERT_OK(finish());
    cr_assert_eq(store_status(store).records[BOBBIN_APP], (uint64_t)(20 + 4 * steps));
}

Test(store_compact, the_claim_the_last_answers_and_the_reserve_carry_on)
{
    write_apps(0, 20, 5000);
    begin();
    compaction_step(compaction);
    uint64_t generation = claim_store("rm1");
    Store__Entry *last = BATCH(generation, removal(app_id(0)));
    ASSERT_OK(submit(last));
    ASSERT_OK(finish());
    cr_assert_geq(store_status(store).free_bytes, TEST_RESERVE_BYTES);
    last->changes[0] = store_prepare_remove(NULL, &scratch_arena);
    ASSERT_OK(submit(last));
    ASSERT_OK(submit(BATCH(generation, put_sample("epoch"))));
    cr_assert_eq(store_status(store).records[BOBBIN_APP], 19);
}

static bool holds_secret(const char *name)
{
    bytes contents = scratch_read(IN_STORE(name));
    return memmem(contents.data, contents.len, SAMPLE_SECRET, strlen(SAMPLE_SECRET)) != NULL;
}

Test(store_compact, removed_secrets_are_erased_while_the_journal_is_in_use)
{
    write_apps(0, 200, 3000);
    WRITE(store_prepare_remove(NULL, &scratch_arena));
    begin();
    cr_assert(holds_secret("data.mdb") && holds_secret("journal"));
    while (!compaction_has_ended(compaction)) {
        WRITE(put_sample("epoch"));
        compaction_step(compaction);
    }
    ASSERT_OK(finish());
    cr_assert(!holds_secret("data.mdb") && !holds_secret("journal") && !has_draft());
}

Test(store_compact, one_that_is_abandoned_or_closed_leaves_no_draft)
{
    write_apps(0, 20, 5000);
    begin();
    compaction_step(compaction);
    compaction_abandon(compaction, &(struct bobbin_error){BOBBIN_FAILED, "no patience"});
    ASSERT_FAILS(finish(), BOBBIN_FAILED, "no patience");
    cr_assert_not(has_draft());
    begin();
    cr_assert(has_draft());
    ASSERT_OK(compaction_close(compaction, &last_error));
    cr_assert_not(has_draft());
    write_apps(20, 1, 0);
    cr_assert_eq(store_status(store).records[BOBBIN_APP], 21);
}

Test(store_compact, a_hard_link_to_the_old_file_stays_whole)
{
    write_apps(0, 20, 5000);
    begin();
    cr_assert_eq(link(IN_STORE("data.mdb"), IN_STORE("kept")), 0);
    bytes before = scratch_read(IN_STORE("kept"));
    ASSERT_OK(finish());
    cr_assert(bytes_equal(scratch_read(IN_STORE("kept")), before));
}
