#include "base/vigil.h"

#include <sched.h>

enum { LONG_ABSENCE_US = 1000, CROWDED_US = 200 * 1000 };

void vigil_begin(struct vigil *vigil)
{
    int64_t now_us = system_now_us();
    vigil->may_stay_awake = vigil->ended_us - vigil->began_us < VIGIL_US && now_us >= vigil->crowded_until_us;
    vigil->began_us = vigil->ended_us = now_us;
}

/* On a crowded processor a thread that gives way waits for its turn, where a sleeper would be let in at once. */
static void give_way(struct vigil *vigil, pthread_mutex_t *mutex)
{
    pthread_mutex_unlock(mutex);
    sched_yield();
    int64_t now_us = system_now_us();
    if (now_us - vigil->ended_us >= LONG_ABSENCE_US)
        vigil->crowded_until_us = now_us + CROWDED_US;
    pthread_mutex_lock(mutex);
}

bool vigil_wait_until(struct vigil *vigil, pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ms)
{
    bool has_time = true;
    if (vigil->may_stay_awake && vigil->ended_us - vigil->began_us < VIGIL_US && vigil->ended_us / 1000 < deadline_ms)
        give_way(vigil, mutex);
    else
        has_time = system_wait_until(condition, mutex, deadline_ms);
    vigil->ended_us = system_now_us();
    return has_time;
}
