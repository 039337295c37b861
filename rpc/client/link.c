#include "rpc/client/link.h"

#include "base/system.h"

#include <nng/protocol/reqrep0/req.h>
#include <stdlib.h>

enum { RECONNECT_MIN_MS = 10, RECONNECT_MAX_MS = 200, STALE_DIAL_MS = 3000 };

struct link {
    char *url;
    enum transport transport;
    struct credentials credentials;
    nng_socket socket; /* Its own, since a socket spreads requests over all its connections. */
    nng_dialer dialer;
    nng_aio *sending, *receiving;
    int64_t sent_ms;
    pthread_t dial_thread;
    bool has_dial_thread;

    pthread_mutex_t mutex; /* For the rest, which other threads set. Never held in a call to nng. */
    pthread_cond_t changed;
    bool dialed, connected, received;
    int dial_result;
    nng_pipe pipe;
    int64_t dialing_since_ms; /* 0 before the first dial. */
};

static void announce_and_unlock(struct link *link)
{
    pthread_mutex_unlock(&link->mutex);
    pthread_cond_signal(&link->changed);
}

static bool await(struct link *link, const bool *flag, int64_t until_ms)
{
    pthread_mutex_lock(&link->mutex);
    while (!*flag && system_wait_until(&link->changed, &link->mutex, until_ms))
        continue;
    bool is_set = *flag;
    pthread_mutex_unlock(&link->mutex);
    return is_set;
}

static void note_pipe(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    struct link *link = context;
    pthread_mutex_lock(&link->mutex);
    if (event == NNG_PIPE_EV_ADD_POST)
        link->pipe = pipe;
    if (link->pipe.id == pipe.id) {
        link->connected = event == NNG_PIPE_EV_ADD_POST;
        link->dialing_since_ms = system_now_ms();
    }
    announce_and_unlock(link);
}

static void note_received(void *context)
{
    struct link *link = context;
    pthread_mutex_lock(&link->mutex);
    link->received = true;
    announce_and_unlock(link);
}

static int open_socket(struct link *link)
{
    int rc = nng_aio_alloc(&link->sending, NULL, NULL);
    if (rc == 0)
        rc = nng_aio_alloc(&link->receiving, note_received, link);
    if (rc == 0)
        rc = nng_req0_open(&link->socket);
    if (rc != 0)
        return rc;
    /* We repeat requests ourselves, since we must know whether one went out twice. */
    nng_socket_set_ms(link->socket, NNG_OPT_REQ_RESENDTIME, NNG_DURATION_INFINITE);
    nng_socket_set_ms(link->socket, NNG_OPT_RECONNMINT, RECONNECT_MIN_MS);
    nng_socket_set_ms(link->socket, NNG_OPT_RECONNMAXT, RECONNECT_MAX_MS);
    nng_socket_set_size(link->socket, NNG_OPT_RECVMAXSZ, ENDPOINT_MESSAGE_MAX);
    nng_socket_set_bool(link->socket, NNG_OPT_TCP_KEEPALIVE, true);
    nng_pipe_notify(link->socket, NNG_PIPE_EV_ADD_POST, note_pipe, link);
    return nng_pipe_notify(link->socket, NNG_PIPE_EV_REM_POST, note_pipe, link);
}

static enum bobbin_code use_tls(struct link *link, struct bobbin_error *error)
{
    struct identity identity = link->credentials.identity;
    if (link->credentials.secret.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "TLS needs credentials. Give a file from `bobbin credentials`");
    if (identity.authority == NULL || identity.certificate == NULL || identity.key == NULL)
        return error_set(error, BOBBIN_MALFORMED, "TLS needs a whole file from `bobbin credentials`");
    nng_tls_config *config;
    enum bobbin_code code = endpoint_tls(identity, false, &config, error);
    if (code != BOBBIN_OK)
        return code;
    int rc = nng_dialer_set_ptr(link->dialer, NNG_OPT_TLS_CONFIG, config);
    nng_tls_config_free(config);
    return rc == 0 ? BOBBIN_OK : error_set(error, BOBBIN_FAILED, "set up TLS: %s", nng_strerror(rc));
}

