/* Making, changing and deleting reservations. */
#include "records/message_json.h"
#include "rpc/client/plain_reservation.h"
#include "scheduler/plans/wording.h"
#include "tools/shared/definition.h"
#include "tools/shared/output.h"
#include "tools/shared/reservations.h"
#include "tools/shared/times.h"

#include <sys/param.h>

static enum bobbin_code amend(struct job *job, struct bobbin_definition *definition, struct bobbin_error *error)
{
    enum bobbin_code code = definition_amend(definition, &job->options, time_now_ms(), &job->arena, error);
    job->wrong_usage = code != BOBBIN_OK;
    return code;
}

static enum bobbin_code report_outcome(struct job *job, const struct reservation_call *call, enum bobbin_code code,
                                       struct bobbin_error *error)
{
    const Cluster__Refusal *refusal = call->refusal;
    if (code == BOBBIN_OK)
        reservations_show(job, call->report);
    if (refusal != NULL && job->options.json)
        output_json(json_pack("{so}", "refusal", message_to_json(&refusal->base, false, &job->arena)));
    if (refusal == NULL || !refusal->has_offered_deadline)
        return code;
    struct bobbin_error cause = *error;
    return error_set(error, code, "%.400s. To take that, give --from %s --by %s", cause.message,
                     TIME_SHOWN(refusal->offered_arrival), TIME_SHOWN(refusal->offered_deadline));
}

static enum bobbin_code check_submission(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    if (options->operand_count > 0 && strcmp(options->operands[0], "submit") != 0)
        return usage_error(job, error, "reserve does not expect \"%s\"; update, delete, list or show must come first",
                           options->operands[0]);
    return options->queue == NULL ? usage_error(job, error, "reserve needs --queue QUEUE") : BOBBIN_OK;
}

enum bobbin_code command_reserve(struct job *job, struct bobbin_error *error)
{
    struct bobbin_definition definition = {0};
    const char *user;
    char id[BOBBIN_ID_MAX];
    if (check_submission(job, error) != BOBBIN_OK || amend(job, &definition, error) != BOBBIN_OK ||
        job_find_user(job, &user, error) != BOBBIN_OK || job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK ||
        (job->options.id == NULL && bobbin_new_reservation(job->client, id, error) != BOBBIN_OK))
        return error_code(error);
    struct reservation_call call = {job->client, &job->arena, .id = job->options.id == NULL ? id : job->options.id};
    enum bobbin_code code = client_reserve(&call, user, job->options.queue, &definition, error);
    if (code == BOBBIN_UNAVAILABLE || code == BOBBIN_OUTCOME_UNKNOWN)
        return error_prefix(error, "the reservation may be made. To find out, run `bobbin reserve show %s`", call.id);
    return report_outcome(job, &call, code, error);
}

/* The scheduler places it anew anywhere in its window, and so might move what is still to come into the past. */
static struct bobbin_definition definition_to_update(struct bobbin_reservation old)
{
    int64_t now_ms = time_now_ms();
    if (old.definition.period_ms == 0 && old.interval_count > 0 && old.intervals[0].start > now_ms)
        old.definition.arrival = MAX(old.definition.arrival, now_ms);
    return old.definition;
}

enum bobbin_code command_reserve_update(struct job *job, struct bobbin_error *error)
{
    struct reservation_call call;
    if (reservations_fetch(job, job->options.operands[0], &call, error) != BOBBIN_OK)
        return error_code(error);
    struct bobbin_definition definition = definition_to_update(plain_reservation(&job->arena, call.report));
    if (amend(job, &definition, error) != BOBBIN_OK)
        return error_code(error);
    return report_outcome(job, &call, client_update_reservation(&call, &definition, error), error);
}

/* The call succeeds for an unknown id, as it may be a repeat. So each is looked up first, to catch a slip. */
enum bobbin_code command_reserve_delete(struct job *job, struct bobbin_error *error)
{
    for (char **id = job->options.operands; *id != NULL; id++)
        if (reservations_fetch(job, *id, &(struct reservation_call){0}, error) != BOBBIN_OK)
            return error_code(error);
    for (char **id = job->options.operands; *id != NULL; id++) {
        if (bobbin_delete_reservation(job->client, *id, error) != BOBBIN_OK)
            return error_code(error);
        if (job->options.json)
            output_json(json_pack("{ss sb}", "id", *id, "deleted", true));
        else
            printf("Deleted %s.\n", *id);
    }
    return BOBBIN_OK;
}
