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

/* Unlike qsort, it accepts an array that is still NULL, and is quick with one that is in order. */
static inline void array_sort(void *array, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    size_t sorted = 1;
    while (sorted < count && compare((char *)array + (sorted - 1) * item_size, (char *)array + sorted * item_size) <= 0)
        sorted++;
    if (sorted < count)
        qsort(array, count, item_size, compare);
}

#define ARRAY_SORT(array, count, compare) array_sort(array, count, sizeof *(array), compare)

#endif
