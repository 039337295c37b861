#include "tools/commands.h"
#include "tools/output.h"

static enum bobbin_code ignore_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    (void)context;
    (void)record;
    (void)error;
    return BOBBIN_OK;
}

/* The store removes what is absent without complaint, but a person has probably mistyped. */
static enum bobbin_code check_present(struct job *job, const char *id, struct bobbin_error *error)
{
    enum bobbin_code code = bobbin_get(job->client, id, job->options.plan, ignore_record, NULL, error);
    return code == BOBBIN_DAMAGED ? BOBBIN_OK : code;
}

/* The server has accepted the id, so it parses. */
static void report(const struct options *options, const char *given)
{
    struct record_id id = {0};
    record_id_parse(bytes_of_text(given), (bytes){0}, &id, &(struct bobbin_error){0});
    if (options->json)
        output_json(json_pack("{ss}", "id", RECORD_ID_SHOWN(&id)));
    else
        printf("Removed %s.\n", RECORD_ID_SHOWN(&id));
}

enum bobbin_code command_remove(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    struct bobbin_change *changes = arena_alloc(&job->arena, options->operand_count * sizeof *changes);
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    for (size_t i = 0; i < options->operand_count && code == BOBBIN_OK; i++) {
        changes[i] = (struct bobbin_change){.action = BOBBIN_REMOVE, .id = options->operands[i], .plan = options->plan};
        code = check_present(job, changes[i].id, error);
    }
    if (code == BOBBIN_OK)
        code = bobbin_write(job->client, changes, options->operand_count, error);
    for (size_t i = 0; i < options->operand_count && code == BOBBIN_OK; i++)
        report(options, changes[i].id);
    return code;
}
