/* Disk space. The tables' file is allocated ahead of its last page, so that committing or replaying what the journal
 * holds cannot meet a full disk, and a reserve is left for writes that must not be refused. */
#ifndef STORE_SPACE_H
#define STORE_SPACE_H

#include "store/format.pb-c.h"
#include "store/tables.h"

/* What some changes ask of the file. */
struct demand {
    uint64_t changes;
    uint64_t bytes; /* In pages that hold their keys and values, at most. */
};

struct space {
    uint64_t reserve_bytes;
    uint64_t file_bytes;
    struct tables_shape shape;
    struct demand uncommitted;
    bool full; /* The reserve is in use and the disk has no more. */
};

struct demand demand_add(struct demand demand, size_t stored_size);

/* Call it on opening and after each commit. */
enum bobbin_code space_measure(struct space *space, struct tables *tables, struct bobbin_error *error);
/* Grows the file to hold `more` beside the reserve, if the disk allows, and updates `full`. */
enum bobbin_code space_allocate(struct space *space, struct tables *tables, struct demand more,
                                struct bobbin_error *error);

/* Whether a later commit is sure to fit, however many pages of the trees these changes copy. */
bool space_guarantees(const struct space *space, struct demand more);
/* Whether a commit is worth trying. */
bool space_admits(const struct space *space, struct demand more);

#endif
