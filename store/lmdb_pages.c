#include "store/lmdb_pages.h"

#include "store/key.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define LMDB_MAGIC 0xBEEFC0DE
#define NO_PAGE UINT64_MAX

enum { PAGE_SMALLEST = 4096, PAGE_LARGEST = 32768, PAGES_SAMPLED = 64, DEPTH_MAX = 32 };
enum { PAGE_BRANCH = 1, PAGE_LEAF = 2, NODE_OVERFLOWS = 1, NODE_TABLE = 2 };
enum { VALUE_MAX = BOBBIN_RECORD_MAX + 64 };

/* Slots with the offsets of the nodes follow it up to `lower`. The nodes lie from `upper` to the page's end. */
struct page_header {
    uint64_t number;
    uint16_t unused, flags, lower, upper;
};

/* The key follows, and in a leaf the value or the number of its first page. */
struct node {
    uint32_t size; /* In a branch, this and the flags are the child's number. */
    uint16_t flags, key_size;
};

struct page {
    struct page_header header;
    bytes contents;
    size_t slots;
};

static void read_at(const struct pages *pages, void *into, size_t size, uint64_t offset)
{
    ssize_t result = pread(pages->fd, into, size, (off_t)offset);
    size_t got = (size_t)MAX(result, 0);
    memset((uint8_t *)into + got, 0, size - got);
}

static size_t count_pages_in_place(const struct pages *pages, uint64_t page_bytes)
{
    size_t count = 0;
    for (uint64_t number = 1; number < PAGES_SAMPLED; number++) {
        uint64_t own_number;
        read_at(pages, &own_number, sizeof own_number, number * page_bytes);
        count += own_number == number;
    }
    return count;
}

struct pages pages_of_file(int fd, uint64_t file_bytes)
{
    struct pages pages = {fd, PAGE_SMALLEST, 0};
    for (uint64_t size = 2 * PAGE_SMALLEST; size <= PAGE_LARGEST; size *= 2) {
        if (count_pages_in_place(&pages, size) > count_pages_in_place(&pages, pages.page_bytes))
            pages.page_bytes = size;
    }
    pages.count = howmany(file_bytes, pages.page_bytes);
    return pages;
}

bool pages_read_header(const struct pages *pages, uint64_t number, struct pages_header *out)
{
    read_at(pages, out, sizeof *out, number * pages->page_bytes + sizeof(struct page_header));
    return out->magic == LMDB_MAGIC;
}

/* A page whose header is wrong gets no flags and no slots. */
static struct page read_page(const struct pages *pages, uint64_t number, struct arena *arena)
{
    struct page page = {.contents = bytes_of(arena_alloc(arena, pages->page_bytes), pages->page_bytes)};
    struct page_header *header = &page.header;
    read_at(pages, page.contents.data, page.contents.len, number * pages->page_bytes);
    memcpy(header, page.contents.data, sizeof *header);
    if (header->number != number || (header->flags != PAGE_BRANCH && header->flags != PAGE_LEAF) ||
        header->lower < sizeof *header || header->lower > header->upper || header->upper > page.contents.len)
        *header = (struct page_header){number, 0, 0, sizeof *header, sizeof *header};
    page.slots = (header->lower - sizeof *header) / sizeof(uint16_t);
    return page;
}

static size_t slot_of(const struct page *page, size_t index)
{
    uint16_t offset;
    memcpy(&offset, page->contents.data + sizeof page->header + index * sizeof offset, sizeof offset);
    return offset;
}

static bool read_node(const struct page *page, size_t offset, struct node *node)
{
    if (offset + sizeof *node > page->contents.len)
        return false;
    memcpy(node, page->contents.data + offset, sizeof *node);
    return node->key_size <= KEY_MAX && offset + sizeof *node + node->key_size <= page->contents.len;
}

/* A value that lies out of bounds is given as empty. */
static struct row row_of(const struct pages *pages, const struct page *page, size_t offset, struct node node)
{
    size_t after_key = offset + sizeof node + node.key_size, left = page->contents.len - after_key;
    struct row row = {bytes_of(page->contents.data + offset + sizeof node, node.key_size), page->header.number,
                      page->header.number * pages->page_bytes + after_key, .is_table = node.flags == NODE_TABLE};
    uint64_t first = NO_PAGE;
    if (node.flags != NODE_OVERFLOWS && node.size <= left)
        row.value_size = node.size;
    if (node.flags == NODE_OVERFLOWS && sizeof first <= left)
        memcpy(&first, page->contents.data + after_key, sizeof first);
    if (first < pages->count && node.size <= MIN(VALUE_MAX, (pages->count - first) * pages->page_bytes)) {
        row.value_at = first * pages->page_bytes + sizeof page->header;
        row.value_size = node.size;
    }
    return row;
}

