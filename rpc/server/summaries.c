/* The call that describes apps: from their records, with what the scheduler knows beyond them if it is at work,
 * and from history. */
#include "rpc/server/calls.h"

#include "records/summary.h"

struct gathering {
    struct call *call;
    struct question *question; /* Or NULL. */
    struct arena *arena;
    Summary__App *app; /* It waits for its attempts. */
};

static void add_summary(struct gathering *gathering, Summary__App *app)
{
    struct question *question = gathering->question;
    Rpc__Reply *reply = &gathering->call->reply;
    if (question != NULL)
        ARENA_APPEND(gathering->arena, question->page.apps, question->page.app_count, app);
    else
        ARENA_APPEND(gathering->arena, reply->summaries, reply->n_summaries, arena_pack(gathering->arena, &app->base));
}

static void finish_app(struct gathering *gathering)
{
    struct service *service = gathering->call->service;
    Summary__App *app = gathering->app;
    gathering->app = NULL;
    if (app == NULL)
        return;
    if (service->term.scheduler != NULL)
        scheduler_update_summary(service->term.scheduler, app, term_now_ms(service), gathering->arena);
    add_summary(gathering, app);
}

static enum bobbin_code gather(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    (void)error;
    struct gathering *gathering = context;
    if (id->kind != BOBBIN_ATTEMPT)
        finish_app(gathering);
    if (id->kind == KIND_SUMMARY)
        gathering->app = arena_unpack(gathering->arena, &summary__app__descriptor, value);
    else if (id->kind == BOBBIN_APP)
        gathering->app = summary_of_app(id, value, gathering->arena);
    else if (gathering->app != NULL)
        summary_add_attempt(gathering->app, id, value, gathering->arena);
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
    struct question *question = call->message->question;
    struct gathering gathering = {call, question, question == NULL ? call->arena : &question->arena, NULL};
    struct app_choice choice = {asked->has_id ? &id : NULL, asked->only_live, asked->only_history,
                                term_now_ms(call->service)};
    reply->cursor = asked->cursor;
    enum bobbin_code code = store_load_newest(call->service->store, choice, &reply->cursor, gathering.arena,
                                              (struct store_visitor){gather, &gathering}, error);
    reply->has_cursor = reply->cursor.len > 0;
    finish_app(&gathering);
    call->asked_scheduler = call->service->term.scheduler != NULL;
    return code;
}
