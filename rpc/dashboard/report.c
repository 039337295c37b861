#include "rpc/dashboard/report.h"

#include "records/ids.h"

struct reading {
    const struct report *report;
    struct walk walk;
    const void *item; /* The next to be put, or NULL. */
};

static enum bobbin_code put_next(struct visit *visit, struct bobbin_error *error)
{
    struct reading *reading = visit->state;
    if (reading->item == NULL) {
        end_list(&visit->body);
        end_object(&visit->body);
        return BOBBIN_OK;
    }
    reading->report->put_row(visit, reading->item);
    visit->next = put_next;
    return walk_next(visit, &reading->walk, &reading->item, error);
}

/* Only reservations are in the records. For the rest, the writer would have to rebuild a scheduler. */
static enum bobbin_code take_first(struct visit *visit, struct reading *reading, struct bobbin_error *error)
{
    const Rpc__Reply *server = visit->server;
    bool is_idle = server->figures->leads && !server->status->scheduling;
    if (is_idle && reading->report->call != CLUSTER__CALL__CALL_LIST_RESERVATIONS)
        return error_set(error, BOBBIN_NOT_FOUND, "the scheduler is not at work");
    return walk_next(visit, &reading->walk, &reading->item, error);
}

enum bobbin_code report_begin(struct visit *visit, const struct report *report, struct bobbin_error *error)
{
    struct reading *reading = visit->state = ARENA_NEW(&visit->arena, struct reading, {.report = report});
    reading->walk = (struct walk){.report = report->call, .list = CLUSTER__LIST__INIT};
    enum bobbin_code code = take_first(visit, reading, error);
    if (code != BOBBIN_OK && code != BOBBIN_NOT_FOUND)
        return code;
    put_object(&visit->body, NULL);
    if (code == BOBBIN_NOT_FOUND)
        put_word(&visit->body, "absent", error->message);
    else if (report->put_heading != NULL)
        report->put_heading(visit, reading->walk.page->report);
    put_list(&visit->body, "rows");
    visit->next = put_next;
    return BOBBIN_OK;
}

void put_amount(struct visit *visit, const char *key, const Yarn__Resource *amount)
{
    struct body *body = &visit->body;
    put_object(body, key);
    put_integer(body, "memory-mb", amount == NULL ? 0 : amount->memory);
    put_integer(body, "vcores", amount == NULL ? 0 : amount->virtual_cores);
    for (size_t i = 0; amount != NULL && i < amount->n_resource_value_map; i++) {
        const char *type = arena_text(&visit->scratch, amount->resource_value_map[i]->key);
        if (strcmp(type, "memory-mb") != 0 && strcmp(type, "vcores") != 0) {
            put_key(body, bytes_of_text(type));
            put_integer(body, NULL, amount->resource_value_map[i]->value);
        }
    }
    end_object(body);
}

void put_id(struct visit *visit, const char *key, const void *id)
{
    if (id != NULL)
        put_text(&visit->body, key, id_print(&visit->scratch, id));
}
