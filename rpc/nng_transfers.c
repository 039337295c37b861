/* If a connection closes between two parts of a message, nng 1.5 refuses the second part without a callback. The
 * message then never finishes, and the one thread that frees connections waits for it for ever. A definition here comes
 * before libnng's own, so the callback is made up for, in the server and in every program that has libbobbin. */
#include "rpc/nng_transfers.h"

#include <dlfcn.h>

typedef void transfer(nng_stream *stream, nng_aio *aio);

_Thread_local nng_duration transfers_read_timeout;

static transfer *own_send, *own_receive;
static struct dl_find_object libnng;

/* Before the constructors of a program, which may connect. */
__attribute__((constructor(101))) static void find_nngs_own(void)
{
    own_send = (transfer *)dlsym(RTLD_NEXT, "nng_stream_send");
    own_receive = (transfer *)dlsym(RTLD_NEXT, "nng_stream_recv");
    _dl_find_object((void *)own_send, &libnng);
}

/* Only that refusal leaves NNG_ECANCELED here: nng closes an aio, with NNG_ECLOSED, before it stops it, and holds a
 * lock that keeps the callback waiting. */
static void transfer_with_callback(transfer *own, nng_stream *stream, nng_aio *aio)
{
    own(stream, aio);
    if (nng_aio_result(aio) == NNG_ECANCELED)
        nng_aio_finish(aio, NNG_ECONNRESET); /* nng would take NNG_ECLOSED for the end of the listener. */
}

/* Neither holds for a program that uses nng's streams itself. */
static void transfer_for(const void *caller, transfer *own, nng_stream *stream, nng_aio *aio)
{
    if (libnng.dlfo_map_start <= caller && caller < libnng.dlfo_map_end)
        transfer_with_callback(own, stream, aio);
    else
        own(stream, aio);
}

__attribute__((weak)) void nng_stream_send(nng_stream *stream, nng_aio *aio)
{
    transfer_for(__builtin_return_address(0), own_send, stream, aio);
}

__attribute__((weak)) void nng_stream_recv(nng_stream *stream, nng_aio *aio)
{
    if (transfers_read_timeout != 0)
        nng_aio_set_timeout(aio, transfers_read_timeout);
    transfer_for(__builtin_return_address(0), own_receive, stream, aio);
}

/* In a wholly static program those two give way to nng's, and bobbin.pc has the linker send its calls here. */
__attribute__((weak)) transfer static_send __asm__("__real_nng_stream_send"), static_receive
    __asm__("__real_nng_stream_recv");
transfer wrap_send __asm__("__wrap_nng_stream_send"), wrap_receive __asm__("__wrap_nng_stream_recv");

void wrap_send(nng_stream *stream, nng_aio *aio)
{
    transfer_with_callback(static_send, stream, aio);
}

void wrap_receive(nng_stream *stream, nng_aio *aio)
{
    transfer_with_callback(static_receive, stream, aio);
}
