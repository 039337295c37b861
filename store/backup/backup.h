/* Writing a backup file, and restoring a store from one. Memory does not grow with the store. */
#ifndef STORE_BACKUP_BACKUP_H
#define STORE_BACKUP_BACKUP_H

#include "store/backup/backup.pb-c.h"
#include "store/backup/blocks.h"
#include "store/counters.h"
#include "store/snapshot.h"

/* Set the file and name in `blocks`, and leave the rest zero. */
struct backup_writer {
    struct blocks blocks;
    struct arena arena;
    Backup__Rows rows; /* For the next block. */
};

enum bobbin_code backup_begin(struct backup_writer *writer, struct snapshot_facts facts, int64_t time_ms,
                              struct bobbin_error *error);
/* The value of a record that is set aside is its sealed bytes, as found. */
enum bobbin_code backup_add(struct backup_writer *writer, const struct record_id *id, bytes value, bool set_aside,
                            struct bobbin_error *error);
enum bobbin_code backup_end(struct backup_writer *writer, struct bobbin_error *error); /* Does not sync. */
void backup_writer_free(struct backup_writer *writer);

enum replaced { REPLACED_NOTHING, REPLACED_UNREADABLE, REPLACED_READABLE };

struct restoration {
    FILE *file;
    const char *name, *directory;
    int64_t now_ms, epoch_base, epoch_range;
    void (*progress)(const char *step, uint64_t done, uint64_t total);

    /* The outcome. */
    int64_t backup_ms;
    uint64_t rows, set_aside;
    struct counters counters; /* As they are now. `has_epoch` says whether one was known before. */
    enum replaced replaced;
    bool was_member;
    unsigned kept_number; /* The files that were replaced now end in KEPT_SUFFIX and this. */
};

/* Makes the backup the store of a directory that is not in use, all or nothing. It forks, so call it without threads.
 */
enum bobbin_code backup_restore(struct restoration *restoration, struct bobbin_error *error);

#endif
