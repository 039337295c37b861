/* The least that a durable server on nng must do: flush each request in the current directory, and answer with its
 * size. Given followers, it also sends them the request, and waits until one of them has flushed it. Given a PEM file
 * with a certificate and its key, it has TLS on every connection, from the same libraries as a member of a cluster. */
#include "tests/bench/floor.h"

#include "rpc/server/tls_engine.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { FOLLOWERS_MAX = 2 };

struct link {
    int fd;
    SSL *tls; /* NULL for plain TCP. */
};

struct leader {
    struct log log;
    struct link followers[FOLLOWERS_MAX];
    int follower_count;
    uint64_t sent;
};

static struct link open_link(int fd, const char *pem, int (*shake_hands)(SSL *))
{
    if (pem == NULL)
        return (struct link){fd, NULL};
    SSL *tls = SSL_new(SSL_CTX_new(TLS_method()));
    if (tls == NULL || !SSL_use_certificate_chain_file(tls, pem) ||
        !SSL_use_PrivateKey_file(tls, pem, SSL_FILETYPE_PEM) || !SSL_set_num_tickets(tls, 0) || !SSL_set_fd(tls, fd) ||
        shake_hands(tls) != 1)
        errx(1, "cannot set up TLS with %s", pem);
    SSL_set_read_ahead(tls, true);
    return (struct link){fd, tls};
}

static void send_all(struct link link, const void *data, size_t size)
{
    if ((link.tls == NULL ? write(link.fd, data, size) : SSL_write(link.tls, data, (int)size)) != (ssize_t)size)
        err(1, "send");
}

/* Waits for something, and takes all that has arrived. */
static size_t receive(struct link link, void *into, size_t room)
{
    size_t size = 0;
    do {
        char *rest = (char *)into + size;
        ssize_t more = link.tls == NULL ? read(link.fd, rest, room) : SSL_read(link.tls, rest, (int)(room - size));
        if (more <= 0)
            errx(1, "another server has gone");
        size += more;
    } while (link.tls != NULL && SSL_has_pending(link.tls) && size < room);
    return size;
}

/* All that has arrived shares a flush. The answer is how many bytes are durable so far. */
static _Noreturn void follow(struct link leader)
{
    static char arrived[RECORD_MAX];
    struct log log = log_preallocate();
    for (uint64_t flushed = 0;;) {
        size_t size = receive(leader, arrived, sizeof arrived);
        log_flush(&log, arrived, size);
        flushed += size;
        send_all(leader, &flushed, sizeof flushed);
    }
}

static struct link start_follower(const char *pem)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), own = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (listener < 0 || own < 0 || setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        setsockopt(own, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 || bind(listener, &address, size) != 0 ||
        listen(listener, 1) != 0 || getsockname(listener, &address, &size) != 0 || connect(own, &address, size) != 0)
        err(1, "connect to a follower");
    if (is_new_child())
        follow(open_link(accept(listener, NULL, NULL), pem, SSL_accept));
    close(listener);
    return open_link(own, pem, SSL_connect);
}

static uint64_t latest_answer(struct link follower)
{
    static uint64_t answers[RECORD_MAX];
    size_t size = receive(follower, answers, sizeof answers);
    if (size % sizeof *answers != 0)
        errx(1, "a follower's answer is cut short");
    return answers[size / sizeof *answers - 1];
}

static void await_majority(struct leader *leader)
{
    struct pollfd sockets[FOLLOWERS_MAX];
    for (int i = 0; i < leader->follower_count; i++)
        sockets[i] = (struct pollfd){.fd = leader->followers[i].fd, .events = POLLIN};
    for (bool is_durable = leader->follower_count == 0; !is_durable;) {
        if (poll(sockets, leader->follower_count, -1) < 0)
            err(1, "wait for the followers");
        for (int i = 0; i < leader->follower_count; i++)
            is_durable |= sockets[i].revents != 0 && latest_answer(leader->followers[i]) == leader->sent;
    }
}

static void store(void *context, nng_msg *message)
{
    struct leader *leader = context;
    size_t size = nng_msg_len(message);
    for (int i = 0; i < leader->follower_count; i++)
        send_all(leader->followers[i], nng_msg_body(message), size);
    leader->sent += size;
    log_flush(&leader->log, nng_msg_body(message), size);
    await_majority(leader);
    nng_msg_clear(message);
    nng_msg_append_u32(message, size);
}

int main(int argc, char **argv)
{
    struct leader leader = {.follower_count = argc == 4 || argc == 5 ? (int)strtol(argv[3], NULL, 10) : -1};
    if (leader.follower_count < 0 || leader.follower_count > FOLLOWERS_MAX)
        errx(2, "usage: bare_server SCRATCH URL FOLLOWERS [PEM], with at most %d followers", FOLLOWERS_MAX);
    const char *pem = argv[4];
    if (chdir(argv[1]) != 0)
        err(1, "enter %s", argv[1]);
    for (int i = 0; i < leader.follower_count; i++)
        leader.followers[i] = start_follower(pem);
    leader.log = log_preallocate();
    tls_engine_install();
    serve(argv[2], pem, store, &leader);
}
