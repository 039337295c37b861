#include "scheduler/config/table.h"

#define uthash_malloc(size) arena_alloc(arena, size)
#define uthash_free(memory, size) ((void)0)
#include <uthash.h>

struct table {
    const void *value;
    UT_hash_handle hh;
};

static struct table *find(const struct table *table, bytes key)
{
    struct table *entry = NULL;
    if (key.len > 0)
        HASH_FIND(hh, table, key.data, key.len, entry);
    return entry;
}

void table_put(struct table **table, struct arena *arena, bytes key, const void *value)
{
    struct table *entry = find(*table, key);
    if (entry == NULL) {
        entry = arena_alloc(arena, sizeof *entry);
        HASH_ADD_KEYPTR(hh, *table, key.data, key.len, entry);
    }
    entry->value = value;
}

void *table_get(const struct table *table, bytes key)
{
    const struct table *entry = find(table, key);
    return entry == NULL ? NULL : (void *)entry->value;
}
