/* Preloaded, it makes each flush of a process last 2 ms, as on an ordinary server's disk. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FLUSH_NS = 2000000, SECOND_NS = 1000000000 };

static long flush(long call, int fd, const void *data, size_t size, off_t offset)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += (end.tv_nsec + FLUSH_NS) / SECOND_NS;
    end.tv_nsec = (end.tv_nsec + FLUSH_NS) % SECOND_NS;
    long result = syscall(call, fd, data, size, offset);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc names them with reserved words.
int fsync(int fd)
{
    return (int)flush(SYS_fsync, fd, NULL, 0, 0);
}

int fdatasync(int fd)
{
    return (int)flush(SYS_fdatasync, fd, NULL, 0, 0);
}

/* LMDB writes its header through a descriptor that flushes. */
ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    bool flushes = (fcntl(fd, F_GETFL) & O_DSYNC) != 0;
    return flushes ? flush(SYS_pwrite64, fd, data, size, offset) : syscall(SYS_pwrite64, fd, data, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
