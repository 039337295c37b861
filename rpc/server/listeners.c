#include "rpc/server/listeners.h"

#include "base/file.h"
#include "base/log.h"
#include "rpc/server/authority.h"
#include "rpc/server/tls_engine.h"

#include <nng/protocol/reqrep0/rep.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* nng sets no limit of its own. It reports the removal of a refused connection too. */
static void count_connection(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    struct listeners *listeners = context;
    int id = nng_listener_id(nng_pipe_listener(pipe));
    for (struct listener *listener = listeners->each; listener < listeners->each + COUNT_OF(listeners->each);
         listener++) {
        if (listener->id != id)
            continue;
        if (event == NNG_PIPE_EV_REM_POST)
            listener->connections--;
        else if (++listener->connections > listener->connections_max)
            nng_pipe_close(pipe);
    }
}

static enum bobbin_code check_nng(int rc, struct bobbin_error *error)
{
    return rc == 0 ? BOBBIN_OK : error_set(error, BOBBIN_FAILED, "%s", nng_strerror(rc));
}

/* nng's own words say little here: "Try again" means that the resolver gave no answer. */
static enum bobbin_code check_address(int rc, enum transport transport, struct bobbin_error *error)
{
    if (rc == NNG_EADDRINUSE)
        return error_set(error, BOBBIN_FAILED, "the address is in use. Stop what listens there, or choose another");
    if ((rc == NNG_EAGAIN || rc == NNG_EADDRINVAL) && transport != TRANSPORT_IPC)
        return error_set(error, BOBBIN_FAILED, "the host %s. Give one of this machine's names or addresses",
                         rc == NNG_EAGAIN ? "could not be looked up" : "is unknown, or is another machine");
    if (rc == NNG_ENOENT)
        return error_set(error, BOBBIN_FAILED, "its directory is missing. Make that first");
    if (rc == NNG_EPERM)
        return error_set(error, BOBBIN_FAILED, "permission denied. Choose %s",
                         transport == TRANSPORT_IPC ? "a directory that this user may write to"
                                                    : "a port from 1024 up");
    return check_nng(rc, error);
}

/* nng would delete any file that is in the way, not only a stale socket. */
static enum bobbin_code prepare_ipc(nng_listener listener, const char *url, int mode, struct bobbin_error *error)
{
    struct stat file;
    if (lstat(url + strlen("ipc://"), &file) == 0 && !S_ISSOCK(file.st_mode))
        return error_set(error, BOBBIN_FAILED, "a file that is not a socket is in the way. Choose another path");
    return check_nng(nng_listener_set_int(listener, NNG_OPT_IPC_PERMISSIONS, mode), error);
}

static enum bobbin_code prepare_tls(nng_listener listener, const char *data, struct bobbin_error *error)
{
    struct arena arena = {0};
    struct identity identity;
    nng_tls_config *config;
    tls_engine_install();
    enum bobbin_code code = authority_issue(data, BEARER_SERVER, &arena, &identity, error);
    if (code == BOBBIN_OK)
        code = endpoint_tls(identity, true, &config, error);
    if (code == BOBBIN_OK) {
        code = check_nng(nng_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, config), error);
        nng_tls_config_free(config);
    }
    arena_free(&arena);
    return code;
}

/* With the port that the system chose, if the URL left that to it. */
static char *bound_url(struct listeners *listeners, nng_listener listener, const char *url)
{
    int port;
    if (nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port) != 0)
        return arena_printf(&listeners->arena, "%s", url);
    return arena_printf(&listeners->arena, "%.*s:%d", (int)(strrchr(url, ':') - url), url, port);
}

/* Half of the descriptors are left for the store and the other listeners. */
static int connections_allowed(enum transport transport)
{
    struct rlimit files;
    if (transport != TRANSPORT_TLS || getrlimit(RLIMIT_NOFILE, &files) != 0)
        return CONNECTIONS_MAX;
    return (int)MIN(TLS_CONNECTIONS_MAX, files.rlim_cur / 2);
}

