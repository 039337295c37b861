/* Open addressing with linear probing. The room is a power of two, and never full. */
#include "scheduler/directory.h"

#include "base/arena.h"

#include <stdlib.h>

static struct listing *at(const struct directory *directory, uint64_t place)
{
    return &directory->table[place & (directory->room - 1)];
}

static void enter(struct directory *directory, struct listing listing)
{
    uint64_t place = listing.hash;
    while (at(directory, place)->member != NULL)
        place++;
    *at(directory, place) = listing;
    directory->count++;
}

static void grow(struct directory *directory)
{
    struct directory larger = {.room = directory->room == 0 ? 8 : 2 * directory->room};
    larger.table = must(calloc(larger.room, sizeof *larger.table));
    for (uint32_t i = 0; i < directory->room; i++)
        if (directory->table[i].member != NULL)
            enter(&larger, directory->table[i]);
    directory_free(directory);
    *directory = larger;
}

void directory_add(struct directory *directory, uint64_t hash, void *member)
{
    if (directory->count == directory->room / 4 * 3)
        grow(directory);
    enter(directory, (struct listing){hash, member});
}

/* The later listings that the gap would cut off from their first choice move up into it. */
void directory_remove(struct directory *directory, uint64_t hash, const void *member)
{
    uint64_t gap = hash;
    while (at(directory, gap)->member != member)
        gap++;
    for (uint64_t place = gap + 1; at(directory, place)->member != NULL; place++) {
        uint64_t steps_taken = (place - at(directory, place)->hash) & (directory->room - 1);
        if (steps_taken >= place - gap) {
            *at(directory, gap) = *at(directory, place);
            gap = place;
        }
    }
    at(directory, gap)->member = NULL;
    directory->count--;
}

void directory_free(struct directory *directory)
{
    free(directory->table);
}

void *directory_find(const struct directory *directory, uint64_t hash,
                     bool (*matches)(const void *member, const void *wanted), const void *wanted)
{
    for (uint64_t place = hash; directory->count > 0 && at(directory, place)->member != NULL; place++) {
        const struct listing *listing = at(directory, place);
        if (listing->hash == hash && (matches == NULL || matches(listing->member, wanted)))
            return listing->member;
    }
    return NULL;
}
