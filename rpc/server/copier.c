/* A member's copy of the leader's records, for when the log cannot bring it up to date. A thread fetches a snapshot
 * page by page into a draft, as a backup would, while the log goes on arriving. */
#include "rpc/server/calls.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "rpc/client/client.h"
#include "rpc/endpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { DEADLINE_MS = 5000, PAUSE_MIN_MS = 100, PAUSE_MAX_MS = 5000 };

struct copier {
    pthread_t thread;
    _Atomic bool must_stop, has_ended;
    struct arena arena;
    struct bobbin_options source;
    uint64_t member; /* Its id, so that broken attempts do not use up the leader's snapshots. */
    struct draft *draft;
    const Rpc__Snapshot *snapshot;
    uint64_t rows;
    struct bobbin_error outcome;
};

static enum bobbin_code take_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    struct copier *copier = context;
    enum bobbin_code code = copier->must_stop ? error_set(error, BOBBIN_FAILED, "the server is stopping") : BOBBIN_OK;
    for (size_t i = 0; i < page->n_rows && code == BOBBIN_OK; i++)
        code = member_copy_row(copier->draft, page->rows[i]->key, page->rows[i]->sealed, page->rows[i]->damaged, error);
    copier->rows += page->n_rows;
    return code;
}

static enum bobbin_code fetch(struct copier *copier, struct bobbin *client, struct bobbin_error *error)
{
    Rpc__OpenSnapshot open = RPC__OPEN_SNAPSHOT__INIT;
    MESSAGE_SET(&open, with_history, true);
    Rpc__Request request = {CALL(OPEN_SNAPSHOT, open_snapshot, &open)};
    MESSAGE_SET(&request, client, copier->member);
    struct exchange exchange = {.request = &request, .arena = &copier->arena};
    if (client_call(client, &exchange, error) != BOBBIN_OK)
        return error_code(error);
    if ((copier->snapshot = exchange.reply->snapshot) == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the leader gave no snapshot");
    Rpc__ReadSnapshot read = RPC__READ_SNAPSHOT__INIT;
    MESSAGE_SET(&read, number, copier->snapshot->number);
    request = (Rpc__Request){CALL(READ_SNAPSHOT, read_snapshot, &read)};
    enum bobbin_code code =
        client_call_paged(client, &request, &read.cursor, &read.has_cursor, take_page, copier, error);
    request = (Rpc__Request){CALL(CLOSE_SNAPSHOT, close_snapshot, read.number)};
    if (code != BOBBIN_UNAVAILABLE)
        client_call(client, &exchange, &(struct bobbin_error){0});
    if (code == BOBBIN_OK && copier->rows != copier->snapshot->rows)
        return error_set(error, BOBBIN_DAMAGED, "the leader lacks some of its records. Run `bobbin verify`");
    return code;
}

static void *run(void *context)
{
    struct copier *copier = context;
    struct bobbin *client;
    struct bobbin_error error;
    enum bobbin_code code = bobbin_connect(&copier->source, &client, &error);
    if (code == BOBBIN_OK) {
        code = fetch(copier, client, &error);
        bobbin_close(client);
    }
    if (code != BOBBIN_OK)
        copier->outcome = error;
    copier->has_ended = true;
    return NULL;
}

static void free_copier(struct copier *copier)
{
    draft_close(copier->draft);
    arena_free(&copier->arena);
    free(copier);
}

static enum bobbin_code begin(struct service *service, struct bobbin_error *error)
{
    struct copier *copier = must(calloc(1, sizeof *copier));
    struct cluster_view view = replica_view(service->replica, &copier->arena);
    const Store__Member *leader = roster_find(view.roster, view.standing.leader);
    enum bobbin_code code = leader == NULL ? error_set(error, BOBBIN_UNAVAILABLE, "the leader is not known")
                                           : member_begin_copy(service->store, &copier->draft, error);
    if (code != BOBBIN_OK) {
        free_copier(copier);
        return code;
    }
    log_line(LOG_INFO, "copying the records of %s", leader->name);
    copier->source = (struct bobbin_options){
        .url = leader->url,
        .credentials = arena_printf(&copier->arena, "%s", PATH_IN(service->directory, STORE_MEMBER_FILE)),
        .deadline_ms = DEADLINE_MS,
    };
    copier->member = member_of(service->store)->self->id;
    copier->thread = system_start_thread(run, copier);
    service->copying.copier = copier;
    replica_set_copying(service->replica, true);
    return BOBBIN_OK;
}

static enum bobbin_code conclude(struct service *service, struct bobbin_error *error)
{
    struct copier *copier = service->copying.copier;
    pthread_join(copier->thread, NULL);
    enum bobbin_code code = (*error = copier->outcome).code;
    if (code == BOBBIN_OK)
        code = member_install_copy(copier->draft, copier->snapshot->state, error);
    if (code == BOBBIN_OK)
        log_line(LOG_INFO, "copied %" PRIu64 " record(s)", copier->rows);
    free_copier(copier);
    service->copying = (struct copying){.pause_ms = code == BOBBIN_OK ? 0 : service->copying.pause_ms};
    replica_set_copying(service->replica, false);
    return code;
}

/* A compaction's draft would have the same name. */
static bool is_due(struct service *service)
{
    struct bobbin_error reason;
    if (!replica_needs_copy(service->replica) || service->lease.now_ms < service->copying.due_ms)
        return false;
    if (service->compacting.compaction == NULL)
        return true;
    error_format(&reason, BOBBIN_FAILED, "this member must copy the leader's records first");
    compaction_abandon(service->compacting.compaction, &reason);
    return false;
}

void copier_tend(struct service *service)
{
    struct copying *copying = &service->copying;
    struct bobbin_error error;
    enum bobbin_code code = BOBBIN_OK;
    if (copying->copier != NULL && copying->copier->has_ended)
        code = conclude(service, &error);
    else if (copying->copier == NULL && is_due(service))
        code = begin(service, &error);
    if (code == BOBBIN_OK)
        return;
    log_line(LOG_WARNING, "could not copy the records, and will try again: %s", error.message);
    copying->pause_ms = MIN(MAX(2 * copying->pause_ms, PAUSE_MIN_MS), PAUSE_MAX_MS);
    copying->due_ms = system_now_ms() + copying->pause_ms;
}

void copier_stop(struct service *service)
{
    if (service->copying.copier == NULL)
        return;
    service->copying.copier->must_stop = true;
    conclude(service, &(struct bobbin_error){0});
}
