/* Preloaded into the real bobbin, this records every change to a data directory and can make any one of them fail.
 *
 *   SHIM_DATA   the data directory
 *   SHIM_TRACE  a file to append events to: a line "OPERATION PATH NUMBER SIZE STACK", then SIZE bytes
 *   SHIM_AT     the number of the operation to spoil, from 1
 *   SHIM_KILL   the number of an operation to die before, besides
 *   SHIM_FULL   if set, no file can be allocated more space
 *   SHIM_FAULT  EIO, ENOSPC, short or kill; or "stall SECONDS FILE", which holds up the first sync once FILE exists
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum { STACK_DEPTH = 24, PARTS_MAX = 128 };

static const char *data, *fault = "";
static int trace = -1;
static long fault_at, kill_at;
static _Atomic long operations;

__attribute__((constructor)) static void read_settings(void)
{
    const char *trace_path = getenv("SHIM_TRACE"), *at = getenv("SHIM_AT"), *kind = getenv("SHIM_FAULT");
    data = getenv("SHIM_DATA");
    fault = kind == NULL ? "" : kind;
    fault_at = at == NULL ? 0 : atol(at);
    const char *last = getenv("SHIM_KILL");
    kill_at = last == NULL ? 0 : atol(last);
    if (trace_path != NULL)
        trace = REAL(open)(trace_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

/* A path as events name it: a file's name, "." for the data directory, ".." for its parent. NULL for any other. */
static const char *name_of(const char *path)
{
    size_t length = data == NULL ? 0 : strlen(data);
    if (length > 0 && strncmp(path, data, length) == 0 && (path[length] == '\0' || path[length] == '/'))
        return path[length] == '\0' ? "." : path + length + 1;
    bool is_parent = length > 0 && strncmp(path, data, strlen(path)) == 0 && data + strlen(path) == strrchr(data, '/');
    return is_parent ? ".." : NULL;
}

static const char *name_of_fd(int fd, char path[PATH_MAX])
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = '\0';
    return length > 0 ? name_of(path) : NULL;
}

/* The return addresses that lie in the program itself, as offsets. */
static int print_stack(char *out)
{
    void *frames[STACK_DEPTH];
    Dl_info program, place;
    int used = 0, depth = backtrace(frames, STACK_DEPTH);
    dladdr((void *)getauxval(AT_ENTRY), &program); // NOLINT(performance-no-int-to-ptr)
    for (int i = 0; i < depth; i++) {
        if (dladdr(frames[i], &place) && place.dli_fbase == program.dli_fbase)
            used += sprintf(out + used, "%tx,", (char *)frames[i] - 1 - (char *)program.dli_fbase);
    }
    return used;
}

static void record(const char *operation, const char *name, long number, const struct iovec *parts, int count)
{
    char line[PATH_MAX + 20 * STACK_DEPTH];
    struct iovec event[1 + PARTS_MAX] = {{line, 0}};
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += (event[1 + i] = parts[i]).iov_len;
    int used = sprintf(line, "%s %s %ld %zu ", operation, name, number, size);
    used += strstr(operation, "sync") != NULL ? print_stack(line + used) : 0;
    line[used] = '\n';
    event[0].iov_len = used + 1;
    if (trace >= 0 && REAL(writev)(trace, event, 1 + count) < 0)
        abort();
}

static bool is_due(void)
{
    long number = ++operations;
    if (number == fault_at)
        record("fault", fault, 0, NULL, 0);
    if (number == kill_at || (number == fault_at && strcmp(fault, "kill") == 0)) {
        record("killed", "-", 0, NULL, 0);
        raise(SIGKILL);
    }
    if (number != fault_at)
        return false;
    errno = strcmp(fault, "ENOSPC") == 0 ? ENOSPC : EIO;
    return true;
}

static ssize_t traced_write(int fd, const char *name, const struct iovec *parts, int count, off_t offset)
{
    struct iovec half = {parts[0].iov_base, (parts[0].iov_len + 1) / 2};
    if (is_due()) {
        if (strcmp(fault, "short") != 0)
            return -1;
        parts = &half;
        count = 1;
    }
    ssize_t written = pwritev(fd, parts, count, offset);
    if (written > 0)
        record("write", name, offset, parts, count);
    if (written > 0 && (fcntl(fd, F_GETFL) & O_DSYNC) != 0)
        record("sync-last-write", name, 0, NULL, 0);
    return written;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    const char *name = name_of_fd(fd, (char[PATH_MAX]){0});
    return name == NULL ? REAL(pwrite)(fd, buf, n, offset)
                        : traced_write(fd, name, &(struct iovec){(void *)buf, n}, 1, offset);
}

