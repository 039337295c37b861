/* Before 1.6, nng turns EPIPE into the code that means "this listener was closed". So a peer that leaves during the
 * greeting stops its listener from ever accepting again.
 *
 * nng writes to its connections through sendmsg alone, and a definition in the program comes before the C library's.
 * This one reports a reset instead, which nng knows for the peer's doing. Unlike reopening a dead listener, it keeps
 * no client waiting and drops no connection. Only the server links it; libbobbin does not. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = syscall(SYS_sendmsg, fd, message, flags);
    if (sent < 0 && errno == EPIPE)
        errno = ECONNRESET;
    return sent;
}
