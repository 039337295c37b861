/* A call to the scheduler travels as bytes within a request. Every one can be repeated, so none is numbered here. */
#include "rpc/client/cluster.h"

#include "rpc/client/plain.h"

enum bobbin_code cluster_call(struct bobbin *client, const Cluster__Call *call, struct arena *arena,
                              Cluster__Answer **out, struct bobbin_error *error)
{
    Rpc__Request request = {CALL(SCHEDULE, schedule, arena_pack(arena, &call->base))};
    struct exchange exchange = {.request = &request, .arena = arena};
    enum bobbin_code code = client_call(client, &exchange, error);
    *out = exchange.reply == NULL ? NULL : arena_unpack(arena, &cluster__answer__descriptor, exchange.reply->answer);
    if (code == BOBBIN_OK && *out == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the scheduler's answer cannot be decoded");
    return code;
}

/* An answer holds one kind of report. Those on preemption follow their round. */
static enum bobbin_code visit_page(const Cluster__Answer *page, struct arena *arena, cluster_visit *visit,
                                   void *context, struct bobbin_error *error)
{
    enum bobbin_code code = page->round == NULL ? BOBBIN_OK : visit(context, &page->round->base, arena, error);
    for (size_t i = 0; i < page->n_preemption && code == BOBBIN_OK; i++)
        code = visit(context, &page->preemption[i]->base, arena, error);
    for (size_t i = 0; i < page->n_apps && code == BOBBIN_OK; i++)
        code = visit(context, &page->apps[i]->base, arena, error);
    for (size_t i = 0; i < page->n_nodes && code == BOBBIN_OK; i++)
        code = visit(context, &page->nodes[i]->base, arena, error);
    for (size_t i = 0; i < page->n_queues && code == BOBBIN_OK; i++)
        code = visit(context, &page->queues[i]->base, arena, error);
    for (size_t i = 0; i < page->n_containers && code == BOBBIN_OK; i++)
        code = visit(context, &page->containers[i]->base, arena, error);
    for (size_t i = 0; i < page->n_reservations && code == BOBBIN_OK; i++)
        code = visit(context, &page->reservations[i]->base, arena, error);
    return code;
}

enum bobbin_code cluster_list_filtered(struct bobbin *client, Cluster__Call__CallCase list, Cluster__List asked,
                                       cluster_visit *visit, void *context, struct bobbin_error *error)
{
    struct arena own = {0}, arena = {0};
    Cluster__Call call = {CLUSTER_CALL(LIST_APPS, list_apps, &asked)};
    call.call_case = list; /* Every list has the same place in the union. */
    enum bobbin_code code = BOBBIN_OK;
    for (bool more = true; more && code == BOBBIN_OK; arena_reset(&arena)) {
        Cluster__Answer *page;
        code = cluster_call(client, &call, &arena, &page, error);
        if (code != BOBBIN_OK)
            break;
        more = page->has_cursor;
        MESSAGE_SET(&asked, cursor, arena_bytes(&own, page->cursor));
        code = visit_page(page, &arena, visit, context, error);
    }
    arena_free(&arena);
    arena_free(&own);
    return code;
}

enum bobbin_code cluster_list(struct bobbin *client, Cluster__Call__CallCase list, const char *app,
                              cluster_visit *visit, void *context, struct bobbin_error *error)
{
    struct arena arena = {0};
    Cluster__List asked = CLUSTER__LIST__INIT;
    enum bobbin_code code = app == NULL ? BOBBIN_OK : app_id_from_text(&arena, app, &asked.app, error);
    if (code == BOBBIN_OK)
        code = cluster_list_filtered(client, list, asked, visit, context, error);
    arena_free(&arena);
    return code;
}
