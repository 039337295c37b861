/* Two faults of nng 1.5 through which one departing peer can shut out all new ones. A definition in the program comes
 * before a shared library's, so each is mended where it starts. Unlike a watchdog, that keeps no client waiting and
 * drops no connection. Only the bobbin program links this file; libbobbin does not. */
#include <dlfcn.h>
#include <errno.h>
#include <nng/nng.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* nng turns EPIPE into the code that means "this listener was closed", so a peer that leaves during the greeting stops
 * its listener for good. It writes through sendmsg alone, and knows a reset for the peer's doing. */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = syscall(SYS_sendmsg, fd, message, flags);
    if (sent < 0 && errno == EPIPE)
        errno = ECONNRESET;
    return sent;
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
        nng_aio_finish(aio, NNG_ECLOSED);
}

void nng_stream_send(nng_stream *stream, nng_aio *aio)
{
    transfer_with_callback(own_send, stream, aio);
}

void nng_stream_recv(nng_stream *stream, nng_aio *aio)
{
    transfer_with_callback(own_receive, stream, aio);
}
