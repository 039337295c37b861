/* The records gather in a draft, which takes the place of the store's once both sides are found to agree. */
#include "base/log.h"
#include "store/member.h"
#include "tools/commands.h"
#include "tools/migrate/format.h"
#include "tools/shared/output.h"

static bool is_empty(const struct store *store)
{
    struct store_status status = store_status(store);
    uint64_t count = status.set_aside + status.history_apps;
    for (size_t kind = 0; kind < BOBBIN_KINDS; kind++)
        count += status.records[kind];
    return count == 0;
}

static enum bobbin_code advance_numbers(const struct job *job, struct draft *draft, struct bobbin_error *error)
{
    struct counter_terms terms;
    struct counters counters = counters_read(draft_contents(draft));
    if (job_epoch_terms(job, &terms, error) != BOBBIN_OK)
        return error_code(error);
    counters_advance_epoch(&counters, terms, draft_contents(draft));
    counters_advance_sequence(&counters, terms, draft_contents(draft));
    log_line(LOG_WARNING, "the epoch or the token sequence may be among the losses, so both are moved ahead");
    return BOBBIN_OK;
}

static enum bobbin_code fill(const struct job *job, struct store *store, const struct place *source,
                             struct account *account, struct bobbin_error *error)
{
    struct draft *draft;
    if (draft_open_beside(store, &draft, error) != BOBBIN_OK)
        return error_code(error);
    draft_end_claim(draft);
    enum bobbin_code code = intake_run(source, draft, account, error);
    output_progress("", 0, 0);
    if (code == BOBBIN_OK && is_empty(draft_contents(draft)))
        code = error_set(error, BOBBIN_NOT_FOUND, "the source holds no %srecord. Check that it is the right one",
                         account->losses > 0 ? "usable " : "");
    if (code == BOBBIN_OK)
        code = account_check(account, error);
    if (code == BOBBIN_OK && account->doubts_numbers)
        code = advance_numbers(job, draft, error);
    if (code == BOBBIN_OK)
        code = draft_install(draft, error);
    draft_close(draft);
    return code;
}

static enum bobbin_code import_into(struct store *store, const struct place *source, struct job *job,
                                    struct bobbin_error *error)
{
    if (member_of(store) != NULL)
        return error_set(error, BOBBIN_UNSUPPORTED,
                         "%s is a member of a cluster, and the others would not get the records. Import into a new "
                         "store from `bobbin init`, and then run `bobbin cluster init` on that",
                         job->options.data);
    if (!is_empty(store))
        return error_set(error, BOBBIN_MALFORMED, "the store in %s is not empty. Make a new one with `bobbin init`",
                         job->options.data);
    struct account account = {.options = &job->options};
    if (fill(job, store, source, &account, error) != BOBBIN_OK)
        return error_code(error);
    struct store_status status = store_status(store);
    account_close(&account, "imported", status.records);
    struct store_findings alarms = {0};
    store_alarms(store, &job->arena, &alarms);
    for (size_t i = 0; i < alarms.count; i++)
        log_line(LOG_WARNING, "%s", alarms.lines[i]);
    return BOBBIN_OK;
}

enum bobbin_code command_import(struct job *job, struct bobbin_error *error)
{
    struct place source;
    job->wrong_usage = place_parse(job->options.operands[0], &job->options, &source, error) != BOBBIN_OK;
    if (job->wrong_usage)
        return error_prefix(error, "the source");
    struct store *store = NULL;
    enum bobbin_code code = store_open(job->options.data, &store, error);
    if (code == BOBBIN_HELD)
        code = error_set(error, BOBBIN_HELD,
                         "a server or another command is using %s. Stop the server, import, and start it again",
                         job->options.data);
    if (code == BOBBIN_OK)
        code = import_into(store, &source, job, error);
    struct bobbin_error closing;
    if (store_close(store, &closing) != BOBBIN_OK && code == BOBBIN_OK)
        return (*error = closing).code;
    return code == BOBBIN_OK ? code : error_prefix(error, "cannot import");
}
