#include "base/arena.h"

#include "base/log.h"

#include <sanitizer/asan_interface.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64 << 10,
    ALIGNMENT = 8,
    /* Above what any message takes, a run of empty ones included, unless it repeats a part to have it merged. */
    UNPACK_FACTOR = 256,
    UNPACK_MAX = 512 << 20,
};

struct arena_block {
    struct arena_block *next;
    size_t size;
    uint8_t data[];
};

void *must(void *allocated)
{
    if (allocated == NULL) {
        log_line(LOG_ERROR, "out of memory");
        _exit(1);
    }
    return allocated;
}

static struct arena_block *add_block(struct arena_block **link, size_t size)
{
    struct arena_block *block = must(malloc(sizeof *block + size));
    block->next = *link;
    block->size = size;
    ASAN_POISON_MEMORY_REGION(block->data, size);
    return *link = block;
}

static void *take(struct arena *arena, size_t size)
{
    arena->allocated += size;
    bool large = size > BLOCK_SIZE / 4;
    if (arena->blocks == NULL || (size > arena->room && !large))
        arena->room = add_block(&arena->blocks, BLOCK_SIZE)->size;
    if (size > arena->room)
        return add_block(&arena->blocks->next, size)->data;
    uint8_t *memory = arena->blocks->data + (BLOCK_SIZE - arena->room);
    arena->room -= size;
    return memory;
}

/* At least a byte is left between allocations, so that AddressSanitizer sees an overrun. */
void *arena_alloc(struct arena *arena, size_t size)
{
    void *memory = take(arena, (size + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1));
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size == 0 ? copy : memcpy(copy, data, size);
}

bytes arena_bytes(struct arena *arena, bytes original)
{
    return bytes_of(arena_copy(arena, original.data, original.len), original.len);
}

char *arena_text(struct arena *arena, bytes text)
{
    char *copy = arena_alloc(arena, text.len + 1);
    copy[text.len] = '\0';
    return text.len == 0 ? copy : memcpy(copy, text.data, text.len);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    char *copy = arena_copy(arena, must(length < 0 ? NULL : text), (size_t)length + 1);
    free(text);
    return copy;
}

/* The capacity is the next power of two, so it need not be kept. */
void *arena_grow(struct arena *arena, void *array, size_t count, size_t item_size)
{
    if (count == 0)
        return arena_alloc(arena, item_size);
    if ((count & (count - 1)) != 0)
        return array;
    return memcpy(arena_alloc(arena, 2 * count * item_size), array, count * item_size);
}

struct budget {
    struct arena *arena;
    size_t left;
};

static void *alloc_within_budget(void *context, size_t size)
{
    struct budget *budget = context;
    if (size > budget->left)
        return NULL;
    budget->left -= size;
    return arena_alloc(budget->arena, size);
}

static void leave_to_arena(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, bytes packed)
{
    size_t allowed = BLOCK_SIZE + packed.len * UNPACK_FACTOR;
    struct budget budget = {arena, allowed < UNPACK_MAX ? allowed : UNPACK_MAX};
    ProtobufCAllocator allocator = {alloc_within_budget, leave_to_arena, &budget};
    return protobuf_c_message_unpack(type, &allocator, packed.len, packed.data);
}

bytes arena_pack(struct arena *arena, const ProtobufCMessage *message)
{
    uint8_t *packed = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return bytes_of(packed, protobuf_c_message_pack(message, packed));
}

static void free_blocks(struct arena_block *block)
{
    for (struct arena_block *next; block != NULL; block = next) {
        next = block->next;
        free(block);
    }
}

static void leave_item(void *item)
{
    (void)item;
}

void arena_free_tree(void *tree)
{
    tdestroy(tree, leave_item);
}

void arena_reset(struct arena *arena)
{
    if (arena->blocks == NULL)
        return;
    free_blocks(arena->blocks->next);
    arena->blocks->next = NULL;
    ASAN_POISON_MEMORY_REGION(arena->blocks->data, BLOCK_SIZE);
    arena->room = BLOCK_SIZE;
    arena->allocated = 0;
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

void *arena_clone(struct arena *arena, const void *message)
{
    const ProtobufCMessage *original = message;
    return must(arena_unpack(arena, original->descriptor, arena_pack(arena, original)));
}

void *heap_clone(const void *message)
{
    const ProtobufCMessage *original = message;
    uint8_t *packed = must(malloc(protobuf_c_message_get_packed_size(original) + 1));
    void *copy =
        protobuf_c_message_unpack(original->descriptor, NULL, protobuf_c_message_pack(original, packed), packed);
    free(packed);
    return must(copy);
}
