/* What reports come from while the scheduler is not at work. A ResourceManager writes apps all the time and
 * reservations seldom, so those have a survey of their own. */
#include "rpc/server/calls.h"

#include "store/key.h"

static void drop(struct survey *survey)
{
    scheduler_destroy(survey->scheduler);
    *survey = (struct survey){0};
}

void survey_drop(struct service *service)
{
    for (enum survey_kind kind = 0; kind < SURVEY_KINDS; kind++)
        drop(&service->surveys[kind]);
}

void survey_note_write(struct service *service, const Store__Entry *write)
{
    note_outside_change(service);
    for (size_t i = 0; i < write->n_changes; i++) {
        const Store__Change *change = write->changes[i];
        if (change->action == STORE__CHANGE__ACTION__REMOVE_ALL || key_kind(change->key) == BOBBIN_RESERVATION)
            service->surveys[SURVEY_OF_PLANS].is_old = true;
    }
}

static enum bobbin_code survey_plans(struct store *store, struct scheduler_options options, struct scheduler **out,
                                     struct bobbin_error *error)
{
    struct store_visitor visitor = {recover_record, scheduler_create(&options)};
    struct arena arena = {0};
    bytes cursor = {0};
    enum bobbin_code code;
    do
        code = store_load(store, BOBBIN_RESERVATION, &cursor, &arena, visitor, error);
    while (code == BOBBIN_OK && cursor.len > 0);
    arena_free(&arena);
    if (code == BOBBIN_OK)
        *out = visitor.context;
    else
        scheduler_destroy(visitor.context);
    return code;
}

enum bobbin_code survey_take(struct service *service, enum survey_kind kind, bool fresh, struct scheduler **out,
                             struct bobbin_error *error)
{
    struct survey *survey = &service->surveys[kind];
    struct scheduler_options options = {.config = service->configuration.current, .survey = true};
    enum bobbin_code code = BOBBIN_OK;
    if (survey->is_old && fresh)
        drop(survey);
    if (survey->scheduler == NULL) {
        survey->is_old = false;
        code = (kind == SURVEY_OF_PLANS ? survey_plans : recover_scheduler)(service->store, options, &survey->scheduler,
                                                                            error);
    }
    *out = survey->scheduler;
    return code;
}
