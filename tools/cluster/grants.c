/* The members' credentials, as a stopped store enters a cluster or leaves one. */
#include "rpc/server/grants.h"
#include "base/file.h"
#include "rpc/server/authority.h"
#include "tools/cluster/cluster.h"

/* Of one name, or with NULL all. */
static enum bobbin_code revoke_members(struct grants *grants, const char *name, struct bobbin_error *error)
{
    for (size_t i = grants->all->n_grants; i-- > 0;) {
        const Access__Grant *grant = grants->all->grants[i];
        if (grant->role == RPC__ROLE__MEMBER && (name == NULL || strcmp(grant->name, name) == 0) &&
            grants_revoke(grants, bytes_of_text(grant->name), error) != BOBBIN_OK)
            return error_code(error);
    }
    return BOBBIN_OK;
}

static enum bobbin_code issue_own_credentials(struct job *job, struct grants *grants, const char *name,
                                              struct bobbin_error *error)
{
    const char *directory = job->options.data;
    bytes secret = job_new_secret(job);
    char *file;
    if (revoke_members(grants, name, error) != BOBBIN_OK ||
        authority_issue_file(directory, RPC__ROLE__MEMBER, secret, &job->arena, &file, error) != BOBBIN_OK ||
        grants_add(grants, name, RPC__ROLE__MEMBER, secret, error) != BOBBIN_OK)
        return error_code(error);
    return file_replace(directory, STORE_MEMBER_FILE, bytes_of_text(file), error);
}

enum bobbin_code job_found_cluster(struct job *job, struct store *store, const Store__Member *self,
                                   struct bobbin_error *error)
{
    struct grants grants;
    enum bobbin_code code = grants_load(&grants, job->options.data, error);
    if (code == BOBBIN_OK)
        code = issue_own_credentials(job, &grants, self->name, error);
    if (code == BOBBIN_OK)
        code = founding_begin_cluster(store, self, arena_pack(&job->arena, &grants.all->base), error);
    grants_free(&grants);
    return code;
}

enum bobbin_code job_wind_up_member(struct job *job, struct store *store, struct bobbin_error *error)
{
    struct grants grants = {.directory = job->options.data};
    enum bobbin_code code = founding_apply_log(store, error);
    if (code == BOBBIN_OK)
        code = grants_replace(&grants, member_grants(store), error);
    if (code == BOBBIN_OK)
        code = revoke_members(&grants, NULL, error);
    grants_free(&grants);
    return code;
}
