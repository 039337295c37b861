/* A master as SLS has it for MapReduce: it asks for all its maps at once, and for its reduces when the last map has
 * finished. A container goes to the next task in line, whichever host that task wished for. */
#include "tools/simulate/actors.h"

#include "records/message.h"
#include "records/resources.h"
#include "scheduler/cluster/bounds.h"
#include "scheduler/sizes.h"

#include <assert.h>
#include <sys/param.h>

enum { PRIORITY_OF_REDUCES = 10, PRIORITY_OF_MAPS = 20 };

void sim_master_launch(struct simulation *sim, const Yarn__Container *granted)
{
    struct sim_job *job = sim_job_numbered(sim, granted->id->app_attempt_id->application_id->id);
    assert(job != NULL);
    struct job_result *result = job->result;
    result->launch_ms = sim->agenda.now_ms;
    sim->unlaunched_jobs--;
    results_add_wait(sim->results, result->queue, WAIT_FOR_MASTER, result->launch_ms - result->job->start_ms);
    sim_container_start(sim, job, granted, NEVER_MS);

    Cluster__RegisterMaster request = CLUSTER__REGISTER_MASTER__INIT;
    request.attempt = sim_job_attempt(sim, job);
    struct bobbin_error error;
    Cluster__Answer *answer = sim_call(sim, CALL_OF(REGISTER_MASTER, register_master, &request), &error);
    assert(answer != NULL && answer->master->action == CLUSTER__ACTION__CONTINUE);
    job->response_id = answer->master->response_id;
    agenda_set_alarm(&sim->agenda, &job->actor, sim->agenda.now_ms);
}

struct asking {
    struct arena *arena;
    Yarn__ResourceRequest **asks;
    size_t count;

    /* For the group at hand. */
    Yarn__ResourceRequest pattern;
    struct place_ask {
        Yarn__ResourceRequest ask;
        UT_hash_handle hh;
    } * places;
};

static void ask_at(struct asking *asking, bytes place, int32_t count)
{
    struct place_ask *found;
    HASH_FIND(hh, asking->places, place.data, place.len, found);
    if (found == NULL) {
        found = ARENA_NEW(asking->arena, struct place_ask, {.ask = asking->pattern});
        found->ask.resource_name = place;
        HASH_ADD_KEYPTR(hh, asking->places, place.data, place.len, found);
        ARENA_APPEND(asking->arena, asking->asks, asking->count, &found->ask);
    }
    found->ask.num_containers += count;
}

static void ask_for_group(struct simulation *sim, struct sim_job *job, size_t index, struct asking *asking)
{
    const struct trace_group *group = &job->result->job->groups[index];
    Yarn__Resource *size = size_message(sim->trace->config, group->size, &sim->scratch);
    int32_t priority = group->reduces ? PRIORITY_OF_REDUCES : PRIORITY_OF_MAPS;
    asking->pattern = *resource_request_new(&sim->scratch, priority, bytes_of_text("*"), size, 0);
    MESSAGE_SET(&asking->pattern, allocation_request_id, (int64_t)index);
    for (const struct trace_task *task = group->tasks; task < group->tasks + group->task_count; task++) {
        if (task->host != NULL) {
            ask_at(asking, task->host->name, task->count);
            ask_at(asking, task->host->rack, task->count);
        }
        ask_at(asking, bytes_of_text("*"), task->count);
        job->unplaced += task->count;
    }
    HASH_CLEAR(hh, asking->places);
}

static void start_task(struct simulation *sim, struct sim_job *job, const Yarn__Container *granted)
{
    size_t index = (size_t)granted->allocation_request_id;
    const struct trace_group *group = &job->result->job->groups[index];
    struct sim_progress *progress = &job->progress[index - job->first_group];
    assert(progress->task < group->task_count);
    const struct trace_task *task = &group->tasks[progress->task];
    if (++progress->copies == task->count)
        *progress = (struct sim_progress){.task = progress->task + 1};
    job->unplaced--;
    sim->started_tasks++;
    results_add_wait(sim->results, job->result->queue, WAIT_FOR_TASK, sim->agenda.now_ms - job->asked_ms);
    sim_container_start(sim, job, granted, sim->agenda.now_ms + task->duration_ms);
}

static void allocate(struct simulation *sim, struct sim_job *job, Yarn__ResourceRequest **asks, size_t count)
{
    Cluster__Allocate request = CLUSTER__ALLOCATE__INIT;
    request.attempt = sim_job_attempt(sim, job);
    request.asks = asks;
    request.n_asks = count;
    MESSAGE_SET(&request, response_id, job->response_id);
    struct bobbin_error error;
    Cluster__Answer *answer = sim_call(sim, CALL_OF(ALLOCATE, allocate, &request), &error);
    if (answer == NULL) {
        sim_job_fail(sim, job, error.message);
        return;
    }
    assert(answer->master->action == CLUSTER__ACTION__CONTINUE);
    job->response_id = answer->master->response_id;
    for (size_t i = 0; i < answer->master->n_allocated; i++)
        start_task(sim, job, answer->master->allocated[i]);
    agenda_set_on_rota(&job->actor, job->unplaced > 0);
}

static void begin_phase(struct simulation *sim, struct sim_job *job)
{
    const struct trace_job *given = job->result->job;
    struct asking asking = {.arena = &sim->scratch};
    job->first_group = job->end_group;
    do
        ask_for_group(sim, job, job->end_group++, &asking);
    while (job->end_group < given->group_count &&
           given->groups[job->end_group].reduces == given->groups[job->first_group].reduces);
    free(job->progress);
    job->progress = must(calloc(job->end_group - job->first_group, sizeof *job->progress));
    job->unfinished = job->unplaced;
    job->asked_ms = sim->changed_ms = sim->agenda.now_ms;
    for (size_t sent = 0; sent < asking.count && job->result->outcome == JOB_LIVE; sent += LIST_MAX)
        allocate(sim, job, asking.asks + sent, MIN(asking.count - sent, LIST_MAX));
}

static void finish(struct simulation *sim, struct sim_job *job)
{
    Cluster__FinishMaster request = CLUSTER__FINISH_MASTER__INIT;
    request.attempt = sim_job_attempt(sim, job);
    MESSAGE_SET(&request, status, YARN__FINAL_APPLICATION_STATUS__APP_SUCCEEDED);
    sim_call(sim, CALL_OF(FINISH_MASTER, finish_master, &request), &(struct bobbin_error){0});
    sim_job_end(sim, job, JOB_FINISHED, (bytes){0});
}

void sim_master_act(struct simulation *sim, struct sim_job *job)
{
    if (job->unfinished > 0)
        allocate(sim, job, NULL, 0);
    else if (job->end_group < job->result->job->group_count)
        begin_phase(sim, job);
    else
        finish(sim, job);
}