static enum bobbin_code create_dialer(struct link *link, struct bobbin_error *error)
{
    int rc = nng_dialer_create(&link->dialer, link->socket, link->url);
    if (rc != 0)
        return error_set(error, BOBBIN_MALFORMED, "%s", nng_strerror(rc));
    return link->transport == TRANSPORT_TLS ? use_tls(link, error) : BOBBIN_OK;
}

enum bobbin_code link_open(const char *url, struct credentials credentials, struct link **out,
                           struct bobbin_error *error)
{
    enum transport transport;
    enum bobbin_code code = endpoint_check(url, &transport, error);
    if (code != BOBBIN_OK)
        return code;
    struct link *link = must(malloc(sizeof *link));
    *link = (struct link){
        .url = must(strdup(url)),
        .transport = transport,
        .credentials = credentials,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int rc = open_socket(link);
    code = rc == 0 ? create_dialer(link, error) : error_set(error, BOBBIN_FAILED, "%s", nng_strerror(rc));
    if (code == BOBBIN_OK)
        *out = link;
    else
        link_close(link);
    return code;
}

static void end_first_dial(struct link *link)
{
    if (!link->has_dial_thread)
        return;
    if (!await(link, &link->dialed, 0))
        nng_dialer_close(link->dialer);
    pthread_join(link->dial_thread, NULL);
    link->has_dial_thread = false;
}

void link_close(struct link *link)
{
    end_first_dial(link);
    if (nng_socket_id(link->socket) > 0)
        nng_close(link->socket);
    nng_aio_free(link->sending);
    nng_aio_free(link->receiving);
    free(link->url);
    free(link);
}

const char *link_url(const struct link *link)
{
    return link->url;
}

static void *dial_blocking(void *context)
{
    struct link *link = context;
    int rc = nng_dialer_start(link->dialer, 0);
    pthread_mutex_lock(&link->mutex);
    link->dial_result = rc;
    link->dialed = true;
    announce_and_unlock(link);
    return NULL;
}

/* Only a blocking dial tells why it failed, and it has no timeout, so it gets a thread. */
void link_dial(struct link *link)
{
    link->dial_thread = system_start_thread(dial_blocking, link);
    link->has_dial_thread = true;
}

static void explain_dial(const struct link *link, int rc, struct bobbin_error *error)
{
    const char *cause = nng_strerror(rc);
    if (rc == NNG_EPEERAUTH || rc == NNG_ECRYPTO)
        error_format(
            error, BOBBIN_DENIED,
            "the TLS handshake failed (%s). Are these this store's credentials, and is that its tls+tcp:// port?",
            cause);
    else if (rc == NNG_EPERM)
        error_format(error, BOBBIN_DENIED, "%s. Run as the server's user", cause);
    else if ((rc == NNG_EAGAIN || rc == NNG_EADDRINVAL) && link->transport != TRANSPORT_IPC)
        error_format(error, BOBBIN_UNAVAILABLE, "the host could not be looked up. Check its name, or give its address");
    else if (rc == NNG_ECONNSHUT && link->transport == TRANSPORT_TCP)
        error_format(error, BOBBIN_UNAVAILABLE, "%s. Does that port want tls+tcp://?", cause);
    else
        error_format(error, BOBBIN_UNAVAILABLE, "%s. Is `bobbin serve` listening there?", cause);
}

bool link_await_dial(struct link *link, int64_t until_ms, struct bobbin_error *outcome)
{
    bool ended = await(link, &link->dialed, until_ms);
    int rc = ended ? link->dial_result : NNG_ETIMEDOUT;
    *outcome = (struct bobbin_error){0};
    if (rc != 0)
        explain_dial(link, rc, outcome);
    return ended;
}

/* The kernel waits ever longer between tries at a host that is gone, and nng 1.5 stops dialing for good if a server
 * dies during the greeting. Closing a dialer has its own races, so it is kept for this. */
void link_revive(struct link *link)
{
    int64_t now_ms = system_now_ms();
    pthread_mutex_lock(&link->mutex);
    bool is_stale = !link->connected && link->dialing_since_ms != 0 && now_ms - link->dialing_since_ms > STALE_DIAL_MS;
    if (is_stale || link->dialing_since_ms == 0)
        link->dialing_since_ms = now_ms;
    pthread_mutex_unlock(&link->mutex);
    if (!is_stale)
        return;
    end_first_dial(link);
    nng_dialer_close(link->dialer);
    if (create_dialer(link, &(struct bobbin_error){0}) != BOBBIN_OK)
        nng_dialer_close(link->dialer);
}

size_t link_stamp(const struct link *link, Rpc__Request *request)
{
    request->has_version = true;
    request->version = PROTOCOL_VERSION;
    request->secret = link->credentials.secret;
    request->has_secret = request->secret.len > 0;
    return rpc__request__get_packed_size(request);
}

static bool await_connection(struct link *link, int64_t until_ms)
{
    if (await(link, &link->connected, 0))
        return true;
    nng_dialer_start(link->dialer, NNG_FLAG_NONBLOCK); /* Does nothing if it has been started. */
    return await(link, &link->connected, until_ms);
}

/* The receive starts only after the send has finished: nng 1.5 can crash when it cancels both. */
bool link_send(struct link *link, Rpc__Request *request, int64_t until_ms)
{
    if (!await_connection(link, until_ms))
        return false;
    nng_msg *message = NULL;
    nng_msg_alloc(&message, link_stamp(link, request));
    rpc__request__pack(request, nng_msg_body(must(message)));
    int64_t now_ms = system_now_ms(), left_ms = until_ms > now_ms ? until_ms - now_ms : 1;
    nng_aio_set_timeout(link->sending, left_ms < INT32_MAX ? (nng_duration)left_ms : INT32_MAX);
    nng_aio_set_msg(link->sending, message);
    nng_send_aio(link->socket, link->sending);
    nng_aio_wait(link->sending);
    if (nng_aio_result(link->sending) != 0) {
        nng_msg_free(message);
        return false;
    }
    link->sent_ms = now_ms;
    link->received = false;
    nng_recv_aio(link->socket, link->receiving);
    return true;
}

int link_receive(struct link *link, int64_t until_ms, struct arena *arena, Rpc__Reply **out)
{
    if (!await(link, &link->received, until_ms))
        return NNG_ETIMEDOUT;
    link->sent_ms = 0;
    int rc = nng_aio_result(link->receiving);
    if (rc != 0)
        return rc;
    nng_msg *message = nng_aio_get_msg(link->receiving);
    *out = arena_unpack(arena, &rpc__reply__descriptor, bytes_of(nng_msg_body(message), nng_msg_len(message)));
    nng_msg_free(message);
    return *out == NULL ? NNG_EPROTO : 0;
}

int64_t link_sent_ms(const struct link *link)
{
    return link->sent_ms;
}

void link_abandon(struct link *link)
{
    if (link->sent_ms == 0)
        return;
    link->sent_ms = 0;
    nng_aio_cancel(link->receiving);
    nng_aio_wait(link->receiving);
    if (nng_aio_result(link->receiving) == 0) {
        nng_msg_free(nng_aio_get_msg(link->receiving));
        return;
    }
    /* The peer may be gone without a word, so the next request connects afresh. */
    pthread_mutex_lock(&link->mutex);
    nng_pipe pipe = link->pipe;
    link->connected = false;
    link->dialing_since_ms = system_now_ms();
    pthread_mutex_unlock(&link->mutex);
    nng_pipe_close(pipe);
}
