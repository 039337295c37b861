#include "store/replica/tls.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>
#include <unistd.h>

enum {
    CONNECT_MS = 500,
    SILENCE_MS = 1000, /* Left alone, TCP would wait ever longer to resend, also after the network has healed. */
    MESSAGE_MAX = 128 << 20,
};

/* OpenSSL's reason, or else the system's. */
static enum bobbin_code refusal(const char *deed, struct bobbin_error *error)
{
    const char *system = strerror(errno), *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return error_set(error, BOBBIN_FAILED, "%s: %s", deed, reason != NULL ? reason : system);
}

static X509 *read_certificate(const char *pem)
{
    BIO *text = must(BIO_new_mem_buf(pem, -1));
    X509 *certificate = PEM_read_bio_X509(text, NULL, NULL, NULL);
    BIO_free(text);
    return certificate;
}

static EVP_PKEY *read_key(const char *pem)
{
    BIO *text = must(BIO_new_mem_buf(pem, -1));
    EVP_PKEY *key = PEM_read_bio_PrivateKey(text, NULL, NULL, "");
    BIO_free(text);
    return key;
}

bool tls_trust(SSL_CTX *context, const char *authority_pem)
{
    X509 *authority = read_certificate(authority_pem);
    bool usable = authority != NULL && X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority);
    X509_free(authority);
    return usable;
}

bool tls_show(SSL_CTX *context, const char *certificate_pem, const char *key_pem)
{
    X509 *certificate = read_certificate(certificate_pem);
    EVP_PKEY *key = read_key(key_pem);
    bool usable = certificate != NULL && key != NULL && SSL_CTX_use_certificate(context, certificate) &&
                  SSL_CTX_use_PrivateKey(context, key);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return usable;
}

/* The authority signs for clients too, so the name is what tells a member. */
enum bobbin_code tls_prepare(struct identity identity, SSL_CTX **out, struct bobbin_error *error)
{
    SSL_CTX *context = must(SSL_CTX_new(TLS_method()));
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_read_ahead(context, true);
    bool usable = SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) && SSL_CTX_set_num_tickets(context, 0) &&
                  X509_VERIFY_PARAM_set1_host(SSL_CTX_get0_param(context), IDENTITY_MEMBER_NAME, 0) &&
                  tls_trust(context, identity.authority) && tls_show(context, identity.certificate, identity.key);
    *out = usable ? context : NULL;
    if (usable)
        return BOBBIN_OK;
    SSL_CTX_free(context);
    return refusal("use the member's certificate", error);
}

static void limit_waits(int fd, int direction, int ms)
{
    setsockopt(fd, SOL_SOCKET, direction, &(struct timeval){ms / 1000, ms % 1000 * 1000}, sizeof(struct timeval));
}

static bool listen_at(int fd, const BIO_ADDR *address)
{
    return BIO_listen(fd, address, BIO_SOCK_REUSEADDR | BIO_SOCK_NODELAY);
}

static bool connect_to(int fd, const BIO_ADDR *address)
{
    limit_waits(fd, SO_SNDTIMEO, CONNECT_MS);
    limit_waits(fd, SO_RCVTIMEO, SILENCE_MS);
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){SILENCE_MS}, sizeof(int));
    bool connected = BIO_connect(fd, address, BIO_SOCK_NODELAY);
    errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
    limit_waits(fd, SO_SNDTIMEO, SILENCE_MS);
    return connected;
}

/* Tries each of the host's addresses. Gives -1 if none will do. */
static int open_socket(const char *peer, bool (*use)(int fd, const BIO_ADDR *address))
{
    char *host = NULL, *port = NULL;
    BIO_ADDRINFO *found = NULL;
    int fd = -1;
    if (BIO_parse_hostserv(peer, &host, &port, BIO_PARSE_PRIO_HOST) &&
        !BIO_lookup(host, port, BIO_LOOKUP_CLIENT, AF_UNSPEC, SOCK_STREAM, &found))
        errno = EHOSTUNREACH;
    for (const BIO_ADDRINFO *each = found; each != NULL && fd < 0; each = BIO_ADDRINFO_next(each)) {
        fd = socket(BIO_ADDRINFO_family(each), SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 && !use(fd, BIO_ADDRINFO_address(each))) {
            close(fd);
            fd = -1;
        }
    }
    ERR_clear_error();
    BIO_ADDRINFO_free(found);
    OPENSSL_free(host);
    OPENSSL_free(port);
    return fd;
}

enum bobbin_code tls_listen(const char *peer, int *fd, struct bobbin_error *error)
{
    *fd = open_socket(peer, listen_at);
    return *fd >= 0 ? BOBBIN_OK : error_from_errno(error, "listen for the other members on %s", peer);
}

static SSL *shake_hands(SSL_CTX *context, BIO *socket, int (*take_part)(SSL *), struct bobbin_error *error)
{
    SSL *connection = must(SSL_new(context));
    SSL_set_bio(connection, socket, socket);
    if (take_part(connection) == 1)
        return connection;
    refusal("TLS handshake", error);
    SSL_free(connection);
    return NULL;
}

SSL *tls_connect(SSL_CTX *context, const char *peer, struct bobbin_error *error)
{
    int fd = open_socket(peer, connect_to);
    if (fd >= 0)
        return shake_hands(context, must(BIO_new_socket(fd, BIO_CLOSE)), SSL_connect, error);
    refusal("connect", error);
    return NULL;
}

SSL *tls_accept(SSL_CTX *context, int fd)
{
    limit_waits(fd, SO_RCVTIMEO, TLS_IDLE_MS);
    return shake_hands(context, must(BIO_new_socket(fd, BIO_NOCLOSE)), SSL_accept, &(struct bobbin_error){0});
}

static int readiness(SSL *connection, short events)
{
    struct pollfd socket = {.fd = SSL_get_fd(connection), .events = events};
    return poll(&socket, 1, 0) < 0 ? POLLERR : socket.revents;
}

bool tls_is_open(SSL *connection)
{
    return readiness(connection, POLLIN) == 0;
}

bool tls_has_room(SSL *connection)
{
    return readiness(connection, POLLIN | POLLOUT) == POLLOUT;
}

bool tls_has_more(SSL *connection)
{
    return SSL_has_pending(connection) || readiness(connection, POLLIN) != 0;
}

bool tls_send(SSL *connection, const ProtobufCMessage *message, struct arena *arena)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t *framed = arena_alloc(arena, sizeof(uint32_t) + size);
    memcpy(framed, &(uint32_t){htonl(size)}, sizeof(uint32_t));
    protobuf_c_message_pack(message, framed + sizeof(uint32_t));
    if (SSL_write_ex(connection, framed, sizeof(uint32_t) + size, &(size_t){0}))
        return true;
    ERR_clear_error();
    shutdown(SSL_get_fd(connection), SHUT_RDWR);
    return false;
}

static bool read_all(SSL *connection, bytes into)
{
    for (size_t done = 0, got; done < into.len; done += got) {
        if (!SSL_read_ex(connection, into.data + done, into.len - done, &got))
            return false;
    }
    return true;
}

void *tls_receive(SSL *connection, const ProtobufCMessageDescriptor *type, struct arena *arena)
{
    uint32_t size = 0;
    if (!read_all(connection, bytes_of(&size, sizeof size)) || ntohl(size) > MESSAGE_MAX)
        return NULL;
    bytes packed = bytes_of(arena_alloc(arena, ntohl(size)), ntohl(size));
    return read_all(connection, packed) ? arena_unpack(arena, type, packed) : NULL;
}
