/* The snapshots that callers are reading. They live in memory, so a restart ends them. */
#include "rpc/server/calls.h"

#include "base/system.h"

enum { STALL_MS = 60000 };

static void vacate(struct snapshot_slot *slot)
{
    store_snapshot_close(slot->snapshot);
    *slot = (struct snapshot_slot){0};
}

void snapshots_close(struct service *service)
{
    for (size_t i = 0; i < SNAPSHOTS_MAX; i++)
        vacate(&service->snapshots[i]);
}

void snapshots_tend(struct service *service)
{
    for (struct snapshot_slot *slot = service->snapshots; slot < service->snapshots + SNAPSHOTS_MAX; slot++) {
        if (slot->snapshot != NULL && service->lease.now_ms - slot->used_ms >= STALL_MS)
            store_snapshot_cut_off(slot->snapshot, "no page was asked for in a minute");
    }
}

/* A vacant slot has the number 0. */
static struct snapshot_slot *slot_numbered(struct service *service, uint64_t number)
{
    for (size_t i = 0; i < SNAPSHOTS_MAX; i++) {
        if (service->snapshots[i].number == number)
            return &service->snapshots[i];
    }
    return NULL;
}

/* One that is cut off stays until its slot is needed, so that its reader learns why. */
static struct snapshot_slot *spare_slot(struct service *service)
{
    struct snapshot_slot *slot = slot_numbered(service, 0);
    for (size_t i = 0; i < SNAPSHOTS_MAX && slot == NULL; i++) {
        if (store_snapshot_is_cut_off(service->snapshots[i].snapshot))
            vacate(slot = &service->snapshots[i]);
    }
    return slot;
}

enum bobbin_code call_open_snapshot(struct call *call, struct bobbin_error *error)
{
    struct service *service = call->service;
    enum snapshot_scope scope = call->request->open_snapshot->with_history ? SNAPSHOT_WITH_HISTORY : SNAPSHOT_RECORDS;
    struct store_status status = store_status(service->store);
    if (call->role == RPC__ROLE__MEMBER && scope == SNAPSHOT_RECORDS &&
        (status.history_ms > 0 || status.history_apps > 0))
        return error_set(error, BOBBIN_UNSUPPORTED,
                         "the cluster keeps history, which this member cannot. Use a newer bobbin");
    uint64_t client = call->role == RPC__ROLE__MEMBER ? call->request->client : 0;
    for (size_t i = 0; i < SNAPSHOTS_MAX && client != 0; i++) {
        if (service->snapshots[i].client == client)
            vacate(&service->snapshots[i]);
    }
    struct snapshot_slot *slot = spare_slot(service);
    if (slot == NULL)
        return error_set(error, BOBBIN_HELD, "%d snapshots are open, which is the limit. Try again in a minute",
                         SNAPSHOTS_MAX);
    struct snapshot_facts facts;
    *slot = (struct snapshot_slot){store_snapshot_open(service->store, scope, SNAPSHOT_KEPT_MAX, &facts),
                                   system_random(), client, service->lease.now_ms};
    Rpc__Snapshot *snapshot = call->reply.snapshot = ARENA_NEW(call->arena, Rpc__Snapshot, RPC__SNAPSHOT__INIT);
    MESSAGE_SET(snapshot, number, slot->number);
    MESSAGE_SET(snapshot, rows, facts.rows);
    MESSAGE_SET(snapshot, generation, facts.generation);
    MESSAGE_SET(snapshot, by_scheduler, facts.by_scheduler);
    MESSAGE_SET(snapshot, quota_bytes, facts.quota_bytes);
    MESSAGE_SET(snapshot, reserve_bytes, facts.reserve_bytes);
    MESSAGE_SET(snapshot, journal_bytes, facts.journal_bytes);
    snapshot->has_history_ms = snapshot->has_summaries = facts.has_history;
    snapshot->history_ms = facts.history_ms;
    snapshot->summaries = facts.summaries;
    if (call->role == RPC__ROLE__MEMBER)
        MESSAGE_SET(snapshot, state, member_pack_state(service->store, call->arena));
    return BOBBIN_OK;
}

enum bobbin_code call_read_snapshot(struct call *call, struct bobbin_error *error)
{
    Rpc__Reply *reply = &call->reply;
    struct snapshot_slot *slot = slot_numbered(call->service, call->request->read_snapshot->number);
    if (slot == NULL || slot->snapshot == NULL)
        return error_set(error, BOBBIN_NOT_FOUND,
                         "the snapshot is gone: the server has restarted, or has cut it off. Start again");
    slot->used_ms = call->service->lease.now_ms;
    reply->cursor = call->request->read_snapshot->cursor;
    struct snapshot_page page;
    if (store_snapshot_read(slot->snapshot, &reply->cursor, call->arena, &page, error) != BOBBIN_OK)
        return error_code(error);
    reply->has_cursor = reply->cursor.len > 0;
    for (size_t i = 0; i < page.count; i++) {
        Rpc__Row *row = ARENA_NEW(call->arena, Rpc__Row, RPC__ROW__INIT);
        MESSAGE_SET(row, key, page.rows[i].key);
        MESSAGE_SET_IF_GIVEN(row, sealed, page.rows[i].sealed);
        row->has_damaged = row->damaged = page.rows[i].damaged;
        ARENA_APPEND(call->arena, reply->rows, reply->n_rows, row);
    }
    return BOBBIN_OK;
}

enum bobbin_code call_close_snapshot(struct call *call, struct bobbin_error *error)
{
    (void)error;
    struct snapshot_slot *slot = slot_numbered(call->service, call->request->close_snapshot);
    if (slot != NULL)
        vacate(slot);
    return BOBBIN_OK;
}
