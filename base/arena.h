/* Memory for one job, freed all at once. A zeroed arena is ready for use, by one thread at a time. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/bytes.h"

struct arena {
    struct arena_block *blocks;
    size_t room;      /* Left in the first block. */
    size_t allocated; /* Since the last reset. */
};

/* Passes on the result of an allocation. Running out of memory ends the process, which loses nothing acknowledged. */
__attribute__((returns_nonnull)) void *must(void *allocated);

__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size); /* Not zeroed. */
__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *data, size_t size);
bytes arena_bytes(struct arena *arena, bytes original);
__attribute__((returns_nonnull)) char *arena_text(struct arena *arena, bytes text); /* Adds a terminator. */
__attribute__((returns_nonnull, format(printf, 2, 3))) char *arena_printf(struct arena *arena, const char *format, ...);
/* Returns `array`, or a copy of it, with room for one more after `count`. Start from NULL and 0. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *array, size_t count, size_t item_size);

/* A copy of a protobuf-c initializer: ARENA_NEW(arena, Yarn__Resource, YARN__RESOURCE__INIT). */
#define ARENA_NEW(arena, type, ...) ((type *)arena_copy(arena, &(type)__VA_ARGS__, sizeof(type)))
/* Appends to a repeated field: ARENA_APPEND(arena, reply->records, reply->n_records, record). */
#define ARENA_APPEND(arena, array, count, item)                                                                        \
    ((array) = arena_grow(arena, array, count, sizeof *(array)), (array)[count] = (item), (void)(count)++)

/* NULL if `packed` is not such a message, or would take memory out of all proportion to its size. */
void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, bytes packed);
bytes arena_pack(struct arena *arena, const ProtobufCMessage *message);

/* Copies of any message of our own. The second is for its type's free_unpacked. */
void *arena_clone(struct arena *arena, const void *message);
void *heap_clone(const void *message);

void arena_free_tree(void *tree); /* One from tsearch, whose items are left to their arena. */

void arena_reset(struct arena *arena); /* Frees the contents, and keeps a block for the next job. */
void arena_free(struct arena *arena);

#endif
