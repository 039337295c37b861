#include "tools/shared/reports.h"

enum bobbin_code command_move(struct job *job, struct bobbin_error *error)
{
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    struct app_call call = {.client = job->client, .arena = &job->arena};
    if (code == BOBBIN_OK)
        code = client_move(&call, job->options.operands[0], job->options.operands[1], error);
    return code == BOBBIN_OK ? report_change(job, "Moved", call.report, error) : code;
}
