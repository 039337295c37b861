/* A master asks for its job's tasks, starts them, sometimes gives one back or crashes, and finishes when none is left.
 * It waits to hear of the end of each that ran, so a run in which an end is lost does not finish. */
#include "tests/scheduler/world.h"

static void drop_task(struct world_master *master, size_t index)
{
    struct world_container *task = master->tasks[index];
    master->job->tasks_left -= task->state == ENDED && task->exit_status == 0;
    master->tasks[index] = master->tasks[--master->task_count];
}

static void add_task(struct world *world, struct world_master *master, struct world_container *task)
{
    for (size_t i = 0; i < master->task_count; i++) {
        if (master->tasks[i] == task)
            return;
    }
    if (task != NULL)
        ARENA_APPEND(&world->arena, master->tasks, master->task_count, task);
}

/* Only when both its node and the scheduler have lost their memory of a task is there nobody to tell of its end. */
static bool is_beyond_recall(const struct world *world, const struct world_container *task)
{
    return task->vanished && world->tally->crashes > task->earlier_crashes;
}

static void tend_tasks(struct world *world, struct world_master *master)
{
    for (size_t i = master->task_count; i-- > 0;) {
        struct world_container *task = master->tasks[i];
        if (task->state == GRANTED && !task->released)
            world_start_container(world, task);
        if (task->declined || is_beyond_recall(world, task))
            drop_task(master, i);
    }
}

static void ask_at(struct world *world, const struct world_master *master, bytes place, Cluster__Allocate *request)
{
    int wanted = master->job->tasks_left - (int)master->task_count;
    Yarn__Resource *size = size_message(world->config, master->job->task_size, &world->scratch);
    ARENA_APPEND(&world->scratch, request->asks, request->n_asks,
                 resource_request_new(&world->scratch, 1, place, size, wanted > 0 ? wanted : 0));
}

static void allocate(struct world *world, struct world_master *master)
{
    Cluster__Allocate request = CLUSTER__ALLOCATE__INIT;
    request.attempt = attempt_id_of(&world->scratch, master->attempt);
    MESSAGE_SET(&request, response_id, master->response_id);
    ask_at(world, master, bytes_of_text("*"), &request);
    if (master->attempt.part[KEY_APP] % 3 == 0) {
        ask_at(world, master, bytes_of_text("/odd"), &request);
        ask_at(world, master, bytes_of_text("host2"), &request);
    }
    for (size_t i = 0; i < master->task_count; i++) {
        struct world_container *task = master->tasks[i];
        task->released |= world_mishap(world, 20);
        task->forfeit |= task->released;
        if (task->released)
            ARENA_APPEND(&world->scratch, request.releases, request.n_releases,
                         container_id_of(&world->scratch, task->id));
    }
    world_call(world, &master->caller, CLUSTER__CALL__CALL_ALLOCATE, &request);
}

static void register_master(struct world *world, struct world_master *master)
{
    Cluster__RegisterMaster request = CLUSTER__REGISTER_MASTER__INIT;
    request.attempt = attempt_id_of(&world->scratch, master->attempt);
    world_call(world, &master->caller, CLUSTER__CALL__CALL_REGISTER_MASTER, &request);
}

static void finish(struct world *world, struct world_master *master)
{
    Cluster__FinishMaster request = CLUSTER__FINISH_MASTER__INIT;
    request.attempt = attempt_id_of(&world->scratch, master->attempt);
    MESSAGE_SET(&request, status, YARN__FINAL_APPLICATION_STATUS__APP_SUCCEEDED);
    world_call(world, &master->caller, CLUSTER__CALL__CALL_FINISH_MASTER, &request);
}

static void stop(struct world_master *master, int32_t exit_status)
{
    master->stopped = true;
    if (master->own != NULL)
        world_end_container(master->own, exit_status);
}

static void act(struct world *world, struct caller *caller)
{
    struct world_master *master = (struct world_master *)caller;
    if (world_mishap(world, 40))
        stop(master, 1);
    if (master->stopped) {
        DL_DELETE(world->callers, caller);
        return;
    }
    tend_tasks(world, master);
    if (!caller->waiting)
        (!master->registered ? register_master : master->job->tasks_left > 0 ? allocate : finish)(world, master);
}

static void drop_named(struct world_master *master, const Yarn__ContainerId *id)
{
    for (size_t i = master->task_count; i-- > 0;) {
        if (rank_key_compare(master->tasks[i]->id, container_key(id)) == 0)
            drop_task(master, i);
    }
}

static void drop_if_unstarted(struct world_master *master, const Yarn__ContainerId *id)
{
    for (size_t i = master->task_count; i-- > 0;) {
        if (master->tasks[i]->state == GRANTED && rank_key_compare(master->tasks[i]->id, container_key(id)) == 0)
            drop_task(master, i);
    }
}

static void take_news(struct world *world, struct world_master *master, const Cluster__ToMaster *news)
{
    master->response_id = news->response_id;
    for (size_t i = 0; i < news->n_allocated; i++)
        add_task(world, master, world_grant(world, &master->caller, news->allocated[i]));
    for (size_t i = 0; i < news->n_inherited; i++)
        add_task(world, master, world_find_container(world, container_key(news->inherited[i]->id)));
    for (size_t i = 0; i < news->n_completed; i++)
        drop_named(master, news->completed[i]->container_id);
}

static void hear(struct world *world, struct caller *caller, const Cluster__Call *call, const Cluster__Answer *answer)
{
    struct world_master *master = (struct world_master *)caller;
    master->registered = answer->master->action == CLUSTER__ACTION__CONTINUE;
    if (answer->master->action == CLUSTER__ACTION__SHUT_DOWN)
        stop(master, 1);
    if (!master->registered)
        return;
    if (call->call_case == CLUSTER__CALL__CALL_FINISH_MASTER) {
        master->job->promise = YARN__YARN_APPLICATION_STATE__FINISHED;
        stop(master, 0);
        return;
    }
    take_news(world, master, answer->master);
    for (size_t i = 0; call->call_case == CLUSTER__CALL__CALL_ALLOCATE && i < call->allocate->n_releases; i++)
        drop_if_unstarted(master, call->allocate->releases[i]);
}

struct world_master *world_add_master(struct world *world, struct world_job *job, struct rank_key attempt)
{
    static const struct conduct conduct = {.act = act, .hear = hear};
    struct world_master *master = ARENA_NEW(&world->arena, struct world_master, {.job = job, .attempt = attempt});
    world_note_issued(world, attempt, ID_SHOWN(world, attempt_id_of(&world->scratch, attempt)));
    world->tally->retries += attempt.part[KEY_ATTEMPT] > 1;
    world_join(world, &master->caller, &conduct);
    return master;
}
