#include "store/space.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    SMALLEST_GROWTH = 64 << 10,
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

static uint64_t tail_bytes(const struct space *space)
{
    return space->file_bytes - MIN(space->shape.end_bytes, space->file_bytes);
}

enum bobbin_code space_measure(struct space *space, struct tables *tables, struct bobbin_error *error)
{
    space->uncommitted = (struct demand){0};
    space->stretches_measured = false;
    enum bobbin_code code = tables_measure(tables, &space->shape, error);
    return code == BOBBIN_OK ? measure_file(space, tables, error) : code;
}

/* A full disk is no error here: the file takes as much as it can get. */
static enum bobbin_code grow_tail(struct space *space, struct tables *tables, uint64_t size, struct bobbin_error *error)
{
    uint64_t before = space->file_bytes;
    uint64_t missing = size - MIN(size, tail_bytes(space));
    do
        errno = posix_fallocate(tables->fd, (off_t)space->shape.end_bytes, (off_t)(tail_bytes(space) + missing));
    while (errno == ENOSPC && (missing /= 2) >= SMALLEST_GROWTH);
    if (errno != 0 && errno != ENOSPC && errno != EDQUOT && errno != EFBIG && errno != EINTR)
        return error_from_errno(error, "allocate space for %s", tables->path);
    enum bobbin_code code = measure_file(space, tables, error);
    return code == BOBBIN_OK && space->file_bytes != before ? tables_sync(tables, error) : code;
}

static uint64_t worst_commit_bytes(const struct space *space, struct demand more)
{
    const struct tables_shape *shape = &space->shape;
    uint64_t changes = space->uncommitted.changes + more.changes;
    uint64_t pages = PAGES_PER_COMMIT + MIN(changes * LEAVES_PER_CHANGE, 2 * shape->leaf_pages) +
                     MIN(changes * BRANCHES_PER_CHANGE, 2 * shape->branch_pages);
    uint64_t free_list_bytes = 2 * sizeof(size_t) * (shape->end_bytes / shape->page_bytes);
    return space->uncommitted.bytes + more.bytes + pages * shape->page_bytes + free_list_bytes;
}

bool space_guarantees(const struct space *space, struct demand more)
{
    return worst_commit_bytes(space, more) <= tail_bytes(space);
}

bool space_is_full(const struct space *space, struct demand more)
{
    return tail_bytes(space) + space->shape.free_bytes < space->reserve_bytes + more.bytes ||
           tail_bytes(space) + space->stretch_bytes < space->reserve_bytes / 2;
}

bool space_is_likely(const struct space *space, struct demand more)
{
    uint64_t usable = more.bytes <= SLACK_MAX ? space->shape.free_bytes : space->stretch_bytes;
    return tail_bytes(space) + usable >= worst_commit_bytes(space, more) + space->reserve_bytes / 8;
}

void space_promise(struct space *space, struct demand more)
{
    space->uncommitted.changes += more.changes;
    space->uncommitted.bytes += more.bytes;
}

static uint64_t step_bytes(const struct space *space)
{
    return space->reserve_bytes / 4;
}

uint64_t space_spare_bytes(const struct space *space)
{
    return space->reserve_bytes + step_bytes(space);
}

enum bobbin_code space_allocate(struct space *space, struct tables *tables, struct demand more,
                                struct bobbin_error *error)
{
    uint64_t wanted =
        MAX(space->reserve_bytes + space->uncommitted.bytes + more.bytes, worst_commit_bytes(space, more));
    enum bobbin_code code = BOBBIN_OK;
    if (tail_bytes(space) < wanted || space->cramped) /* In steps, since each costs a flush. */
        code = grow_tail(space, tables, wanted + step_bytes(space), error);
    space->cramped = tail_bytes(space) < wanted + (space->cramped ? step_bytes(space) : 0);

    if (code == BOBBIN_OK && space->cramped && !space->stretches_measured)
        code = tables_measure_stretches(tables, &space->shape, &space->stretch_bytes, error);
    space->stretches_measured |= space->cramped;

    bool alarm = space->cramped && tail_bytes(space) + space->stretch_bytes < space_spare_bytes(space);
    if (alarm != space->alarm)
        log_line(alarm ? LOG_WARNING : LOG_INFO, "the disk of %s %s", tables->path,
                 alarm ? "is full" : "has room again");
    space->alarm = alarm;
    return code;
}
