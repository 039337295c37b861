#include "tests/store/fixture.h"

#include <stdlib.h>

STORE_SUITE(store_records);

#define APP_1 "application_1_0001"
#define APP_2 "application_1_0002"
#define ATTEMPT_1_1 "appattempt_1_0001_000001"
#define ATTEMPT_1_2 "appattempt_1_0001_000002"
#define ATTEMPT_2_1 "appattempt_1_0002_000001"

static const char *const one_of_each_kind[] = {
    APP_1,
    ATTEMPT_1_1,
    "reservation_1_0001@root.a",
    "RMDelegationToken_-7",
    "DelegationKey_3",
    "token-sequence",
    "amrm-keys",
    "proxy-certificate",
    "proxy-key",
    "epoch",
    "version",
};

Test(store_records, every_kind_reads_back_byte_for_byte_after_a_kill_and_after_a_stop)
{
    for (size_t i = 0; i < COUNT_OF(one_of_each_kind); i++)
        WRITE(put_sample(one_of_each_kind[i]));
    kill_store();
    ASSERT_OK(open_store());
    for (int round = 0; round < 2; round++, reopen_store()) {
        for (size_t i = 0; i < COUNT_OF(one_of_each_kind); i++) {
            bytes value;
            ASSERT_OK(get_value(one_of_each_kind[i], &value));
            cr_assert(bytes_equal(value, put_sample(one_of_each_kind[i])->value));
            cr_assert_eq(store_status(store).records[id_of(one_of_each_kind[i]).kind], 1);
        }
    }
    cr_assert_str_empty(problems());
}

Test(store_records, a_load_is_in_id_order_with_attempts_after_their_app)
{
    WRITE(put_sample("application_1_10000"), put_sample(ATTEMPT_1_2), put_sample("application_1_9999"),
          put_sample(ATTEMPT_1_1), put_sample(APP_1), put_sample("application_1_-0003"),
          put_sample("application_0_0500"));
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), "application_0_0500 application_1_-0003 " APP_1 " " ATTEMPT_1_1
                                              " " ATTEMPT_1_2 " application_1_9999 application_1_10000");
}

Test(store_records, an_attempt_without_its_app_is_kept_but_not_loaded_with_the_rest)
{
    WRITE(put_sample(APP_1), put_sample(ATTEMPT_2_1));
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), APP_1);
    cr_assert_str_eq(loaded(BOBBIN_ATTEMPT), ATTEMPT_2_1);
    WRITE(put_sample(APP_2));
    cr_assert_str_eq(loaded_live(), APP_1 " " APP_2 " " ATTEMPT_2_1);
}

Test(store_records, removing_an_app_takes_its_attempts_and_no_others)
{
    WRITE(put_sample(APP_1), put_sample(ATTEMPT_1_1), put_sample(ATTEMPT_1_2), put_sample(APP_2),
          put_sample(ATTEMPT_2_1));
    WRITE(removal(APP_1), removal("application_9_0009"));
    cr_assert_str_eq(loaded(BOBBIN_ATTEMPT), ATTEMPT_2_1);
    cr_assert_str_eq(loaded_live(), APP_2 " " ATTEMPT_2_1);
    ASSERT_FAILS(get_value(APP_1, &(bytes){0}), BOBBIN_NOT_FOUND, APP_1);
}

Test(store_records, only_apps_without_a_final_state_are_live)
{
    WRITE(put_sample(APP_1), put_sample(ATTEMPT_1_1), put_sample(APP_2), put_sample("reservation_1_0001@p"));
    WRITE(put_app(APP_1, false, 0));
    cr_assert_str_eq(loaded_live(), APP_2 " reservation_1_0001@p");
    cr_assert_eq(store_status(store).live_apps, 1);
    WRITE(put_app(APP_1, true, 0));
    cr_assert_str_eq(loaded_live(), APP_1 " " ATTEMPT_1_1 " " APP_2 " reservation_1_0001@p");
}

