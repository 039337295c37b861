#include "tests/bench/floor.h"

#include <err.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define ECHO_URL "ipc://echo.sock"

enum { ECHO_TIMEOUT_MS = 10000 };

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

static _Noreturn void serve_echoes(void)
{
    nng_socket socket;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    check_nng(nng_rep0_open(&socket), "open the echo server");
    check_nng(nng_listen(socket, ECHO_URL, NULL, 0), "listen on " ECHO_URL);
    for (;;) {
        nng_msg *message;
        check_nng(nng_recvmsg(socket, &message, 0), "receive");
        check_nng(nng_sendmsg(socket, message, 0), "echo");
    }
}

void start_echo_server(void)
{
    pid_t child = fork();
    if (child < 0)
        err(1, "start the echo server");
    if (child == 0)
        serve_echoes();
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
