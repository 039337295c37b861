/* A store as it was at one instant, while writes go on. It holds no transaction open, which would make the file grow.
 * Instead it keeps in memory the earlier state of each row that changes. */
#ifndef STORE_SNAPSHOT_H
#define STORE_SNAPSHOT_H

#include "store/store.h"

enum { SNAPSHOT_KEPT_MAX = 128 << 20 };

struct store_snapshot;

struct snapshot_facts {
    uint64_t rows; /* Records, those set aside included. */
    uint64_t generation, quota_bytes, reserve_bytes, journal_bytes;
    bool by_scheduler;              /* It made the latest claim. */
    bool has_history;               /* The store does, and the snapshot takes it in. */
    uint64_t history_ms, summaries; /* Those are the last of the rows. */
};

enum snapshot_scope { SNAPSHOT_RECORDS, SNAPSHOT_WITH_HISTORY };

/* It is cut off once it would keep more than `kept_max` bytes. Close it before the store. */
struct store_snapshot *store_snapshot_open(struct store *store, enum snapshot_scope scope, size_t kept_max,
                                           struct snapshot_facts *facts);
void store_snapshot_close(struct store_snapshot *snapshot); /* Accepts NULL. */
/* Frees what it keeps. Every read then fails with this reason, unless there was one before. */
void store_snapshot_cut_off(struct store_snapshot *snapshot, const char *reason);
bool store_snapshot_is_cut_off(const struct store_snapshot *snapshot);

/* Borrows its bytes until the store's next change or commit. */
struct snapshot_row {
    bytes key, sealed;
    bool damaged; /* It is set aside, or a load would set it aside. */
};

struct snapshot_page {
    struct snapshot_row *rows;
    size_t count;
};

/* About a megabyte of rows in `arena`: those set aside and then the rest, each in key order. The cursor is as in
 * store_load, and any page can be read again. Only its reader can notice a whole run that is lost, by counting. */
enum bobbin_code store_snapshot_read(struct store_snapshot *snapshot, bytes *cursor, struct arena *arena,
                                     struct snapshot_page *page, struct bobbin_error *error);

#endif
