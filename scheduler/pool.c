#include "scheduler/pool.h"

#include "scheduler/array.h"
#include "scheduler/preload.h"

#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

enum { LARGEST = POOL_SIZES * CACHE_LINE, SMALL_CHUNK = 64 << 10, HUGE_PAGE = 2 << 20 };

/* A huge page is resident as a whole, so only a pool that has already filled as much gets one. */
static void add_chunk(struct pool *pool)
{
    bool huge = pool->chunk_count >= HUGE_PAGE / SMALL_CHUNK;
    pool->fresh_size = huge ? HUGE_PAGE : SMALL_CHUNK;
    pool->fresh = must(aligned_alloc(huge ? HUGE_PAGE : CACHE_LINE, pool->fresh_size));
    if (huge)
        (void)madvise(pool->fresh, HUGE_PAGE, MADV_HUGEPAGE);
    ASAN_POISON_MEMORY_REGION(pool->fresh, pool->fresh_size);
    ARRAY_APPEND(pool->chunks, pool->chunk_count, pool->fresh);
}

static void *take_fresh(struct pool *pool, size_t size)
{
    if (pool->fresh_size < size)
        add_chunk(pool);
    pool->fresh_size -= size;
    pool->fresh += size;
    return pool->fresh - size;
}

void *pool_take(struct pool *pool, size_t size)
{
    assert(size >= sizeof(void *));
    pool->taken += size;
    if (size > LARGEST)
        return must(malloc(size));
    size_t list = (size - 1) / CACHE_LINE;
    void **reused = pool->given_back[list];
    void *memory = reused != NULL ? reused : take_fresh(pool, (list + 1) * CACHE_LINE);
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    if (reused != NULL && (pool->given_back[list] = *reused) != NULL)
        preload(*reused, size);
    return memory;
}

void pool_give_back(struct pool *pool, void *memory, size_t size)
{
    if (memory == NULL)
        return;
    pool->taken -= size;
    if (size > LARGEST) {
        free(memory);
        return;
    }
    void **list = &pool->given_back[(size - 1) / CACHE_LINE];
    *(void **)memory = *list;
    *list = memory;
    ASAN_POISON_MEMORY_REGION(memory, size);
}

void pool_free(struct pool *pool)
{
    assert(pool->taken == 0);
    for (size_t i = 0; i < pool->chunk_count; i++)
        free(pool->chunks[i]);
    free(pool->chunks);
}
