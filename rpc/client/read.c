/* Reads: get, load and status. */
#include "rpc/client/client.h"

#include <stdio.h>

struct reading {
    bobbin_visit *visit;
    void *context;
    uint64_t set_aside;
};

struct bobbin_record client_record(const Rpc__Record *got)
{
    return (struct bobbin_record){
        (enum bobbin_kind)got->kind,
        got->id == NULL ? "" : got->id,
        got->plan,
        got->value.data,
        got->value.len,
        got->redacted,
    };
}

static enum bobbin_code visit_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    struct reading *reading = context;
    enum bobbin_code code = BOBBIN_OK;
    reading->set_aside = page->set_aside;
    for (size_t i = 0; i < page->n_records && code == BOBBIN_OK; i++) {
        struct bobbin_record record = client_record(page->records[i]);
        code = reading->visit(reading->context, &record, error);
    }
    return code;
}

enum bobbin_code bobbin_get(struct bobbin *client, const char *id, const char *plan, bobbin_visit *visit, void *context,
                            struct bobbin_error *error)
{
    Rpc__Get get = RPC__GET__INIT;
    get.id = bytes_of_text(id);
    get.has_id = get.id.len > 0;
    get.plan = bytes_of_text(plan);
    get.has_plan = get.plan.len > 0;
    struct arena arena = {0};
    Rpc__Request request = {CALL(GET, get, &get)};
    struct exchange exchange = {.request = &request, .arena = &arena};
    enum bobbin_code code = client_call(client, &exchange, error);
    if (code == BOBBIN_OK)
        code = visit_page(&(struct reading){visit, context, 0}, exchange.reply, error);
    arena_free(&arena);
    return code;
}

enum bobbin_code client_load(struct bobbin *client, Rpc__Load *load, bobbin_visit *visit, void *context,
                             uint64_t *set_aside, struct bobbin_error *error)
{
    Rpc__Request request = {CALL(LOAD, load, load)};
    struct reading reading = {visit, context, 0};
    enum bobbin_code code =
        client_call_paged(client, &request, &load->cursor, &load->has_cursor, visit_page, &reading, error);
    if (set_aside != NULL)
        *set_aside = reading.set_aside;
    return code;
}

enum bobbin_code bobbin_load(struct bobbin *client, enum bobbin_kind kind, bobbin_visit *visit, void *context,
                             uint64_t *set_aside, struct bobbin_error *error)
{
    Rpc__Load load = RPC__LOAD__INIT;
    load.has_kind = true;
    load.kind = (Rpc__Kind)kind;
    return client_load(client, &load, visit, context, set_aside, error);
}

enum bobbin_code client_status(struct bobbin *client, struct arena *arena, Rpc__Status **out,
                               struct bobbin_error *error)
{
    Rpc__Request request = {CALL(STATUS, status, EMPTY)};
    struct exchange exchange = {.request = &request, .arena = arena};
    enum bobbin_code code = client_call(client, &exchange, error);
    if (code != BOBBIN_OK)
        return code;
    *out = exchange.reply->status;
    if (*out == NULL || (*out)->recovered == NULL || (*out)->n_records < BOBBIN_KINDS)
        return error_set(error, BOBBIN_MALFORMED, "the server's status is incomplete");
    return BOBBIN_OK;
}

enum bobbin_code bobbin_status(struct bobbin *client, struct bobbin_status *out, struct bobbin_error *error)
{
    struct arena arena = {0};
    Rpc__Status *status;
    enum bobbin_code code = client_status(client, &arena, &status, error);
    if (code == BOBBIN_OK) {
        *out = (struct bobbin_status){
            .generation = status->generation,
            .holder_live = status->holder_live,
            .record_bytes = status->record_bytes,
            .quota_bytes = status->quota_bytes,
            .alarms = status->n_alarms,
        };
        snprintf(out->holder, sizeof out->holder, "%s", status->holder == NULL ? "" : status->holder);
        memcpy(out->records, status->records, sizeof out->records);
    }
    arena_free(&arena);
    return code;
}
