#include "base/log.h"
#include "base/text.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

static void warn_if_frail(const Rpc__Members *members)
{
    size_t voters = 0;
    for (size_t i = 0; i < members->n_members; i++)
        voters += members->members[i]->voter;
    if (voters == 2)
        log_line(LOG_WARNING, "two members vote now, so the cluster stops if either does. Add a third");
}

enum bobbin_code command_cluster_remove(struct job *job, struct bobbin_error *error)
{
    Rpc__Members *members;
    const Rpc__Member *member;
    Rpc__Reply *reply;
    if (founding_check_support(error) != BOBBIN_OK)
        return error_code(error);
    if (members_fetch(job, &members, error) != BOBBIN_OK ||
        members_named(members, job->options.operands[0], &member, error) != BOBBIN_OK ||
        members_call(job, &(Rpc__Request){CALL(DISMISS, dismiss, member->id)}, &reply, error) != BOBBIN_OK)
        return error_prefix(error, "cannot remove the member");
    warn_if_frail(reply->members);
    log_line(LOG_WARNING,
             "the directory of %s still holds the records. Until its server learns of this, it also holds the key of "
             "the store's authority. "
             "If it is in the wrong hands, the cluster needs new keys, as cluster.md describes",
             NAME_SHOWN(member));
    if (job->options.json)
        output_json(JSON_OF_MEMBER(member));
    else
        printf("Removed %s and revoked its secret. Stop its server and delete its directory.\n", NAME_SHOWN(member));
    return BOBBIN_OK;
}
