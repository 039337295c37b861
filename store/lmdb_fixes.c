/* LMDB copies a page's flags unchecked. If damage has marked the page as the start of a large value, a commit takes its
 * bounds for a count of pages, always over a million, and writes the heap over all the good pages that follow. A
 * definition in the program comes before a shared library's, so that write is stopped here. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

static __typeof__(pwrite) *own_write;

__attribute__((constructor)) static void find_own(void)
{
    own_write = (__typeof__(own_write))dlsym(RTLD_NEXT, "pwrite");
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    if (n <= INT_MAX)
        return own_write(fd, buf, n, offset);
    errno = EUCLEAN;
    return -1;
}
