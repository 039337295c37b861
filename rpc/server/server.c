#include "rpc/server/server.h"

#include "base/log.h"
#include "base/system.h"
#include "rpc/http/http.h"
#include "rpc/server/gateway.h"
#include "rpc/server/inbox.h"
#include "rpc/server/listeners.h"
#include "rpc/server/service.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { IDLE_MS = 100, STUCK_MS = 2000 };

struct server {
    struct service *service;
    struct listeners listeners;
    struct inbox *inbox;
    struct gateway gateway;
    struct http *http; /* Or NULL. */
    const char *directory;
    bool in_process;
    int (*exit_status)(const struct bobbin_error *failure);
    pthread_t writer;
    _Atomic bool must_reload;
    _Atomic int64_t busy_since_ms; /* 0 while the writer waits for requests. */
};

static void send_reply(void *letter, const Rpc__Reply *reply)
{
    letter_answer(letter, &reply->base);
}

static void wake_writer(void *inbox)
{
    inbox_nudge(inbox);
}

static struct message message_of(const struct server *server, struct letter *letter)
{
    enum sender sender = server->in_process || letter_is_from_owner(letter) ? SENDER_OWNER : SENDER_STRANGER;
    return (struct message){letter_body(letter), sender, letter_arrival_us(letter), send_reply, letter, NULL};
}

static void *run_writer(void *context)
{
    struct server *server = context;
    struct letter *letters[INBOX_SIZE];
    struct message messages[INBOX_SIZE];
    struct bobbin_error error;
    for (size_t count; inbox_take(server->inbox, service_is_busy(server->service) ? 0 : IDLE_MS, letters, &count);
         server->busy_since_ms = 0) {
        server->busy_since_ms = system_now_ms();
        for (size_t i = 0; i < count; i++)
            messages[i] = message_of(server, letters[i]);
        if (atomic_exchange(&server->must_reload, false))
            service_reload(server->service);
        if (service_handle(server->service, messages, count, &error) != BOBBIN_OK ||
            (gateway_take(&server->gateway, messages) &&
             service_handle(server->service, messages, 1, &error) != BOBBIN_OK) ||
            service_tend(server->service, &error) != BOBBIN_OK) {
            log_line(LOG_ERROR, "stopping: %s", error.message);
            _exit(server->exit_status != NULL ? server->exit_status(&error) : 1);
        }
    }
    return NULL;
}

/* How long the writer has been at one turn, if that is too long; otherwise 0. */
static int64_t stuck_ms(const struct server *server)
{
    int64_t since_ms = server->busy_since_ms, busy_ms = system_now_ms() - since_ms;
    return since_ms != 0 && busy_ms >= STUCK_MS ? busy_ms : 0;
}

static enum bobbin_code post_question(void *context, struct question *question, struct bobbin_error *error)
{
    struct server *server = context;
    int64_t waited_ms = stuck_ms(server);
    if (waited_ms > 0)
        return error_set(error, BOBBIN_UNAVAILABLE, "the server has been busy for %d s", (int)(waited_ms / 1000));
    gateway_post(&server->gateway, question);
    return BOBBIN_OK;
}

static void await_answer(void *server, struct question *question)
{
    gateway_await(&((struct server *)server)->gateway, question);
}

/* The socket file goes before the store's lock, or it could be the next server's that is deleted. */
static enum bobbin_code free_server(struct server *server, struct bobbin_error *error)
{
    service_leave_cluster(server->service);
    inbox_close(server->inbox);
    listeners_close(&server->listeners);
    enum bobbin_code code = service_close(server->service, error);
    free(server);
    return code;
}

enum bobbin_code server_start(const struct server_options *options, struct server **out, struct bobbin_error *error)
{
    struct server *server = must(calloc(1, sizeof *server));
    server->directory = options->data;
    server->in_process = options->in_process;
    server->exit_status = options->exit_status;
    enum bobbin_code code = service_open(options, &server->service, error);
    if (code == BOBBIN_OK)
        code = listeners_open(&server->listeners, options, service_member_url(server->service), error);
    if (code == BOBBIN_OK)
        code = inbox_open(server->listeners.socket, &server->inbox, error);
    gateway_init(&server->gateway, server->inbox);
    if (code == BOBBIN_OK && !options->in_process)
        code = service_configure(server->service, options->store, error);
    if (code == BOBBIN_OK && !options->in_process)
        code = service_join_cluster(server->service, wake_writer, server->inbox, error);
    if (code == BOBBIN_OK && options->http.address != NULL)
        code = http_start(&options->http, options->data, (struct http_source){post_question, await_answer, server},
                          &server->http, error);
    if (code != BOBBIN_OK) {
        free_server(server, &(struct bobbin_error){0});
        return code;
    }
    for (size_t i = 0; i < server->listeners.count && !options->in_process; i++)
        service_add_listener(server->service, server_url(server, i));
    if (server->http != NULL)
        service_add_listener(server->service, http_url(server->http));
    server->writer = system_start_thread(run_writer, server);
    *out = server;
    return BOBBIN_OK;
}

enum bobbin_code server_stop(struct server *server, struct bobbin_error *error)
{
    if (server == NULL)
        return BOBBIN_OK;
    http_stop(server->http); /* Its visitors may be waiting for the writer. */
    inbox_interrupt(server->inbox);
    pthread_join(server->writer, NULL);
    return free_server(server, error);
}

void server_reload(struct server *server)
{
    server->must_reload = true;
}

void server_watch(const struct server *server)
{
    int64_t busy_ms = stuck_ms(server);
    if (busy_ms > 0)
        log_line(LOG_WARNING, "the disk of %s is slow: requests have waited %d s for it", server->directory,
                 (int)(busy_ms / 1000));
}

const char *server_url(const struct server *server, size_t index)
{
    return index < server->listeners.count ? server->listeners.each[index].url : NULL;
}
