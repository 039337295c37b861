/* A verified copy of a store's rows in a draft, made a little at a time while the store goes on changing.
 *
 * It goes row by row rather than page by page: that fills every page, and leaves behind the removed secrets that linger
 * in free pages and in the unused parts of others. */
#ifndef STORE_COPY_H
#define STORE_COPY_H

#include "store/internal.h"

/* Work stops after the row that uses up either. */
struct allowance {
    uint64_t bytes;
    int64_t deadline_ms; /* 0 for none. */
};

struct copy {
    struct watcher watcher;
    struct store *store;
    struct draft *draft;
    struct store_compaction *report;
    size_t pass;
    struct key cursor; /* The last row that this pass has been through. */
    bool has_large_run;

    /* Since it last caught up. */
    struct arena arena;
    bytes *changed;
    size_t changed_count;
    bool all_removed, met_full_disk;
};

/* Borrows its arguments until copy_end, and must not move meanwhile. After a failure, only end it. */
void copy_begin(struct copy *copy, struct draft *draft, struct store_compaction *report);
void copy_end(struct copy *copy);

/* Takes over what has changed in the store. It also advances by twice as much, so that writes cannot outrun it. */
enum bobbin_code copy_catch_up(struct copy *copy, struct bobbin_error *error);
/* These two need it to have caught up. */
enum bobbin_code copy_advance(struct copy *copy, struct allowance allowance, struct bobbin_error *error);
bool copy_is_complete(const struct copy *copy);

/* The last check of a complete copy, which makes its draft ready to install. */
enum bobbin_code copy_conclude(struct copy *copy, struct bobbin_error *error);

#endif
