#include "base/log.h"
#include "base/text.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

#include <inttypes.h>

enum { NOTES_SHOWN = 1000 };

struct verification {
    const struct turn *turn;
    bool json;
    uint64_t total, verified, problems, notes;
};

static void print_problem(const struct verification *verification, bytes problem)
{
    if (verification->json) {
        output_json(turn_json(verification->turn, json_pack("{so}", "problem", output_json_text(problem))));
        return;
    }
    turn_print_label(verification->turn);
    puts(text_escape(problem, (char[1024]){0}, 1024));
}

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
    for (size_t i = 0; i < page->n_problems; i++)
        print_problem(verification, bytes_of_text(page->problems[i]));
    return BOBBIN_OK;
}

static enum bobbin_code conclude(const struct verification *verification, struct bobbin_error *error)
{
    if (verification->notes > NOTES_SHOWN)
        log_line(LOG_NOTE, "%" PRIu64 " more notes are not shown", verification->notes - NOTES_SHOWN);
    if (verification->json)
        output_json(turn_json(verification->turn, json_pack("{sI sI}", "verified", (json_int_t)verification->verified,
                                                            "problems", (json_int_t)verification->problems)));
    if (verification->problems > 0)
        return error_set(error, BOBBIN_DAMAGED, "checked %" PRIu64 " record(s) and found %" PRIu64 " problem(s)",
                         verification->verified, verification->problems);
    if (!verification->json) {
        turn_print_label(verification->turn);
        printf("Checked %" PRIu64 " record(s) and found no problem.\n", verification->verified);
    }
    return BOBBIN_OK;
}

/* Only a leader gives a status, and only the progress bar needs one. */
static enum bobbin_code verify(struct job *job, const struct turn *turn, struct bobbin_error *error)
{
    struct verification verification = {turn, .json = job->options.json};
    Rpc__Status *status = &(Rpc__Status)RPC__STATUS__INIT;
    if (!turn->without_leader && client_status(turn->client, &job->arena, &status, error) != BOBBIN_OK)
        return error_code(error);
    verification.total = status->history_apps;
    for (size_t kind = 0; kind < status->n_records; kind++)
        verification.total += status->records[kind];

    Rpc__Resume resume = RPC__RESUME__INIT;
    Rpc__Request request = {CALL(VERIFY, verify, &resume)};
    enum bobbin_code code = client_call_paged(turn->client, &request, &resume.cursor, &resume.has_cursor, report_page,
                                              &verification, error);
    return code == BOBBIN_OK ? conclude(&verification, error) : code;
}

enum bobbin_code command_verify(struct job *job, struct bobbin_error *error)
{
    return members_in_turn(job, verify, error);
}
