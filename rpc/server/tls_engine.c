#include "rpc/server/tls_engine.h"

#include "base/system.h"
#include "rpc/nng_transfers.h"
#include "rpc/server/joiner.h"
#include "store/replica/tls.h"

#include <assert.h>
#include <nng/nng.h>
#include <nng/supplemental/tls/engine.h>
#include <openssl/err.h>
#include <pthread.h>
#include <sys/param.h>

enum { CERTIFICATES_MAX_BYTES = 16 << 10, HANDSHAKE_MS = 20000 };

struct nng_tls_engine_config {
    SSL_CTX *context;
    bool is_server;
};

/* nng uses each from one thread at a time. It may close and free one that it never opened. */
struct nng_tls_engine_conn {
    SSL *tls;
    void *stream;
    struct joiner joiner;
    int64_t handshake_due_ms;
};

/* Settings */

static int accepted(bool is_usable)
{
    ERR_clear_error();
    return is_usable ? 0 : NNG_ECRYPTO;
}

/* A certificate is never optional. */
static int set_auth(nng_tls_engine_config *config, nng_tls_auth_mode mode)
{
    int demand = SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    SSL_CTX_set_verify(config->context, mode == NNG_TLS_AUTH_MODE_NONE ? SSL_VERIFY_NONE : demand, NULL);
    return 0;
}

/* In version 1.3 a client would not learn in the handshake that it is refused. Every client has the certificates'
 * curve, but one on mbedTLS would rather have a far slower one. */
static int open_config(nng_tls_engine_config *config, nng_tls_mode mode)
{
    SSL_CTX *context = must(SSL_CTX_new(TLS_method()));
    *config = (nng_tls_engine_config){context, mode == NNG_TLS_MODE_SERVER};
    bool is_set = SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) &&
                  SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION) && SSL_CTX_set1_groups_list(context, "P-256");
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_max_cert_list(context, CERTIFICATES_MAX_BYTES);
    set_auth(config, NNG_TLS_AUTH_MODE_REQUIRED);
    if (!is_set) /* nng will not. */
        SSL_CTX_free(context);
    return accepted(is_set);
}

static void free_config(nng_tls_engine_config *config)
{
    SSL_CTX_free(config->context);
}

static int set_server_name(nng_tls_engine_config *config, const char *name)
{
    return accepted(X509_VERIFY_PARAM_set1_host(SSL_CTX_get0_param(config->context), name, 0));
}

static int set_authority(nng_tls_engine_config *config, const char *certificate, const char *revocations)
{
    return revocations != NULL ? NNG_ENOTSUP : accepted(tls_trust(config->context, certificate));
}

static int set_own(nng_tls_engine_config *config, const char *certificate, const char *key, const char *password)
{
    return password != NULL ? NNG_ENOTSUP : accepted(tls_show(config->context, certificate, key));
}

static int set_versions(nng_tls_engine_config *config, nng_tls_version least, nng_tls_version most)
{
    (void)config;
    return least <= NNG_TLS_1_2 && NNG_TLS_1_2 <= most ? 0 : NNG_ENOTSUP;
}

/* nng's buffers, as OpenSSL's socket */

static BIO_METHOD *buffers;

/* nng's own deadline misses a handshake that waits to read, so a silent stranger would stay for ever. */
static nng_duration read_timeout(const nng_tls_engine_conn *connection)
{
    if (!SSL_is_server(connection->tls) || SSL_is_init_finished(connection->tls))
        return NNG_DURATION_INFINITE;
    return (nng_duration)MAX(1, connection->handshake_due_ms - system_now_ms());
}

static int read_buffer(BIO *bio, char *into, size_t room, size_t *size)
{
    const nng_tls_engine_conn *connection = BIO_get_data(bio);
    transfers_read_timeout = read_timeout(connection);
    int rc = nng_tls_engine_recv(connection->stream, (uint8_t *)into, &room);
    transfers_read_timeout = 0;
    *size = rc == 0 ? room : 0;
    BIO_clear_retry_flags(bio);
    if (rc == NNG_EAGAIN)
        BIO_set_retry_read(bio);
    return rc == 0 ? 1 : -1;
}

