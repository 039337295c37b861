#include "base/vigil.h"

#include <criterion/criterion.h>

TestSuite(vigil, .timeout = 60);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

/* Waits in vain for `wait_ms`. A sleeper comes back only at the deadline. */
static bool stays_awake(struct vigil *vigil, int64_t wait_ms)
{
    size_t looks = 0;
    vigil_begin(vigil);
    int64_t deadline_ms = vigil->began_us / 1000 + wait_ms;
    pthread_mutex_lock(&mutex);
    while (vigil_wait_until(vigil, &never, &mutex, deadline_ms))
        looks++;
    pthread_mutex_unlock(&mutex);
    cr_assert_geq(system_now_ms(), deadline_ms);
    return looks > 0;
}

Test(vigil, a_thread_stays_awake_only_after_a_short_wait)
{
    struct vigil vigil = {.began_us = 1, .ended_us = VIGIL_US};
    cr_expect(stays_awake(&vigil, 3));
    vigil.crowded_until_us = 0;
    cr_expect_not(stays_awake(&vigil, 3));
}

Test(vigil, a_thread_sleeps_while_the_processor_is_crowded)
{
    cr_expect_not(stays_awake(&(struct vigil){.crowded_until_us = INT64_MAX}, 3));
}

Test(vigil, a_deadline_that_has_passed_ends_the_wait_at_once)
{
    cr_expect_not(stays_awake(&(struct vigil){0}, 0));
}