Test(store_records, plans_keep_their_own_copies_of_a_reservation)
{
    WRITE(put_sample("reservation_1_0001@a"), put_sample("reservation_1_0001@ab"), put_sample("reservation_1_0001@b"));
    ASSERT_FAILS(get_value("reservation_1_0001", &(bytes){0}), BOBBIN_MALFORMED, "3 plans");
    WRITE(removal("reservation_1_0001@a"));
    WRITE(removal("reservation_1_0001@a"), removal("reservation_1_0001@b"));
    cr_assert_str_eq(loaded(BOBBIN_RESERVATION), "reservation_1_0001@ab");
    ASSERT_OK(get_value("reservation_1_0001", &(bytes){0}));
    WRITE(removal("reservation_1_0001"));
    cr_assert_str_empty(loaded(BOBBIN_RESERVATION));
}

Test(store_records, removing_all_keeps_the_claim)
{
    uint64_t generation = claim_store("rm1");
    ASSERT_OK(submit(BATCH(generation, put_sample(APP_1), put_sample("epoch"))));
    ASSERT_OK(submit(BATCH(generation, store_prepare_remove(NULL, &scratch_arena), put_sample(APP_2))));
    reopen_store();
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), APP_2);
    ASSERT_OK(store_check_generation(store, generation, &last_error));
}

Test(store_records, a_record_of_32_mib_is_stored_and_one_byte_more_is_refused)
{
    struct record_id id = id_of(APP_1);
    size_t padding = BOBBIN_RECORD_MAX - 4096;
    padding += BOBBIN_RECORD_MAX - sample_app(&scratch_arena, &id, true, padding).len;
    Store__Change *largest = put_app(APP_1, true, padding);
    cr_assert_eq(largest->value.len, BOBBIN_RECORD_MAX);
    WRITE(largest);
    kill_store();
    ASSERT_OK(open_store());
    bytes value;
    ASSERT_OK(get_value(APP_1, &value));
    cr_assert(bytes_equal(value, largest->value));
    value = sample_app(&scratch_arena, &id, true, padding + 1);
    ASSERT_FAILS(store_prepare_put(&id, value, false, &scratch_arena, &largest, &last_error), BOBBIN_TOO_LARGE,
                 "32.0 MiB");
}

Test(store_records, a_load_comes_in_pages_that_leave_out_nothing)
{
    const char *expected = "";
    for (int i = 1; i <= 600; i++) {
        const char *app = arena_printf(&scratch_arena, "application_1_%04d", i);
        const char *attempt = arena_printf(&scratch_arena, "appattempt_1_%04d_000001", i);
        WRITE(put_app(app, i % 2 == 0, 9000), put_sample(attempt));
        expected = arena_printf(&scratch_arena, "%s %s %s", expected, app, attempt);
    }
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), expected + 1);
    bytes cursor = {0};
    ASSERT_OK(store_verify(store, &cursor, &scratch_arena, &(struct store_verification){0}, &last_error));
    cr_assert_gt(cursor.len, 0);
}

Test(store_records, a_full_quota_refuses_only_new_work_and_clears_when_there_is_room)
{
    ASSERT_OK(store_configure(store, (struct store_settings){.quota_bytes = 100000}, &last_error));
    WRITE(put_app(APP_1, true, 95000));
    ASSERT_FAILS(submit(BATCH(0, put_sample("epoch"), put_app(APP_2, true, 9000))), BOBBIN_FULL, "quota");
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), APP_1);
    cr_assert_not_null(strstr(alarms(), "quota"));

    Store__Change *urgent = put_sample("application_1_0003");
    urgent->use_reserve = true;
    WRITE(put_app(APP_1, true, 200000), put_sample(ATTEMPT_1_1), put_sample("RMDelegationToken_1"), urgent);
    kill_store();
    ASSERT_OK(open_store());
    ASSERT_FAILS(submit(BATCH(0, put_sample("reservation_1_0001@p"))), BOBBIN_FULL, "quota");
    WRITE(removal(APP_1));
    WRITE(put_app(APP_2, true, 9000));
    cr_assert_str_empty(alarms());
}

