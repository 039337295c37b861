#include "base/system.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <time.h>

int64_t system_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t system_now_ms(void)
{
    return system_now_us() / 1000;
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

/* A group's entry lists its members, so it can be of any size. One without a name goes by its number, as in `id`. */
static bytes group_name(gid_t id, struct arena *arena)
{
    struct group entry, *found = NULL;
    char *buffer = NULL;
    size_t size = 1024;
    do
        buffer = must(realloc(buffer, size *= 4));
    while (getgrgid_r(id, &entry, buffer, size, &found) == ERANGE);
    char *name = found == NULL ? arena_printf(arena, "%u", id) : arena_text(arena, bytes_of_text(found->gr_name));
    free(buffer);
    return bytes_of_text(name);
}

size_t system_groups(bytes user, struct arena *arena, bytes **groups)
{
    struct passwd entry, *found = NULL;
    char buffer[16 << 10];
    if (user.len == 0 || user.len >= LOGIN_NAME_MAX || memchr(user.data, '\0', user.len) != NULL ||
        getpwnam_r(arena_text(arena, user), &entry, buffer, sizeof buffer, &found) != 0 || found == NULL)
        return 0;
    gid_t *ids = must(malloc(NGROUPS_MAX * sizeof *ids));
    int count = NGROUPS_MAX;
    if (getgrouplist(found->pw_name, found->pw_gid, ids, &count) < 0)
        count = NGROUPS_MAX;
    *groups = arena_alloc(arena, count * sizeof **groups);
    for (int i = 0; i < count; i++)
        (*groups)[i] = group_name(ids[i], arena);
    free(ids);
    return (size_t)count;
}
