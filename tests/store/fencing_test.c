#include "tests/store/fixture.h"

STORE_SUITE(store_fencing);

#define APP "application_1_0001"

static Store__Entry *conditional_claim(const char *name, uint64_t generation, uint64_t lapsed)
{
    Store__Entry *entry = new_entry(STORE__ENTRY__KIND__CLAIM, generation);
    entry->holder = (char *)name;
    entry->lapsed = lapsed;
    return entry;
}

static void enrol_others(uint64_t first, size_t count)
{
    Store__Entry **entries = arena_alloc(&scratch_arena, count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        entries[i] = new_entry(STORE__ENTRY__KIND__ENROL, 0);
        entries[i]->client = first + i;
    }
    struct store_answer *answers = arena_alloc(&scratch_arena, count * sizeof *answers);
    ASSERT_OK(store_write(store, entries, count, answers, &last_error));
}

Test(store_fencing, a_claim_fences_the_holder_before_for_good)
{
    uint64_t first = claim_store("rm1"), second = claim_store("rm2");
    cr_assert_gt(second, first);
    kill_store();
    ASSERT_OK(open_store());
    ASSERT_FAILS(submit(BATCH(first, put_sample(APP))), BOBBIN_FENCED, "rm2");
    ASSERT_FAILS(submit(new_entry(STORE__ENTRY__KIND__RELEASE, first)), BOBBIN_FENCED, "rm2");
    cr_assert_str_empty(loaded(BOBBIN_ANY_KIND));
    ASSERT_OK(submit(BATCH(second, put_sample(APP))));
}

Test(store_fencing, rivals_that_share_a_flush_are_decided_in_order)
{
    uint64_t old = claim_store("old");
    Store__Entry *entries[4];
    entries[0] = BATCH(old, put_sample("epoch"));
    entries[1] = conditional_claim("rm1", old, old);
    entries[2] = conditional_claim("rm2", old, old);
    entries[3] = BATCH(old, put_sample(APP));
    struct store_answer answers[4];
    ASSERT_OK(store_write(store, entries, 4, answers, &last_error));
    cr_assert_eq(answers[0].result.code, BOBBIN_OK);
    cr_assert_eq(answers[1].result.code, BOBBIN_OK);
    cr_assert_eq(answers[2].result.code, BOBBIN_HELD);
    cr_assert_eq(answers[3].result.code, BOBBIN_FENCED);
    kill_store();
    ASSERT_OK(open_store());
    cr_assert_str_eq(store_claim(store).holder, "rm1");
    cr_assert_str_eq(loaded(BOBBIN_ANY_KIND), "epoch");
}

Test(store_fencing, a_conditional_claim_fails_while_the_holder_is_live)
{
    uint64_t generation = claim_store("rm1");
    ASSERT_FAILS(submit(conditional_claim("rm2", generation, 0)), BOBBIN_HELD, "rm1");
    ASSERT_OK(submit(new_entry(STORE__ENTRY__KIND__RELEASE, generation)));
    ASSERT_OK(submit(conditional_claim("rm2", generation, 0)));
}

Test(store_fencing, a_lapsed_lease_fences_nobody_until_someone_else_writes)
{
    uint64_t generation = claim_store("rm1");
    ASSERT_FAILS(submit(BATCH(0, put_sample(APP))), BOBBIN_HELD, "rm1");
    Store__Entry *late = BATCH(generation, put_sample("epoch"));
    late->lapsed = generation;
    ASSERT_OK(submit(late));

    Store__Entry *outsider = BATCH(0, put_sample(APP));
    outsider->lapsed = generation;
    ASSERT_OK(submit(outsider));
    ASSERT_FAILS(submit(BATCH(generation, removal(APP))), BOBBIN_FENCED, "nobody");
}

Test(store_fencing, a_repeat_gets_the_first_answer_and_changes_nothing_even_after_a_restart)
{
    Store__Entry *claim = conditional_claim("rm1", 0, 0);
    struct store_answer first, again;
    ASSERT_OK(store_write(store, &claim, 1, &first, &last_error));
    kill_store();
    ASSERT_OK(open_store());
    ASSERT_OK(store_write(store, &claim, 1, &again, &last_error));
    cr_assert_eq(again.generation, first.generation);
    cr_assert_eq(store_claim(store).generation, first.generation);

    Store__Entry *refused = BATCH(0, put_sample(APP));
    cr_assert_eq(submit(refused), BOBBIN_HELD);
    reopen_store();
    refused->lapsed = first.generation;
    cr_assert_eq(submit(refused), BOBBIN_HELD);
}

Test(store_fencing, a_late_copy_of_an_old_write_does_not_revive_a_removed_app)
{
    Store__Entry *put = BATCH(0, put_sample(APP));
    ASSERT_OK(submit(put));
    WRITE(removal(APP));
    cr_assert_eq(submit(put), BOBBIN_OUTCOME_UNKNOWN);
    cr_assert_str_empty(loaded(BOBBIN_ANY_KIND));
}

Test(store_fencing, old_clients_are_forgotten_but_never_the_holder)
{
    uint64_t generation = claim_store("rm1");
    enrol_others(1000, STORE_CLIENTS_MAX + 5);
    reopen_store();
    ASSERT_OK(submit(BATCH(generation, put_sample(APP))));
    ASSERT_OK(submit(new_entry(STORE__ENTRY__KIND__RELEASE, generation)));
    enrol_others(5000, STORE_CLIENTS_MAX - 1);
    WRITE(put_sample("epoch"));
    enrol_others(9000, STORE_CLIENTS_MAX);
    cr_assert_eq(submit(BATCH(0, removal(APP))), BOBBIN_OUTCOME_UNKNOWN);
    cr_assert_str_eq(loaded(BOBBIN_APP), APP);
}

Test(store_fencing, who_made_the_latest_claim_is_known_after_it_has_ended_and_after_a_kill)
{
    cr_assert_eq(store_claim(store).claimant, CLAIMANT_NONE);
    for (int claims = 0; claims < 3; claims++) {
        Store__Entry *claim = conditional_claim("anyone", 0, 0);
        claim->has_by_scheduler = claim->by_scheduler = claims == 1;
        ASSERT_OK(submit(claim));
        ASSERT_OK(submit(new_entry(STORE__ENTRY__KIND__RELEASE, store_claim(store).generation)));
        kill_store();
        ASSERT_OK(open_store());
        reopen_store();
        cr_assert_eq(store_claim(store).claimant, claims == 1 ? CLAIMANT_SCHEDULER : CLAIMANT_CLIENT);
    }
}
