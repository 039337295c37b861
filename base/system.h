/* The clock, threads, randomness and users, for the folders that are allowed them. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include "base/arena.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Milliseconds on a clock that never steps. */
int64_t system_now_ms(void);
int64_t system_now_us(void);
/* The same moment on the wall clock, for the waits that take no other. */
struct timespec system_wall_time_at(int64_t moment_ms);
/* Waits for a signal, or returns false once that clock has reached `deadline_ms`. */
bool system_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ms);

/* Like running out of memory, failing to start a thread ends the process. */
pthread_t system_start_thread(void *(*run)(void *), void *context);

/* Unguessable, positive as a signed number, and never 0. */
uint64_t system_random(void);

/* Gives a user's groups on this machine in `arena`, the primary one first, and returns how many. An unknown user has
 * none. It may wait for a directory service. */
size_t system_groups(bytes user, struct arena *arena, bytes **groups);

#endif
