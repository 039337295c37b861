/* Arrays on the heap that grow at the end. Start from NULL and 0, and end with free. */
#ifndef SCHEDULER_ARRAY_H
#define SCHEDULER_ARRAY_H

#include "base/arena.h"

#include <stdlib.h>

/* There is room up to the next power of two, so the capacity need not be kept. */
static inline void *array_grow(void *array, size_t count, size_t item_size)
{
    return (count & (count - 1)) != 0 ? array : must(reallocarray(array, count == 0 ? 1 : 2 * count, item_size));
}

#define ARRAY_APPEND(array, count, ...)                                                                                \
    ((array) = array_grow(array, count, sizeof *(array)), (array)[count] = (__VA_ARGS__), (void)(count)++)

/* Unlike qsort, it accepts an array that is still NULL. */
#define ARRAY_SORT(array, count, compare) ((count) == 0 ? (void)0 : qsort(array, count, sizeof *(array), compare))

#endif
