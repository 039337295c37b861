/* To whom a leader gives way. */
#include "store/replica/internal.h"

#include <criterion/criterion.h>

#define CONDITION(name) REPLICA__HEALTH__CONDITION__##name

static bool has_heir(Replica__Health__Condition own, Replica__Health__Condition others)
{
    Store__Member members[] = {{.id = 1, .voter = true}, {.id = 2, .voter = true}};
    Store__Roster roster = {.members = (Store__Member *[]){&members[0], &members[1]}, .n_members = 2};
    Replica__Health health[] = {{.condition = own}, {.condition = others}};
    struct consensus consensus = {
        .self = &members[0],
        .entries.roster = &roster,
        .news = {{.id = 1, .health = &health[0]}, {.id = 2, .health = &health[1]}},
    };
    return gossip_has_heir(&consensus);
}

TestSuite(gossip, .timeout = 60);

Test(gossip, a_leader_that_is_copying_gives_way_to_any_member_with_records)
{
    cr_assert(has_heir(CONDITION(COPYING), CONDITION(FULL)));
    cr_assert(has_heir(CONDITION(COPYING), CONDITION(DAMAGED)));
    cr_assert_not(has_heir(CONDITION(COPYING), CONDITION(COPYING)));
}

Test(gossip, members_that_ail_do_not_pass_the_lead_back_and_forth)
{
    cr_assert(has_heir(CONDITION(FULL), CONDITION(FIT)));
    cr_assert_not(has_heir(CONDITION(FULL), CONDITION(FULL)));
    cr_assert_not(has_heir(CONDITION(FULL), CONDITION(DAMAGED)));
    cr_assert_not(has_heir(CONDITION(DAMAGED), CONDITION(COPYING)));
}
