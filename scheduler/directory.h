/* A hash table of pointers. A search reads only the table and the member that it finds, where uthash would wait for
 * each member of a chain in turn. A zeroed directory is empty. */
#ifndef SCHEDULER_DIRECTORY_H
#define SCHEDULER_DIRECTORY_H

#include <stdbool.h>
#include <stdint.h>

struct directory {
    struct listing {
        uint64_t hash;
        void *member; /* NULL where there is none. */
    } * table;
    uint32_t count, room;
};

/* Mixes one more number into a hash. */
static inline uint64_t hash_add(uint64_t hash, int64_t number)
{
    hash = (hash ^ (uint64_t)number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

void directory_add(struct directory *directory, uint64_t hash, void *member);
void directory_remove(struct directory *directory, uint64_t hash, const void *member); /* It must be there. */
void directory_free(struct directory *directory);

/* NULL if there is none. Without `matches` it goes by the hash alone and reads no member, which suits preloading. */
void *directory_find(const struct directory *directory, uint64_t hash,
                     bool (*matches)(const void *member, const void *wanted), const void *wanted);

#endif
