/* Disk space. The tables' file is allocated ahead of its last page, so that committing or replaying what the journal
 * holds cannot meet a full disk, and a reserve is left for writes that must not be refused. */
#ifndef STORE_SPACE_H
#define STORE_SPACE_H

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
    uint64_t stretch_bytes;  /* Free pages that lie together, and so can take a large record. */
    bool stretches_measured; /* Since the last commit. It is done only when cramped. */
    struct demand uncommitted;
    bool cramped; /* The file could not grow when last asked. */
    bool alarm;   /* Nor does it have much more than the reserve in long stretches. */
};

struct demand demand_add(struct demand demand, size_t stored_size);

/* What a file that has just grown holds beyond its pages: the reserve, and a step of growth. */
uint64_t space_spare_bytes(const struct space *space);

/* Call it on opening and after each commit. */
enum bobbin_code space_measure(struct space *space, struct tables *tables, struct bobbin_error *error);

/* Whether a commit is sure to fit the file with `more` added, however many pages of the trees the changes copy. */
bool space_guarantees(const struct space *space, struct demand more);
/* Grows the file to guarantee that and to hold the reserve besides, or finds it cramped. */
enum bobbin_code space_allocate(struct space *space, struct tables *tables, struct demand more,
                                struct bobbin_error *error);
void space_promise(struct space *space, struct demand more); /* Once that is applied. */
/* When cramped: whether `more` would leave less than the reserve, counting free pages, or little in one piece. */
bool space_is_full(const struct space *space, struct demand more);
/* When cramped: whether `more` should fit, and leave enough for removals. */
bool space_is_likely(const struct space *space, struct demand more);

#endif
