/* The journal: a file of fixed size whose frames make writes durable with one flush, until a commit takes them over.
 * After a failure, only close it. */
#ifndef STORE_JOURNAL_H
#define STORE_JOURNAL_H

#include "base/arena.h"
#include "base/error.h"

#define JOURNAL_FILE "journal"

enum { JOURNAL_BLOCK = 4096 };

/* The file's first block. It is there twice, so one is whole if a write stops short. It may lag behind the tables. */
struct journal_header {
    uint32_t checksum;
    uint32_t in_use; /* From the first frame until a clean stop. */
    uint64_t store_id;
    uint64_t size;
    uint64_t committed; /* The position of a commit that is known to be durable... */
    uint64_t shape;     /* ...and the checksum of the tables' shape after it. */
};

struct journal {
    char *path;
    int fd;
    struct journal_header header;
    uint64_t offset; /* Of the next frame. */
    struct arena frame;
};

/* Synced, except for its name. `size` is a multiple of JOURNAL_BLOCK. */
enum bobbin_code journal_create(const char *directory, const char *name, uint64_t store_id, uint64_t size,
                                struct bobbin_error *error);

/* Whatever the outcome, the caller must close `journal`. */
enum bobbin_code journal_open(struct journal *journal, const char *directory, const char *name, uint64_t store_id,
                              struct bobbin_error *error);
void journal_close(struct journal *journal);

/* Reads the next frame, which must have this number, or returns BOBBIN_NOT_FOUND at the end of the journal.
 * *body lasts until the next call. */
enum bobbin_code journal_read(struct journal *journal, uint64_t number, bytes *body, struct bobbin_error *error);

/* For a repair: opens it only to read, whatever its state, and returns whether it has a header. With a `store_id` of 0
 * it takes any store's. The caller must close `journal`. */
bool journal_open_remains(struct journal *journal, const char *directory, uint64_t store_id);
bool journal_is_cut(const struct journal *journal);

struct journal_remnant {
    uint64_t number;
    bool is_receipt;
    bytes body; /* Empty unless it is intact. It lasts until the next call. */
};

/* Finds the next frame or receipt with a number above `position`. */
bool journal_next_remnant(struct journal *journal, uint64_t position, struct journal_remnant *out);

uint64_t journal_size_for(size_t body_size); /* The least that takes such a frame. */
bool journal_fits(const struct journal *journal, size_t body_size);
/* The frame is durable only after journal_flush. */
enum bobbin_code journal_append(struct journal *journal, uint64_t number, const ProtobufCMessage *body,
                                struct bobbin_error *error);
void journal_begin_flush(struct journal *journal); /* A head start, for a caller that has other work to do first. */
enum bobbin_code journal_flush(struct journal *journal, uint64_t number, struct bobbin_error *error);

/* Starts again from the first frame, once a durable commit holds all of them. */
enum bobbin_code journal_recycle(struct journal *journal, uint64_t committed, uint32_t shape,
                                 struct bobbin_error *error);
/* For a segment of a member's log: notes the number of the next one, once that is durable. */
enum bobbin_code journal_mark_continued(struct journal *journal, uint64_t next, struct bobbin_error *error);
/* This follows a recycling. */
enum bobbin_code journal_mark_stopped(struct journal *journal, struct bobbin_error *error);
/* Erases about `size` bytes of old frames, and their secrets, from *offset on. That starts at 0 after a recycling, and
 * ends at the journal's size. Frames may be added between calls. */
enum bobbin_code journal_wipe(struct journal *journal, uint64_t *offset, uint64_t size, struct bobbin_error *error);

#endif
