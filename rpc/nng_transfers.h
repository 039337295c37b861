#ifndef RPC_NNG_TRANSFERS_H
#define RPC_NNG_TRANSFERS_H

#include <nng/nng.h>

/* Unless it is 0, the reads that nng begins on this thread get this timeout. It stays with their connection. */
extern _Thread_local nng_duration transfers_read_timeout;

#endif