static struct leaf leaf_of(const struct pages *pages, const struct page *page, struct arena *arena)
{
    struct leaf leaf = {0};
    bool *has_slot = memset(arena_alloc(arena, page->contents.len), 0, page->contents.len);
    for (size_t i = 0; i < page->slots && page->header.flags == PAGE_LEAF; i++)
        has_slot[MIN(slot_of(page, i), page->contents.len - 1)] = true;
    struct node node;
    for (size_t offset = sizeof page->header; offset < page->contents.len; offset += 2) {
        if (!read_node(page, offset, &node) || node.key_size == 0)
            continue;
        struct row row = row_of(pages, page, offset, node);
        row.footing = (has_slot[offset] ? FOOTING_SLOT : 0) | (offset >= page->header.upper ? FOOTING_USED_PART : 0);
        if (has_slot[offset] || (row.value_size > 0 && key_kind(row.key) != BOBBIN_ANY_KIND))
            ARENA_APPEND(arena, leaf.rows, leaf.count, row);
    }
    return leaf;
}

struct leaf pages_read_leaf(const struct pages *pages, uint64_t number, struct arena *arena)
{
    struct page page = read_page(pages, number, arena);
    bool is_blank = memcmp(page.contents.data, page.contents.data + 1, page.contents.len - 1) == 0;
    return is_blank ? (struct leaf){0} : leaf_of(pages, &page, arena);
}

bytes pages_read_value(const struct pages *pages, const struct row *row, struct arena *arena)
{
    bytes value = bytes_of(arena_alloc(arena, row->value_size), row->value_size);
    read_at(pages, value.data, value.len, row->value_at);
    return value;
}

/* A row of the free list is a count followed by that many page numbers. */
bool pages_visit_free(bytes row, void (*visit)(void *context, uint64_t number), void *context)
{
    uint64_t count = UINT64_MAX, number;
    if (row.len >= sizeof count)
        memcpy(&count, row.data, sizeof count);
    for (uint64_t i = 1; i <= count && i < row.len / sizeof number; i++) {
        memcpy(&number, row.data + i * sizeof number, sizeof number);
        visit(context, number);
    }
    return count < row.len / sizeof number;
}

struct walk {
    const struct pages *pages;
    struct tree_visitor visitor;
    uint64_t visited, rows;
    bool whole;
};

static void walk_leaf(struct walk *walk, const struct page *page)
{
    struct node node;
    for (size_t i = 0; i < page->slots; i++) {
        size_t offset = slot_of(page, i);
        bool sound =
            offset % 2 == 0 && offset >= page->header.upper && read_node(page, offset, &node) && node.key_size > 0;
        walk->whole &= sound;
        if (!sound)
            continue;
        struct row row = row_of(walk->pages, page, offset, node);
        walk->rows++;
        walk->visitor.row(walk->visitor.context, &row);
    }
}

static uint64_t child_of(const struct page *page, size_t index)
{
    struct node node;
    return read_node(page, slot_of(page, index), &node) ? (uint64_t)node.flags << 32 | node.size : NO_PAGE;
}

/* The limits end a walk that damage has sent in a circle. */
static void walk_page(struct walk *walk, uint64_t number, unsigned depth)
{
    struct arena arena = {0};
    struct page page = {0};
    if (number < walk->pages->count && depth < DEPTH_MAX && walk->visited++ < walk->pages->count)
        page = read_page(walk->pages, number, &arena);
    walk->whole &= page.header.flags != 0;
    if (page.header.flags != 0 && walk->visitor.page != NULL)
        walk->visitor.page(walk->visitor.context, number);
    if (page.header.flags == PAGE_LEAF)
        walk_leaf(walk, &page);
    for (size_t i = 0; i < page.slots && page.header.flags == PAGE_BRANCH; i++)
        walk_page(walk, child_of(&page, i), depth + 1);
    arena_free(&arena);
}

bool pages_walk(const struct pages *pages, struct tree tree, struct tree_visitor visitor)
{
    struct walk walk = {pages, visitor, .whole = true};
    if (tree.root != NO_PAGE)
        walk_page(&walk, tree.root, 0);
    return walk.whole && walk.rows == tree.rows;
}

static void fetch_below(const struct pages *pages, uint64_t number, unsigned levels, uint64_t *visited)
{
    struct arena arena = {0};
    struct page page = read_page(pages, number, &arena);
    for (size_t i = 0; i < page.slots && page.header.flags == PAGE_BRANCH; i++) {
        uint64_t child = child_of(&page, i);
        if (child >= pages->count || (*visited)++ >= pages->count)
            break;
        if (levels > 1)
            fetch_below(pages, child, levels - 1, visited);
        else
            posix_fadvise(pages->fd, (off_t)(child * pages->page_bytes), (off_t)pages->page_bytes, POSIX_FADV_WILLNEED);
    }
    arena_free(&arena);
}

void pages_fetch(const struct pages *pages, struct tree tree)
{
    if (tree.root < pages->count && tree.depth > 1 && tree.depth <= DEPTH_MAX)
        fetch_below(pages, tree.root, tree.depth - 1, &(uint64_t){0});
}