static int write_buffer(BIO *bio, const char *data, size_t offered, size_t *size)
{
    const nng_tls_engine_conn *connection = BIO_get_data(bio);
    int rc = nng_tls_engine_send(connection->stream, (const uint8_t *)data, &offered);
    *size = rc == 0 ? offered : 0;
    BIO_clear_retry_flags(bio);
    if (rc == NNG_EAGAIN)
        BIO_set_retry_write(bio);
    return rc == 0 ? 1 : -1;
}

static long control_buffer(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* Connections */

static int open_connection(nng_tls_engine_conn *connection, void *stream, nng_tls_engine_config *config)
{
    BIO *bio = must(BIO_new(buffers));
    BIO_set_data(bio, connection);
    *connection =
        (nng_tls_engine_conn){must(SSL_new(config->context)), stream, joiner_start(), system_now_ms() + HANDSHAKE_MS};
    SSL_set_bio(connection->tls, bio, bio);
    (config->is_server ? SSL_set_accept_state : SSL_set_connect_state)(connection->tls);
    return 0;
}

static void close_connection(nng_tls_engine_conn *connection)
{
    if (connection->tls != NULL && SSL_is_init_finished(connection->tls))
        SSL_shutdown(connection->tls);
    ERR_clear_error();
}

static void free_connection(nng_tls_engine_conn *connection)
{
    SSL_free(connection->tls);
}

/* Of a call that began with no errors queued. Never NNG_ECLOSED, which nng takes for the end of the listener,
 * or NNG_ECRYPTO, after which it lets nobody in for 100 ms. */
static int failure(const nng_tls_engine_conn *connection, int result)
{
    int kind = SSL_get_error(connection->tls, result);
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
        return NNG_EAGAIN;
    ERR_clear_error();
    return kind == SSL_ERROR_SSL ? NNG_EPEERAUTH : NNG_ECONNSHUT;
}

static int shake_hands(nng_tls_engine_conn *connection)
{
    ERR_clear_error();
    int result = SSL_do_handshake(connection->tls);
    return result == 1 ? 0 : failure(connection, result);
}

static int receive(nng_tls_engine_conn *connection, uint8_t *into, size_t *size)
{
    ERR_clear_error();
    return SSL_read_ex(connection->tls, into, *size, size) ? 0 : failure(connection, 0);
}

static bool send_record(void *tls, bytes record)
{
    ERR_clear_error();
    return SSL_write_ex(tls, record.data, record.len, &(size_t){0});
}

static int send_part(nng_tls_engine_conn *connection, const uint8_t *data, size_t *size)
{
    *size = joiner_take(&connection->joiner, bytes_of(data, *size), send_record, connection->tls);
    return *size > 0 ? 0 : failure(connection, 0);
}

static bool is_verified(nng_tls_engine_conn *connection)
{
    return SSL_get0_peer_certificate(connection->tls) != NULL && SSL_get_verify_result(connection->tls) == X509_V_OK;
}

/* The engine */

static void install(void)
{
    static nng_tls_engine_config_ops config_ops = {
        .size = sizeof(nng_tls_engine_config),
        .init = open_config,
        .fini = free_config,
        .server = set_server_name,
        .auth = set_auth,
        .ca_chain = set_authority,
        .own_cert = set_own,
        .version = set_versions,
    };
    static nng_tls_engine_conn_ops connection_ops = {
        .size = sizeof(nng_tls_engine_conn),
        .init = open_connection,
        .fini = free_connection,
        .close = close_connection,
        .handshake = shake_hands,
        .recv = receive,
        .send = send_part,
        .verified = is_verified,
    };
    static const nng_tls_engine engine = {.version = NNG_TLS_ENGINE_VERSION,
                                          .config_ops = &config_ops,
                                          .conn_ops = &connection_ops,
                                          .name = "openssl",
                                          .description = OPENSSL_VERSION_TEXT};
    buffers = must(BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "nng"));
    BIO_meth_set_read_ex(buffers, read_buffer);
    BIO_meth_set_write_ex(buffers, write_buffer);
    BIO_meth_set_ctrl(buffers, control_buffer);
    nng_tls_engine_name(); /* nng installs its own as it starts, so it must start first. */
    int rc = nng_tls_engine_register(&engine);
    assert(rc == 0);
}

/* nng frees connections on a thread of its own, which may still be at it when the program ends. */
__attribute__((constructor)) static void keep_openssl_at_exit(void)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

void tls_engine_install(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}
