/* A member's log on disk: a ring of journal files, each named by a number that its frames count on from. The oldest is
 * used again once the store has committed all that it holds, so a full disk does not stop the log. One thread at a time
 * may use it. */
#ifndef STORE_REPLICA_SEGMENTS_H
#define STORE_REPLICA_SEGMENTS_H

#include "store/journal.h"
#include "store/replica/replica.pb-c.h"

/* What stays the same for a member's life. */
struct log_site {
    const char *data; /* The store's directory. */
    uint64_t salt, segment_bytes;
};

/* Where a frame lies. */
struct place {
    uint64_t segment, frame, offset;
};

struct segment {
    uint64_t number, size;
    uint64_t last_index; /* The highest that it mentions. */
};

struct segments {
    struct log_site site;
    char *directory;
    struct segment *each; /* The oldest first. */
    size_t count;
    struct journal newest;
    uint64_t last_number; /* Segments and frames are numbered in one series. */
    uint64_t last_frame;
    uint64_t erased_index; /* No entry up to here is on disk any more. */
};

enum bobbin_code segments_create(struct log_site site, struct bobbin_error *error); /* In place of any earlier log. */
enum bobbin_code segments_delete(const char *data, struct bobbin_error *error);     /* If there is a log. */

struct frame_visitor {
    bool (*visit)(void *context, const Replica__Frame *frame, struct place place); /* False if it makes no sense. */
    void *context;
};

/* Visits every frame in order. Whatever the outcome, the caller must close. */
enum bobbin_code segments_open(struct segments *segments, struct log_site site, struct frame_visitor visitor,
                               struct bobbin_error *error);
void segments_close(struct segments *segments);
enum bobbin_code segments_explain_damage(const struct segments *segments, struct bobbin_error *error);

/* Something to do while the disk works. It may be left undone, and a NULL one is nothing. */
struct chore {
    void (*run)(void *context);
    void *context;
};

/* Appends and flushes. Entries up to `spent_index` may make way. BOBBIN_FULL has changed nothing that matters; after
 * any other failure, only close. */
enum bobbin_code segments_append(struct segments *segments, const Replica__Frame *frame, uint64_t spent_index,
                                 const struct chore *chore, struct place *place, struct bobbin_error *error);

/* Goes on in files that hold nothing old. *first is the number of the first of them. Fails likewise. */
enum bobbin_code segments_start_afresh(struct segments *segments, uint64_t *first, struct bobbin_error *error);
/* Deletes the segments before that one, as far as they are spent. */
enum bobbin_code segments_erase_before(struct segments *segments, uint64_t first, uint64_t spent_index,
                                       struct bobbin_error *error);

/* Any thread may read. NULL if the frame is gone or damaged. */
Replica__Frame *segments_read(struct log_site site, struct place place, struct arena *arena);

#endif