static enum bobbin_code listen_on(struct listeners *listeners, const char *url, const char *shown, const char *data,
                                  struct bobbin_error *error)
{
    enum transport transport;
    enum bobbin_code code = endpoint_check(url, &transport, error);
    if (code != BOBBIN_OK)
        return code;
    nng_listener listener;
    code = check_address(nng_listener_create(&listener, listeners->socket, url), transport, error);
    if (code == BOBBIN_OK && transport == TRANSPORT_IPC)
        code = prepare_ipc(listener, url, listeners->count == 0 ? 0600 : 0660, error);
    if (code == BOBBIN_OK && transport == TRANSPORT_TLS)
        code = prepare_tls(listener, data, error);
    if (code == BOBBIN_OK) {
        listeners->each[listeners->count].connections_max = connections_allowed(transport);
        listeners->each[listeners->count].id = nng_listener_id(listener);
        code = check_address(nng_listener_start(listener, 0), transport, error);
    }
    if (code != BOBBIN_OK)
        return error_prefix(error, "listen on %s", shown);
    listeners->each[listeners->count].url = bound_url(listeners, listener, shown);
    log_line(LOG_INFO, "listening on %s", listeners->each[listeners->count++].url);
    return BOBBIN_OK;
}

/* We hold the store, so its socket is stale. nng finds that out by connecting, and cannot if root left it there. */
static void remove_stale_socket(const char *path)
{
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISSOCK(file.st_mode))
        unlink(path);
}

static enum bobbin_code listen_locally(struct listeners *listeners, const struct server_options *options,
                                       struct bobbin_error *error)
{
    if (options->in_process) {
        const char *url = arena_printf(&listeners->arena, "inproc://bobbin-%d", nng_socket_id(listeners->socket));
        return listen_on(listeners, url, url, options->data, error);
    }
    remove_stale_socket(PATH_IN(options->data, ENDPOINT_SOCKET_FILE));
    char url[ENDPOINT_URL_MAX];
    const char *shown = arena_printf(&listeners->arena, "ipc://%s/" ENDPOINT_SOCKET_FILE, options->data);
    enum bobbin_code code = endpoint_in_directory(options->data, &listeners->directory, url, error);
    return code == BOBBIN_OK ? listen_on(listeners, url, shown, options->data, error) : code;
}

enum bobbin_code listeners_open(struct listeners *listeners, const struct server_options *options,
                                const char *member_url, struct bobbin_error *error)
{
    *listeners = (struct listeners){.directory = -1};
    if (check_nng(nng_rep0_open(&listeners->socket), error) != BOBBIN_OK)
        return error_prefix(error, "open a socket");
    nng_socket_set_size(listeners->socket, NNG_OPT_RECVMAXSZ, ENDPOINT_MESSAGE_MAX);
    nng_socket_set_bool(listeners->socket, NNG_OPT_TCP_KEEPALIVE, true);
    nng_pipe_notify(listeners->socket, NNG_PIPE_EV_ADD_PRE, count_connection, listeners);
    nng_pipe_notify(listeners->socket, NNG_PIPE_EV_REM_POST, count_connection, listeners);

    enum bobbin_code code = listen_locally(listeners, options, error);
    for (size_t i = 0; i < SERVER_LISTENERS_MAX && options->listen[i] != NULL && code == BOBBIN_OK; i++) {
        if (member_url == NULL || strcmp(options->listen[i], member_url) != 0)
            code = listen_on(listeners, options->listen[i], options->listen[i], options->data, error);
    }
    if (code == BOBBIN_OK && member_url != NULL && !options->in_process)
        code = listen_on(listeners, member_url, member_url, options->data, error);
    return code;
}

void listeners_close(struct listeners *listeners)
{
    if (nng_socket_id(listeners->socket) <= 0)
        return;
    nng_close(listeners->socket);
    if (listeners->directory >= 0)
        close(listeners->directory);
    arena_free(&listeners->arena);
}
