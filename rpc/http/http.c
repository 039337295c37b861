#include "rpc/http/http.h"

#include "base/log.h"
#include "rpc/http/answer.h"
#include "rpc/http/door.h"

#include <stdio.h>
#include <stdlib.h>

enum { CONNECTIONS_MAX = 128, CONNECTIONS_FROM_ONE_HOST = 32, SILENCE_S = 30 };

struct http {
    struct MHD_Daemon *daemon;
    struct door door;
    struct http_source source;
    struct arena arena;
    _Atomic bool has_started, is_stopping;
    struct bobbin_error refusal; /* To start. */
};

/* It is called for the headers, and again at the request's end. An answer in between closes the connection. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, // NOLINT(readability-non-const-parameter)
                                  void **slot)
{
    (void)version, (void)upload, (void)upload_size;
    struct http *http = context;
    if (*slot == NULL) {
        struct visit *visit = *slot = must(malloc(sizeof *visit));
        *visit = (struct visit){.connection = connection, .source = http->source, .is_stopping = &http->is_stopping};
        if (!answer_is_due_at_once(visit, method))
            return MHD_YES;
    }
    return answer_visit(*slot, method, path, http->door.is_guarded);
}

static void on_end(void *context, struct MHD_Connection *connection, void **slot, enum MHD_RequestTerminationCode why)
{
    (void)context, (void)connection, (void)why;
    struct visit *visit = *slot;
    if (visit != NULL)
        visit_close(visit);
    free(visit);
    *slot = NULL;
}

/* Once it runs, libmicrohttpd speaks only of clients' faults, with which a stranger could fill the log. */
__attribute__((format(printf, 2, 0))) static void on_message(void *context, const char *format, va_list args)
{
    struct http *http = context;
    char *message = http->refusal.message;
    if (http->has_started || message[0] != '\0')
        return;
    vsnprintf(message, sizeof http->refusal.message, format, args);
    message[strcspn(message, "\n")] = '\0';
}

static struct MHD_Daemon *start_daemon(struct http *http)
{
    const struct door *door = &http->door;
    struct MHD_OptionItem guarded[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (char *)door->identity.certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (char *)door->identity.key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_FROM_ONE_HOST, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ERROR_LOG | MHD_USE_ITC;
    return MHD_start_daemon(flags | (door->is_guarded ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request, http,
                            MHD_OPTION_EXTERNAL_LOGGER, on_message, http, MHD_OPTION_LISTEN_SOCKET, door->socket,
                            MHD_OPTION_NOTIFY_COMPLETED, on_end, NULL, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
                            MHD_OPTION_CONNECTION_TIMEOUT, SILENCE_S, MHD_OPTION_ARRAY,
                            door->is_guarded ? guarded : &guarded[COUNT_OF(guarded) - 1], MHD_OPTION_END);
}

enum bobbin_code http_start(const struct http_options *options, const char *data, struct http_source source,
                            struct http **out, struct bobbin_error *error)
{
    struct http *http = must(calloc(1, sizeof *http));
    http->source = source;
    enum bobbin_code code = door_open(options, data, &http->arena, &http->door, error);
    if (code == BOBBIN_OK && (http->daemon = start_daemon(http)) == NULL)
        code = error_set(error, BOBBIN_FAILED, "%s", http->refusal.message);
    if (code != BOBBIN_OK) {
        http_stop(http);
        return error_prefix(error, "serve HTTP on %s", options->address);
    }
    http->has_started = true;
    log_line(LOG_INFO, "listening on %s", http->door.url);
    *out = http;
    return BOBBIN_OK;
}

void http_stop(struct http *http)
{
    if (http == NULL)
        return;
    http->is_stopping = true;
    if (http->daemon != NULL)
        MHD_stop_daemon(http->daemon);
    arena_free(&http->arena);
    free(http);
}

const char *http_url(const struct http *http)
{
    return http->door.url;
}
