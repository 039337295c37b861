/* Two faults of nng 1.5 through which one departing peer can shut out all new ones. A definition in the program comes
 * before a shared library's, so each is mended where it starts. Unlike a watchdog, that keeps no client waiting and
 * drops no connection. Only the bobbin program links this file; libbobbin does not. */
#include <dlfcn.h>
#include <errno.h>
#include <nng/nng.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* If a write fails during the greeting, nng can report the code that means "this listener was closed", and then stops
 * listening for good. So what is sent to a peer that has left just vanishes, and nng learns the truth from its read. */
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

typedef void transfer(nng_stream *stream, nng_aio *aio);

static transfer *own_send, *own_receive;

__attribute__((constructor)) static void find_nngs_own(void)
{
    own_send = (transfer *)dlsym(RTLD_NEXT, "nng_stream_send");
    own_receive = (transfer *)dlsym(RTLD_NEXT, "nng_stream_recv");
}

/* If a connection closes between two parts of a message, the second part is refused without a callback. The message
 * then never finishes, and the one thread that frees connections waits for it for ever. Only that refusal leaves
 * NNG_ECANCELED here: nng cancels a transfer with NNG_ECLOSED, and holds a lock that keeps the callback waiting. */
static void transfer_with_callback(transfer *own, nng_stream *stream, nng_aio *aio)
{
    own(stream, aio);
    if (nng_aio_result(aio) == NNG_ECANCELED)
        nng_aio_finish(aio, NNG_ECONNRESET); /* Not NNG_ECLOSED, for the reason above. */
}

void nng_stream_send(nng_stream *stream, nng_aio *aio)
{
    transfer_with_callback(own_send, stream, aio);
}

void nng_stream_recv(nng_stream *stream, nng_aio *aio)
{
    transfer_with_callback(own_receive, stream, aio);
}
