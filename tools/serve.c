#include "base/log.h"
#include "tools/commands.h"
#include "tools/shared/supervisor.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* nng can deadlock while closing. Being killed loses nothing. */
enum { STOP_DEADLINE_S = 60 };

enum { HEAPS = 2, LARGE_BLOCK = 4 << 20 };

static void allow_many_connections(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

/* Left alone, malloc gives each of nng's threads a heap, and each heap keeps as much as the largest request needed. */
static void keep_little_free_memory(void)
{
    mallopt(M_ARENA_MAX, HEAPS);
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK);
}

static int await_stop(struct server *server, const sigset_t *awaited)
{
    for (;;) {
        int received = sigtimedwait(awaited, NULL, &(struct timespec){.tv_sec = 1});
        if (received == SIGHUP)
            server_reload(server);
        else if (received < 0)
            server_watch(server);
        else
            return received;
    }
}

enum bobbin_code command_serve(struct job *job, struct bobbin_error *error)
{
    const struct options *given = &job->options;
    struct server_options options = {
        .data = given->data,
        .conf = given->conf,
        .http = {given->http, given->http_certificate, given->http_key},
        .store = {.quota_bytes = given->quota, .reserve_bytes = given->reserve, .history_ms = given->keep_history},
        .lease_ms = (unsigned)given->lease * 1000,
        .exit_status = supervisor_failed_running,
    };
    memcpy(options.listen, given->listen, sizeof options.listen);

    /* Before any thread starts, so that only the wait below sees them. */
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    signal(SIGPIPE, SIG_IGN);
    allow_many_connections();
    keep_little_free_memory();
    log_as_server();

    enum bobbin_code code = job_start_server(job, &options, error);
    if (job->client != NULL)
        code =
            error_set(error, BOBBIN_HELD,
                      "the store in %s is in use: another server is serving it. `bobbin status` shows where it listens",
                      given->data);
    if (code != BOBBIN_OK) {
        job->failure_status = supervisor_failed_starting(error);
        return code;
    }
    supervisor_ready(given->data);
    log_line(LOG_INFO, "ready: bobbin " BOBBIN_VERSION " is serving %s", given->data);

    log_line(LOG_INFO, "stopping on SIG%s", sigabbrev_np(await_stop(job->own_server, &awaited)));
    supervisor_stopping();
    alarm(STOP_DEADLINE_S);
    return BOBBIN_OK;
}
