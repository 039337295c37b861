/* Reaching the store: through its server if one runs, and otherwise through one of our own. */
#include "base/log.h"
#include "base/system.h"
#include "rpc/server/tls_engine.h"
#include "tools/commands.h"

#include <unistd.h>

enum { DEFAULT_PATIENCE_S = 10, RETRY_MICROSECONDS = 5000 };

enum bobbin_code connect_client(const struct bobbin_options *options, struct bobbin **out, struct bobbin_error *error)
{
    tls_engine_install();
    return bobbin_connect(options, out, error);
}

static enum bobbin_code connect_to(struct job *job, const char *data, const char *url, struct bobbin_error *error)
{
    struct bobbin_options options = {data, url, job->options.credentials, (unsigned)job->options.timeout * 1000};
    return connect_client(&options, &job->client, error);
}

int64_t job_deadline_ms(const struct job *job, int64_t default_s)
{
    return system_now_ms() + (job->options.timeout != 0 ? (int64_t)job->options.timeout : default_s) * 1000;
}

enum bobbin_code job_start_server(struct job *job, const struct server_options *options, struct bobbin_error *error)
{
    int64_t deadline_ms = job_deadline_ms(job, DEFAULT_PATIENCE_S);
    crash_explain(options->data);
    for (;;) {
        enum bobbin_code code = server_start(options, &job->own_server, error);
        if (code != BOBBIN_HELD)
            return code;
        struct bobbin_error refusal;
        code = connect_to(job, options->data, NULL, &refusal);
        if (code != BOBBIN_OK && code != BOBBIN_UNAVAILABLE)
            return (*error = refusal).code;
        if (code == BOBBIN_OK || system_now_ms() >= deadline_ms)
            return BOBBIN_HELD;
        usleep(RETRY_MICROSECONDS);
    }
}

static enum bobbin_code connect_by_directory(struct job *job, enum recovery recovery, struct bobbin_error *error)
{
    struct server_options options = {
        .data = job->options.data,
        .conf = job->options.conf,
        .in_process = true,
        .skip_recovery = recovery == WITHOUT_RECOVERY,
    };
    enum bobbin_code code = job_start_server(job, &options, error);
    if (code == BOBBIN_OK)
        return connect_to(job, NULL, server_url(job->own_server, 0), error);
    return job->client != NULL ? BOBBIN_OK : code;
}

enum bobbin_code job_connect(struct job *job, enum recovery recovery, struct bobbin_error *error)
{
    enum bobbin_code code = job->options.server != NULL ? connect_to(job, NULL, job->options.server, error)
                                                        : connect_by_directory(job, recovery, error);
    if (code == BOBBIN_OK && job->options.conf != NULL && job->own_server == NULL)
        log_line(LOG_WARNING, "--conf has no effect: the running server keeps its own configuration");
    return code;
}

enum bobbin_code job_finish(struct job *job, struct bobbin_error *error)
{
    bobbin_close(job->client);
    enum bobbin_code code = server_stop(job->own_server, error);
    arena_free(&job->arena);
    return code;
}
