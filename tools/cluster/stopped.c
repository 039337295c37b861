/* What the commands share that work on a directory with no server. */
#include "base/system.h"
#include "rpc/endpoint.h"
#include "tools/cluster/cluster.h"

static enum bobbin_code with_store(struct job *job, bool of_member, stopped_work *work, const void *context,
                                   struct bobbin_error *error)
{
    struct store *store;
    struct bobbin_error closing;
    crash_explain(job->options.data);
    if (store_open(job->options.data, &store, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code =
        of_member && member_of(store) == NULL
            ? error_set(error, BOBBIN_UNSUPPORTED,
                        "the store in %s is a single server's. `bobbin cluster init` starts a cluster from it",
                        job->options.data)
            : work(job, store, context, error);
    if (store_close(store, &closing) != BOBBIN_OK && code == BOBBIN_OK)
        return (*error = closing).code;
    return code;
}

enum bobbin_code job_with_store(struct job *job, stopped_work *work, const void *context, struct bobbin_error *error)
{
    return with_store(job, false, work, context, error);
}

enum bobbin_code job_with_member(struct job *job, stopped_work *work, const void *context, struct bobbin_error *error)
{
    return with_store(job, true, work, context, error);
}

enum bobbin_code job_new_member(struct job *job, Store__Member *out, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    if (options->peer == NULL || options->url == NULL)
        return usage_error(job, error, "a member needs --peer HOST:PORT and --url tls+tcp://HOST:PORT");
    job->wrong_usage = endpoint_check_member(options->peer, options->url, error) != BOBBIN_OK;
    if (job->wrong_usage)
        return error_code(error);
    store__member__init(out);
    out->id = system_random();
    out->peer = (char *)options->peer;
    out->url = (char *)options->url;
    return BOBBIN_OK;
}
