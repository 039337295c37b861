/* The call that issues, revokes and lists credentials. */
#include "rpc/server/calls.h"

#include "base/log.h"
#include "base/text.h"
#include "rpc/server/authority.h"

#include <ctype.h>

enum { SECRET_MIN = 32, SECRET_MAX = 128 };

static bool is_secret(bytes secret)
{
    size_t length = 0;
    while (length < secret.len && isalnum(secret.data[length]))
        length++;
    return length == secret.len && length >= SECRET_MIN && length <= SECRET_MAX;
}

static enum bobbin_code issue(struct call *call, const Rpc__Grant *grant, bytes secret, struct bobbin_error *error)
{
    if (!grant->has_role || grant->role < RPC__ROLE__READER || grant->role > RPC__ROLE__MEMBER)
        return error_set(error, BOBBIN_MALFORMED, "new credentials need a role");
    if (!is_secret(secret))
        return error_set(error, BOBBIN_MALFORMED, "a secret has %d to %d letters and digits", SECRET_MIN, SECRET_MAX);
    const char *name = arena_text(call->arena, grant->name), *role = grants_role_name(grant->role);
    enum bobbin_code code = endpoint_check_name(grant->name, error);
    if (code == BOBBIN_OK)
        code = authority_issue_file(call->service->directory, grant->role, secret, call->arena,
                                    &call->reply.credentials_file, error);
    if (code == BOBBIN_OK)
        code = grants_add(&call->service->grants, name, grant->role, secret, error);
    if (code != BOBBIN_OK)
        return code;
    log_line(LOG_INFO, "issued credentials named %s with the role %s", name, role);
    return BOBBIN_OK;
}

enum bobbin_code call_credentials(struct call *call, struct bobbin_error *error)
{
    const Rpc__Credentials *request = call->request->credentials;
    struct grants *grants = &call->service->grants;
    enum bobbin_code code = BOBBIN_OK;
    if (request->issue != NULL && request->has_revoke)
        code = error_set(error, BOBBIN_MALFORMED, "a request may issue or revoke credentials, not both");
    else if (request->issue != NULL)
        code = issue(call, request->issue, request->secret, error);
    else if (request->has_revoke &&
             (code = members_check_revocation(call->service, request->revoke, error)) == BOBBIN_OK &&
             (code = grants_revoke(grants, request->revoke, error)) == BOBBIN_OK)
        log_line(LOG_INFO, "revoked the credentials named %s", TEXT_SHOWN(request->revoke));

    for (size_t i = 0; i < grants->all->n_grants; i++) {
        Rpc__Grant *grant = ARENA_NEW(call->arena, Rpc__Grant, RPC__GRANT__INIT);
        MESSAGE_SET(grant, name, bytes_of_text(grants->all->grants[i]->name));
        MESSAGE_SET(grant, role, grants->all->grants[i]->role);
        ARENA_APPEND(call->arena, call->reply.grants, call->reply.n_grants, grant);
    }
    return code;
}
