/* The calls that change the store. Only their form is checked here; the store decides the rest, in order. */
#include "rpc/server/calls.h"

#include "base/log.h"
#include "base/system.h"
#include "rpc/endpoint.h"

static enum bobbin_code begin_entry(struct call *call, Store__Entry__Kind kind, struct bobbin_error *error)
{
    const Rpc__Request *request = call->request;
    if (kind != STORE__ENTRY__KIND__ENROL && (request->client == 0 || request->sequence == 0))
        return error_set(error, BOBBIN_MALFORMED,
                         "the request needs a client number from enrol, and a sequence number");
    Store__Entry *entry = call->entry = ARENA_NEW(call->arena, Store__Entry, STORE__ENTRY__INIT);
    entry->kind = kind;
    entry->client = request->client;
    entry->sequence = request->sequence;
    entry->generation = request->generation;
    return BOBBIN_OK;
}

enum bobbin_code call_enrol(struct call *call, struct bobbin_error *error)
{
    call->request->client = system_random();
    call->request->sequence = 0;
    return begin_entry(call, STORE__ENTRY__KIND__ENROL, error);
}

enum bobbin_code call_claim(struct call *call, struct bobbin_error *error)
{
    const Rpc__Claim *claim = call->request->claim;
    enum bobbin_code code = endpoint_check_name(claim->name, error);
    if (code == BOBBIN_OK)
        code = begin_entry(call, STORE__ENTRY__KIND__CLAIM, error);
    if (code == BOBBIN_OK) {
        call->entry->generation = claim->if_lapsed;
        MESSAGE_SET(call->entry, nonce, (uint32_t)system_random());
        call->entry->holder = arena_text(call->arena, claim->name);
    }
    return code;
}

enum bobbin_code call_release(struct call *call, struct bobbin_error *error)
{
    return begin_entry(call, STORE__ENTRY__KIND__RELEASE, error);
}

static enum bobbin_code prepare_change(const Rpc__Change *change, struct arena *arena, Store__Change **out,
                                       struct bobbin_error *error)
{
    bool put = change->has_action && change->action == RPC__CHANGE__ACTION__PUT;
    if (change->action == RPC__CHANGE__ACTION__REMOVE_ALL && !change->has_id) {
        *out = store_prepare_remove(NULL, arena);
        return BOBBIN_OK;
    }
    bool move = change->action == RPC__CHANGE__ACTION__QUARANTINE || change->action == RPC__CHANGE__ACTION__RESTORE;
    if (!put && !move && change->action != RPC__CHANGE__ACTION__REMOVE)
        return error_set(error, BOBBIN_MALFORMED,
                         "a change is a PUT, REMOVE, QUARANTINE or RESTORE with an id, or a REMOVE_ALL without");
    struct record_id id;
    enum bobbin_code code = record_id_parse(change->id, change->plan, &id, error);
    if (code != BOBBIN_OK)
        return code;
    if (put)
        return store_prepare_put(&id, change->value, change->use_reserve, arena, out, error);
    if (change->action == RPC__CHANGE__ACTION__QUARANTINE)
        return store_prepare_quarantine(&id, arena, out, error);
    *out = move ? store_prepare_restore(&id, arena) : store_prepare_remove(&id, arena);
    return BOBBIN_OK;
}

enum bobbin_code call_write(struct call *call, struct bobbin_error *error)
{
    const Rpc__Write *write = call->request->write;
    if (write->n_changes > BOBBIN_CHANGES_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "the batch has %zu changes, and the limit is %u", write->n_changes,
                         BOBBIN_CHANGES_MAX);
    enum bobbin_code code = begin_entry(call, STORE__ENTRY__KIND__WRITE, error);
    if (code != BOBBIN_OK)
        return code;
    Store__Entry *entry = call->entry;
    entry->n_changes = write->n_changes;
    entry->changes = arena_alloc(call->arena, write->n_changes * sizeof *entry->changes);
    for (size_t i = 0; i < write->n_changes && code == BOBBIN_OK; i++)
        code = prepare_change(write->changes[i], call->arena, &entry->changes[i], error);
    return code;
}

void call_accepted(struct call *call, const struct store_answer *answer)
{
    struct service *service = call->service;
    if (call->entry->kind == STORE__ENTRY__KIND__ENROL)
        MESSAGE_SET(&call->reply, client, call->entry->client);
    if (answer->ended_claim && call->entry->kind == STORE__ENTRY__KIND__RELEASE)
        log_line(LOG_INFO, "the holder gave up the store");
    else if (answer->ended_claim && store_claim(service->store).claimant != CLAIMANT_SCHEDULER)
        log_line(LOG_WARNING, "this write ended the claim of a holder that was not live, which is now fenced");
    if (call->entry->kind == STORE__ENTRY__KIND__WRITE)
        survey_note_write(service, call->entry);
    if (call->entry->kind != STORE__ENTRY__KIND__CLAIM)
        return;
    MESSAGE_SET(&call->reply, generation, answer->generation);
    MESSAGE_SET(&call->reply, lease_ms, service->lease.length_ms);
    if (answer->generation == store_claim(service->store).generation) {
        lease_renew(&service->lease);
        log_line(LOG_INFO, "%s holds the store", call->entry->holder);
    }
}
