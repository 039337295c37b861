/* What being a member of a cluster adds to the service: it follows the log, and answers only while it reigns. */
#include "rpc/server/calls.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "rpc/client/credentials.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

enum bobbin_code reign_open(struct service *service, struct alert alert, struct bobbin_error *error)
{
    const char *path = PATH_IN(service->directory, STORE_MEMBER_FILE);
    struct credentials own;
    if (member_of(service->store)->leaving)
        return error_set(error, BOBBIN_FAILED,
                         "`bobbin cluster recover` or `dissolve` was interrupted in %s. Run it again",
                         service->directory);
    if (credentials_read(path, &service->arena, &own, error) != BOBBIN_OK)
        return error_code(error);
    if (own.identity.authority == NULL || own.identity.certificate == NULL || own.identity.key == NULL)
        return error_set(error, BOBBIN_DAMAGED, "%s is incomplete. Copy the member's credentials there again", path);
    return replica_open(service->store, own.identity, alert, &service->replica, error);
}

void reign_close(struct service *service)
{
    copier_stop(service);
    replica_close(service->replica);
    service->replica = NULL;
}

enum bobbin_code reign_write(struct service *service, Store__Entry **entries, size_t count,
                             struct store_answer *answers, struct bobbin_error *error)
{
    for (size_t i = 0; i < count; i++)
        history_stamp(service->store, entries[i], term_now_ms(service));
    if (service->replica == NULL)
        return store_write(service->store, entries, count, answers, error);
    struct bobbin_error outcome;
    enum bobbin_code code = replica_write(service->replica, entries, count, answers, &outcome);
    service->is_confirmed = code == BOBBIN_OK;
    for (size_t i = 0; i < count && code != BOBBIN_OK; i++)
        answers[i] = (struct store_answer){.result = outcome};
    return store_fault(service->store, error);
}

enum bobbin_code reign_write_own(struct service *service, Store__Entry *entry, struct bobbin_error *error)
{
    struct store_answer answer;
    if (reign_write(service, &entry, 1, &answer, error) != BOBBIN_OK)
        return error_code(error);
    return (*error = answer.result).code;
}

enum bobbin_code reign_configure(struct service *service, Store__Entry settings, struct bobbin_error *error)
{
    settings.kind = STORE__ENTRY__KIND__CONFIGURE;
    return reign_write_own(service, &settings, error);
}

static void impose_settings(struct service *service)
{
    struct store_status status = store_status(service->store);
    Store__Entry settings = STORE__ENTRY__INIT;
    settings.quota_bytes = service->quota_bytes;
    settings.has_quota_bytes = service->quota_bytes != 0 && settings.quota_bytes != status.quota_bytes;
    settings.history_ms = (uint64_t)MAX(service->history_ms, 0);
    settings.has_history_ms = service->history_ms != 0 && settings.history_ms != status.history_ms;
    if (settings.has_quota_bytes || settings.has_history_ms)
        reign_configure(service, settings, &(struct bobbin_error){0});
}

/* As after a start: the holder gets a whole lease, and the scheduler recovers when it is first asked. */
static void begin_reign(struct service *service)
{
    struct bobbin_error error;
    expiry_begin(service);
    impose_settings(service);
    if (recovery_survey(service, &error) != BOBBIN_OK)
        log_line(LOG_WARNING, "%s", error.message);
    service->lease = lease_start(service->lease.length_ms, system_now_ms());
}

/* With these, whoever came by the directory could pose as a member, or make certificates. */
static void give_up_keys(const struct service *service)
{
    static const char *const keys[] = {STORE_AUTHORITY_FILE, STORE_MEMBER_FILE};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (unlink(PATH_IN(service->directory, keys[i])) != 0 && errno != ENOENT)
            log_line(LOG_WARNING, "cannot delete %s/%s: %s. Delete it yourself, since it holds a key of the cluster",
                     service->directory, keys[i], strerror(errno));
    }
    struct bobbin_error error;
    if (file_sync_directory(service->directory, &error) != BOBBIN_OK)
        log_line(LOG_WARNING, "%s", error.message);
}

enum bobbin_code reign_follow(struct service *service, struct bobbin_error *error)
{
    if (service->replica == NULL)
        return BOBBIN_OK;
    service->is_confirmed = false;
    enum bobbin_code code = replica_follow(service->replica, error);
    if (code == BOBBIN_FENCED)
        give_up_keys(service);
    if (code != BOBBIN_OK)
        return code;
    if (service->reign == 0 || service->reign != replica_reign(service->replica))
        grants_adopt(&service->grants, member_grants(service->store));
    if (service->reign == replica_reign(service->replica))
        return BOBBIN_OK;
    term_end(service, service->term.scheduler == NULL ? NULL : "this member has ceased to lead");
    survey_drop(service);
    note_outside_change(service);
    service->reign = replica_reign(service->replica);
    if (service->reign != 0)
        begin_reign(service);
    return store_fault(service->store, error);
}

enum bobbin_code reign_check(const struct service *service, struct bobbin_error *error)
{
    const Store__Membership *membership = member_of(service->store);
    if (membership == NULL || (service->replica != NULL && replica_reign(service->replica) != 0))
        return BOBBIN_OK;
    if (service->replica != NULL)
        return error_set(error, BOBBIN_UNAVAILABLE, "%s does not lead its cluster", membership->self->name);
    return error_set(error, BOBBIN_HELD,
                     "%s is a stopped member of a cluster, so its records may be behind. Start it with `bobbin serve`, "
                     "or ask another member with --server",
                     service->directory);
}

/* All the messages in hand arrived before the first such entry, so one serves for them all. */
enum bobbin_code reign_confirm(struct service *service, struct bobbin_error *error)
{
    if (service->replica == NULL || service->is_confirmed)
        return BOBBIN_OK;
    enum bobbin_code code = replica_confirm(service->replica, error);
    service->is_confirmed = code == BOBBIN_OK;
    return code;
}

Rpc__Redirect *reign_redirect(struct call *call)
{
    struct cluster_view view = replica_view(call->service->replica, call->arena);
    const Store__Member *leader = view.standing.leads ? NULL : roster_find(view.roster, view.standing.leader);
    Rpc__Redirect *redirect = ARENA_NEW(call->arena, Rpc__Redirect, RPC__REDIRECT__INIT);
    redirect->leader = leader == NULL ? NULL : leader->url;
    for (size_t i = 0; i < view.roster->n_members; i++)
        ARENA_APPEND(call->arena, redirect->urls, redirect->n_urls, view.roster->members[i]->url);
    redirect->has_in_doubt = redirect->in_doubt = call->was_dispatched;
    return redirect;
}
