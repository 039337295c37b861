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
    for (int64_t from_us = vigil->began_us; vigil_wait_until(vigil, &never, &mutex, deadline_ms); looks++) {
        cr_assert_lt(from_us - vigil->began_us, VIGIL_US);
        from_us = vigil->ended_us;
    }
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

Test(vigil, a_thread_that_was_kept_waiting_for_the_processor_sleeps_for_a_while)
{
    struct vigil vigil = {0};
    vigil_begin(&vigil);
    vigil.began_us = vigil.ended_us -= 5000;
    pthread_mutex_lock(&mutex);
    cr_expect(vigil_wait_until(&vigil, &never, &mutex, INT64_MAX));
    pthread_mutex_unlock(&mutex);
    cr_expect_gt(vigil.crowded_until_us, vigil.began_us);
    cr_expect_not(stays_awake(&(struct vigil){.crowded_until_us = INT64_MAX}, 3));
}

static void *raise_flag(void *flag)
{
    pthread_mutex_lock(&mutex);
    *(bool *)flag = true;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

Test(vigil, a_thread_that_is_awake_lets_others_have_the_mutex)
{
    struct vigil vigil = {.may_stay_awake = true, .began_us = INT64_MAX};
    bool flag = false;
    pthread_mutex_lock(&mutex);
    pthread_t other = system_start_thread(raise_flag, &flag);
    for (int64_t deadline_ms = system_now_ms() + 30000; !flag;)
        cr_assert(vigil_wait_until(&vigil, &never, &mutex, deadline_ms));
    pthread_mutex_unlock(&mutex);
    pthread_join(other, NULL);
}

Test(vigil, a_deadline_that_has_passed_ends_the_wait_at_once)
{
    cr_expect_not(stays_awake(&(struct vigil){0}, 0));
}
