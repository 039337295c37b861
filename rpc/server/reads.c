/* The calls that read records. A reader's are stripped of secrets here, before they leave the server. */
#include "rpc/server/calls.h"

static enum bobbin_code check_generation(const struct call *call, struct bobbin_error *error)
{
    uint64_t generation = call->request->generation;
    return generation == 0 ? BOBBIN_OK : store_check_generation(call->service->store, generation, error);
}

enum bobbin_code call_renew(struct call *call, struct bobbin_error *error)
{
    MESSAGE_SET(&call->reply, lease_ms, call->service->lease.length_ms);
    return store_check_generation(call->service->store, call->request->generation, error);
}

static enum bobbin_code add_record(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct call *call = context;
    Rpc__Record *record = ARENA_NEW(call->arena, Rpc__Record, RPC__RECORD__INIT);
    ARENA_APPEND(call->arena, call->reply.records, call->reply.n_records, record);
    char text[RECORD_ID_TEXT_MAX];
    MESSAGE_SET(record, kind, (Rpc__Kind)id->kind);
    record->id = arena_text(call->arena, bytes_of(text, record_id_print(id, text)));
    record->plan = id->plan.len == 0 ? NULL : arena_text(call->arena, id->plan);
    if (call->role > RPC__ROLE__READER) {
        MESSAGE_SET(record, value, bytes_of(arena_copy(call->arena, value.data, value.len), value.len));
        return BOBBIN_OK;
    }
    MESSAGE_SET(record, redacted, true);
    MESSAGE_SET(record, size, value.len);
    enum bobbin_code code = record_redact(id->kind, value, call->arena, &record->value, error);
    record->has_value = record->value.len > 0;
    return code;
}

enum bobbin_code call_get(struct call *call, struct bobbin_error *error)
{
    struct record_id id;
    enum bobbin_code code = check_generation(call, error);
    if (code == BOBBIN_OK)
        code = record_id_parse(call->request->get->id, call->request->get->plan, &id, error);
    if (code == BOBBIN_OK)
        code = store_get(call->service->store, &id, (struct store_visitor){add_record, call}, error);
    return code;
}

static enum bobbin_code add_app(void *call, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    return id->kind == BOBBIN_APP ? add_record(call, id, value, error) : BOBBIN_OK;
}

enum bobbin_code call_load(struct call *call, struct bobbin_error *error)
{
    const Rpc__Load *load = call->request->load;
    struct store *store = call->service->store;
    Rpc__Reply *reply = &call->reply;
    if ((unsigned)load->kind >= BOBBIN_KINDS)
        return error_set(error, BOBBIN_MALFORMED, "there is no kind of record with the number %d", load->kind);
    enum bobbin_code code = check_generation(call, error);
    reply->cursor = load->cursor;
    if (code == BOBBIN_OK && load->only_live && load->kind == RPC__KIND__APP)
        code = store_load_live_page(store, &reply->cursor, call->arena, (struct store_visitor){add_app, call}, error);
    else if (code == BOBBIN_OK)
        code = store_load(store, (enum bobbin_kind)load->kind, &reply->cursor, call->arena,
                          (struct store_visitor){add_record, call}, error);
    reply->has_cursor = reply->cursor.len > 0;
    MESSAGE_SET(reply, set_aside, store_status(store).set_aside);
    return code;
}

enum bobbin_code call_verify(struct call *call, struct bobbin_error *error)
{
    Rpc__Reply *reply = &call->reply;
    struct store_verification found = {0};
    reply->cursor = call->request->verify->cursor;
    enum bobbin_code code = store_verify(call->service->store, &reply->cursor, call->arena, &found, error);
    reply->has_cursor = reply->cursor.len > 0;
    MESSAGE_SET(reply, verified, found.verified);
    reply->problems = found.problems.lines;
    reply->n_problems = found.problems.count;
    reply->notes = found.notes.lines;
    reply->n_notes = found.notes.count;
    return code;
}

static enum bobbin_code add_aside(void *context, const struct aside_record *found, struct bobbin_error *error)
{
    (void)error;
    struct call *call = context;
    Rpc__SetAside *record = ARENA_NEW(call->arena, Rpc__SetAside, RPC__SET_ASIDE__INIT);
    ARENA_APPEND(call->arena, call->reply.aside, call->reply.n_aside, record);
    record->id = arena_printf(call->arena, "%s", RECORD_ID_SHOWN(&found->id));
    record->plan = found->id.plan.len == 0 ? NULL : arena_text(call->arena, found->id.plan);
    MESSAGE_SET(record, cause, (Rpc__SetAside__Cause)found->cause);
    MESSAGE_SET(record, holds_app_back, found->holds_app_back);
    MESSAGE_SET(record, size, found->value.len);
    if (call->request->aside->with_values)
        MESSAGE_SET(record, value, arena_bytes(call->arena, found->value));
    return BOBBIN_OK;
}

enum bobbin_code call_aside(struct call *call, struct bobbin_error *error)
{
    const Rpc__Aside *aside = call->request->aside;
    Rpc__Reply *reply = &call->reply;
    struct record_id id;
    enum bobbin_code code = aside->with_values ? call_check_role(call, RPC__ROLE__WRITER, error) : BOBBIN_OK;
    if (code == BOBBIN_OK && aside->has_id)
        code = record_id_parse(aside->id, aside->plan, &id, error);
    reply->cursor = aside->cursor;
    if (code == BOBBIN_OK)
        code = store_list_aside(call->service->store, aside->has_id ? &id : NULL, &reply->cursor, call->arena,
                                (struct aside_visitor){add_aside, call}, error);
    reply->has_cursor = reply->cursor.len > 0;
    return code;
}

enum bobbin_code call_measure(struct call *call, struct bobbin_error *error)
{
    Rpc__Reply *reply = &call->reply;
    struct store *store = call->service->store;
    reply->cursor = call->request->measure->cursor;
    bool adds_reserve = reply->cursor.len == 0 && call->service->listener_count > 0;
    enum bobbin_code code = store_measure(store, &reply->cursor, call->arena, &reply->compacted_bytes, error);
    reply->compacted_bytes += adds_reserve ? store_status(store).spare_bytes : 0;
    reply->has_cursor = reply->cursor.len > 0;
    reply->has_compacted_bytes = true;
    return code;
}
