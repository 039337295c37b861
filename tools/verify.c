#include "base/log.h"
#include "base/text.h"
#include "tools/commands.h"
#include "tools/output.h"

#include <inttypes.h>

enum { NOTES_SHOWN = 1000 };

struct verification {
    bool json;
    uint64_t total, verified, problems, notes;
};

static enum bobbin_code report_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    (void)error;
    struct verification *verification = context;
    verification->verified += page->verified;
    verification->problems += page->n_problems;
    bool keep_bar = page->has_cursor && page->n_problems + page->n_notes == 0;
    output_progress("verifying", keep_bar ? verification->verified : verification->total, verification->total);
    for (size_t i = 0; i < page->n_notes; i++) { /* As messages, so that each line of the output stays a problem. */
        if (++verification->notes <= NOTES_SHOWN)
            log_line(LOG_NOTE, "%s", page->notes[i]);
    }
    for (size_t i = 0; i < page->n_problems; i++) {
        bytes problem = bytes_of_text(page->problems[i]);
        if (verification->json)
            output_json(json_pack("{so}", "problem", output_json_text(problem)));
        else
            puts(text_escape(problem, (char[1024]){0}, 1024));
    }
    return BOBBIN_OK;
}

enum bobbin_code command_verify(struct job *job, struct bobbin_error *error)
{
    struct verification verification = {.json = job->options.json};
    struct bobbin_status status;
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = bobbin_status(job->client, &status, error);
    if (code != BOBBIN_OK)
        return code;
    for (size_t kind = 0; kind < BOBBIN_KINDS; kind++)
        verification.total += status.records[kind];

    Rpc__Resume resume = RPC__RESUME__INIT;
    Rpc__Request request = {CALL(VERIFY, verify, &resume)};
    code =
        client_call_paged(job->client, &request, &resume.cursor, &resume.has_cursor, report_page, &verification, error);
    if (code != BOBBIN_OK)
        return code;
    if (verification.notes > NOTES_SHOWN)
        log_line(LOG_NOTE, "%" PRIu64 " more notes are not shown", verification.notes - NOTES_SHOWN);
    if (verification.json)
        output_json(json_pack("{sI sI}", "verified", (json_int_t)verification.verified, "problems",
                              (json_int_t)verification.problems));
    if (verification.problems > 0)
        return error_set(error, BOBBIN_DAMAGED, "checked %" PRIu64 " record(s) and found %" PRIu64 " problem(s)",
                         verification.verified, verification.problems);
    if (!verification.json)
        printf("Checked %" PRIu64 " record(s) and found no problem.\n", verification.verified);
    return BOBBIN_OK;
}
