/* A client submits its job, meddles with it now and then, and watches until it has ended. */
#include "tests/scheduler/world.h"

const char *const world_leaves[3] = {"root.a", "root.b.c", "root.b.d"};

struct world_job *world_find_job(struct world *world, struct rank_key id)
{
    for (struct world_job *job = world->jobs; job < world->jobs + WORLD_JOBS; job++) {
        if (rank_key_compare(job->app, app_key_of(id)) == 0)
            return job;
    }
    return NULL;
}

static void submit(struct world *world, struct world_job *job)
{
    Yarn__ApplicationSubmissionContext context = YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    context.application_id = app_id_of(&world->scratch, job->app);
    context.resource = resource_new(&world->scratch, 1024, 1);
    MESSAGE_SET(&context, queue, bytes_of_text(job->queue));
    MESSAGE_SET(&context, unmanaged_am, job->unmanaged);
    MESSAGE_SET(&context, keep_containers_across_application_attempts, job->keeps_containers);
    MESSAGE_SET(&context, attempt_failures_validity_interval, world_roll(world, 2) * 4000);
    if (job->queue == world_leaves[0] && !job->labelled)
        context.reservation_id = world_pick_reservation(world);
    if (job->labelled)
        MESSAGE_SET(&context, node_label_expression, bytes_of_text("x"));
    Cluster__Submit request = CLUSTER__SUBMIT__INIT;
    MESSAGE_SET(&request, user, bytes_of_text(world_roll(world, 2) == 0 ? "ann" : "bob"));
    MESSAGE_SET(&request, context, arena_pack(&world->scratch, &context.base));
    world_call(world, &job->client, CLUSTER__CALL__CALL_SUBMIT, &request);
}

static void meddle(struct world *world, struct world_job *job)
{
    Yarn__ApplicationId *app = app_id_of(&world->scratch, job->app);
    if (world_mishap(world, 100)) {
        Cluster__Kill request = CLUSTER__KILL__INIT;
        request.app = app;
        world_call(world, &job->client, CLUSTER__CALL__CALL_KILL, &request);
    } else if (!job->labelled && job->moving_to == NULL && world_mishap(world, 8)) {
        Cluster__Move request = CLUSTER__MOVE__INIT;
        request.app = app;
        job->moving_to = world_leaves[world_roll(world, COUNT_OF(world_leaves))];
        Yarn__ReservationId *reservation = job->moving_to == world_leaves[0] ? world_pick_reservation(world) : NULL;
        MESSAGE_SET(&request, queue,
                    bytes_of_text(reservation != NULL ? ID_SHOWN(world, reservation) : job->moving_to));
        world_call(world, &job->client, CLUSTER__CALL__CALL_MOVE, &request);
    } else if (world_mishap(world, 8)) {
        Cluster__Reprioritise request = CLUSTER__REPRIORITISE__INIT;
        request.app = app;
        MESSAGE_SET(&request, priority, world_roll(world, 4));
        world_call(world, &job->client, CLUSTER__CALL__CALL_REPRIORITISE, &request);
    } else {
        Cluster__List request = CLUSTER__LIST__INIT;
        request.app = app;
        world_call(world, &job->client, CLUSTER__CALL__CALL_LIST_APPS, &request);
    }
}

static void act(struct world *world, struct caller *caller)
{
    struct world_job *job = (struct world_job *)caller;
    if (caller->waiting)
        return;
    if (job->app.part[KEY_APP] == 0)
        world_call(world, caller, CLUSTER__CALL__CALL_NEW_APP, &(Cluster__NewApp)CLUSTER__NEW_APP__INIT);
    else if (!job->acknowledged)
        submit(world, job);
    else
        meddle(world, job);
}

static void leave(struct world *world, struct world_job *job)
{
    job->done = true;
    DL_DELETE(world->callers, &job->client);
    world->tally->finished += job->promise == YARN__YARN_APPLICATION_STATE__FINISHED;
    world->tally->killed += job->promise == YARN__YARN_APPLICATION_STATE__KILLED;
    world->tally->failed += job->promise == YARN__YARN_APPLICATION_STATE__FAILED;
}

static void read_report(struct world *world, struct world_job *job, const Yarn__ApplicationReport *report)
{
    if (!job->acknowledged && job->unmanaged && report->currentapplicationattemptid != NULL)
        world_add_master(world, job, attempt_key(report->currentapplicationattemptid));
    job->acknowledged = true;
    if (job->moving_to != NULL && bytes_equal(report->queue, bytes_of_text(job->moving_to)))
        job->queue = job->moving_to;
    if (report->yarn_application_state >= YARN__YARN_APPLICATION_STATE__FINISHED) {
        job->promise = report->yarn_application_state;
        leave(world, job);
    }
}

static void hear(struct world *world, struct caller *caller, const Cluster__Call *call, const Cluster__Answer *answer)
{
    struct world_job *job = (struct world_job *)caller;
    if (answer != NULL && call->call_case == CLUSTER__CALL__CALL_NEW_APP) {
        job->app = app_key(answer->app_id);
        world_note_issued(world, job->app, ID_SHOWN(world, answer->app_id));
    } else if (answer != NULL && answer->n_apps > 0) {
        read_report(world, job, answer->apps[0]);
    } else if (job->forgotten) {
        leave(world, job);
    } else {
        WORLD_REQUIRE(world, call->call_case == CLUSTER__CALL__CALL_MOVE, "call %d is refused", call->call_case);
    }
    /* The repeat of a move is refused if the reservation has ended meanwhile, so only a report can tell. */
    if (answer != NULL || !world->reserves)
        job->moving_to = NULL;
}

void world_add_job(struct world *world, struct world_job *job)
{
    static const struct conduct conduct = {.act = act, .hear = hear, .may_be_refused = true};
    job->labelled = world_roll(world, 6) == 0;
    job->unmanaged = world_roll(world, 6) == 0;
    job->keeps_containers = world_roll(world, 2) == 0;
    job->queue = world_leaves[job->labelled ? 0 : world_roll(world, COUNT_OF(world_leaves))];
    job->task_size.of[RESOURCE_MEMORY] = 1024 * (1 + world_roll(world, 3));
    job->task_size.of[RESOURCE_VCORES] = 1 + world_roll(world, 2);
    job->tasks_left = 1 + world_roll(world, 8);
    world_join(world, &job->client, &conduct);
}
