/* libraft as we drive it, with each of its traps that engine.c steps around. */
#include "store/member.h"
#include "tests/store/simulation.h"

#include <stdlib.h>

enum { ELECTIONS_MS = 20 * ENGINE_ELECTION_MS, SEEDS = 5 };

static bool is_cut[NODES + 1][NODES + 1], entries_are_lost;
static uint64_t loses_entries; /* The id of a sender. */

static bool passes(const Replica__Message *message)
{
    bool has_entry = message->says_case == REPLICA__MESSAGE__SAYS_APPEND && message->append->entry != NULL;
    return !is_cut[message->from][message->to] && !(has_entry && (entries_are_lost || message->from == loses_entries));
}

static void isolate(const struct node *node, bool isolated)
{
    for (uint64_t id = 1; id <= NODES; id++)
        is_cut[node->self.id][id] = is_cut[id][node->self.id] = isolated;
}

static struct node *await_leader(void)
{
    simulation_run(ELECTIONS_MS);
    cr_assert_not_null(simulation_leader(), "seed %u: nobody leads", simulation.seed);
    return simulation_leader();
}

static struct node *start_with_leader(size_t voters)
{
    simulation_start(voters, 1);
    simulation.passes = passes;
    return await_leader();
}

static struct node *after(const struct node *node)
{
    return node_numbered(node->self.id % 3 + 1);
}

static void write_some(struct node *leader, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        cr_assert_neq(node_submit(leader, size), 0, "seed %u", simulation.seed);
        simulation_run(ENGINE_TICK_MS);
        node_commit(leader);
    }
}

static void tear_down(void)
{
    simulation_end();
    scratch_remove();
}

TestSuite(engine, .fini = tear_down, .timeout = 60);

Test(engine, a_tail_from_an_old_term_does_not_count_as_a_copy_of_new_entries)
{
    struct node *old = start_with_leader(3);
    isolate(old, true);
    write_some(old, 10, 0);
    struct node *leader = await_leader(), *third = after(leader) == old ? after(old) : after(leader);
    cr_assert(leader != old && entries_last(&old->entries) > entries_last(&leader->entries) + 1);

    isolate(old, false);
    isolate(third, true);
    entries_are_lost = true;
    uint64_t index = node_submit(leader, 0);
    simulation_run(ELECTIONS_MS);
    cr_assert(node_leads(leader), "the old leader's answers should keep the new one in office");
    cr_assert_lt(simulation.committed, index);

    entries_are_lost = false;
    simulation_run(ELECTIONS_MS);
    cr_assert_eq(simulation.committed, index);
}

Test(engine, a_leader_whose_heartbeats_pass_but_whose_entries_do_not_is_replaced)
{
    struct node *old = start_with_leader(3);
    simulation_run(2 * ENGINE_STALL_MS);
    cr_assert(node_leads(old), "having nothing to send is no stall");
    loses_entries = old->self.id;
    node_submit(old, 0);
    simulation_run(ENGINE_STALL_MS);
    struct node *leader = await_leader();
    cr_assert_neq(leader, old);
    uint64_t index = node_submit(leader, 0);
    simulation_run(ELECTIONS_MS);
    cr_assert_eq(old->checked, index);
}

Test(engine, a_leader_that_is_elected_again_gives_a_slow_entry_more_time)
{
    struct node *leader = start_with_leader(2);
    entries_are_lost = true;
    uint64_t index = node_submit(leader, 0), term = leader->entries.term;
    simulation_run(ENGINE_STALL_MS);
    cr_assert(await_leader() == leader && leader->entries.term > term);
    term = leader->entries.term;
    simulation_run(ENGINE_STALL_MS);
    entries_are_lost = false;
    simulation_run(ELECTIONS_MS);
    cr_assert(leader->entries.term == term && simulation.committed >= index);
}

Test(engine, an_answer_to_an_outdated_leader_claims_no_entry)
{
    struct node *follower = after(start_with_leader(3));
    Replica__Message outdated = REPLICA__MESSAGE__INIT;
    outdated.from = after(follower)->self.id;
    outdated.from_peer = after(follower)->self.peer;
    outdated.term = follower->entries.term - 1;
    outdated.says_case = REPLICA__MESSAGE__SAYS_APPEND;
    outdated.append = &(Replica__Append)REPLICA__APPEND__INIT;
    engine_receive(follower->engine, &outdated);
    const Replica__Message *answer = simulation.in_flight[simulation.in_flight_count - 1];
    cr_assert(answer->says_case == REPLICA__MESSAGE__SAYS_APPENDED && answer->term == follower->entries.term);
    cr_assert_eq(answer->appended->last_index, 0);
}

Test(engine, the_best_log_wins_although_its_term_is_behind)
{
    struct node *best = start_with_leader(3), *other = after(best);
    node_crash(after(other));
    isolate(best, true);
    write_some(best, 1, 0);
    entries_vote(&other->entries, other->entries.term + 5, 0);
    node_flush(other);
    node_flush(other);
    node_crash(other);
    node_crash(best);
    node_start(other);
    node_start(best);
    isolate(best, false);
    cr_assert_eq(await_leader(), best);
}

