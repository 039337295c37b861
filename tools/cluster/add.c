/* `cluster add` and `cluster replace`. All that can be checked here is checked before the cluster hears of the member.
 */
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "records/message.h"
#include "rpc/client/credentials.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

static enum bobbin_code prepare_join(struct job *job, const Store__Member *self, Rpc__Join *join,
                                     struct bobbin_error *error)
{
    Rpc__Members *members;
    const Rpc__Member *old;
    rpc__join__init(join);
    MESSAGE_SET(join, id, self->id);
    MESSAGE_SET(join, peer, bytes_of_text(self->peer));
    MESSAGE_SET(join, url, bytes_of_text(self->url));
    if (members_fetch(job, &members, error) != BOBBIN_OK)
        return error_code(error);
    if (job->options.operand_count == 0)
        return BOBBIN_OK;
    if (members_named(members, job->options.operands[0], &old, error) != BOBBIN_OK)
        return error_code(error);
    MESSAGE_SET(join, replaces, old->id);
    return BOBBIN_OK;
}

static enum bobbin_code install(struct draft *draft, Store__Member *self, const Rpc__Reply *reply, bytes credentials,
                                struct bobbin_error *error)
{
    const Rpc__Member *joined = members_with_id(reply->members, self->id);
    if (joined == NULL || reply->authority.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "the server's answer is incomplete");
    self->name = joined->name;
    if (draft_add_file(draft, STORE_AUTHORITY_FILE, reply->authority, error) != BOBBIN_OK ||
        draft_add_file(draft, STORE_MEMBER_FILE, credentials, error) != BOBBIN_OK ||
        founding_prepare_member(draft, reply->members->cluster, self, error) != BOBBIN_OK)
        return error_code(error);
    return draft_install(draft, error);
}

static enum bobbin_code join_cluster(struct job *job, struct draft *draft, Store__Member *self,
                                     struct bobbin_error *error)
{
    bytes credentials;
    Rpc__Join join;
    Rpc__Reply *reply;
    if (file_read(job->options.credentials, CREDENTIALS_MAX, &job->arena, &credentials, error) != BOBBIN_OK ||
        prepare_join(job, self, &join, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = members_call(job, &(Rpc__Request){CALL(JOIN, join, &join)}, &reply, error);
    if (code != BOBBIN_OK && code != BOBBIN_UNAVAILABLE)
        return code;
    if (code == BOBBIN_OK)
        code = install(draft, self, reply, credentials, error);
    if (code != BOBBIN_OK)
        log_line(LOG_WARNING, "the member may be half added. If `bobbin cluster` lists it, try again with `bobbin "
                              "cluster replace NAME`, or give it up with `bobbin cluster remove NAME`");
    return code;
}

enum bobbin_code command_cluster_add(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    Store__Member self;
    if (founding_check_support(error) != BOBBIN_OK || job_new_member(job, &self, error) != BOBBIN_OK)
        return error_code(error);
    if (options->credentials == NULL)
        return usage_error(job, error, "a new member needs --credentials, from `bobbin credentials --role member`");
    struct draft *draft = NULL;
    enum bobbin_code code =
        draft_open_new(options->data, options->journal == 0 ? STORE_JOURNAL_DEFAULT : options->journal, &draft, error);
    if (code == BOBBIN_OK)
        code = join_cluster(job, draft, &self, error);
    draft_close(draft);
    if (code != BOBBIN_OK)
        return error_prefix(error, "cannot add a member");
    if (options->json)
        output_json(JSON_OF_MEMBER(&self));
    else
        printf("Added %s. Once %s is served, it copies the records and then gets a vote.\n", NAME_SHOWN(&self),
               TEXT_SHOWN(bytes_of_text(options->data)));
    return BOBBIN_OK;
}
