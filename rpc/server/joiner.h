/* nng hands a message to TLS in three parts: its length, its request id and its body. As three records, each would cost
 * a system call and several wake-ups at both ends. This joins them. */
#ifndef RPC_SERVER_JOINER_H
#define RPC_SERVER_JOINER_H

#include "base/arena.h"

enum { JOINER_HEAD_BYTES = 8 + 4, JOINER_RECORD_BYTES = 16 << 10 };

struct joiner {
    uint64_t left; /* Of the greeting or the present message: what nng has yet to hand over. */
    uint8_t head[JOINER_HEAD_BYTES];
    size_t held; /* Of the head. */
};

struct joiner joiner_start(void);

/* How much of `part` it has taken. That is 0 if `send` refused a record, and the same part must then come again. */
size_t joiner_take(struct joiner *joiner, bytes part, bool (*send)(void *context, bytes record), void *context);

#endif
