/* What both ends agree on before the first request: addresses, message sizes and TLS. */
#ifndef RPC_ENDPOINT_H
#define RPC_ENDPOINT_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/identity.h"

#include <nng/nng.h>
#include <nng/supplemental/tls/tls.h>

#define ENDPOINT_SOCKET_FILE "bobbin.sock"
/* Every server's certificate bears this name. The authority signs for one store, so a host name would add nothing. */
#define ENDPOINT_SERVER_NAME "bobbin-server"

enum {
    PROTOCOL_VERSION = 1,
    /* nng closes the connection above this. It is above BOBBIN_REQUEST_MAX so that "too large" can be said in words. */
    ENDPOINT_MESSAGE_MAX = 36 << 20,
    ENDPOINT_URL_MAX = 64,
};

enum transport { TRANSPORT_INPROC, TRANSPORT_IPC, TRANSPORT_TCP, TRANSPORT_TLS };

bool endpoint_is_loopback(const char *host); /* By its spelling alone. */
bool endpoint_is_host_name(const char *host);

/* Refuses plain TCP beyond loopback, where secrets could be overheard. */
enum bobbin_code endpoint_check(const char *url, enum transport *out, struct bobbin_error *error);
/* A member's two addresses, which others must be able to dial: HOST:PORT and tls+tcp://HOST:PORT. */
enum bobbin_code endpoint_check_member(const char *peer, const char *url, struct bobbin_error *error);

/* That of a holder, a grant or a member. */
enum bobbin_code endpoint_check_name(bytes name, struct bobbin_error *error);

/* The URL of a data directory's socket, good until *fd is closed. It leads through that descriptor, since a socket's
 * path may have only 107 bytes. */
enum bobbin_code endpoint_in_directory(const char *directory, int *fd, char url[ENDPOINT_URL_MAX],
                                       struct bobbin_error *error);

/* Each end demands a certificate from the authority. The caller frees *out. */
enum bobbin_code endpoint_tls(struct identity identity, bool is_server, nng_tls_config **out,
                              struct bobbin_error *error);

#endif
