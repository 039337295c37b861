#include "scheduler/capacity/lineup.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(lineup, .timeout = 60);

enum { LINES = 5, MEMBERS = 40, PLACES = 1000 };

static struct ranking lineup;
static struct line lines[LINES];
static struct rank members[MEMBERS]; /* Each stands in the line of its index modulo LINES. */

static struct rank *lowest_after(const struct rank *previous, const bool passed[LINES])
{
    struct rank *lowest = NULL;
    for (struct rank *each = members; each < members + MEMBERS; each++)
        if (each->ranking != NULL && !passed[(each - members) % LINES] &&
            (previous == NULL || rank_key_compare(each->key, previous->key) > 0) &&
            (lowest == NULL || rank_key_compare(each->key, lowest->key) < 0))
            lowest = each;
    return lowest;
}

static void walk_at_random(unsigned short seed[3])
{
    struct walk walk = {.lineup = &lineup};
    bool passed[LINES] = {0};
    for (struct rank *turn = NULL; nrand48(seed) % 50 != 0;) {
        turn = lowest_after(turn, passed);
        cr_assert_eq(walk_turn(&walk), turn);
        if (turn == NULL)
            break;
        passed[(turn - members) % LINES] = nrand48(seed) % 8 == 0;
        (passed[(turn - members) % LINES] ? walk_pass_line : walk_pass)(&walk);
    }
    walk_end(&walk);
}

Test(lineup, a_walk_meets_the_members_in_order_except_those_of_lines_that_it_has_passed)
{
    unsigned short seed[3] = {1};
    for (int step = 0; step < 5000; step++) {
        int index = (int)(nrand48(seed) % MEMBERS);
        if (nrand48(seed) % 3 == 0)
            lineup_remove(&members[index]);
        else
            lineup_put(&lineup, &lines[index % LINES], &members[index], RANK_KEY(nrand48(seed) % PLACES, index));
        walk_at_random(seed);
    }
}
