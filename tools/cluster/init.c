/* `cluster init`. The store's one commit comes last, so an interruption leaves a single server with a spare grant. */
#include "base/text.h"
#include "rpc/endpoint.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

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
    if ((member_of(store) == NULL ? job_found_cluster : check_repeat)(job, store, self, error) != BOBBIN_OK)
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
    job->wrong_usage = endpoint_check_name(bytes_of_text(job->options.name), error) != BOBBIN_OK;
    if (job->wrong_usage)
        return error_code(error);
    self.name = (char *)job->options.name;
    self.voter = true;
    if (job_with_store(job, initialise, &self, error) != BOBBIN_OK)
        return error_prefix(error, "cannot start a cluster");
    return BOBBIN_OK;
}
