#include "rpc/http/door.h"

#include "base/file.h"
#include "base/text.h"
#include "records/decimal.h"
#include "rpc/endpoint.h"
#include "rpc/server/authority.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum { PEM_MAX = 1 << 20 };

struct address {
    char host[NI_MAXHOST]; /* Without the brackets of IPv6. */
    int64_t port;          /* Negative if there is none. */
};

static bool split_address(bytes text, struct address *out)
{
    bool is_bracketed = prefix_take(&text, "[");
    const uint8_t *end = memchr(text.data, is_bracketed ? ']' : ':', text.len);
    size_t length = end == NULL ? text.len : (size_t)(end - text.data);
    bytes rest = bytes_of(text.data + length, text.len - length);
    snprintf(out->host, sizeof out->host, "%.*s", (int)length, (const char *)text.data);
    out->port = -1;
    if (length == 0 || length >= sizeof out->host || (is_bracketed && !prefix_take(&rest, "]")))
        return false;
    return rest.len == 0 || (prefix_take(&rest, ":") && decimal_parse(rest, UINT16_MAX, &out->port));
}

bool door_is_loopback_host(const char *header)
{
    struct address address;
    return split_address(bytes_of_text(header), &address) && endpoint_is_loopback(address.host);
}

static bool take_scheme(bytes *text, const char *scheme)
{
    size_t length = strlen(scheme);
    bool is_there = text->len >= length && strncasecmp((const char *)text->data, scheme, length) == 0;
    *text = is_there ? bytes_of(text->data + length, text->len - length) : *text;
    return is_there;
}

static enum bobbin_code read_address(const struct http_options *options, struct address *out, bool *is_guarded,
                                     struct bobbin_error *error)
{
    bytes text = text_trimmed(bytes_of_text(options->address));
    bool wants_tls = take_scheme(&text, "https://"), wants_plain = !wants_tls && take_scheme(&text, "http://");
    text.len -= text.len > 0 && text.data[text.len - 1] == '/';
    if (!split_address(text, out) || out->port < 0)
        return error_set(error, BOBBIN_MALFORMED, "it must be HOST:PORT, such as 127.0.0.1:8089 or [::1]:8089");
    *is_guarded = wants_tls || options->certificate != NULL || !endpoint_is_loopback(out->host);
    if (*is_guarded && wants_plain)
        return error_set(error, BOBBIN_MALFORMED,
                         "plain HTTP is only for loopback, and without a certificate. Use https://");
    if (options->key != NULL && options->certificate == NULL)
        return error_set(error, BOBBIN_MALFORMED, "--http-key needs --http-certificate");
    return BOBBIN_OK;
}

static char *add_name(char *names, const char *host, struct arena *arena)
{
    struct in6_addr parsed;
    if (inet_pton(AF_INET, host, &parsed) == 1 || inet_pton(AF_INET6, host, &parsed) == 1)
        return arena_printf(arena, "%s,IP:%s", names, host);
    return endpoint_is_host_name(host) ? arena_printf(arena, "%s,DNS:%s", names, host) : names;
}

/* All that a client might call this machine, short of asking a name server. */
static char *own_names(const char *host, struct arena *arena)
{
    char name[NI_MAXHOST] = "";
    gethostname(name, sizeof name - 1);
    char *names = add_name(add_name("DNS:localhost", host, arena), name, arena);
    struct ifaddrs *interfaces = NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *each = interfaces; each != NULL; each = each->ifa_next) {
        if (each->ifa_addr != NULL &&
            getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), name, sizeof name, NULL, 0, NI_NUMERICHOST) == 0)
            names = add_name(names, name, arena);
    }
    freeifaddrs(interfaces);
    return names;
}

static enum bobbin_code read_pem(const char *path, const char *part, struct arena *arena, const char **out,
                                 struct bobbin_error *error)
{
    bytes text;
    if (file_read(path, PEM_MAX, arena, &text, error) != BOBBIN_OK)
        return error_code(error);
    *out = arena_text(arena, text_without_bom(text));
    return strstr(*out, part) != NULL ? BOBBIN_OK
                                      : error_set(error, BOBBIN_MALFORMED, "%s holds no %s in PEM", path, part);
}

static enum bobbin_code find_identity(const struct http_options *options, const char *data, const char *host,
                                      struct arena *arena, struct identity *out, struct bobbin_error *error)
{
    if (options->certificate == NULL)
        return authority_issue_for_web(data, own_names(host, arena), arena, out, error);
    enum bobbin_code code = read_pem(options->certificate, "CERTIFICATE", arena, &out->certificate, error);
    const char *key = options->key != NULL ? options->key : options->certificate;
    return code == BOBBIN_OK ? read_pem(key, "PRIVATE KEY", arena, &out->key, error) : code;
}

/* Sets the port, if that was left to the system. */
static enum bobbin_code listen_at(struct address *address, int *out, struct bobbin_error *error)
{
    char port[NI_MAXSERV];
    struct addrinfo *found;
    struct sockaddr_in6 bound = {0}; /* Both families have the port in the same place. */
    decimal_put(port, "", address->port, 1);
    const char *host = strcasecmp(address->host, "localhost") == 0 ? "127.0.0.1" : address->host;
    int rc = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (rc != 0)
        return error_set(error, BOBBIN_FAILED, "%s. Give one of this machine's names or addresses", gai_strerror(rc));
    enum bobbin_code code = BOBBIN_OK;
    *out = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*out < 0 || setsockopt(*out, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*out, found->ai_addr, found->ai_addrlen) != 0 || listen(*out, SOMAXCONN) != 0 ||
        getsockname(*out, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) != 0)
        code = error_set(error, BOBBIN_FAILED, "listen: %s. %s", strerror(errno),
                         errno == EADDRNOTAVAIL ? "Give one of this machine's names or addresses"
                         : errno == EADDRINUSE  ? "Stop what listens there, or choose another port"
                                                : "Choose another address or port");
    if (code != BOBBIN_OK && *out >= 0)
        close(*out);
    address->port = ntohs(bound.sin6_port);
    freeaddrinfo(found);
    return code;
}

enum bobbin_code door_open(const struct http_options *options, const char *data, struct arena *arena, struct door *out,
                           struct bobbin_error *error)
{
    struct address address;
    enum bobbin_code code = read_address(options, &address, &out->is_guarded, error);
    if (code == BOBBIN_OK && out->is_guarded)
        code = find_identity(options, data, address.host, arena, &out->identity, error);
    if (code == BOBBIN_OK)
        code = listen_at(&address, &out->socket, error);
    if (code == BOBBIN_OK)
        out->url = arena_printf(arena, strchr(address.host, ':') == NULL ? "%s://%s:%d" : "%s://[%s]:%d",
                                out->is_guarded ? "https" : "http", address.host, (int)address.port);
    return code;
}
