/* When summaries expire. */
#include "records/apps.pb-c.h"
#include "records/message.h"
#include "store/history.h"
#include "tests/store/fixture.h"

STORE_SUITE(store_history);

#define APP "application_1_0001"

enum { KEEP_MS = 1000, REMOVAL_MS = 5000 };

static void retire_app(int64_t finish_ms)
{
    ASSERT_OK(store_configure(store, (struct store_settings){.history_ms = KEEP_MS}, &last_error));
    Yarn__ApplicationStateData *app =
        arena_unpack(&scratch_arena, &yarn__application_state_data__descriptor, put_app(APP, false, 0)->value);
    MESSAGE_SET(app, finish_time, finish_ms);
    Store__Entry *entry = BATCH(0, put_value(APP, arena_pack(&scratch_arena, &app->base)), removal(APP));
    history_stamp(store, entry, REMOVAL_MS);
    ASSERT_OK(submit(entry));
}

static enum bobbin_code note_shown(void *is_shown, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    (void)id, (void)value, (void)error;
    *(bool *)is_shown = true;
    return BOBBIN_OK;
}

static bool lasts_until(int64_t now_ms)
{
    bool is_shown = false;
    ASSERT_OK(store_load_newest(store, (struct app_choice){.now_ms = now_ms}, &(bytes){0}, &scratch_arena,
                                (struct store_visitor){note_shown, &is_shown}, &last_error));
    struct history_sweep sweep = history_sweep_begin(store, 0);
    cr_assert_eq(history_sweep_step(store, &sweep, now_ms, &scratch_arena) == NULL, is_shown);
    return is_shown;
}

Test(store_history, a_summary_lasts_from_its_removal)
{
    retire_app(REMOVAL_MS - 3000);
    cr_assert(lasts_until(REMOVAL_MS + KEEP_MS - 1) && !lasts_until(REMOVAL_MS + KEEP_MS));
}

Test(store_history, one_made_while_the_clock_was_behind_lasts_from_its_finish)
{
    enum { FINISH_MS = 900000 };
    retire_app(FINISH_MS);
    cr_assert(lasts_until(FINISH_MS + KEEP_MS - 1) && !lasts_until(FINISH_MS + KEEP_MS));
}

Test(store_history, a_finish_in_the_future_keeps_nothing_longer)
{
    retire_app(INT64_MAX);
    cr_assert(!lasts_until(REMOVAL_MS + KEEP_MS));
}
