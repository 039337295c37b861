/* If a write fails during the greeting, nng 1.5 can report the code that means "this listener was closed", and then
 * stops listening for good. A definition in the program comes before a shared library's, so what is sent to a peer
 * that has left just vanishes here, and nng learns the truth from its read. Unlike a watchdog, that keeps no client
 * waiting and drops no connection. libbobbin does not link this file. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = syscall(SYS_sendmsg, fd, message, flags);
    if (sent >= 0 || (errno != EPIPE && errno != ECONNRESET))
        return sent;
    size_t size = 0;
    for (size_t i = 0; i < message->msg_iovlen; i++)
        size += message->msg_iov[i].iov_len;
    return (ssize_t)size;
}
