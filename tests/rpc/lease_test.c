#include "rpc/server/lease.h"

#include <criterion/criterion.h>

TestSuite(lease, .timeout = 60);

static void run_until(struct lease *lease, int64_t end_ms)
{
    while (lease->now_ms < end_ms)
        lease_advance(lease, lease->now_ms + 100);
}

Test(lease, lapses_a_lease_after_the_last_renewal)
{
    struct lease lease = lease_start(10000, 0);
    run_until(&lease, 4000);
    lease_renew(&lease);
    run_until(&lease, 13900);
    cr_assert_not(lease_has_lapsed(&lease));
    cr_assert_eq(lease_left_ms(&lease), 100);
    run_until(&lease, 14000);
    cr_assert(lease_has_lapsed(&lease));
    run_until(&lease, 14100);
    cr_assert_eq(lease_left_ms(&lease), 0);
}

Test(lease, starts_afresh_after_a_stall)
{
    struct lease lease = lease_start(10000, 0);
    lease_advance(&lease, 15000);
    run_until(&lease, 24900);
    cr_assert_not(lease_has_lapsed(&lease));
    run_until(&lease, 25000);
    cr_assert(lease_has_lapsed(&lease));
}
