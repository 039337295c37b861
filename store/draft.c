#include "store/draft.h"

#include "base/file.h"
#include "base/system.h"
#include "store/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    STRIDE = 4 << 20,   /* Written between commits, which bounds the memory. */
    PUT_OVERHEAD = 256, /* Small records in no order each touch a page. */
};

static const char *file_of(const struct draft *draft)
{
    return draft->instead ? RESTORED_TABLES : draft->beside == NULL ? INIT_DRAFT : NEXT_DRAFT;
}

static enum bobbin_code open_draft(struct draft *draft, const char *directory, struct draft **out,
                                   struct bobbin_error *error)
{
    struct store *contents = &draft->contents;
    contents->directory = must(strdup(directory));
    contents->state = must(malloc(sizeof *contents->state));
    store__state__init(contents->state);
    enum bobbin_code code = tables_open(&contents->tables, directory, file_of(draft), TABLES_DRAFT, error);
    if (code == BOBBIN_OK)
        *out = draft;
    else
        draft_close(draft);
    return code;
}

static enum bobbin_code open_whole(const char *directory, int lock, bool instead, uint64_t journal_bytes,
                                   struct draft **out, struct bobbin_error *error)
{
    struct draft *draft = must(calloc(1, sizeof *draft));
    draft->contents.lock = lock;
    draft->instead = instead;
    draft->has_journal = access(PATH_IN(directory, JOURNAL_FILE), F_OK) == 0;
    draft->journal_bytes = journal_bytes / JOURNAL_BLOCK * JOURNAL_BLOCK;
    if (open_draft(draft, directory, out, error) != BOBBIN_OK)
        return error_code(error);
    Store__State *state = draft->contents.state;
    state->store_id = system_random();
    state->position = 1;
    state->quota_bytes = STORE_QUOTA_DEFAULT;
    state->reserve_bytes = STORE_RESERVE_DEFAULT;
    state->generation = (uint32_t)system_random();
    return BOBBIN_OK;
}

enum bobbin_code draft_open_new(const char *directory, uint64_t journal_bytes, struct draft **out,
                                struct bobbin_error *error)
{
    int lock;
    enum bobbin_code code = directory_claim_empty(directory, &lock, error);
    return code == BOBBIN_OK ? open_whole(directory, lock, false, journal_bytes, out, error) : code;
}

/* An earlier swap must be durably over, or a power cut could bring it back to install this draft half made. */
enum bobbin_code draft_open_instead(const char *directory, uint64_t journal_bytes, struct draft **out,
                                    struct bobbin_error *error)
{
    int lock;
    if (directory_claim(directory, &lock, error) != BOBBIN_OK)
        return error_code(error);
    if (swap_finish(directory, error) == BOBBIN_OK && file_sync_directory(directory, error) == BOBBIN_OK)
        return open_whole(directory, lock, true, journal_bytes, out, error);
    close(lock);
    return error_code(error);
}

enum bobbin_code draft_open_beside(struct store *store, struct draft **out, struct bobbin_error *error)
{
    struct draft *draft = must(calloc(1, sizeof *draft));
    draft->beside = store;
    return open_draft(draft, store->directory, out, error);
}

/* Once a new store has a journal its draft stays, since only that shows the journal to be no store's. */
void draft_close(struct draft *draft)
{
    if (draft == NULL)
        return;
    struct store *contents = &draft->contents;
    tables_close(&contents->tables);
    if (draft->instead)
        swap_abandon(contents->directory);
    else if (!draft->has_journal)
        unlink(PATH_IN(contents->directory, file_of(draft)));
    if (draft->beside == NULL)
        close(contents->lock);
    state_free(contents->state);
    sealer_free(&contents->sealer);
    sealer_free(&draft->unsealer);
    free(contents->directory);
    free(draft);
}

