#include "tools/shared/history.h"
#include "tools/shared/output.h"

static enum bobbin_code ignore_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    (void)context;
    (void)record;
    (void)error;
    return BOBBIN_OK;
}

/* The store removes what is absent without complaint, but a person has probably mistyped. */
enum bobbin_code job_check_present(struct job *job, const char *id, struct bobbin_error *error)
{
    enum bobbin_code code = bobbin_get(job->client, id, job->options.plan, ignore_record, NULL, error);
    json_t *summary = code == BOBBIN_NOT_FOUND ? history_find(job, id) : NULL;
    if (summary != NULL)
        error_format(error, code, "%s has been removed. `bobbin forget` erases its summary from history", id);
    json_decref(summary);
    return code == BOBBIN_DAMAGED ? BOBBIN_OK : code;
}

void job_report_ids(const struct job *job, const char *verb)
{
    for (char **given = job->options.operands; *given != NULL; given++) {
        struct record_id id = {0};
        record_id_parse(bytes_of_text(*given), (bytes){0}, &id, &(struct bobbin_error){0});
        if (job->options.json)
            output_json(json_pack("{ss}", "id", RECORD_ID_SHOWN(&id)));
        else
            printf("%s %s.\n", verb, RECORD_ID_SHOWN(&id));
    }
}

enum bobbin_code command_remove(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    struct bobbin_change *changes = arena_alloc(&job->arena, options->operand_count * sizeof *changes);
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    for (size_t i = 0; i < options->operand_count && code == BOBBIN_OK; i++) {
        changes[i] = (struct bobbin_change){.action = BOBBIN_REMOVE, .id = options->operands[i], .plan = options->plan};
        code = job_check_present(job, changes[i].id, error);
    }
    if (code == BOBBIN_OK)
        code = bobbin_write(job->client, changes, options->operand_count, error);
    if (code == BOBBIN_OK)
        job_report_ids(job, "Removed");
    return code;
}
