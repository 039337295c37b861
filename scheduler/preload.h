/* A large cluster does not fit the cache, so a walk over it mostly waits for memory. This lets the waits overlap. */
#ifndef SCHEDULER_PRELOAD_H
#define SCHEDULER_PRELOAD_H

#include <stddef.h>

#define PRELOAD(pointer) preload(pointer, sizeof *(pointer))

static inline void preload(const void *start, size_t size)
{
    enum { CACHE_LINE = 64 };
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const char *)start + offset);
    __asm__ volatile(""); /* Or a caller that does nothing else is optimised away. */
}

#endif
