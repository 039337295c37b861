#include "base/text.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

static enum bobbin_code choose_follower(const Rpc__Members *members, const Rpc__Member **out,
                                        struct bobbin_error *error)
{
    *out = NULL;
    for (size_t i = 0; i < members->n_members; i++) {
        const Rpc__Member *member = members->members[i];
        bool can_lead = member->voter && member->has_condition && member->condition == RPC__MEMBER__CONDITION__FIT;
        if (can_lead && member->id != members->leader && (*out == NULL || member->applied > (*out)->applied))
            *out = member;
    }
    return *out != NULL ? BOBBIN_OK
                        : error_set(error, BOBBIN_NOT_FOUND, "no follower is fit to lead. See `bobbin cluster`");
}

static enum bobbin_code choose(struct job *job, const Rpc__Member **out, struct bobbin_error *error)
{
    Rpc__Members *members;
    if (members_fetch(job, &members, error) != BOBBIN_OK)
        return error_code(error);
    const char *name = job->options.operands[0];
    return name != NULL ? members_named(members, name, out, error) : choose_follower(members, out, error);
}

enum bobbin_code command_cluster_lead(struct job *job, struct bobbin_error *error)
{
    const Rpc__Member *next;
    Rpc__Reply *reply;
    if (founding_check_support(error) != BOBBIN_OK)
        return error_code(error);
    if (choose(job, &next, error) != BOBBIN_OK ||
        members_call(job, &(Rpc__Request){CALL(HAND_OVER, hand_over, next->id)}, &reply, error) != BOBBIN_OK)
        return error_prefix(error, "cannot hand over");
    if (job->options.json)
        output_json(JSON_OF_MEMBER(next));
    else
        printf("%s leads.\n", NAME_SHOWN(next));
    return BOBBIN_OK;
}
