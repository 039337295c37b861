#include "rpc/endpoint.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/un.h>

enum { HOST_MAX = 253 };

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum { NAME_MAX_BYTES = 255 };

static const char *const schemes[] = {
    [TRANSPORT_INPROC] = "inproc://",
    [TRANSPORT_IPC] = "ipc://",
    [TRANSPORT_TCP] = "tcp://",
    [TRANSPORT_TLS] = "tls+tcp://",
};

bool endpoint_is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return strcasecmp(host, "localhost") == 0;
}

bool endpoint_is_host_name(const char *host)
{
    return *host != '\0' && host[strspn(host, HOST_CHARACTERS)] == '\0';
}

static bool is_port(const char *text)
{
    return *text != '\0' && text[strspn(text, "0123456789")] == '\0' && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static enum bobbin_code check_host(const char *url, enum transport transport, struct bobbin_error *error)
{
    nng_url *parts;
    if (nng_url_parse(&parts, url) != 0)
        return error_set(error, BOBBIN_MALFORMED, "%s is not a URL", url);
    enum bobbin_code code = BOBBIN_OK;
    if (!is_port(parts->u_port))
        code = error_set(error, BOBBIN_MALFORMED, "%s needs a port from 0 to 65535", url);
    else if (strspn(parts->u_requri, "/") != strlen(parts->u_requri))
        code = error_set(error, BOBBIN_MALFORMED, "%s must end with its port", url);
    else if (transport == TRANSPORT_TCP && !endpoint_is_loopback(parts->u_hostname))
        code = error_set(error, BOBBIN_MALFORMED, "%s would carry secrets unencrypted beyond loopback. Use tls+tcp://",
                         url);
    nng_url_free(parts);
    return code;
}

static enum bobbin_code check_path(const char *url, struct bobbin_error *error)
{
    size_t length = strlen(url) - strlen(schemes[TRANSPORT_IPC]), most = sizeof(struct sockaddr_un){0}.sun_path - 1;
    if (length == 0 || length > most)
        return error_set(error, BOBBIN_MALFORMED, "%s needs a path of 1 to %zu bytes", url, most);
    return BOBBIN_OK;
}

enum bobbin_code endpoint_check(const char *url, enum transport *out, struct bobbin_error *error)
{
    for (*out = 0; *out < COUNT_OF(schemes); (*out)++) {
        if (strncmp(url, schemes[*out], strlen(schemes[*out])) == 0)
            return *out >= TRANSPORT_TCP   ? check_host(url, *out, error)
                   : *out == TRANSPORT_IPC ? check_path(url, error)
                                           : BOBBIN_OK;
    }
    return error_set(error, BOBBIN_MALFORMED, "%s is not ipc://PATH, tcp://127.0.0.1:PORT or tls+tcp://HOST:PORT", url);
}

static const char *flaw_of_host(const char *start, size_t length)
{
    static const char wildcard[] = "needs the host's own name or address, not a wildcard";
    char host[HOST_MAX + 1];
    struct in_addr v4;
    struct in6_addr v6;
    if (length > HOST_MAX)
        return "has a host name of over 253 bytes";
    if (start[0] == '[' && start[length - 1] == ']') {
        snprintf(host, sizeof host, "%.*s", (int)length - 2, start + 1);
        if (inet_pton(AF_INET6, host, &v6) != 1)
            return "has no IPv6 address in its brackets";
        return IN6_IS_ADDR_UNSPECIFIED(&v6) ? wildcard : NULL;
    }
    snprintf(host, sizeof host, "%.*s", (int)length, start);
    if (length == 0 || strcmp(host, "*") == 0 || (inet_aton(host, &v4) != 0 && v4.s_addr == INADDR_ANY))
        return wildcard;
    return endpoint_is_host_name(host) ? NULL : "needs one host name or address, with IPv6 in brackets";
}

/* What is wrong with HOST:PORT, or NULL. */
static const char *flaw_of_address(const char *address)
{
    const char *colon = strrchr(address, ':');
    if (colon == NULL || !is_port(colon + 1) || strtoul(colon + 1, NULL, 10) == 0)
        return "must end with a port from 1 to 65535";
    return strstr(address, "://") != NULL ? "must be just HOST:PORT" : flaw_of_host(address, (size_t)(colon - address));
}

enum bobbin_code endpoint_check_member(const char *peer, const char *url, struct bobbin_error *error)
{
    const char *flaw = flaw_of_address(peer);
    if (flaw != NULL)
        return error_set(error, BOBBIN_MALFORMED, "the peer address \"%s\" %s", TEXT_SHOWN(bytes_of_text(peer)), flaw);
    size_t scheme = strlen(schemes[TRANSPORT_TLS]);
    if (strncmp(url, schemes[TRANSPORT_TLS], scheme) != 0)
        flaw = "must be tls+tcp://HOST:PORT";
    else if (strcasecmp(url + scheme, peer) == 0)
        flaw = "needs another port than the peer address";
    else
        flaw = flaw_of_address(url + scheme);
    if (flaw != NULL)
        return error_set(error, BOBBIN_MALFORMED, "the URL \"%s\" %s", TEXT_SHOWN(bytes_of_text(url)), flaw);
    return BOBBIN_OK;
}

enum bobbin_code endpoint_in_directory(const char *directory, int *fd, char url[ENDPOINT_URL_MAX],
                                       struct bobbin_error *error)
{
    *fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return error_from_errno(error, "open %s", directory);
    snprintf(url, ENDPOINT_URL_MAX, "ipc:///proc/self/fd/%d/" ENDPOINT_SOCKET_FILE, *fd);
    return BOBBIN_OK;
}

enum bobbin_code endpoint_tls(struct identity identity, bool is_server, nng_tls_config **out,
                              struct bobbin_error *error)
{
    int rc = nng_tls_config_alloc(out, is_server ? NNG_TLS_MODE_SERVER : NNG_TLS_MODE_CLIENT);
    if (rc != 0)
        return error_set(error, BOBBIN_FAILED, "set up TLS: %s", nng_strerror(rc));
    rc = nng_tls_config_auth_mode(*out, NNG_TLS_AUTH_MODE_REQUIRED); /* By default a server checks nobody. */
    if (rc == 0)
        rc = nng_tls_config_ca_chain(*out, identity.authority, NULL);
    if (rc == 0)
        rc = nng_tls_config_own_cert(*out, identity.certificate, identity.key, NULL);
    if (rc == 0 && !is_server)
        rc = nng_tls_config_server_name(*out, ENDPOINT_SERVER_NAME);
    if (rc == 0)
        return BOBBIN_OK;
    nng_tls_config_free(*out);
    return error_set(error, BOBBIN_MALFORMED, "a certificate or key cannot be used: %s", nng_strerror(rc));
}

enum bobbin_code endpoint_check_name(bytes name, struct bobbin_error *error)
{
    if (name.len > 0 && name.len <= NAME_MAX_BYTES && text_is_plain(name))
        return BOBBIN_OK;
    return error_set(error, BOBBIN_MALFORMED, "the name \"%s\" is not 1 to %d bytes of plain text", TEXT_SHOWN(name),
                     NAME_MAX_BYTES);
}
