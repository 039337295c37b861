/* What reports come from while the scheduler is not at work. A ResourceManager's writes must not wait for one, so the
 * reservations have a survey of their own, which is read a page at a time and then follows each change. */
#include "rpc/server/calls.h"

#include "store/key.h"

enum { CHANGES_FOLLOWED = 100 }; /* In one write. After more, the survey is made anew. */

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

static enum bobbin_code read_plans(struct store *store, struct scheduler_options options, struct survey *survey,
                                   struct bobbin_error *error)
{
    if (survey->scheduler == NULL)
        survey->scheduler = scheduler_create(&options);
    return store_load(store, BOBBIN_RESERVATION, &survey->unread, &survey->arena,
                      (struct store_visitor){renew_reservation, survey->scheduler}, error);
}

enum bobbin_code survey_take(struct service *service, enum survey_kind kind, bool fresh, struct scheduler **out,
                             struct bobbin_error *error)
{
    struct survey *survey = &service->surveys[kind];
    struct scheduler_options options = {.config = service->configuration.current, .survey = true};
    enum bobbin_code code = BOBBIN_OK;
    if (survey->is_old && (fresh || survey->scheduler == NULL))
        drop(survey);
    if (survey->scheduler == NULL || survey->unread.len > 0)
        code = kind == SURVEY_OF_PLANS ? read_plans(service->store, options, survey, error)
                                       : recover_scheduler(service->store, options, &survey->scheduler, error);
    if (code != BOBBIN_OK)
        drop(survey);
    *out = survey->unread.len > 0 ? NULL : survey->scheduler;
    return code;
}
