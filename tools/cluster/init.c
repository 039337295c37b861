/* `cluster init`. The store's one commit comes last, so an interruption leaves a single server with a spare grant. */
#include "base/file.h"
#include "base/text.h"
#include "rpc/server/authority.h"
#include "rpc/server/calls.h"
#include "tools/cluster/cluster.h"
#include "tools/output.h"

static enum bobbin_code free_name(struct grants *grants, const char *name, struct bobbin_error *error)
{
    for (size_t i = 0; i < grants->all->n_grants; i++) {
        const Access__Grant *grant = grants->all->grants[i];
        if (grant->role == RPC__ROLE__MEMBER && strcmp(grant->name, name) == 0)
            return grants_revoke(grants, bytes_of_text(name), error);
    }
    return BOBBIN_OK;
}

static enum bobbin_code issue_own_credentials(struct job *job, struct grants *grants, struct bobbin_error *error)
{
    const char *directory = job->options.data, *name = job->options.name;
    bytes secret = job_new_secret(job);
    char *file;
    if (free_name(grants, name, error) != BOBBIN_OK ||
        authority_issue_file(directory, RPC__ROLE__MEMBER, secret, &job->arena, &file, error) != BOBBIN_OK ||
        grants_add(grants, name, RPC__ROLE__MEMBER, secret, error) != BOBBIN_OK)
        return error_code(error);
    return file_replace(directory, STORE_MEMBER_FILE, bytes_of_text(file), error);
}

static enum bobbin_code found(struct job *job, struct store *store, const Store__Member *self,
                              struct bobbin_error *error)
{
    struct grants grants;
    enum bobbin_code code = grants_load(&grants, job->options.data, error);
    if (code == BOBBIN_OK)
        code = issue_own_credentials(job, &grants, error);
    if (code == BOBBIN_OK)
        code = founding_begin_cluster(store, self, arena_pack(&job->arena, &grants.all->base), error);
    grants_free(&grants);
    return code;
}

/* A repeat is no error, since an interruption may have hidden the success. */
static enum bobbin_code check_repeat(struct job *job, struct store *store, const Store__Member *wanted,
                                     struct bobbin_error *error)
{
    const Store__Membership *membership = member_of(store);
    const Store__Member *self = membership->self;
    struct log_end end;
    if (founding_inspect(store, &job->arena, &end, error) != BOBBIN_OK)
        return error_code(error);
    if (!membership->leaving && end.roster->n_members == 1 && strcmp(self->name, wanted->name) == 0 &&
        strcmp(self->peer, wanted->peer) == 0 && strcmp(self->url, wanted->url) == 0)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_MALFORMED, "%s is the member %s of a cluster already. `bobbin cluster` shows it",
                     job->options.data, NAME_SHOWN(self));
}

static enum bobbin_code initialise(struct job *job, struct store *store, const void *self, struct bobbin_error *error)
{
    if ((member_of(store) == NULL ? found : check_repeat)(job, store, self, error) != BOBBIN_OK)
        return error_code(error);
    if (job->options.json)
        output_json(JSON_OF_MEMBER(member_of(store)->self));
    else
        printf("%s is the only member of a new cluster. Serve it, and then add the others with `bobbin cluster add`.\n",
               NAME_SHOWN(member_of(store)->self));
    return BOBBIN_OK;
}

enum bobbin_code command_cluster_init(struct job *job, struct bobbin_error *error)
{
    Store__Member self;
    if (founding_check_support(error) != BOBBIN_OK || job_new_member(job, &self, error) != BOBBIN_OK)
        return error_code(error);
    if (job->options.name == NULL)
        return usage_error(job, error, "the first member needs a --name");
    job->wrong_usage = call_check_name(bytes_of_text(job->options.name), error) != BOBBIN_OK;
    if (job->wrong_usage)
        return error_code(error);
    self.name = (char *)job->options.name;
    self.voter = true;
    if (job_with_store(job, initialise, &self, error) != BOBBIN_OK)
        return error_prefix(error, "cannot start a cluster");
    return BOBBIN_OK;
}
