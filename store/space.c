#include "store/space.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    ROW_OVERHEAD = 128,    /* Node headers and tallies. */
    SLACK_MAX = 16 << 10,  /* Left empty in the pages of one record. */
    LEAVES_PER_CHANGE = 6, /* In each of three tables, its own and a neighbour or the other half of a split. */
    BRANCHES_PER_CHANGE = 16,
    PAGES_PER_COMMIT = 32, /* The state, and the paths to it and to the free list. */
};

struct demand demand_add(struct demand demand, size_t stored_size)
{
    uint64_t size = stored_size + ROW_OVERHEAD;
    return (struct demand){demand.changes + 1, demand.bytes + size + MIN(2 * size, SLACK_MAX)};
}

static enum bobbin_code measure_file(struct space *space, struct tables *tables, struct bobbin_error *error)
{
    struct stat file;
    if (fstat(tables->fd, &file) != 0)
        return error_from_errno(error, "measure %s", tables->path);
    space->file_bytes = (uint64_t)file.st_size;
    return BOBBIN_OK;
}

enum bobbin_code space_measure(struct space *space, struct tables *tables, struct bobbin_error *error)
{
    space->uncommitted = (struct demand){0};
    enum bobbin_code code = tables_measure(tables, &space->shape, error);
    return code == BOBBIN_OK ? measure_file(space, tables, error) : code;
}

static uint64_t tail_bytes(const struct space *space)
{
    return space->file_bytes - MIN(space->shape.end_bytes, space->file_bytes);
}

/* A full disk is no error here, and may leave the file partly grown. */
static enum bobbin_code grow_tail(struct space *space, struct tables *tables, uint64_t size, struct bobbin_error *error)
{
    uint64_t before = space->file_bytes;
    errno = posix_fallocate(tables->fd, (off_t)space->shape.end_bytes, (off_t)size);
    if (errno != 0 && errno != ENOSPC && errno != EDQUOT && errno != EFBIG && errno != EINTR)
        return error_from_errno(error, "allocate space for %s", tables->path);
    enum bobbin_code code = measure_file(space, tables, error);
    return code == BOBBIN_OK && space->file_bytes != before ? tables_sync(tables, error) : code;
}

enum bobbin_code space_allocate(struct space *space, struct tables *tables, struct demand more,
                                struct bobbin_error *error)
{
    uint64_t wanted = space->reserve_bytes + space->uncommitted.bytes + more.bytes;
    enum bobbin_code code = BOBBIN_OK;
    if (tail_bytes(space) < wanted) /* In steps, since each costs a flush. */
        code = grow_tail(space, tables, wanted + space->reserve_bytes / 4, error);
    if (code == BOBBIN_OK && tail_bytes(space) < wanted)
        code = grow_tail(space, tables, wanted, error);

    /* Free pages count too, or removing records would never help. They may be scattered, hence the second test. */
    bool full = tail_bytes(space) + space->shape.free_bytes < wanted || tail_bytes(space) < wanted / 2;
    if (full != space->full)
        log_line(full ? LOG_WARNING : LOG_INFO, "the disk of %s %s", tables->path,
                 full ? "is full: new apps and reservations are refused" : "has room again");
    space->full = full;
    return code;
}

static uint64_t commit_bytes(const struct space *space, struct demand more)
{
    const struct tables_shape *shape = &space->shape;
    uint64_t free_list_bytes = 2 * sizeof(size_t) * (shape->end_bytes / shape->page_bytes);
    return space->uncommitted.bytes + more.bytes + PAGES_PER_COMMIT * shape->page_bytes + free_list_bytes;
}

bool space_guarantees(const struct space *space, struct demand more)
{
    uint64_t changes = space->uncommitted.changes + more.changes;
    uint64_t copies = changes * LEAVES_PER_CHANGE + MIN(changes * BRANCHES_PER_CHANGE, 2 * space->shape.branch_pages);
    return commit_bytes(space, more) + copies * space->shape.page_bytes <= tail_bytes(space);
}

bool space_admits(const struct space *space, struct demand more)
{
    return commit_bytes(space, more) <= tail_bytes(space);
}
