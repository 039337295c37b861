/* What reports come from while the scheduler is not at work. A ResourceManager's writes must not wait for them, so a
 * survey holds no more than its report needs, and is read a page at a time. That of plans then follows each change, and
 * the others are made anew after one. */
#include "rpc/server/calls.h"

#include "records/ids.h"
#include "store/key.h"

enum {
    CHANGES_FOLLOWED = 100, /* In one write. After more, the survey is made anew. */
    PAGES_AT_ONCE = 2,      /* One of plans and one of apps, so that a small store's report is never put off. */
};

/* The cursor of a report that has been put off before its first item. */
#define STILL_AT_START bytes_of_text("start")

static void drop(struct survey *survey)
{
    scheduler_destroy(survey->scheduler);
    arena_free(&survey->arena);
    *survey = (struct survey){0};
}

void survey_drop(struct service *service)
{
    for (enum survey_kind kind = 0; kind < SURVEY_KINDS; kind++)
        drop(&service->surveys[kind]);
}

/* A write may have brought it before its page is read. */
static enum bobbin_code renew_reservation(void *scheduler, const struct record_id *id, bytes value,
                                          struct bobbin_error *error)
{
    scheduler_forget_reservation(scheduler, id);
    return recover_record(scheduler, id, value, error);
}

/* It asks the store, since the write may be the repeat of one that others have overtaken. */
static bool follow_change(struct store *store, struct scheduler *scheduler, bytes key)
{
    struct record_id id = key_decode(key);
    scheduler_forget_reservation(scheduler, &id);
    enum bobbin_code code =
        store_get(store, &id, (struct store_visitor){recover_record, scheduler}, &(struct bobbin_error){0});
    return code == BOBBIN_OK || code == BOBBIN_NOT_FOUND;
}

void survey_note_write(struct service *service, const Store__Entry *write)
{
    struct survey *survey = &service->surveys[SURVEY_OF_PLANS];
    note_outside_change(service);
    for (size_t i = 0, followed = 0; i < write->n_changes && survey->scheduler != NULL && !survey->is_old; i++) {
        const Store__Change *change = write->changes[i];
        if (change->action == STORE__CHANGE__ACTION__REMOVE_ALL)
            survey->is_old = true;
        else if (key_kind(change->key) == BOBBIN_RESERVATION)
            survey->is_old =
                followed++ == CHANGES_FOLLOWED || !follow_change(service->store, survey->scheduler, change->key);
    }
}

static bool is_whole(const struct survey *survey, enum survey_kind kind)
{
    return survey->has_plans && (survey->has_apps || kind == SURVEY_OF_PLANS);
}

static struct survey *begin(struct service *service, enum survey_kind kind)
{
    struct survey *survey = &service->surveys[kind];
    struct scheduler_options options = {.config = service->configuration.current, .survey = true};
    if (survey->scheduler == NULL)
        *survey = (struct survey){.scheduler = scheduler_create(&options)};
    return survey;
}

static enum bobbin_code read_page(struct store *store, struct survey *survey, struct bobbin_error *error)
{
    enum bobbin_code code;
    if (!survey->has_plans) {
        code = store_load(store, BOBBIN_RESERVATION, &survey->unread, &survey->arena,
                          (struct store_visitor){renew_reservation, survey->scheduler}, error);
        survey->has_plans = survey->unread.len == 0;
    } else {
        code = store_load_live_page(store, &survey->unread, &survey->arena,
                                    (struct store_visitor){recover_record, survey->scheduler}, error);
        survey->has_apps = survey->unread.len == 0;
    }
    if (code != BOBBIN_OK)
        drop(survey);
    return code;
}

/* *out is NULL if `pages` were not enough. */
static enum bobbin_code take(struct service *service, enum survey_kind kind, size_t pages, struct scheduler **out,
                             struct bobbin_error *error)
{
    struct survey *survey = begin(service, kind);
    for (; pages > 0 && !is_whole(survey, kind); pages--) {
        if (read_page(service->store, survey, error) != BOBBIN_OK)
            return error_code(error);
    }
    *out = is_whole(survey, kind) ? survey->scheduler : NULL;
    return BOBBIN_OK;
}

static void drop_if_old(struct survey *survey)
{
    if (survey->is_old)
        drop(survey);
}

enum bobbin_code survey_all(struct service *service, struct scheduler **out, struct bobbin_error *error)
{
    drop_if_old(&service->surveys[SURVEY_OF_ALL]);
    return take(service, SURVEY_OF_ALL, SIZE_MAX, out, error);
}

static enum bobbin_code survey_one(struct service *service, const Yarn__ApplicationId *app, struct scheduler **out,
                                   struct bobbin_error *error)
{
    struct record_id id = id_to_record_id(&app->base);
    drop(&service->surveys[SURVEY_OF_ONE]);
    struct survey *survey = begin(service, SURVEY_OF_ONE);
    *out = survey->scheduler;
    return store_load_newest(service->store, (struct app_choice){.only = &id, .only_live = true}, &survey->unread,
                             &survey->arena, (struct store_visitor){recover_record, survey->scheduler}, error);
}

static enum survey_kind kind_for(const Cluster__Call *report, const Cluster__List *list)
{
    switch (report->call_case) {
    case CLUSTER__CALL__CALL_LIST_APPS:
        return list->app != NULL ? SURVEY_OF_ONE : SURVEY_OF_ALL;
    case CLUSTER__CALL__CALL_LIST_CONTAINERS:
        return list->app != NULL ? SURVEY_OF_ONE : SURVEY_OF_PLANS;
    case CLUSTER__CALL__CALL_LIST_QUEUES:
    case CLUSTER__CALL__CALL_LIST_TOTALS:
        return SURVEY_OF_ALL;
    default:
        return SURVEY_OF_PLANS;
    }
}

/* A client that asks for one item may count on one answer. */
static bool may_put_off(const struct call *call, const Cluster__Call *report)
{
    return call->message->question != NULL || report->call_case == CLUSTER__CALL__CALL_LIST_APPS ||
           report->call_case == CLUSTER__CALL__CALL_LIST_QUEUES;
}

/* Only a report's first call demands a new survey, or a busy holder would keep it from ever having a whole one. */
enum bobbin_code survey_for_report(struct call *call, Cluster__Call *report, struct scheduler **out, bytes *later,
                                   struct bobbin_error *error)
{
    struct service *service = call->service;
    Cluster__List *list = report->list_apps; /* Every report has the same place in the union. */
    enum survey_kind kind = kind_for(report, list);
    bool is_first_call = list->cursor.len == 0;
    *later = is_first_call ? STILL_AT_START : list->cursor;
    if (bytes_equal(list->cursor, STILL_AT_START))
        list->cursor.len = 0;
    if ((*out = service->term.scheduler) != NULL)
        return BOBBIN_OK;
    if (kind == SURVEY_OF_ONE)
        return survey_one(service, list->app, out, error);
    struct survey *survey = &service->surveys[kind];
    /* Reports that kept undoing each other's pages would never end. */
    bool undoes_another = is_first_call && survey->is_old && survey->scheduler != NULL && !is_whole(survey, kind);
    if (is_first_call)
        drop_if_old(survey);
    return take(service, kind, may_put_off(call, report) && !undoes_another ? PAGES_AT_ONCE : SIZE_MAX, out, error);
}
