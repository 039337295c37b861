/* Waking a thread on an idle processor takes a fifth of a whole write. So while its waits are short a thread stays
 * awake through them, and gives way to any other that has work. */
#ifndef BASE_VIGIL_H
#define BASE_VIGIL_H

#include "base/system.h"

enum { VIGIL_US = 300 };

/* For one thread's waits for one thing. Start from zeros. */
struct vigil {
    int64_t began_us, ended_us; /* Of the latest wait. */
    bool may_stay_awake;
    int64_t crowded_until_us;
};

/* Once, before each loop of waits. */
void vigil_begin(struct vigil *vigil);
/* As system_wait_until, but it may well return true without a signal. */
bool vigil_wait_until(struct vigil *vigil, pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ms);

#endif
