/* A job as its client sees it: submission, and each way to end. */
#include "tools/simulate/actors.h"

#include "records/ids.h"
#include "records/message.h"
#include "records/resources.h"
#include "scheduler/sizes.h"

#include <assert.h>
#include <inttypes.h>
#include <utlist.h>

struct sim_job *sim_job_numbered(const struct simulation *sim, int64_t number)
{
    return RANKED(ranking_find(&sim->live_jobs, RANK_KEY(number)), struct sim_job, by_number);
}

Yarn__ApplicationAttemptId *sim_job_attempt(struct simulation *sim, const struct sim_job *job)
{
    return attempt_id_new(&sim->scratch, application_id_new(&sim->scratch, sim->cluster_timestamp, job->number),
                          job->attempt);
}

static bytes pack_context(struct simulation *sim, const struct job_result *result, Yarn__ApplicationId *id)
{
    Yarn__ApplicationSubmissionContext context = YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    context.application_id = id;
    context.priority = priority_new(&sim->scratch, 0);
    context.resource = size_message(sim->trace->config, result->job->master, &sim->scratch);
    MESSAGE_SET(&context, maxappattempts, 2); /* With 1, even a master that is preempted has no successor. */
    if (result->job->queue.len > 0)
        MESSAGE_SET(&context, queue, result->job->queue);
    if (result->job->label.len > 0)
        MESSAGE_SET(&context, node_label_expression, result->job->label);
    return arena_pack(&sim->scratch, &context.base);
}

/* NULL if the call fails. */
static const Yarn__ApplicationReport *submit(struct simulation *sim, const struct job_result *result,
                                             struct bobbin_error *error)
{
    Cluster__Answer *answer = sim_call(sim, CALL_OF(NEW_APP, new_app, &(Cluster__NewApp)CLUSTER__NEW_APP__INIT), error);
    if (answer == NULL)
        return NULL;
    Cluster__Submit request = CLUSTER__SUBMIT__INIT;
    MESSAGE_SET(&request, user, result->job->user.len > 0 ? result->job->user : bytes_of_text("default"));
    MESSAGE_SET(&request, context, pack_context(sim, result, answer->app_id));
    answer = sim_call(sim, CALL_OF(SUBMIT, submit, &request), error);
    return answer == NULL ? NULL : answer->apps[0];
}

static void follow(struct simulation *sim, struct sim_job *job, const Yarn__ApplicationId *id)
{
    sim->cluster_timestamp = id->cluster_timestamp;
    job->number = id->id;
    job->attempt = 1;
    ranking_put(&sim->live_jobs, &job->by_number, RANK_KEY(job->number));
    int64_t lifetime_s = job->result->queue->default_lifetime_s;
    if (lifetime_s > 0 && lifetime_s <= INT32_MAX)
        agenda_set_alarm(&sim->agenda, &job->deadline, sim->agenda.now_ms + 1000 * lifetime_s + 1);
}

void sim_job_submit(struct simulation *sim, struct sim_job *job)
{
    struct bobbin_error error;
    const Yarn__ApplicationReport *app = submit(sim, job->result, &error);
    sim->unlaunched_jobs++;
    sim->changed_ms = sim->agenda.now_ms;
    if (app != NULL && app->yarn_application_state == YARN__YARN_APPLICATION_STATE__FAILED) {
        sim_job_end(sim, job, JOB_REFUSED, app->diagnostics);
    } else if (app == NULL ||
               config_find_queue(sim->trace->config, app->queue, &job->result->queue, &error) != BOBBIN_OK) {
        sim_job_end(sim, job, JOB_REFUSED, bytes_of_text(error.message));
    } else {
        follow(sim, job, app->applicationid);
    }
}

void sim_job_end(struct simulation *sim, struct sim_job *job, enum job_outcome outcome, bytes reason)
{
    struct job_result *result = job->result;
    result->outcome = outcome;
    result->reason = outcome == JOB_FINISHED ? NULL : arena_text(&sim->results->arena, reason);
    if (outcome != JOB_STUCK)
        result->end_ms = sim->changed_ms = sim->agenda.now_ms;
    sim->unlaunched_jobs -= job->master == NULL;
    sim->ended_jobs++;

    struct sim_container *container;
    DL_FOREACH (job->containers, container)
        sim_container_end_at(sim, container, sim->agenda.now_ms);
    agenda_set_on_rota(&job->actor, false);
    rank_remove(&job->actor.alarm);
    rank_remove(&job->deadline.alarm);
    rank_remove(&job->by_number);
    sim_master_drop_phase(job);
}

void sim_job_fail(struct simulation *sim, struct sim_job *job, const char *reason)
{
    Cluster__Kill request = CLUSTER__KILL__INIT;
    request.app = sim_job_attempt(sim, job)->application_id;
    sim_call(sim, CALL_OF(KILL, kill, &request), &(struct bobbin_error){0});
    sim_job_end(sim, job, JOB_FAILED, bytes_of_text(reason));
}

static const char *why_stuck(struct simulation *sim, const struct sim_job *job, struct resource size)
{
    const struct config *config = sim->trace->config;
    bytes label = job->result->job->label;
    int partition = label.len > 0 ? config_find_partition(config, label) : job->result->queue->default_partition;
    size = calculator_normalize(&config->calculator, size, job->result->queue->maximum_allocation);
    if (resource_is_none(sim->largest_nodes[partition]))
        return "its partition has no node";
    if (!calculator_fits(&config->calculator, size, sim->largest_nodes[partition]))
        return "no node of its partition is that large";
    return "the limits of its queue or user, or other stuck jobs, leave no room";
}

void sim_job_give_up(struct simulation *sim, struct sim_job *job)
{
    const struct trace_job *given = job->result->job;
    size_t group = job->first_group;
    while (group < job->end_group && job->progress[group - job->first_group].unplaced == 0)
        group++;
    bool launched = job->master != NULL;
    assert(!launched || group < job->end_group);
    struct resource size = launched ? given->groups[group].size : given->master;
    const char *reason = arena_printf(&sim->scratch, "%s never gets %" PRId64 " MB and %" PRId64 " vcore(s): %s",
                                      launched ? "a task" : "its master", size.of[RESOURCE_MEMORY],
                                      size.of[RESOURCE_VCORES], why_stuck(sim, job, size));
    sim_job_end(sim, job, JOB_STUCK, bytes_of_text(reason));
}
