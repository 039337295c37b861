/* The LMDB file, seen through one open transaction that begins when first needed.
 *
 * Any error spoils that transaction, so the first one is kept in `fault` and later calls do nothing and find nothing.
 * Callers check tables_fault before they trust a result. Bytes that are found last until the next change or commit. */
#ifndef STORE_TABLES_H
#define STORE_TABLES_H

#include "base/bytes.h"
#include "base/error.h"
#include "store/advice.h"
#include "store/key.h"

#include <lmdb.h>

#define TABLES_FILE "data.mdb"

enum table {
    TABLE_META,    /* The format version and the state. */
    TABLE_RECORDS, /* Key to sealed record. */
    TABLE_RUNS,    /* Run prefix to tally. */
    TABLE_LIVE,    /* A live app's key to the tally of it and its attempts. */
    TABLE_ASIDE,   /* Damaged records, as found. */
    TABLE_COUNT,
};

const char *tables_name(enum table table);

enum tables_mode {
    TABLES_EXISTING,
    TABLES_DRAFT, /* A new file that is not in use yet, and is synced only by tables_sync. */
};

struct tables {
    char *path;
    MDB_env *env;
    MDB_txn *txn;
    MDB_dbi handles[TABLE_COUNT];
    int fd;
    struct bobbin_error fault;
    bool met_limit; /* That is the fault. */
};

/* Whatever the outcome, the caller must close `tables`, which discards what is not committed. */
enum bobbin_code tables_open(struct tables *tables, const char *directory, const char *name, enum tables_mode mode,
                             struct bobbin_error *error);
void tables_close(struct tables *tables);
/* Puts a draft to use, once it has been renamed to `path`. */
void tables_adopt(struct tables *tables, const char *path);

/* Whether the system reads on beyond a page that it must fetch, as it does at first. All must be committed. */
void tables_read_ahead(struct tables *tables, bool reads_ahead);
/* Starts the disk on a table that is about to be scanned, and does not wait for it. */
void tables_fetch(struct tables *tables, enum table table);

enum bobbin_code tables_fault(const struct tables *tables, struct bobbin_error *error);

bool tables_get(struct tables *tables, enum table table, bytes key, bytes *value); /* `value` may be NULL. */
void tables_put(struct tables *tables, enum table table, bytes key, bytes value);
void tables_append(struct tables *tables, enum table table, bytes key, bytes value); /* Above every key so far. */
void tables_delete(struct tables *tables, enum table table, bytes key);
void tables_clear(struct tables *tables, enum table table);
enum bobbin_code tables_commit(struct tables *tables, struct bobbin_error *error);
enum bobbin_code tables_sync(struct tables *tables, struct bobbin_error *error);

/* Makes a transaction fail rather than use pages beyond `end_bytes`; 0 lifts the limit. Either way it discards what is
 * not committed, and forgets having met a limit. This moves the map, so nothing may still point into it. */
void tables_limit(struct tables *tables, uint64_t end_bytes);

/* The first key under `prefix` from `from` on, or with `after`, beyond it. Empty if there is none. */
bytes tables_key_from(struct tables *tables, enum table table, bytes prefix, bytes from, bool after, struct key *out);
/* The last key under `prefix` that is below `limit`, or with an empty one the last of all. Empty if there is none. */
bytes tables_key_below(struct tables *tables, enum table table, bytes prefix, bytes limit);

/* The rows under a prefix, in key order. End a scan before changing the table or committing. */
struct scan {
    struct tables *tables;
    MDB_cursor *cursor;
    MDB_cursor_op step;
    bytes prefix, key, value;
    bool skips_start;
    bool misordered; /* Found by scan_next_checked. */
};

/* Starts at the first key that is not below `from`, which must itself start with `prefix`. */
struct scan scan_begin(struct tables *tables, enum table table, bytes prefix, bytes from);
/* Starts beyond `key`, or with an empty one at the prefix. */
struct scan scan_after(struct tables *tables, enum table table, bytes prefix, bytes key);
bool scan_next(struct scan *scan);
/* Also checks that the keys ascend, and that a search finds its way to each page. Where they do not, LMDB could miss a
 * row that is there. */
bool scan_next_checked(struct scan *scan);
void scan_end(struct scan *scan);

/* The file as the last commit left it. */
struct tables_shape {
    uint64_t page_bytes;
    uint64_t end_bytes;  /* Where the last page ends. */
    uint64_t free_bytes; /* In pages before that which can be reused. */
    uint64_t branch_pages, leaf_pages;
    uint32_t checksum; /* Of LMDB's own bookkeeping, whose damage would make it overwrite pages in use. */
};

/* The second counts only the free pages that lie together in long stretches. */
enum bobbin_code tables_measure(struct tables *tables, struct tables_shape *out, struct bobbin_error *error);
enum bobbin_code tables_measure_stretches(struct tables *tables, const struct tables_shape *shape, uint64_t *free_bytes,
                                          struct bobbin_error *error);

#endif
