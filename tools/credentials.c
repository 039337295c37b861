#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "records/message.h"
#include "rpc/server/grants.h"
#include "tools/commands.h"
#include "tools/shared/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

static enum bobbin_code ask(struct job *job, Rpc__Credentials *credentials, Rpc__Reply **reply,
                            struct bobbin_error *error)
{
    Rpc__Request request = {CALL(CREDENTIALS, credentials, credentials)};
    struct exchange exchange = {.request = &request, .arena = &job->arena};
    enum bobbin_code code = job->client != NULL ? BOBBIN_OK : job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = client_call(job->client, &exchange, error);
    *reply = exchange.reply;
    return code;
}

static enum bobbin_code list_grants(struct job *job, struct bobbin_error *error)
{
    Rpc__Reply *reply;
    enum bobbin_code code = ask(job, &(Rpc__Credentials)RPC__CREDENTIALS__INIT, &reply, error);
    if (code != BOBBIN_OK)
        return code;
    struct table table = {0};
    if (!job->options.json)
        table_add_pair(&table, "NAME", "ROLE");
    for (size_t i = 0; i < reply->n_grants; i++) {
        const Rpc__Grant *grant = reply->grants[i];
        if (job->options.json)
            output_json(
                json_pack("{so ss}", "name", output_json_text(grant->name), "role", grants_role_name(grant->role)));
        else
            table_add_pair(&table, arena_text(&job->arena, grant->name), grants_role_name(grant->role));
    }
    table_finish(&table);
    return BOBBIN_OK;
}

static enum bobbin_code revoke_grant(struct job *job, struct bobbin_error *error)
{
    bytes name = bytes_of_text(job->options.revoke);
    Rpc__Credentials request = RPC__CREDENTIALS__INIT;
    Rpc__Reply *reply;
    enum bobbin_code code = ask(job, &request, &reply, error);
    for (size_t i = 0; code == BOBBIN_OK && i < reply->n_grants; i++) {
        if (bytes_equal(reply->grants[i]->name, name))
            MESSAGE_SET(&request, revoke, name);
    }
    if (code == BOBBIN_OK && !request.has_revoke)
        return error_set(error, BOBBIN_NOT_FOUND, "no credentials are named %s. `bobbin credentials` lists them",
                         TEXT_SHOWN(name));
    if (code == BOBBIN_OK && (code = ask(job, &request, &reply, error)) == BOBBIN_OK)
        printf("Revoked %s.\n", TEXT_SHOWN(name));
    return code;
}

bytes job_new_secret(struct job *job)
{
    return bytes_of_text(arena_printf(&job->arena, "%016" PRIx64 "%016" PRIx64 "%016" PRIx64, system_random(),
                                      system_random(), system_random()));
}

/* We choose the secret, so that the request can be repeated. */
static enum bobbin_code fill_file(struct job *job, Rpc__Grant *grant, int fd, struct bobbin_error *error)
{
    Rpc__Credentials request = RPC__CREDENTIALS__INIT;
    request.issue = grant;
    MESSAGE_SET(&request, secret, job_new_secret(job));
    Rpc__Reply *reply;
    enum bobbin_code code = ask(job, &request, &reply, error);
    if (code == BOBBIN_OK && (!file_write_at(fd, bytes_of_text(reply->credentials_file), 0) || fsync(fd) != 0))
        return error_from_errno(error, "revoke %s and try again: write %s", TEXT_SHOWN(grant->name),
                                job->options.output);
    return code;
}

static enum bobbin_code issue_grant(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    if (options->role == NULL || options->output == NULL)
        return usage_error(job, error, "new credentials need --role and --output");
    Rpc__Grant grant = RPC__GRANT__INIT;
    MESSAGE_SET(&grant, name, bytes_of_text(options->name != NULL ? options->name : basename(options->output)));
    for (Rpc__Role role = RPC__ROLE__READER; role <= RPC__ROLE__MEMBER; role++) {
        if (strcasecmp(options->role, grants_role_name(role)) == 0)
            MESSAGE_SET(&grant, role, role);
    }
    if (!grant.has_role)
        return usage_error(job, error, "the role is reader, writer, admin or member, not \"%s\"", options->role);

    int fd = open(options->output, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST)
        return error_set(error, BOBBIN_FAILED, "%s already exists. Choose another --output", options->output);
    if (fd < 0)
        return error_from_errno(error, "create %s", options->output);
    enum bobbin_code code = fill_file(job, &grant, fd, error);
    close(fd);
    if (code != BOBBIN_OK)
        unlink(options->output);
    else
        printf("Wrote %s credentials named %s.\n", grants_role_name(grant.role), TEXT_SHOWN(grant.name));
    return code;
}

enum bobbin_code command_credentials(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    bool issuing = options->role != NULL || options->output != NULL || options->name != NULL;
    if (issuing && options->revoke != NULL)
        return usage_error(job, error, "either make credentials or revoke them");
    if (options->json && (issuing || options->revoke != NULL))
        return usage_error(job, error, "--json is for listing credentials");
    if (issuing)
        return issue_grant(job, error);
    return options->revoke != NULL ? revoke_grant(job, error) : list_grants(job, error);
}
