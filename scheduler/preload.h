/* A large cluster does not fit the cache, so a walk over it mostly waits for memory. This lets the waits overlap.
 *
 * A function that takes a `step` follows a chain of pointers. Each step, from 0, starts to load what the step before
 * has led to. So take one step for many chains before the next. */
#ifndef SCHEDULER_PRELOAD_H
#define SCHEDULER_PRELOAD_H

#include <stddef.h>

enum { CACHE_LINE = 64 };

#define PRELOAD(pointer) preload(pointer, sizeof *(pointer))
/* The members in front of this one. That is why structs start with those that are used most. */
#define PRELOAD_BEFORE(pointer, member) preload(pointer, offsetof(__typeof__(*(pointer)), member))

/* Accepts any address, also NULL. */
static inline void preload_line(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile(""); /* Or a caller that does nothing else is optimised away. */
}

static inline void preload(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        preload_line((const char *)start + offset);
    if (size > 0)
        preload_line((const char *)start + size - 1);
}

#endif
