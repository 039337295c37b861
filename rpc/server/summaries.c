/* The call that describes apps: from their records, with what the scheduler knows beyond them if it is at work,
 * and from history. */
#include "rpc/server/calls.h"

#include "records/summary.h"

struct gathering {
    struct call *call;
    struct arena arena;
    Summary__App *app; /* It waits for its attempts. */
};

static void finish_app(struct gathering *gathering)
{
    struct call *call = gathering->call;
    struct scheduler *scheduler = call->service->term.scheduler;
    if (gathering->app != NULL && scheduler != NULL)
        scheduler_update_summary(scheduler, gathering->app, term_now_ms(call->service), &gathering->arena);
    if (gathering->app != NULL)
        ARENA_APPEND(call->arena, call->reply.summaries, call->reply.n_summaries,
                     arena_pack(call->arena, &gathering->app->base));
    gathering->app = NULL;
    arena_reset(&gathering->arena);
}

static enum bobbin_code gather(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    (void)error;
    struct gathering *gathering = context;
    struct call *call = gathering->call;
    if (id->kind == KIND_SUMMARY) {
        finish_app(gathering);
        ARENA_APPEND(call->arena, call->reply.summaries, call->reply.n_summaries, arena_bytes(call->arena, value));
    } else if (id->kind == BOBBIN_APP) {
        finish_app(gathering);
        gathering->app = summary_of_app(id, value, &gathering->arena);
    } else if (gathering->app != NULL) {
        summary_add_attempt(gathering->app, id, value, &gathering->arena);
    }
    return BOBBIN_OK;
}

enum bobbin_code call_summaries(struct call *call, struct bobbin_error *error)
{
    const Rpc__Summaries *asked = call->request->summaries;
    Rpc__Reply *reply = &call->reply;
    struct record_id id;
    if (asked->has_id && record_id_parse(asked->id, (bytes){0}, &id, error) != BOBBIN_OK)
        return error_code(error);
    if (asked->has_id && id.kind != BOBBIN_APP)
        return error_set(error, BOBBIN_MALFORMED, "%s is not an app", RECORD_ID_SHOWN(&id));
    struct gathering gathering = {.call = call};
    struct app_choice choice = {asked->has_id ? &id : NULL, asked->only_live, asked->only_history,
                                term_now_ms(call->service)};
    reply->cursor = asked->cursor;
    enum bobbin_code code = store_load_newest(call->service->store, choice, &reply->cursor, call->arena,
                                              (struct store_visitor){gather, &gathering}, error);
    reply->has_cursor = reply->cursor.len > 0;
    finish_app(&gathering);
    arena_free(&gathering.arena);
    call->asked_scheduler = call->service->term.scheduler != NULL;
    return code;
}