/* A file that someone has given another name stays whole. */
bool draft_shrink(struct draft *draft, uint64_t size)
{
    int fd = draft->contents.tables.fd;
    struct stat file;
    unlink(PATH_IN(draft->contents.directory, file_of(draft)));
    return fstat(fd, &file) == 0 && file.st_nlink == 0 && file.st_size > 0 &&
           ftruncate(fd, file.st_size - (off_t)MIN(size, (uint64_t)file.st_size)) == 0;
}

struct store *draft_contents(struct draft *draft)
{
    return &draft->contents;
}

/* A draft's space is not allocated ahead, and LMDB calls a write that the disk cut short an I/O error. */
enum bobbin_code draft_commit(struct draft *draft, struct bobbin_error *error)
{
    struct tables *tables = &draft->contents.tables;
    struct statvfs disk;
    enum bobbin_code code = tables_commit(tables, error);
    if (code == BOBBIN_FAILED && fstatvfs(tables->fd, &disk) == 0 && disk.f_bavail * disk.f_frsize < STRIDE)
        return error_set(error, BOBBIN_FULL, "write %s: %s", tables->path, strerror(ENOSPC));
    return code;
}

enum bobbin_code draft_pace(struct draft *draft, size_t written, struct bobbin_error *error)
{
    struct tables *tables = &draft->contents.tables;
    draft->uncommitted += written;
    if (draft->uncommitted < (draft->shares_disk ? STRIDE / 2 : STRIDE))
        return tables_fault(tables, error);
    draft->uncommitted = 0;
    enum bobbin_code code = draft_commit(draft, error);
    if (code == BOBBIN_OK && draft->shares_disk) /* Whatever piled up would delay a later flush of the journal. */
        return tables_sync(tables, error);
    sync_file_range(tables->fd, 0, 0, SYNC_FILE_RANGE_WRITE); /* Keeps the disk busy meanwhile. */
    return code;
}

enum bobbin_code draft_put(struct draft *draft, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct key buffer;
    bool live;
    if (change_check_record(id, value, &live, error) != BOBBIN_OK)
        return error_code(error);
    bytes key = key_encode(id, &buffer);
    rows_put(&draft->contents, key, value, live);
    return draft_pace(draft, key.len + value.len + PUT_OVERHEAD, error);
}

bool draft_get(struct draft *draft, const struct record_id *id, bytes *value)
{
    struct key buffer;
    bytes key = key_encode(id, &buffer), sealed;
    return tables_get(&draft->contents.tables, TABLE_RECORDS, key, &sealed) &&
           (value == NULL || unseal(&draft->contents.sealer, key, sealed, value));
}

enum bobbin_code draft_remove(struct draft *draft, const struct record_id *id, struct bobbin_error *error)
{
    struct key buffer;
    rows_remove(&draft->contents, key_encode(id, &buffer));
    return draft_pace(draft, PUT_OVERHEAD, error);
}

enum bobbin_code draft_put_aside(struct draft *draft, bytes key, bytes row, struct bobbin_error *error)
{
    if (key_kind(key) == KIND_SUMMARY) /* Nothing depends on one, so it is simply left out. */
        return BOBBIN_OK;
    tables_put(&draft->contents.tables, TABLE_ASIDE, key, row);
    draft->contents.state->set_aside++;
    return draft_pace(draft, key.len + row.len + PUT_OVERHEAD, error);
}

/* Only a draft beside it shows the file to be no store's, so that must be durable first, and must stay. */
enum bobbin_code draft_add_file(struct draft *draft, const char *name, bytes contents, struct bobbin_error *error)
{
    const char *directory = draft->contents.directory;
    int fd;
    draft->has_journal = true;
    if (file_sync_directory(directory, error) != BOBBIN_OK || file_create(directory, name, &fd, error) != BOBBIN_OK)
        return error_code(error);
    bool written = file_write_at(fd, contents, 0) && fsync(fd) == 0;
    enum bobbin_code code = written ? BOBBIN_OK : error_from_errno(error, "write %s/%s", directory, name);
    close(fd);
    return code;
}
