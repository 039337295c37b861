/* Blocking connections between members, on which each end shows a member's certificate. */
#ifndef STORE_REPLICA_TLS_H
#define STORE_REPLICA_TLS_H

#include "base/arena.h"
#include "base/error.h"
#include "base/identity.h"

#include <openssl/ssl.h>

enum { TLS_IDLE_MS = 5000 }; /* A receiver hangs up after this. */

/* On failure these leave the reason in OpenSSL's queue. */
bool tls_trust(SSL_CTX *context, const char *authority_pem);
bool tls_show(SSL_CTX *context, const char *certificate_pem, const char *key_pem);

enum bobbin_code tls_prepare(struct identity identity, SSL_CTX **out, struct bobbin_error *error);
/* `peer` is HOST:PORT. */
enum bobbin_code tls_listen(const char *peer, int *fd, struct bobbin_error *error);

/* These give NULL on failure. The second borrows `fd`. */
SSL *tls_connect(SSL_CTX *context, const char *peer, struct bobbin_error *error);
SSL *tls_accept(SSL_CTX *context, int fd);

/* Messages go one way, from the end that connected. */
bool tls_is_open(SSL *connection);
bool tls_has_room(SSL *connection); /* It is open, and would take some kilobytes without waiting. */
bool tls_send(SSL *connection, const ProtobufCMessage *message, struct arena *arena); /* A failure ends it. */
bool tls_has_more(SSL *connection);                                                   /* To receive. */
void *tls_receive(SSL *connection, const ProtobufCMessageDescriptor *type, struct arena *arena); /* Or NULL. */

#endif
