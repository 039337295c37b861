#include "records/summary.h"

#define STATE(name) YARN__YARN_APPLICATION_STATE__##name
#define STATUS(name) YARN__FINAL_APPLICATION_STATUS__APP_##name

struct record_id summary_id(const Summary__App *app)
{
    return (struct record_id){.kind = BOBBIN_APP, .cluster_timestamp = app->cluster_timestamp, .number = app->number};
}

bool summary_is_live(const Summary__App *app)
{
    return app->state < STATE(FINISHED);
}

Summary__Attempt *summary_last_attempt(const Summary__App *app)
{
    return app->n_attempts == 0 ? NULL : app->attempts[app->n_attempts - 1];
}

Yarn__FinalApplicationStatus summary_final_status(const Summary__App *app)
{
    const Summary__Attempt *last = summary_last_attempt(app);
    if (summary_is_live(app))
        return STATUS(UNDEFINED);
    if (last != NULL && last->has_final_status)
        return last->final_status;
    return app->state == STATE(KILLED) ? STATUS(KILLED) : STATUS(FAILED);
}

bytes summary_diagnostics(const Summary__App *app)
{
    const Summary__Attempt *last = summary_last_attempt(app);
    return app->diagnostics.len > 0 || last == NULL ? app->diagnostics : last->diagnostics;
}
