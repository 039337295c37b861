#include "tools/migrate/zookeeper_link.h"

#include "base/file.h"
#include "base/system.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    AUTH_FILE_MAX = 1 << 16,
    CONNECT_MS = 5000,
    SESSION_MS = 30000, /* The library gives up on a silent server after two thirds of this. */
};

enum bobbin_code zk_access_read(const char *address, const struct options *options, struct arena *arena,
                                struct zk_access *out, struct bobbin_error *error)
{
    *out = (struct zk_access){0};
    if (zk_address_parse(bytes_of_text(address), arena, &out->address, error) != BOBBIN_OK)
        return error_code(error);
    bytes auth = bytes_of_text(getenv(ZK_AUTH_VARIABLE));
    if (options->zk_auth == NULL && auth.len == 0)
        return BOBBIN_OK;
    if (options->zk_auth != NULL && strchr(options->zk_auth, ':') != NULL && access(options->zk_auth, F_OK) != 0)
        return error_set(error, BOBBIN_MALFORMED,
                         "--zk-auth takes the name of a file, since all can see a command line");
    if (options->zk_auth != NULL && file_read(options->zk_auth, AUTH_FILE_MAX, arena, &auth, error) != BOBBIN_OK)
        return error_code(error);
    if (zk_identities_parse(auth, arena, &out->identities, error) != BOBBIN_OK)
        return error_prefix(error, "%s", options->zk_auth != NULL ? options->zk_auth : ZK_AUTH_VARIABLE);
    return BOBBIN_OK;
}

bool zk_link_serve(struct zk_link *link, int64_t longest_ms)
{
    struct timeval wait;
    int interest = 0;
    if (zookeeper_interest(link->client, &link->socket, &interest, &wait) != ZOK)
        return false;
    struct pollfd ready = {.fd = link->socket, .events = POLLIN | (interest & ZOOKEEPER_WRITE ? POLLOUT : 0)};
    if (poll(&ready, 1, MIN(longest_ms, wait.tv_sec * 1000 + wait.tv_usec / 1000 + 1)) <= 0)
        return true;
    int result = zookeeper_process(link->client, ZOOKEEPER_READ | (ready.revents & POLLOUT ? ZOOKEEPER_WRITE : 0));
    while (result == ZOK)
        result = zookeeper_process(link->client, ZOOKEEPER_READ);
    return result == ZNOTHING;
}

bool zk_link_is_up(const struct zk_link *link)
{
    return zoo_state(link->client) == ZOO_CONNECTED_STATE;
}

void zk_link_cork(const struct zk_link *link, bool is_corked)
{
    if (zk_link_is_up(link))
        setsockopt(link->socket, IPPROTO_TCP, TCP_CORK, &(int){is_corked}, sizeof(int));
}

static void drop_message(const char *message)
{
    (void)message;
}

/* These two return NULL, or the reason for a failure. The library is given one address at a time, as it would wait long
 * for each and not say why it failed. */
static const char *connect_to_address(struct zk_link *link, const struct addrinfo *address, const char *port)
{
    char host[NI_MAXHOST], server[NI_MAXHOST + NI_MAXSERV];
    int result = getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    if (result != 0)
        return gai_strerror(result);
    snprintf(server, sizeof server, "%s:%s", host, port);
    link->client = zookeeper_init2(server, NULL, SESSION_MS, NULL, NULL, 0, drop_message);
    if (link->client == NULL)
        return strerror(errno);
    zoo_set_servers_resolution_delay(link->client, -1);
    const char *reason = NULL;
    for (int64_t end = system_now_ms() + CONNECT_MS; reason == NULL && !zk_link_is_up(link);) {
        int64_t left = end - system_now_ms();
        if (left <= 0)
            reason = strerror(ETIMEDOUT);
        else if (!zk_link_serve(link, left))
            reason = errno == EHOSTDOWN ? "it hung up, as one without a quorum does" : strerror(errno);
    }
    if (reason != NULL)
        zookeeper_close(link->client);
    return reason;
}

static const char *connect_to(struct zk_link *link, const struct zk_server *server)
{
    struct addrinfo *addresses;
    int result = getaddrinfo(server->host, server->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (result != 0)
        return gai_strerror(result);
    const char *reason = "it has no address";
    for (const struct addrinfo *address = addresses; address != NULL && reason != NULL; address = address->ai_next)
        reason = connect_to_address(link, address, server->port);
    freeaddrinfo(addresses);
    return reason;
}

enum bobbin_code zk_link_open(const struct zk_access *access, struct zk_link *out, struct bobbin_error *error)
{
    const struct zk_server *server = access->address.servers, *last = server + access->address.server_count - 1;
    const char *reason = connect_to(out, server);
    while (reason != NULL && server < last)
        reason = connect_to(out, ++server);
    if (reason != NULL)
        return error_set(error, BOBBIN_UNAVAILABLE, "no ZooKeeper server answers; %s:%s: %s", server->host,
                         server->port, reason);
    for (size_t i = 0; i < access->identities.count; i++) {
        bytes secret = access->identities.secrets[i];
        zoo_add_auth(out->client, "digest", (const char *)secret.data, secret.len, NULL, NULL);
    }
    return BOBBIN_OK;
}
