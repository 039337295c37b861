/* In SLS every node and master calls on each beat. This leaves out the calls that could place nothing: those of full
 * nodes and of masters that want nothing, and all of them while nobody waits or once the scheduler has settled. */
#include "tools/simulate/simulation.h"

#include "records/app.h"
#include "records/message.h"
#include "scheduler/sizes.h"
#include "tools/simulate/actors.h"

#include <sys/param.h>
#include <utlist.h>

#define ORIGIN_MS INT64_C(1000000000000) /* The scheduler's time when that of the trace is 0. */

enum { RESERVING_BEATS = 3600 };

Cluster__Answer *sim_call(struct simulation *sim, const Cluster__Call *call, struct bobbin_error *error)
{
    Cluster__Answer *answer = ARENA_NEW(&sim->scratch, Cluster__Answer, CLUSTER__ANSWER__INIT);
    int64_t now_ms = ORIGIN_MS + sim->agenda.now_ms;
    return scheduler_call(sim->scheduler, call, now_ms, &sim->scratch, answer, error) == BOBBIN_OK ? answer : NULL;
}

static bool has_reservations(struct simulation *sim)
{
    Cluster__List list = CLUSTER__LIST__INIT;
    Cluster__Answer *answer = sim_call(sim, CALL_OF(LIST_QUEUES, list_queues, &list), &(struct bobbin_error){0});
    const Cluster__QueueReport *root = answer->queues[0];
    for (size_t i = 0; i < root->n_partitions; i++) {
        if (root->partitions[i]->reserved->memory > 0)
            return true;
    }
    return false;
}

/* Time for every node to be offered, and for every master to hear the outcome. */
static int64_t round_trip_ms(const struct simulation *sim)
{
    return 2 * sim->agenda.nodes.interval_ms + sim->agenda.masters.interval_ms;
}

/* An ask may pass up one offer for each node before it borrows from a partition, and as many again before it gives up
 * locality. Only nodes with room make offers, and of those only the ones without a reservation. An ask that has one
 * reserves more nodes the longer it waits, without any last step, so there the end is arbitrary. */
static int64_t longest_delay_ms(struct simulation *sim)
{
    int64_t fewest = 0;
    for (int partition = 0; partition < sim->trace->config->partition_count; partition++) {
        int64_t nodes = sim->nodes_with_room[partition];
        fewest = fewest == 0 || (nodes > 0 && nodes < fewest) ? nodes : fewest;
    }
    if (fewest == 0)
        return 0;
    int64_t offers = 2 * ((int64_t)sim->trace->node_count + 1);
    int64_t beats = has_reservations(sim) ? MAX(offers, RESERVING_BEATS) : howmany(offers, fewest);
    return beats * sim->agenda.nodes.interval_ms;
}

static bool has_settled(struct simulation *sim, int64_t time_ms)
{
    int64_t quiet_ms = time_ms - sim->changed_ms - round_trip_ms(sim);
    if (quiet_ms <= 0)
        return false;
    if (sim->delay.since_ms != sim->changed_ms)
        sim->delay = (struct delay){sim->changed_ms, longest_delay_ms(sim) + sim_monitor_delay_ms(sim)};
    return quiet_ms > sim->delay.longest_ms;
}

static struct act next_act(struct simulation *sim)
{
    if (sim->unlaunched_jobs > 0 || ranking_first(&sim->agenda.masters.members) != NULL) {
        struct act act = agenda_next_act(&sim->agenda);
        if (!has_settled(sim, act.time_ms))
            return act;
    }
    return agenda_next_alarm(&sim->agenda);
}

/* The records are for no store, but they tell which apps the scheduler has ended. */
static void notice_ended_apps(struct simulation *sim)
{
    const struct scheduler_change *changes;
    size_t count = scheduler_take_changes(sim->scheduler, &changes);
    for (const struct scheduler_change *change = changes; count-- > 0; change++) {
        bool is_app = change->id.kind == BOBBIN_APP && !change->remove;
        struct sim_job *job = is_app ? sim_job_numbered(sim, change->id.number) : NULL;
        const Yarn__ApplicationStateData *app = job == NULL ? NULL : app_unpack_outline(&sim->scratch, change->value);
        if (app != NULL && !app_is_live(app))
            sim_job_end(sim, job, JOB_FAILED, app->diagnostics);
    }
}

static void perform(struct simulation *sim, struct actor *actor)
{
    struct sim_job *job = (struct sim_job *)actor;
    if (actor->rota == &sim->agenda.nodes)
        sim_node_act(sim, (struct sim_node *)actor);
    else if (actor->rota == &sim->agenda.masters && job->result->outcome == JOB_LIVE)
        (job->number == 0 ? sim_job_submit : sim_master_act)(sim, job);
}

