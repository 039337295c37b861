#include "base/system.h"

#include "base/arena.h"

#include <stdlib.h>
#include <time.h>

int64_t system_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct timespec system_wall_time_at(int64_t moment_ms)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t wall_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000 + (moment_ms - system_now_ms());
    return (struct timespec){wall_ms / 1000, wall_ms % 1000 * 1000000};
}

bool system_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ms)
{
    struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

pthread_t system_start_thread(void *(*run)(void *), void *context)
{
    pthread_t thread;
    return *(pthread_t *)must(pthread_create(&thread, NULL, run, context) == 0 ? &thread : NULL);
}

uint64_t system_random(void)
{
    uint64_t number;
    arc4random_buf(&number, sizeof number);
    return number >> 1 | 1;
}
