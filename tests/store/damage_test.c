#include "store/compact.h"
#include "store/key.h"
#include "store/seal.h"
#include "tests/store/fixture.h"

STORE_SUITE(store_damage);

#define APP_1 "application_1_0001"
#define APP_2 "application_1_0002"
#define ATTEMPT_1_1 "appattempt_1_0001_000001"
#define ATTEMPT_1_2 "appattempt_1_0001_000002"
#define TABLES scratch_path("store/data.mdb")

enum { IN_KEY = -1, IN_CHECKSUM = 0, IN_CONTENTS = 6 };

/* Flips a bit of the row that `change` wrote, at an offset from its value. LMDB may leave idle copies of it. */
static void damage(const Store__Change *change, int offset)
{
    close_store();
    ASSERT_OK(store_compact(store_directory, &(struct store_compaction){0}, &last_error));
    struct sealer sealer = {0};
    bytes sealed = seal(&sealer, change->key, change->value), file = scratch_read(TABLES);
    uint8_t *found = memmem(file.data, file.len, sealed.data, sealed.len);
    cr_assert_not_null(found);
    for (; found != NULL; found = memmem(found + 1, file.data + file.len - found - 1, sealed.data, sealed.len))
        found[offset] ^= 4;
    scratch_write(TABLES, file);
    sealer_free(&sealer);
    ASSERT_OK(open_store());
}

static void write_two_apps(bool first_is_live)
{
    WRITE(put_app(APP_1, first_is_live, 0), put_sample(ATTEMPT_1_1), put_sample(ATTEMPT_1_2), put_sample(APP_2));
}

Test(store_damage, a_damaged_app_is_set_aside_with_an_alarm_and_the_others_load)
{
    write_two_apps(false);
    damage(put_app(APP_1, false, 0), IN_CONTENTS);
    ASSERT_FAILS(get_value(APP_1, &(bytes){0}), BOBBIN_DAMAGED, APP_1 " is damaged");
    cr_assert_not_null(strstr(problems(), APP_1 " is damaged"));
    cr_assert_str_empty(alarms(), "verifying changes nothing");

    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), APP_2);
    kill_store();
    ASSERT_OK(open_store());
    cr_assert_not_null(strstr(alarms(), APP_1 " is damaged and set aside"));
    ASSERT_FAILS(get_value(APP_1, &(bytes){0}), BOBBIN_DAMAGED, "set aside");
    cr_assert_eq(store_status(store).set_aside, 1);
    cr_assert_eq(store_status(store).records[BOBBIN_APP], 1);

    WRITE(removal(APP_1));
    cr_assert_str_empty(alarms());
    cr_assert_str_empty(problems());
}

Test(store_damage, a_live_apps_damaged_attempt_takes_its_app_along)
{
    write_two_apps(true);
    damage(put_sample(ATTEMPT_1_2), IN_CONTENTS);
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), APP_2);
    cr_assert_not_null(strstr(alarms(), "`bobbin remove " APP_1 "`"));
    WRITE(put_sample(APP_1));
    cr_assert_str_eq(loaded(BOBBIN_APP), APP_2);
    cr_assert_str_eq(loaded_live(), APP_2);
}

Test(store_damage, writing_a_damaged_record_anew_brings_its_app_back_whole)
{
    const char *victims[] = {APP_1, ATTEMPT_1_2};
    write_two_apps(true);
    uint64_t size = store_status(store).record_bytes;
    for (size_t i = 0; i < COUNT_OF(victims); i++) {
        damage(put_sample(victims[i]), IN_CONTENTS);
        cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), APP_2);
        WRITE(put_sample(victims[i]));
        cr_assert_str_eq(loaded_live(), APP_1 " " ATTEMPT_1_1 " " ATTEMPT_1_2 " " APP_2);
        cr_assert_str_empty(problems());
        cr_assert_eq(store_status(store).record_bytes, size);
    }
}

Test(store_damage, recovery_sets_aside_a_live_app_with_a_damaged_checksum)
{
    write_two_apps(true);
    damage(put_sample(ATTEMPT_1_1), IN_CHECKSUM);
    ASSERT_OK(get_value(APP_2, &(bytes){0}));
    cr_assert_str_eq(loaded_live(), APP_2);
}

/* Each fills a page. */
static void write_five_large_apps(void)
{
    for (int number = 1; number <= 5; number++)
        WRITE(put_app(arena_printf(&scratch_arena, "application_1_%04d", number), true, 1 << 20));
}

Test(store_damage, recovery_sets_an_app_aside_between_pages_and_keeps_their_order)
{
    write_five_large_apps();
    WRITE(put_sample("appattempt_1_0003_000001"));
    damage(put_sample("appattempt_1_0003_000001"), IN_CONTENTS);
    cr_assert_str_eq(loaded_live(), APP_1 " " APP_2 " application_1_0004 application_1_0005");
}

