#include "rpc/client/plain.h"
#include "tools/shared/reports.h"

static enum bobbin_code check_ids(struct job *job, struct bobbin_error *error)
{
    Yarn__ApplicationId *id;
    enum bobbin_code code = BOBBIN_OK;
    for (size_t i = 0; i < job->options.operand_count && code == BOBBIN_OK; i++)
        code = app_id_from_text(&job->arena, job->options.operands[i], &id, error);
    return code;
}

enum bobbin_code command_kill(struct job *job, struct bobbin_error *error)
{
    enum bobbin_code code = check_ids(job, error);
    if (code == BOBBIN_OK)
        code = job_connect(job, WITHOUT_RECOVERY, error);
    for (size_t i = 0; i < job->options.operand_count && code == BOBBIN_OK; i++) {
        struct app_call call = {.client = job->client, .arena = &job->arena};
        code = client_kill(&call, job->options.operands[i], job->options.reason, error);
        if (code != BOBBIN_OK)
            break;
        bool killed = call.report->yarn_application_state == YARN__YARN_APPLICATION_STATE__KILLED;
        report_app(job, killed ? "Killed" : "Too late for", call.report);
    }
    return code;
}
