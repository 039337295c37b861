/* LMDB's file, read without LMDB and without trust. What cannot be read counts as zeros. */
#ifndef STORE_LMDB_PAGES_H
#define STORE_LMDB_PAGES_H

#include "base/arena.h"

enum { PAGES_HEADERS = 2 };

struct pages {
    int fd;
    uint64_t page_bytes, count;
};

/* Finds the size of a page from the pages themselves. */
struct pages pages_of_file(int fd, uint64_t file_bytes);

/* What shows that a row belongs to its page. Removed rows linger in the unused part of one. */
enum footing { FOOTING_SLOT = 1, FOOTING_USED_PART = 2, FOOTING_FIRM = FOOTING_SLOT | FOOTING_USED_PART };

struct row {
    bytes key;
    uint64_t page, value_at; /* The second is an offset in the file. */
    uint32_t value_size;
    unsigned footing;
    bool is_table; /* A row of the catalogue. */
};

struct leaf {
    struct row *rows;
    size_t count;
};

/* The rows that a page lists, and whatever else in it looks like a record. */
struct leaf pages_read_leaf(const struct pages *pages, uint64_t number, struct arena *arena);
bytes pages_read_value(const struct pages *pages, const struct row *row, struct arena *arena);

/* Visits the pages that a row of the free list names, and returns whether it has as many as it claims. */
bool pages_visit_free(bytes row, void (*visit)(void *context, uint64_t number), void *context);

/* As LMDB stores it. */
struct tree {
    uint32_t unused;
    uint16_t flags, depth;
    uint64_t branch_pages, leaf_pages, overflow_pages, rows, root;
};

struct pages_header {
    uint32_t magic, version;
    uint64_t address, map_bytes;
    struct tree free_list, catalogue;
    uint64_t last_page, transaction;
};

bool pages_read_header(const struct pages *pages, uint64_t number, struct pages_header *out);

struct tree_visitor {
    void (*page)(void *context, uint64_t number);      /* May be NULL. */
    void (*row)(void *context, const struct row *row); /* Borrows it. */
    void *context;
};

/* Visits what can be reached, and returns whether that was all of the tree. */
bool pages_walk(const struct pages *pages, struct tree tree, struct tree_visitor visitor);

/* Asks the system for all the tree's leaves at once, and does not wait for them. */
void pages_fetch(const struct pages *pages, struct tree tree);

#endif
