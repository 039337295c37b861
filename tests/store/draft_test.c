#include "store/draft.h"
#include "tests/store/fixture.h"

#include <unistd.h>

STORE_SUITE(store_drafts);

static void draft_sample(struct draft *draft, const char *name)
{
    struct record_id id = id_of(name);
    ASSERT_OK(draft_put(draft, &id, put_sample(name)->value, &last_error));
}

Test(store_drafts, one_that_is_installed_replaces_the_records_and_keeps_the_claim)
{
    WRITE(put_sample("application_1_0001"));
    uint64_t generation = claim_store("rm1");
    struct draft *draft;
    ASSERT_OK(draft_open_beside(store, &draft, &last_error));
    draft_sample(draft, "appattempt_1_0003_000001");
    draft_sample(draft, "application_1_0003");
    draft_sample(draft, "application_1_0002");
    cr_expect_str_eq(loaded(BOBBIN_APP), "application_1_0001");
    ASSERT_OK(draft_install(draft, &last_error));
    draft_close(draft);

    ASSERT_OK(submit(BATCH(generation, removal("application_1_0002"))));
    kill_store();
    ASSERT_OK(open_store());
    cr_expect_str_eq(loaded_live(), "application_1_0003 appattempt_1_0003_000001");
    cr_expect_str_eq(problems(), "");
}

Test(store_drafts, one_that_is_not_installed_leaves_nothing)
{
    WRITE(put_sample("application_1_0001"));
    struct draft *draft;
    ASSERT_OK(draft_open_beside(store, &draft, &last_error));
    draft_sample(draft, "application_1_0002");
    draft_close(draft);
    cr_expect_str_eq(loaded(BOBBIN_APP), "application_1_0001");
    cr_expect_neq(access(scratch_path("store/data.mdb.new"), F_OK), 0);

    ASSERT_OK(draft_open_new(scratch_path("other"), TEST_JOURNAL_BYTES, &draft, &last_error));
    draft_sample(draft, "application_1_0002");
    draft_close(draft);
    cr_expect_eq(rmdir(scratch_path("other")), 0);
}