static void run(struct simulation *sim, const struct simulation_options *options)
{
    int64_t shown = 0, total = sim->trace->total_jobs + sim->trace->total_tasks;
    for (struct act act; (act = next_act(sim)).actor != NULL; arena_reset(&sim->scratch)) {
        agenda_advance(&sim->agenda, act);
        scheduler_tick(sim->scheduler, ORIGIN_MS + act.time_ms);
        sim_monitor_follow(sim);
        notice_ended_apps(sim);
        perform(sim, act.actor);
        if (options->progress != NULL && shown < sim->ended_jobs + sim->started_tasks)
            options->progress("running", (uint64_t)(shown = sim->ended_jobs + sim->started_tasks), (uint64_t)total);
    }
    if (options->progress != NULL)
        options->progress("running", 1, 1);
    for (struct rank *first; (first = ranking_first(&sim->live_jobs)) != NULL; arena_reset(&sim->scratch))
        sim_job_give_up(sim, RANKED(first, struct sim_job, by_number));
}

static enum bobbin_code add_nodes(struct simulation *sim, struct bobbin_error *error)
{
    const struct trace_host *host = sim->trace->hosts;
    for (; host != NULL && host->index < sim->trace->node_count; host = host->hh.next, arena_reset(&sim->scratch)) {
        if (sim_node_register(sim, host, error) != BOBBIN_OK)
            return error_code(error);
    }
    return BOBBIN_OK;
}

static void add_size(const struct config *config, struct resource *sum, const Yarn__Resource *given)
{
    struct resource size;
    if (size_read(config, given, &size, &(struct bobbin_error){0}) == BOBBIN_OK)
        *sum = resource_add(*sum, size);
}

/* The leaves of a plan are not in the configuration, and count under it. */
static void note_shares_of(struct results *results, const Cluster__QueueReport *report)
{
    const struct queue_config *queue;
    if (config_find_queue(results->config, bytes_of_text(report->path), &queue, &(struct bobbin_error){0}) != BOBBIN_OK)
        return;
    for (size_t i = 0; i < report->n_partitions; i++) {
        add_size(results->config, &results->queues[queue->index].guaranteed, report->partitions[i]->guaranteed);
        add_size(results->config, &results->queues[queue->index].maximum, report->partitions[i]->maximum);
    }
}

static void note_shares(struct simulation *sim)
{
    Cluster__List list = CLUSTER__LIST__INIT;
    do {
        Cluster__Answer *page = sim_call(sim, CALL_OF(LIST_QUEUES, list_queues, &list), &(struct bobbin_error){0});
        for (size_t i = 0; i < page->n_queues; i++)
            note_shares_of(sim->results, page->queues[i]);
        MESSAGE_SET(&list, cursor, page->cursor);
    } while (list.cursor.len > 0);
}

static void add_jobs(struct simulation *sim)
{
    for (size_t i = 0; i < sim->results->job_count; i++) {
        struct sim_job *job = &sim->jobs[i];
        int64_t serial = (int64_t)(sim->trace->node_count + 2 * i);
        job->result = &sim->results->jobs[i];
        int64_t start_ms = job->result->job->start_ms;
        job->actor =
            (struct actor){serial, &sim->agenda.masters, .phase_ms = start_ms % sim->agenda.masters.interval_ms};
        job->deadline = (struct actor){serial + 1, .rota = &sim->agenda.deadlines};
        agenda_set_alarm(&sim->agenda, &job->actor, start_ms);
    }
}

static void free_simulation(struct simulation *sim)
{
    for (size_t i = 0; i < sim->results->job_count; i++) {
        struct sim_container *container, *next;
        DL_FOREACH_SAFE (sim->jobs[i].containers, container, next)
            free(container);
    }
    scheduler_destroy(sim->scheduler);
    free(sim->jobs);
    free(sim->nodes);
    arena_free(&sim->scratch);
}

enum bobbin_code simulation_run(const struct trace *trace, const struct simulation_options *options,
                                struct results *results, struct bobbin_error *error)
{
    struct config patient = *trace->config; /* Silence means only that there is nothing to say, and no node is late. */
    patient.node_expiry_ms = patient.master_expiry_ms = patient.container_expiry_ms = NEVER_MS;
    patient.scheduling_wait_ms = 0;
    struct simulation sim = {
        .trace = trace,
        .results = results,
        .scheduler = scheduler_create(&(struct scheduler_options){.config = &patient, .groups_of = options->groups_of}),
        .agenda = {.acting = -1,
                   .nodes.interval_ms = trace->defaults.node_interval_ms,
                   .masters.interval_ms = trace->defaults.master_interval_ms,
                   .deadlines.interval_ms = 1},
        .delay.since_ms = -1,
        .nodes = must(calloc(trace->node_count, sizeof *sim.nodes)),
        .jobs = must(calloc(results->job_count, sizeof *sim.jobs)),
    };
    scheduler_start(sim.scheduler, ORIGIN_MS - 1, &sim.scratch, &(struct scheduler_loss *){NULL});
    enum bobbin_code code = add_nodes(&sim, error);
    if (code == BOBBIN_OK) {
        note_shares(&sim);
        add_jobs(&sim);
        sim_monitor_add(&sim);
        run(&sim, options);
        results_close(results, sim.changed_ms);
    }
    free_simulation(&sim);
    return code;
}
