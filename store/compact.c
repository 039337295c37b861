/* Compaction copies row by row rather than page by page: that fills every page, and leaves behind the removed secrets
 * that linger in free pages and in the unused parts of others. */
#include "store/internal.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { STRIDE = 4 << 20 }; /* Copied between commits, which bounds the memory. */

struct copy {
    struct store *store;
    struct tables draft;
    const struct store_compaction *compaction;
};

static void show(const struct copy *copy, const char *step, uint64_t done, uint64_t total)
{
    if (copy->compaction->progress != NULL)
        copy->compaction->progress(step, done, total);
}

static uint64_t count_records(const struct totals *totals)
{
    uint64_t count = 0;
    for (size_t kind = 0; kind < BOBBIN_KINDS; kind++)
        count += totals->records[kind];
    return count;
}

static enum bobbin_code check_room(const struct store *store, const char *directory, struct bobbin_error *error)
{
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0)
        return error_from_errno(error, "measure the free space of %s", directory);
    uint64_t in_use = store->space.shape.end_bytes - store->space.shape.free_bytes;
    uint64_t needed = in_use + in_use / 64 + (128 << 10), available = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (available >= needed)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_FULL, "the copy needs %s, and the disk of %s has %s free. Free some space",
                     SIZE_SHOWN(needed), directory, SIZE_SHOWN(available));
}

static enum bobbin_code copy_table(struct copy *copy, enum table table, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    uint64_t rows = 0, unwritten = 0;
    struct scan scan = scan_begin(&copy->store->tables, table, (bytes){0}, (bytes){0});
    while (code == BOBBIN_OK && scan_next(&scan)) {
        tables_append(&copy->draft, table, scan.key, scan.value);
        rows++;
        unwritten += scan.key.len + scan.value.len;
        if (unwritten < STRIDE)
            continue;
        unwritten = 0;
        code = tables_commit(&copy->draft, error);
        sync_file_range(copy->draft.fd, 0, 0, SYNC_FILE_RANGE_WRITE); /* Keeps the disk busy while we copy. */
        if (table == TABLE_RECORDS)
            show(copy, "copying", rows, count_records(&copy->store->totals));
    }
    scan_end(&scan);
    return code == BOBBIN_OK ? store_fault(copy->store, error) : code;
}

static enum bobbin_code verify_copy(struct copy *copy, struct bobbin_error *error)
{
    struct totals totals;
    struct key buffer;
    uint64_t verified = 0;
    enum bobbin_code code = tally_all(&copy->draft, copy->store->totals.digest, &totals, error);
    bytes run = {0};
    while (code == BOBBIN_OK && (run = tally_seek(&copy->draft, TABLE_RUNS, (bytes){0}, run, true, &buffer)).len > 0) {
        if (!damage_absent(&copy->draft, TABLE_RUNS, run, true))
            return error_set(
                error, BOBBIN_DAMAGED,
                "the copy holds damaged records, so the store stays as it was. `bobbin verify` names them");
        verified += tally_get(&copy->draft, TABLE_RUNS, run).records;
        show(copy, "verifying", verified, count_records(&totals));
    }
    return code;
}

static enum bobbin_code write_draft(struct copy *copy, const char *directory, struct tables_shape *shape,
                                    struct bobbin_error *error)
{
    enum bobbin_code code = tables_open(&copy->draft, directory, NEXT_DRAFT, TABLES_DRAFT, error);
    for (enum table table = TABLE_RECORDS; table < TABLE_COUNT && code == BOBBIN_OK; table++)
        code = copy_table(copy, table, error);
    if (code == BOBBIN_OK) {
        copy->store->state->position++; /* The journal's checksum of the old shape must not apply. */
        state_write(&copy->draft, copy->store->state);
        code = tables_commit(&copy->draft, error);
    }
    if (code == BOBBIN_OK)
        code = tables_measure(&copy->draft, shape, error);
    if (code == BOBBIN_OK)
        code = verify_copy(copy, error);
    if (code == BOBBIN_OK)
        code = tables_sync(&copy->draft, error);
    tables_close(&copy->draft);
    return code;
}

static enum bobbin_code compact(struct store *store, const char *directory, struct store_compaction *compaction,
                                struct bobbin_error *error)
{
    struct copy copy = {.store = store, .compaction = compaction};
    struct tables_shape shape;
    unlink(PATH_IN(directory, NEXT_DRAFT)); /* From an interrupted run. */
    enum bobbin_code code = check_room(store, directory, error);
    if (code == BOBBIN_OK)
        code = write_draft(&copy, directory, &shape, error);
    if (code != BOBBIN_OK) {
        unlink(PATH_IN(directory, NEXT_DRAFT));
        return code;
    }
    compaction->bytes_before = store_status(store).file_bytes;
    compaction->bytes_after = shape.end_bytes + store->journal.header.size;
    code = file_rename(directory, NEXT_DRAFT, TABLES_FILE, error);
    if (code == BOBBIN_OK)
        code = journal_recycle(&store->journal, store->state->position, shape.checksum, error);
    return code == BOBBIN_OK ? journal_wipe(&store->journal, error) : code;
}

enum bobbin_code store_compact(const char *directory, struct store_compaction *compaction, struct bobbin_error *error)
{
    struct store *store;
    enum bobbin_code code = store_open(directory, &store, error);
    if (code != BOBBIN_OK)
        return code;
    store_fail_on(store, compact(store, directory, compaction, error), error);
    return store_close(store, error);
}
