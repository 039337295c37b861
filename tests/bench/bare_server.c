/* The least that a durable server on nng must do: flush each request in the current directory, and answer with its
 * size. Given followers, it also sends them the request over plain TCP, and waits until one of them has flushed it. */
#include "tests/bench/floor.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { FOLLOWERS_MAX = 2 };

struct leader {
    struct log log;
    struct pollfd followers[FOLLOWERS_MAX];
    int follower_count;
    uint64_t sent;
};

static void send_all(int fd, const void *data, size_t size)
{
    if (write(fd, data, size) != (ssize_t)size)
        err(1, "send");
}

/* All that has arrived shares a flush. The answer is how many bytes are durable so far. */
static _Noreturn void follow(int leader)
{
    static char arrived[RECORD_MAX];
    struct log log = log_preallocate();
    uint64_t flushed = 0;
    for (ssize_t size; (size = read(leader, arrived, sizeof arrived)) > 0;) {
        log_flush(&log, arrived, size);
        flushed += size;
        send_all(leader, &flushed, sizeof flushed);
    }
    exit(0);
}

static int start_follower(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), own = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (listener < 0 || own < 0 || setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        setsockopt(own, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 || bind(listener, &address, size) != 0 ||
        listen(listener, 1) != 0 || getsockname(listener, &address, &size) != 0 || connect(own, &address, size) != 0)
        err(1, "connect to a follower");
    if (is_new_child())
        follow(accept(listener, NULL, NULL));
    close(listener);
    return own;
}

static bool has_flushed(const struct pollfd *follower, uint64_t wanted)
{
    uint64_t flushed;
    if (follower->revents != 0 && read(follower->fd, &flushed, sizeof flushed) != sizeof flushed)
        errx(1, "a follower has gone");
    return follower->revents != 0 && flushed == wanted;
}

static void await_majority(struct leader *leader)
{
    for (bool is_durable = leader->follower_count == 0; !is_durable;) {
        if (poll(leader->followers, leader->follower_count, -1) < 0)
            err(1, "wait for the followers");
        for (int i = 0; i < leader->follower_count; i++)
            is_durable |= has_flushed(&leader->followers[i], leader->sent);
    }
}

static void store(void *context, nng_msg *message)
{
    struct leader *leader = context;
    size_t size = nng_msg_len(message);
    for (int i = 0; i < leader->follower_count; i++)
        send_all(leader->followers[i].fd, nng_msg_body(message), size);
    leader->sent += size;
    log_flush(&leader->log, nng_msg_body(message), size);
    await_majority(leader);
    nng_msg_clear(message);
    nng_msg_append_u32(message, size);
}

int main(int argc, char **argv)
{
    struct leader leader = {.follower_count = argc == 4 ? (int)strtol(argv[3], NULL, 10) : -1};
    if (leader.follower_count < 0 || leader.follower_count > FOLLOWERS_MAX)
        errx(2, "usage: bare_server SCRATCH URL FOLLOWERS, with at most %d followers", FOLLOWERS_MAX);
    if (chdir(argv[1]) != 0)
        err(1, "enter %s", argv[1]);
    for (int i = 0; i < leader.follower_count; i++)
        leader.followers[i] = (struct pollfd){.fd = start_follower(), .events = POLLIN};
    leader.log = log_preallocate();
    serve(argv[2], store, &leader);
}