static enum bobbin_code refuse_the_third(void *visits, const struct record_id *id, bytes value,
                                         struct bobbin_error *error)
{
    (void)value;
    ++*(int *)visits;
    return id->number == 3 ? error_set(error, BOBBIN_FAILED, "not this one") : BOBBIN_OK;
}

Test(store_damage, recovery_ends_at_its_visitors_first_failure)
{
    write_five_large_apps();
    int visits = 0;
    ASSERT_FAILS(store_load_live(store, (struct store_visitor){refuse_the_third, &visits}, &last_error), BOBBIN_FAILED,
                 "not this one");
    cr_assert_eq(visits, 3);
}

Test(store_damage, a_finished_apps_damaged_attempt_goes_alone)
{
    write_two_apps(false);
    damage(put_sample(ATTEMPT_1_1), IN_CONTENTS);
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), APP_1 " " ATTEMPT_1_2 " " APP_2);
}

Test(store_damage, a_damaged_token_or_reservation_goes_alone)
{
    WRITE(put_sample("RMDelegationToken_1"), put_sample("RMDelegationToken_2"), put_sample("reservation_1_0001@a"),
          put_sample("reservation_1_0001@ab"));
    damage(put_sample("RMDelegationToken_1"), IN_CONTENTS);
    cr_assert_str_eq(loaded(BOBBIN_TOKEN), "RMDelegationToken_2");
    damage(put_sample("reservation_1_0001@a"), IN_CONTENTS);
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), "reservation_1_0001@ab RMDelegationToken_2");
    cr_assert_eq(store_status(store).set_aside, 2);
}

Test(store_damage, a_damaged_epoch_or_key_stops_the_load_until_it_is_replaced)
{
    const char *essentials[] = {"epoch", "token-sequence", "DelegationKey_1", "amrm-keys"}, *ids;
    for (size_t i = 0; i < COUNT_OF(essentials); i++) {
        WRITE(put_sample(essentials[i]));
        damage(put_sample(essentials[i]), i % 2 == 0 ? IN_CONTENTS : IN_CHECKSUM);
        ASSERT_FAILS(load_ids(BOBBIN_ANY_KIND, &ids), BOBBIN_DAMAGED, "`bobbin put");
        WRITE(put_sample(essentials[i]));
        ASSERT_OK(load_ids(BOBBIN_ANY_KIND, &ids));
    }
}

Test(store_damage, a_record_that_has_gone_missing_is_an_error_rather_than_absent)
{
    write_two_apps(false);
    damage(put_sample(ATTEMPT_1_2), IN_KEY);
    const char *ids;
    ASSERT_FAILS(get_value(ATTEMPT_1_2, &(bytes){0}), BOBBIN_DAMAGED, "missing or out of date");
    ASSERT_FAILS(load_ids(BOBBIN_ANY_KIND, &ids), BOBBIN_DAMAGED, "missing or out of date");
    cr_assert_not_null(strstr(problems(), "missing or out of date"));
}

Test(store_damage, compaction_leaves_a_damaged_store_as_it_is)
{
    write_two_apps(false);
    damage(put_sample(APP_2), IN_CONTENTS);
    close_store();
    bytes before = scratch_read(TABLES);
    ASSERT_FAILS(store_compact(store_directory, &(struct store_compaction){0}, &last_error), BOBBIN_DAMAGED, "verify");
    cr_assert(bytes_equal(scratch_read(TABLES), before));
}

static enum bobbin_code compact_open_store(void)
{
    struct store_compaction report = {0};
    struct compaction *compaction;
    ASSERT_OK(compaction_begin(store, 64 << 10, true, &report, &compaction, &last_error));
    while (!compaction_has_ended(compaction))
        compaction_step(compaction);
    return compaction_close(compaction, &last_error);
}

Test(store_damage, compaction_finds_damage_in_a_run_too_large_for_one_step)
{
    write_two_apps(false);
    WRITE(put_app("application_1_0003", false, 17 << 20));
    damage(put_sample(APP_2), IN_CONTENTS);
    ASSERT_FAILS(compact_open_store(), BOBBIN_DAMAGED, "verify");
}

Test(store_damage, an_open_store_outlives_a_compaction_that_meets_damage_and_keeps_what_is_set_aside)
{
    write_two_apps(false);
    damage(put_sample(APP_2), IN_CONTENTS);
    ASSERT_FAILS(compact_open_store(), BOBBIN_DAMAGED, "verify");
    const char *intact = loaded(BOBBIN_ANY_KIND), *raised = alarms();
    ASSERT_OK(compact_open_store());
    reopen_store();
    cr_assert_eq(store_status(store).set_aside, 1);
    cr_assert_str_eq(alarms(), raised);
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), intact);
}