Test(engine, a_lone_voter_takes_a_new_term_at_each_start)
{
    struct node *lone = start_with_leader(1);
    uint64_t term = lone->entries.term;
    node_crash(lone);
    node_start(lone);
    cr_assert(node_leads(lone) && lone->entries.term > term);
}

Test(engine, a_member_votes_although_it_missed_being_given_the_vote)
{
    struct node *first = start_with_leader(1), *second = after(first);
    cr_assert(node_submit(first, 0));
    simulation_run(ELECTIONS_MS);
    cr_assert(node_change_roster(first, second->self.id));
    simulation_run(ELECTIONS_MS);
    isolate(second, true);
    cr_assert(node_change_roster(first, second->self.id));
    simulation_run(ELECTIONS_MS);
    cr_assert_null(simulation_leader());
    isolate(second, false);
    cr_assert_eq(await_leader(), first);
}

Test(engine, heartbeats_do_not_slow_the_next_write)
{
    struct node *leader = start_with_leader(3);
    for (int64_t pause_ms = 0; pause_ms < 3 * ENGINE_HEARTBEAT_MS; pause_ms += ENGINE_TICK_MS) {
        simulation_run(pause_ms);
        size_t before = simulation.in_flight_count;
        node_submit(leader, 0);
        cr_assert_eq(simulation.in_flight_count, before + 2);
        simulation_run(ENGINE_TICK_MS);
    }
}

Test(engine, a_member_that_the_ring_has_left_behind_restarts_from_the_marker)
{
    struct node *leader = start_with_leader(3), *laggard = after(leader);
    node_crash(laggard);
    write_some(leader, 40, 1 << 20);
    cr_assert_leq(leader->segments.count, 16);
    node_start(laggard);
    simulation_run(ELECTIONS_MS);
    cr_assert_gt(simulation.restarts, 0);
    cr_assert_eq(laggard->checked, simulation.committed);
}

static void act_as_leader(struct node *leader, unsigned *dice)
{
    uint64_t other = rand_r(dice) % NODES + 1;
    unsigned choice = rand_r(dice) % 20;
    if (choice < 3)
        node_change_roster(leader, other);
    else if (choice == 3)
        engine_hand_over(leader->engine, other);
    else
        node_submit(leader, rand_r(dice) % 6000);
}

static void take_random_step(unsigned *dice)
{
    struct node *node = node_numbered(rand_r(dice) % NODES + 1);
    unsigned choice = rand_r(dice) % 1000;
    size_t which = simulation.in_flight_count == 0 ? 0 : rand_r(dice) % simulation.in_flight_count;
    if (choice < 600 && simulation.in_flight_count > 0)
        choice < 15 ? simulation_drop(which) : simulation_deliver(choice < 100 ? which : 0, choice < 30);
    else if (choice < 680)
        simulation_tick();
    else if (choice < 684)
        isolate(node, choice == 680);
    else if (choice < 688)
        is_cut[node->self.id][rand_r(dice) % NODES + 1] = choice == 684;
    else if (node->engine == NULL)
        choice % 10 == 0 ? node_start(node) : (void)0;
    else if (choice < 690)
        node_crash(node);
    else if (choice < 710)
        node_commit(node);
    else if (choice < 800 && node_leads(node))
        act_as_leader(node, dice);
    else
        node_flush(node);
}

static void heal_and_write(void)
{
    memset(is_cut, 0, sizeof is_cut);
    for (struct node *node = simulation.nodes; node < simulation.nodes + NODES; node++) {
        if (node->engine == NULL)
            node_start(node);
    }
    simulation_run(ELECTIONS_MS);
    struct node *leader = await_leader();
    uint64_t index = node_submit(leader, 0);
    simulation_run(ELECTIONS_MS);
    cr_assert(index != 0 && simulation.committed >= index, "seed %u: no progress", simulation.seed);
    for (size_t i = 0; i < leader->entries.roster->n_members; i++)
        cr_assert_geq(node_numbered(leader->entries.roster->members[i]->id)->checked, index, "seed %u",
                      simulation.seed);
}

Test(engine, members_agree_whatever_is_lost_doubled_reordered_or_crashed)
{
    const char *given = getenv("FIRST_SEED");
    unsigned first = given == NULL ? 1 : strtoul(given, NULL, 10);
    uint64_t committed = 0, restarts = 0;
    for (unsigned seed = first; seed < first + SEEDS; seed++) {
        unsigned dice = seed;
        simulation_start(seed % 2 == 0 ? 3 : 5, seed);
        simulation.passes = passes;
        for (int step = 0; step < 20000; step++)
            take_random_step(&dice);
        heal_and_write();
        committed += simulation.committed;
        restarts += simulation.restarts;
        simulation_end();
    }
    cr_assert(committed > 100 && (restarts > 0 || given != NULL));
}
