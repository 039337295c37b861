#include "tests/bench/floor.h"

#include <err.h>
#include <fcntl.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <nng/supplemental/tls/tls.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define ECHO_URL "ipc://echo.sock"

enum { ECHO_TIMEOUT_MS = 10000, LOG_BYTES = 8 << 20, SECTOR = 4096 };

static _Alignas(SECTOR) char sectors[RECORD_MAX];

static void check_nng(int rc, const char *what)
{
    if (rc != 0)
        errx(1, "%s: %s", what, nng_strerror(rc));
}

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

bool is_new_child(void)
{
    pid_t child = fork();
    if (child < 0)
        err(1, "start a process");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child == 0;
}

void serve(const char *url, const char *pem, void (*answer)(void *context, nng_msg *message), void *context)
{
    nng_socket socket;
    nng_listener listener;
    check_nng(nng_rep0_open(&socket), "open the server");
    check_nng(nng_listener_create(&listener, socket, url), url);
    if (pem != NULL) {
        check_nng(nng_listener_set_string(listener, NNG_OPT_TLS_CERT_KEY_FILE, pem), pem);
        check_nng(nng_listener_set_int(listener, NNG_OPT_TLS_AUTH_MODE, NNG_TLS_AUTH_MODE_NONE),
                  "ask for no certificate");
    }
    check_nng(nng_listener_start(listener, 0), url);
    for (;;) {
        nng_msg *message;
        check_nng(nng_recvmsg(socket, &message, 0), "receive");
        if (answer != NULL)
            answer(context, message);
        check_nng(nng_sendmsg(socket, message, 0), "answer");
    }
}

void start_echo_server(void)
{
    if (is_new_child())
        serve(ECHO_URL, NULL, NULL, NULL);
}

nng_socket dial_echo(void)
{
    nng_socket socket;
    check_nng(nng_req0_open(&socket), "open the echo client");
    check_nng(nng_socket_set_ms(socket, NNG_OPT_RECVTIMEO, ECHO_TIMEOUT_MS), "set a timeout");
    check_nng(nng_dial(socket, ECHO_URL, NULL, NNG_FLAG_NONBLOCK), "dial " ECHO_URL);
    return socket;
}

void echo(nng_socket socket, void *data, size_t size)
{
    nng_msg *reply;
    check_nng(nng_send(socket, data, size, 0), "send");
    check_nng(nng_recvmsg(socket, &reply, 0), "receive the echo");
    if (nng_msg_len(reply) != size)
        errx(1, "an echo has another size");
    nng_msg_free(reply);
}

/* Every block is written beforehand, so that a flush has no metadata to save. Direct I/O is the quickest way there. */
struct log log_preallocate(void)
{
    int fd = mkostemp((char[]){"log-XXXXXX"}, O_DIRECT);
    if (fd < 0)
        err(1, "create the log");
    for (size_t size = 0; size < LOG_BYTES; size += sizeof sectors) {
        if (write(fd, sectors, sizeof sectors) != sizeof sectors || fsync(fd) != 0)
            err(1, "preallocate the log");
    }
    return (struct log){.fd = fd};
}

void log_flush(struct log *log, const void *record, size_t size)
{
    if (size > sizeof sectors)
        errx(1, "a record has over %zu bytes", sizeof sectors);
    memcpy(sectors, record, size);
    size_t padded = (size + SECTOR - 1) / SECTOR * SECTOR;
    if (log->offset + padded > LOG_BYTES)
        log->offset = 0;
    if (pwrite(log->fd, sectors, padded, (off_t)log->offset) != (ssize_t)padded || fdatasync(log->fd) != 0)
        err(1, "flush the log");
    log->offset += padded;
}
