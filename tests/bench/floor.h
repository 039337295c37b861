/* What the C benchmarks share: a clock, and an nng echo over ipc in the current directory. Failures end the process. */
#ifndef TESTS_BENCH_FLOOR_H
#define TESTS_BENCH_FLOOR_H

#include <nng/nng.h>

double now(void); /* Seconds. */

/* Starts another process, which ends with this one. Call it before anything else of nng's. */
void start_echo_server(void);
nng_socket dial_echo(void);
void echo(nng_socket socket, void *data, size_t size);

#endif