enum { MODEL_APPS = 40, MODEL_ATTEMPTS = 3 };

struct model_app {
    bool present, live, attempts[MODEL_ATTEMPTS];
};

/* Spread over several runs. */
static const char *model_id(int app, int attempt)
{
    return attempt < 0 ? arena_printf(&scratch_arena, "application_1_%04d", app * 37)
                       : arena_printf(&scratch_arena, "appattempt_1_%04d_%06d", app * 37, attempt);
}

static const char *model_load(const struct model_app *apps, bool live_only)
{
    const char *ids = "";
    for (int app = 0; app < MODEL_APPS; app++) {
        for (int attempt = -1; attempt < MODEL_ATTEMPTS && apps[app].present; attempt++) {
            if ((apps[app].live || !live_only) && (attempt < 0 || apps[app].attempts[attempt]))
                ids = arena_printf(&scratch_arena, "%s %s", ids, model_id(app, attempt));
        }
    }
    return *ids == '\0' ? ids : ids + 1;
}

static Store__Change *random_change(struct model_app *apps, unsigned *seed)
{
    int app = rand_r(seed) % MODEL_APPS, attempt = rand_r(seed) % MODEL_ATTEMPTS, choice = rand_r(seed) % 8;
    if (choice == 0) {
        apps[app] = (struct model_app){0};
        return removal(model_id(app, -1));
    }
    if (choice < 5) {
        apps[app].attempts[attempt] = choice > 1;
        return (choice > 1 ? put_sample : removal)(model_id(app, attempt));
    }
    apps[app].present = true;
    apps[app].live = choice > 5;
    return put_app(model_id(app, -1), apps[app].live, rand_r(seed) % 20000);
}

Test(store_records, random_work_with_kills_agrees_with_a_model)
{
    unsigned seed = 20270102;
    struct model_app apps[MODEL_APPS] = {0};
    for (int step = 1; step <= 1500; step++) {
        Store__Change *first = random_change(apps, &seed), *second = random_change(apps, &seed);
        WRITE(first, second);
        if (step % 170 == 0) {
            kill_store();
            ASSERT_OK(open_store());
        }
        if (step % 50 == 0) {
            cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), model_load(apps, false), "seed 20270102, step %d", step);
            cr_assert_str_eq(loaded_live(), model_load(apps, true), "seed 20270102, step %d", step);
        }
    }
    for (int app = 0; app < MODEL_APPS; app++) { /* An attempt without its app would be a problem. */
        if (!apps[app].present)
            WRITE(put_app(model_id(app, -1), true, 0));
    }
    cr_assert_str_empty(problems());
}

Test(store_records, a_record_that_shrinks_before_a_commit_gives_its_pages_back)
{
    WRITE(put_app("application_1_0001", true, 100000), put_app("application_1_0001", false, 100));
    ASSERT_OK(store_commit(store, &last_error));
    struct store_status status = store_status(store);
    cr_expect_lt(status.file_bytes - status.free_bytes - TEST_JOURNAL_BYTES, 50000);
}

Test(store_records, live_apps_come_whole_and_once_across_pages)
{
    const char *expected = "";
    for (int number = 1; number <= 9; number++) {
        const char *app = arena_printf(&scratch_arena, "application_1_%04d", number);
        const char *attempt = arena_printf(&scratch_arena, "appattempt_1_%04d_000001", number);
        WRITE(put_app(app, number != 5, 400 << 10), put_sample(attempt));
        if (number != 5)
            expected = arena_printf(&scratch_arena, "%s%s%s %s", expected, number > 1 ? " " : "", app, attempt);
    }
    cr_assert_str_eq(loaded_live(), expected);
}
