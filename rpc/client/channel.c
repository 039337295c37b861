#include "rpc/client/channel.h"

#include "base/system.h"
#include "base/text.h"
#include "rpc/client/credentials.h"

#include <nng/protocol/reqrep0/req.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_DEADLINE_MS = 30000, RECONNECT_MIN_MS = 10, RECONNECT_MAX_MS = 200 };

struct channel {
    nng_socket socket;
    nng_dialer dialer;
    /* One request is in flight: the server drops a connection where a reply must wait behind a large one. */
    pthread_mutex_t turn;
    nng_aio *aio;
    int dial_result;
    _Atomic uint32_t pipe; /* The latest connection. */
    int directory;         /* Or -1. */
    struct arena arena;
    const char *name;
    struct credentials credentials;
    unsigned deadline_ms;
};

static void note_pipe(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    (void)event;
    ((struct channel *)context)->pipe = pipe.id;
}

static int open_socket(struct channel *channel, const char *url)
{
    int rc = nng_aio_alloc(&channel->aio, NULL, NULL);
    if (rc == 0)
        rc = nng_req0_open(&channel->socket);
    if (rc != 0)
        return rc;
    /* We repeat requests ourselves, since we must know whether one went out twice. */
    nng_socket_set_ms(channel->socket, NNG_OPT_REQ_RESENDTIME, NNG_DURATION_INFINITE);
    nng_socket_set_ms(channel->socket, NNG_OPT_RECONNMINT, RECONNECT_MIN_MS);
    nng_socket_set_ms(channel->socket, NNG_OPT_RECONNMAXT, RECONNECT_MAX_MS);
    nng_socket_set_size(channel->socket, NNG_OPT_RECVMAXSZ, ENDPOINT_MESSAGE_MAX);
    nng_socket_set_bool(channel->socket, NNG_OPT_TCP_KEEPALIVE, true);
    nng_pipe_notify(channel->socket, NNG_PIPE_EV_ADD_POST, note_pipe, channel);
    return nng_dialer_create(&channel->dialer, channel->socket, url);
}

static enum bobbin_code use_tls(struct channel *channel, struct bobbin_error *error)
{
    struct identity identity = channel->credentials.identity;
    if (identity.authority == NULL || identity.certificate == NULL || identity.key == NULL)
        return error_set(error, BOBBIN_MALFORMED, "TLS needs a whole file from `bobbin credentials`");
    nng_tls_config *config;
    enum bobbin_code code = endpoint_tls(identity, false, &config, error);
    if (code != BOBBIN_OK)
        return code;
    int rc = nng_dialer_set_ptr(channel->dialer, NNG_OPT_TLS_CONFIG, config);
    nng_tls_config_free(config);
    return rc == 0 ? BOBBIN_OK : error_set(error, BOBBIN_FAILED, "set up TLS: %s", nng_strerror(rc));
}

static void *dial_blocking(void *context)
{
    struct channel *channel = context;
    channel->dial_result = nng_dialer_start(channel->dialer, 0);
    return NULL;
}

/* Only a blocking dial tells why it failed, and it has no timeout, so it gets a thread. */
static int dial(struct channel *channel)
{
    pthread_t thread = system_start_thread(dial_blocking, channel);
    struct timespec deadline = system_wall_time_at(system_now_ms() + channel->deadline_ms);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return channel->dial_result;
    nng_dialer_close(channel->dialer);
    pthread_join(thread, NULL);
    return NNG_ETIMEDOUT;
}

static enum bobbin_code connect_to(struct channel *channel, const char *url, struct bobbin_error *error)
{
    enum transport transport;
    enum bobbin_code code = endpoint_check(url, &transport, error);
    if (code != BOBBIN_OK)
        return code;
    int rc = open_socket(channel, url);
    if (rc != 0)
        return error_set(error, BOBBIN_MALFORMED, "%s", nng_strerror(rc));
    if (transport == TRANSPORT_TLS && (code = use_tls(channel, error)) != BOBBIN_OK)
        return code;
    rc = dial(channel);
    if (rc == NNG_EPEERAUTH || rc == NNG_ECRYPTO)
        return error_set(error, BOBBIN_DENIED, "the TLS handshake failed (%s). Are these this store's credentials?",
                         nng_strerror(rc));
    if (rc == NNG_EPERM)
        return error_set(error, BOBBIN_DENIED, "%s. Run as the server's user", nng_strerror(rc));
    if (rc != 0)
        return error_set(error, BOBBIN_UNAVAILABLE, "%s. Is `bobbin serve` listening there?", nng_strerror(rc));
    return BOBBIN_OK;
}

