/* Over TLS nng sends a message's length, request id and body as three records, each with a system call and several
 * wake-ups at both ends. They are joined here, on their way to mbedTLS, in the manner of nng_fixes.c. */
#include "base/arena.h"

#include <dlfcn.h>
#include <endian.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>

enum { GREETING_BYTES = 8, LENGTH_BYTES = 8, HEAD_BYTES = LENGTH_BYTES + 4, RECORD_BYTES = 16 << 10 };

/* nng uses each from one thread at a time. */
struct stream {
    void *tls;
    uint64_t left; /* Of the greeting or the present message: what nng has yet to hand over. */
    uint8_t head[HEAD_BYTES];
    size_t held; /* Of the head. */
    UT_hash_handle hh;
};

static struct stream *streams;
static pthread_mutex_t streams_mutex = PTHREAD_MUTEX_INITIALIZER;

typedef int tls_write(void *tls, const uint8_t *data, size_t size);
typedef void tls_free(void *tls);
tls_write mbedtls_ssl_write;
tls_free mbedtls_ssl_free;

static tls_write *own_write;
static tls_free *own_free;

__attribute__((constructor)) static void find_own(void)
{
    own_write = (tls_write *)dlsym(RTLD_NEXT, "mbedtls_ssl_write");
    own_free = (tls_free *)dlsym(RTLD_NEXT, "mbedtls_ssl_free");
}

static struct stream *stream_of(void *tls)
{
    struct stream *stream;
    pthread_mutex_lock(&streams_mutex);
    HASH_FIND_PTR(streams, &tls, stream);
    if (stream == NULL) {
        stream = must(malloc(sizeof *stream));
        *stream = (struct stream){.tls = tls, .left = GREETING_BYTES};
        HASH_ADD_PTR(streams, tls, stream);
    }
    pthread_mutex_unlock(&streams_mutex);
    return stream;
}

void mbedtls_ssl_free(void *tls)
{
    struct stream *stream = stream_of(tls);
    pthread_mutex_lock(&streams_mutex);
    HASH_DEL(streams, stream);
    pthread_mutex_unlock(&streams_mutex);
    free(stream);
    own_free(tls);
}

/* An nng that does not send the length by itself needs no help, and gets none from then on. */
static void begin_message(struct stream *stream, const uint8_t *data, size_t size)
{
    uint64_t length = 0;
    memcpy(&length, data, MIN(size, sizeof length));
    stream->left = size == LENGTH_BYTES ? LENGTH_BYTES + be64toh(length) : UINT64_MAX;
}

/* After a refusal nng comes again with the same data, as mbedTLS demands. It never cuts a record within the head. */
static int write_after_head(struct stream *stream, const uint8_t *data, size_t size)
{
    uint8_t record[RECORD_BYTES];
    size = MIN(size, sizeof record - stream->held);
    memcpy(record, stream->head, stream->held);
    memcpy(record + stream->held, data, size);
    int written = own_write(stream->tls, record, stream->held + size);
    if (written < 0)
        return written;
    written -= (int)stream->held;
    stream->held = 0;
    return written;
}

int mbedtls_ssl_write(void *tls, const uint8_t *data, size_t size)
{
    struct stream *stream = stream_of(tls);
    bool is_head = stream->held > 0 || (stream->left == 0 && size == LENGTH_BYTES);
    if (stream->left == 0)
        begin_message(stream, data, size);
    int taken = (int)size;
    if (is_head && size < stream->left && stream->held + size <= HEAD_BYTES) {
        memcpy(stream->head + stream->held, data, size);
        stream->held += size;
    } else {
        taken = stream->held > 0 ? write_after_head(stream, data, size) : own_write(tls, data, size);
    }
    stream->left -= MAX(taken, 0);
    return taken;
}
