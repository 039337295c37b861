/* Memory for the many small structs of a cluster. They lie together, on whole cache lines, and once there are many, on
 * huge pages. What is given back serves the next of its size. A zeroed pool is ready for use. */
#ifndef SCHEDULER_POOL_H
#define SCHEDULER_POOL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { POOL_SIZES = 32 };

struct pool {
    void *given_back[POOL_SIZES]; /* A list for each number of lines. */
    void **chunks;
    size_t chunk_count;
    uint8_t *fresh; /* The rest of the last chunk. */
    size_t fresh_size;
    size_t taken; /* In bytes. */
};

#define POOL_ZEROED(pool, type) ((type *)memset(pool_take(pool, sizeof(type)), 0, sizeof(type)))
#define POOL_GIVE_BACK(pool, pointer) pool_give_back(pool, pointer, sizeof *(pointer))

__attribute__((returns_nonnull)) void *pool_take(struct pool *pool,
                                                 size_t size);     /* Not zeroed. At least a pointer's size. */
void pool_give_back(struct pool *pool, void *memory, size_t size); /* Accepts NULL. */
void pool_free(struct pool *pool);                                 /* All must have come back. */

#endif
