/* What the C benchmarks share: a clock, nng's hop and a flush, in the current directory. Failures end the process. */
#ifndef TESTS_BENCH_FLOOR_H
#define TESTS_BENCH_FLOOR_H

#include <nng/nng.h>

enum { RECORD_MAX = 1 << 17 };

double now(void); /* Seconds. */

/* Forks. The child ends with this process. Call it before anything of nng's. */
bool is_new_child(void);

/* Sends each request back, after `answer` has had it, unless that is NULL. A URL with TLS needs the file `pem`. */
_Noreturn void serve(const char *url, const char *pem, void (*answer)(void *context, nng_msg *message), void *context);

/* In a new child, over ipc. */
void start_echo_server(void);
nng_socket dial_echo(void);
void echo(nng_socket socket, void *data, size_t size);

struct log {
    int fd;
    size_t offset;
};

struct log log_preallocate(void);
void log_flush(struct log *log, const void *record, size_t size);

#endif
