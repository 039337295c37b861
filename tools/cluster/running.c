/* Asking a running cluster about its members. */
#include "base/text.h"
#include "tools/cluster/cluster.h"

static bool is_whole(const Rpc__Members *members)
{
    for (size_t i = 0; members != NULL && i < members->n_members; i++) {
        const Rpc__Member *member = members->members[i];
        if (member->name == NULL || member->peer == NULL || member->url == NULL)
            return false;
    }
    return members != NULL;
}

enum bobbin_code members_call(struct job *job, Rpc__Request *request, Rpc__Reply **out, struct bobbin_error *error)
{
    struct exchange exchange = {.request = request, .arena = &job->arena};
    if (client_call(job->client, &exchange, error) != BOBBIN_OK)
        return error_code(error);
    *out = exchange.reply;
    return is_whole((*out)->members) ? BOBBIN_OK
                                     : error_set(error, BOBBIN_MALFORMED, "the server's answer is incomplete");
}

enum bobbin_code members_fetch(struct job *job, Rpc__Members **out, struct bobbin_error *error)
{
    Rpc__Reply *reply;
    if ((job->client == NULL && job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK) ||
        members_call(job, &(Rpc__Request){CALL(MEMBERS, members, EMPTY)}, &reply, error) != BOBBIN_OK)
        return error_code(error);
    *out = reply->members;
    return BOBBIN_OK;
}

enum bobbin_code members_if_any(struct job *job, Rpc__Members **out, struct bobbin_error *error)
{
    *out = NULL;
    enum bobbin_code code = job->own_server != NULL ? BOBBIN_OK : members_fetch(job, out, error);
    return code == BOBBIN_UNSUPPORTED ? BOBBIN_OK : code;
}

const Rpc__Member *members_with_id(const Rpc__Members *members, uint64_t id)
{
    for (size_t i = 0; i < members->n_members; i++) {
        if (members->members[i]->id == id)
            return members->members[i];
    }
    return NULL;
}

enum bobbin_code members_named(const Rpc__Members *members, const char *name, const Rpc__Member **out,
                               struct bobbin_error *error)
{
    for (size_t i = 0; i < members->n_members; i++) {
        *out = members->members[i];
        if (strcmp((*out)->name, name) == 0)
            return BOBBIN_OK;
    }
    return error_set(error, BOBBIN_NOT_FOUND, "no member is named %s. `bobbin cluster` lists them",
                     TEXT_SHOWN(bytes_of_text(name)));
}

const char *members_condition(const Rpc__Member *member)
{
    static const char *const words[] = {
        [RPC__MEMBER__CONDITION__FIT] = "fit",
        [RPC__MEMBER__CONDITION__COPYING] = "copying",
        [RPC__MEMBER__CONDITION__DAMAGED] = "damaged",
        [RPC__MEMBER__CONDITION__FULL] = "full",
        [RPC__MEMBER__CONDITION__UNREACHABLE] = "unreachable",
    };
    bool known = member->has_condition && member->condition > 0 && (size_t)member->condition < COUNT_OF(words);
    return known ? words[member->condition] : "unknown";
}