enum bobbin_code channel_open(const struct bobbin_options *options, struct channel **out, struct bobbin_error *error)
{
    if ((options->data == NULL) == (options->url == NULL))
        return error_set(error, BOBBIN_MALFORMED, "connect: give either a data directory or a URL");
    struct channel *channel = must(calloc(1, sizeof *channel));
    channel->directory = -1;
    pthread_mutex_init(&channel->turn, NULL);
    channel->name = arena_printf(&channel->arena, "%s", options->url != NULL ? options->url : options->data);
    channel->deadline_ms = options->deadline_ms == 0 ? DEFAULT_DEADLINE_MS : options->deadline_ms;

    char local_url[ENDPOINT_URL_MAX];
    enum bobbin_code code = BOBBIN_OK;
    if (options->credentials != NULL)
        code = credentials_read(options->credentials, &channel->arena, &channel->credentials, error);
    if (code == BOBBIN_OK && options->data != NULL)
        code = endpoint_in_directory(options->data, &channel->directory, local_url, error);
    if (code == BOBBIN_OK && connect_to(channel, options->url != NULL ? options->url : local_url, error) != BOBBIN_OK)
        code = error_prefix(error, "connect to %s", channel->name);
    if (code == BOBBIN_OK)
        *out = channel;
    else
        channel_close(channel);
    return code;
}

void channel_close(struct channel *channel)
{
    if (nng_socket_id(channel->socket) > 0)
        nng_close(channel->socket);
    nng_aio_free(channel->aio);
    if (channel->directory >= 0)
        close(channel->directory);
    arena_free(&channel->arena);
    free(channel);
}

static int run_until(void (*start)(nng_socket, nng_aio *), struct channel *channel, int64_t deadline_ms)
{
    int64_t left = deadline_ms - system_now_ms();
    if (left <= 0)
        return NNG_ETIMEDOUT;
    nng_aio_set_timeout(channel->aio, left < INT32_MAX ? (nng_duration)left : INT32_MAX);
    start(channel->socket, channel->aio);
    nng_aio_wait(channel->aio);
    return nng_aio_result(channel->aio);
}

/* The receive starts only after the send has finished: nng 1.5 can crash when it cancels both. */
static int send_and_receive(struct channel *channel, struct exchange *exchange, size_t size, int64_t deadline_ms)
{
    nng_msg *message;
    int rc = nng_msg_alloc(&message, size);
    if (rc != 0)
        return rc;
    rpc__request__pack(exchange->request, nng_msg_body(message));
    nng_aio_set_msg(channel->aio, message);
    rc = run_until(nng_send_aio, channel, deadline_ms);
    if (rc != 0) {
        nng_msg_free(message);
        return rc;
    }
    exchange->sends++;
    rc = run_until(nng_recv_aio, channel, deadline_ms);
    if (rc != 0)
        return rc;
    message = nng_aio_get_msg(channel->aio);
    bytes body = bytes_of(nng_msg_body(message), nng_msg_len(message));
    exchange->reply = arena_unpack(exchange->arena, &rpc__reply__descriptor, body);
    nng_msg_free(message);
    return exchange->reply == NULL ? NNG_EPROTO : 0;
}

static int exchange_until(struct channel *channel, struct exchange *exchange, size_t size, int64_t deadline_ms)
{
    struct timespec deadline = system_wall_time_at(deadline_ms);
    if (pthread_mutex_timedlock(&channel->turn, &deadline) != 0)
        return NNG_ETIMEDOUT;
    int rc;
    do
        rc = send_and_receive(channel, exchange, size, deadline_ms);
    while (rc == NNG_ECONNRESET);
    /* The peer may be gone without a word, so the next request connects afresh. */
    if (rc == NNG_ETIMEDOUT && exchange->sends > 0)
        nng_pipe_close((nng_pipe){channel->pipe});
    pthread_mutex_unlock(&channel->turn);
    return rc;
}

enum bobbin_code channel_call(struct channel *channel, struct exchange *exchange, struct bobbin_error *error)
{
    Rpc__Request *request = exchange->request;
    request->has_version = true;
    request->version = PROTOCOL_VERSION;
    request->secret = channel->credentials.secret;
    request->has_secret = request->secret.len > 0;
    size_t size = rpc__request__get_packed_size(request);
    exchange->sends = 0;
    if (size > BOBBIN_REQUEST_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "the request has %zu bytes, and the limit is %s", size,
                         SIZE_SHOWN(BOBBIN_REQUEST_MAX));

    bool hurried = exchange->deadline_ms != 0 && exchange->deadline_ms < channel->deadline_ms;
    unsigned allowed_ms = hurried ? exchange->deadline_ms : channel->deadline_ms;
    int rc = exchange_until(channel, exchange, size, system_now_ms() + allowed_ms);
    if (rc != 0)
        return error_set(error, BOBBIN_UNAVAILABLE, "no answer from %s within %u ms: %s", channel->name, allowed_ms,
                         nng_strerror(rc));
    if (exchange->reply->code == RPC__CODE__OK)
        return BOBBIN_OK;
    const char *message = exchange->reply->message;
    return error_set(error, (enum bobbin_code)exchange->reply->code, "%s", message == NULL ? "refused" : message);
}
