#include "tools/shared/reports.h"

enum bobbin_code job_parse_priority(struct job *job, const char *text, int32_t *out, struct bobbin_error *error)
{
    enum bobbin_code code = options_priority(text, out, error);
    job->wrong_usage = code != BOBBIN_OK;
    return code;
}

enum bobbin_code command_reprioritise(struct job *job, struct bobbin_error *error)
{
    int32_t priority;
    enum bobbin_code code = job_parse_priority(job, job->options.operands[1], &priority, error);
    if (code == BOBBIN_OK)
        code = job_connect(job, WITHOUT_RECOVERY, error);
    struct app_call call = {.client = job->client, .arena = &job->arena};
    if (code == BOBBIN_OK)
        code = client_reprioritise(&call, job->options.operands[0], priority, error);
    return code == BOBBIN_OK ? report_change(job, "Reprioritised", call.report, error) : code;
}
