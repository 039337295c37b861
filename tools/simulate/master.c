/* A master as SLS has it for MapReduce: it asks for all its maps at once, and for its reduces when the last map has
 * finished. A container goes to the next task in line, whichever host that task wished for. */
#include "tools/simulate/actors.h"

#include "records/message.h"
#include "records/resources.h"
#include "scheduler/array.h"
#include "scheduler/cluster/bounds.h"
#include "scheduler/sizes.h"

#include <assert.h>
#include <sys/param.h>
#include <utlist.h>

enum { PRIORITY_OF_REDUCES = 10, PRIORITY_OF_MAPS = 20 };

void sim_master_launch(struct simulation *sim, const Yarn__Container *granted)
{
    struct sim_job *job = sim_job_numbered(sim, granted->id->app_attempt_id->application_id->id);
    assert(job != NULL);
    struct job_result *result = job->result;
    if (result->launch_ms < 0) {
        result->launch_ms = sim->agenda.now_ms;
        results_add_wait(sim->results, result->queue, WAIT_FOR_MASTER, result->launch_ms - result->job->start_ms);
    }
    sim->unlaunched_jobs--;
    job->master = sim_container_start(sim, job, granted, NEVER_MS);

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

static Yarn__ResourceRequest *ask_anywhere(struct simulation *sim, const struct sim_job *job, size_t index,
                                           int32_t count)
{
    const struct trace_group *group = &job->result->job->groups[index];
    Yarn__Resource *size = size_message(sim->trace->config, group->size, &sim->scratch);
    int32_t priority = group->reduces ? PRIORITY_OF_REDUCES : PRIORITY_OF_MAPS;
    Yarn__ResourceRequest *ask = resource_request_new(&sim->scratch, priority, bytes_of_text("*"), size, count);
    MESSAGE_SET(ask, allocation_request_id, (int64_t)index);
    return ask;
}

static void ask_for_group(struct simulation *sim, struct sim_job *job, size_t index, struct asking *asking)
{
    const struct trace_group *group = &job->result->job->groups[index];
    asking->pattern = *ask_anywhere(sim, job, index, 0);
    for (const struct trace_task *task = group->tasks; task < group->tasks + group->task_count; task++) {
        if (task->host != NULL) {
            ask_at(asking, task->host->name, task->count);
            ask_at(asking, task->host->rack, task->count);
        }
        ask_at(asking, bytes_of_text("*"), task->count);
        job->progress[index - job->first_group].unplaced += task->count;
        job->unplaced += task->count;
    }
    HASH_CLEAR(hh, asking->places);
}

static struct sim_task next_task(struct sim_job *job, size_t index)
{
    struct sim_progress *progress = &job->progress[index - job->first_group];
    assert(progress->unplaced > 0);
    progress->unplaced--;
    job->unplaced--;
    if (progress->rerun_count > 0)
        return progress->reruns[--progress->rerun_count];
    const struct trace_task *task = &job->result->job->groups[index].tasks[progress->task];
    if (++progress->copies == task->count) {
        progress->task++;
        progress->copies = 0;
    }
    return (struct sim_task){index, task->duration_ms, job->asked_ms, 0};
}

static void start_task(struct simulation *sim, struct sim_job *job, const Yarn__Container *granted)
{
    struct sim_task task = next_task(job, (size_t)granted->allocation_request_id);
    sim->started_tasks += ++task.runs == 1;
    results_add_wait(sim->results, job->result->queue, WAIT_FOR_TASK, sim->agenda.now_ms - task.asked_ms);
    sim_container_start(sim, job, granted, sim->agenda.now_ms + task.duration_ms)->task = task;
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

static void send_asks(struct simulation *sim, struct sim_job *job, const struct asking *asking)
{
    sim->changed_ms = sim->agenda.now_ms;
    for (size_t sent = 0; sent < asking->count && job->result->outcome == JOB_LIVE; sent += LIST_MAX)
        allocate(sim, job, asking->asks + sent, MIN(asking->count - sent, LIST_MAX));
}

void sim_master_drop_phase(struct sim_job *job)
{
    for (; job->first_group < job->end_group; job->first_group++)
        free(job->progress[job->end_group - job->first_group - 1].reruns);
    free(job->progress);
    job->progress = NULL;
}

static void begin_phase(struct simulation *sim, struct sim_job *job)
{
    const struct trace_job *given = job->result->job;
    sim_master_drop_phase(job);
    while (job->end_group < given->group_count &&
           given->groups[job->end_group].reduces == given->groups[job->first_group].reduces)
        job->end_group++;
    job->progress = must(calloc(job->end_group - job->first_group, sizeof *job->progress));
    struct asking asking = {.arena = &sim->scratch};
    for (size_t group = job->first_group; group < job->end_group; group++)
        ask_for_group(sim, job, group, &asking);
    job->unfinished = job->unplaced;
    job->asked_ms = sim->agenda.now_ms;
    job->must_ask_again = false;
    send_asks(sim, job, &asking);
}

/* A count replaces the one before, so it first fetches all that has been granted. */
static void ask_again(struct simulation *sim, struct sim_job *job)
{
    for (int64_t before = -1; job->unplaced != before && job->result->outcome == JOB_LIVE;) {
        before = job->unplaced;
        allocate(sim, job, NULL, 0);
    }
    struct asking asking = {0};
    for (size_t group = job->first_group; group < job->end_group; group++)
        ARENA_APPEND(&sim->scratch, asking.asks, asking.count,
                     ask_anywhere(sim, job, group, job->progress[group - job->first_group].unplaced));
    job->must_ask_again = false;
    send_asks(sim, job, &asking);
}

static void lose_container(struct simulation *sim, struct sim_container *container)
{
    container->lost = container->job->must_ask_again = true;
    sim_container_end_at(sim, container, sim->agenda.now_ms);
}

void sim_master_lose_task(struct simulation *sim, struct sim_container *container)
{
    struct sim_job *job = container->job;
    struct sim_progress *progress = &job->progress[container->task.group - job->first_group];
    container->task.asked_ms = sim->agenda.now_ms;
    ARRAY_APPEND(progress->reruns, progress->rerun_count, container->task);
    progress->unplaced++;
    job->unplaced++;
    lose_container(sim, container);
    agenda_set_alarm(&sim->agenda, &job->actor, sim->agenda.now_ms);
}

/* Its successor knows which tasks have finished. */
void sim_master_lose(struct simulation *sim, struct sim_job *job)
{
    lose_container(sim, job->master);
    struct sim_container *container;
    DL_FOREACH (job->containers, container)
        if (!container->lost)
            sim_master_lose_task(sim, container);
    job->master = NULL;
    job->attempt++;
    sim->unlaunched_jobs++;
    agenda_set_on_rota(&job->actor, false);
    rank_remove(&job->actor.alarm);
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
    if (job->master == NULL) /* It was preempted at this very moment. */
        return;
    if (job->unfinished > 0 && job->must_ask_again)
        ask_again(sim, job);
    else if (job->unfinished > 0)
        allocate(sim, job, NULL, 0);
    else if (job->end_group < job->result->job->group_count)
        begin_phase(sim, job);
    else
        finish(sim, job);
}