ssize_t writev(int fd, const struct iovec *iovec, int count)
{
    const char *name = name_of_fd(fd, (char[PATH_MAX]){0});
    if (name == NULL)
        return REAL(writev)(fd, iovec, count);
    ssize_t written = traced_write(fd, name, iovec, count, lseek(fd, 0, SEEK_CUR));
    if (written > 0)
        lseek(fd, written, SEEK_CUR);
    return written;
}

ssize_t write(int fd, const void *buf, size_t n)
{
    return name_of_fd(fd, (char[PATH_MAX]){0}) == NULL ? REAL(write)(fd, buf, n)
                                                       : writev(fd, &(struct iovec){(void *)buf, n}, 1);
}

static void stall_if_asked(void)
{
    char *flag;
    if (strncmp(fault, "stall ", strlen("stall ")) != 0)
        return;
    unsigned seconds = (unsigned)strtoul(fault + strlen("stall "), &flag, 10);
    if (REAL(unlink)(flag + 1) == 0)
        sleep(seconds);
}

static int traced_sync(int fd, int (*sync)(int))
{
    const char *name = name_of_fd(fd, (char[PATH_MAX]){0});
    if (name == NULL)
        return sync(fd);
    stall_if_asked();
    bool fails = is_due();
    int cause = errno, result = fails ? -1 : sync(fd);
    record(fails ? "failed-sync" : "sync", name, 0, NULL, 0);
    errno = fails ? cause : errno;
    return result;
}

int fsync(int fd)
{
    return traced_sync(fd, REAL(fsync));
}

int fdatasync(int fildes)
{
    return traced_sync(fildes, REAL(fdatasync));
}

int syncfs(int fd)
{
    bool is_traced = name_of_fd(fd, (char[PATH_MAX]){0}) != NULL;
    if (is_traced && is_due())
        return -1;
    if (is_traced)
        record("sync-everything", ".", 0, NULL, 0);
    return REAL(syncfs)(fd);
}

int posix_fallocate(int fd, off_t offset, off_t len)
{
    const char *name = name_of_fd(fd, (char[PATH_MAX]){0});
    if (name != NULL && getenv("SHIM_FULL") != NULL)
        return ENOSPC;
    int failure = name != NULL && is_due() ? errno : REAL(posix_fallocate)(fd, offset, len);
    if (name != NULL && failure == 0)
        record("allocate", name, offset + len, NULL, 0);
    return failure;
}

int open(const char *file, int oflag, ...)
{
    va_list args;
    va_start(args, oflag);
    int mode = (oflag & O_CREAT) != 0 ? va_arg(args, int) : 0;
    va_end(args);
    const char *name = name_of(file);
    bool creates = name != NULL && ((oflag & O_TRUNC) != 0 || ((oflag & O_CREAT) != 0 && access(file, F_OK) != 0));
    int fd = creates && is_due() ? -1 : REAL(open)(file, oflag, mode);
    if (creates && fd >= 0)
        record("create", name, 0, NULL, 0);
    return fd;
}

int mkdir(const char *path, mode_t mode)
{
    int result = name_of(path) != NULL && is_due() ? -1 : REAL(mkdir)(path, mode);
    if (name_of(path) != NULL && result == 0)
        record("mkdir", name_of(path), 0, NULL, 0);
    return result;
}

int rename(const char *old, const char *new)
{
    const char *from = name_of(old), *to = name_of(new);
    int result = from != NULL && is_due() ? -1 : REAL(rename)(old, new);
    if (from != NULL && to != NULL && result == 0)
        record("rename", from, 0, &(struct iovec){(void *)to, strlen(to)}, 1);
    return result;
}

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
    bool taken = (flags & RENAME_NOREPLACE) != 0 && access(new, F_OK) == 0;
    return name_of(old) == NULL || taken ? REAL(renameat2)(oldfd, old, newfd, new, flags) : rename(old, new);
}

int unlink(const char *name)
{
    int result = REAL(unlink)(name);
    if (name_of(name) != NULL && result == 0)
        record("unlink", name_of(name), 0, NULL, 0);
    return result;
}

/* The server sends through this, so each reply has its exact place among the writes and syncs. */
long syscall(long sysno, ...)
{
    va_list args;
    va_start(args, sysno);
    void *given[6];
    for (size_t i = 0; i < 6; i++)
        given[i] = va_arg(args, void *);
    va_end(args);
    const struct msghdr *message = given[1];
    if (sysno == SYS_sendmsg)
        record("send", "-", 0, message->msg_iov, (int)message->msg_iovlen);
    return REAL(syscall)(sysno, given[0], given[1], given[2], given[3], given[4], given[5]);
}
