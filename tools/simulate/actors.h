/* The simulated nodes and jobs. They know the scheduler only through its calls. */
#ifndef TOOLS_SIMULATE_ACTORS_H
#define TOOLS_SIMULATE_ACTORS_H

#include "scheduler/scheduler.h"
#include "tools/simulate/agenda.h"
#include "tools/simulate/results.h"

#define NEVER_MS (INT64_C(1) << 60)

/* A node is on its rota while it has room. Its alarm is for the next container that ends. */
struct sim_node {
    struct actor actor;
    const struct trace_host *host;
    int partition;
    int32_t response_id;
    struct resource room;
    struct ranking running; /* By the time that they end. */
};

/* One copy of a task of the trace. */
struct sim_task {
    size_t group;
    int64_t duration_ms, asked_ms;
    int32_t runs;
};

struct sim_container {
    struct rank rank;
    struct sim_node *node;
    struct sim_job *job;
    struct rank_key key; /* Its id. */
    struct resource size;
    struct sim_task task;              /* Unless it is a master's. */
    bool lost;                         /* To preemption, of itself or its master. */
    struct sim_container *prev, *next; /* Of the job. */
};

/* How far a group's tasks have been handed containers. */
struct sim_progress {
    size_t task;
    int32_t copies;
    int32_t unplaced;
    struct sim_task *reruns; /* These go first. */
    size_t rerun_count;
};

/* A job is a client and then a master, which is on its rota while it waits for containers. Its alarm is for its start,
 * and then for news. */
struct sim_job {
    struct actor actor;
    struct actor deadline; /* Stops the clock when its lifetime is over, for the scheduler to notice. */
    struct job_result *result;
    int32_t number, response_id; /* Of its app; 0 before submission. */
    struct rank by_number;
    int32_t attempt;
    struct sim_container *containers, *master; /* The second is NULL while it waits for one. */

    size_t first_group, end_group; /* The phase that it has asked for: maps, then reduces. */
    struct sim_progress *progress; /* For each of those. */
    int64_t asked_ms, unplaced, unfinished;
    bool must_ask_again; /* It has lost containers. */
};

struct simulation {
    const struct trace *trace;
    struct results *results;
    struct scheduler *scheduler;
    struct agenda agenda;
    struct arena scratch; /* For one act. */
    int64_t cluster_timestamp;

    struct sim_node *nodes; /* As the trace's hosts. */
    int64_t nodes_with_room[CONFIG_PARTITIONS_MAX];
    struct resource largest_nodes[CONFIG_PARTITIONS_MAX]; /* Each type by itself. */
    struct sim_job *jobs;
    struct ranking live_jobs; /* By number. */
    struct actor monitor;     /* On its rota if preemption may kill. It stops the clock for each round. */
    int64_t next_round_ms;
    int64_t unlaunched_jobs, ended_jobs, started_tasks;

    int64_t changed_ms; /* When anything last happened. */
    struct delay {
        int64_t since_ms, longest_ms;
    } delay; /* How long beats can still make a difference after one such time. */
};

/* simulation.c */
#define CALL_OF(NAME, name, ...)                                                                                       \
    (&(Cluster__Call){                                                                                                 \
        PROTOBUF_C_MESSAGE_INIT(&cluster__call__descriptor), CLUSTER__CALL__CALL_##NAME, {.name = (__VA_ARGS__)}})
/* NULL if the call fails. The answer lasts until the end of the act. */
Cluster__Answer *sim_call(struct simulation *sim, const Cluster__Call *call, struct bobbin_error *error);

/* node.c */
enum bobbin_code sim_node_register(struct simulation *sim, const struct trace_host *host, struct bobbin_error *error);
void sim_node_act(struct simulation *sim, struct sim_node *node);
struct sim_container *sim_container_start(struct simulation *sim, struct sim_job *job, const Yarn__Container *granted,
                                          int64_t end_ms);
void sim_container_end_at(struct simulation *sim, struct sim_container *container, int64_t end_ms);

/* job.c */
struct sim_job *sim_job_numbered(const struct simulation *sim, int64_t number); /* NULL unless it is live. */
Yarn__ApplicationAttemptId *sim_job_attempt(struct simulation *sim, const struct sim_job *job);
void sim_job_submit(struct simulation *sim, struct sim_job *job);
void sim_job_end(struct simulation *sim, struct sim_job *job, enum job_outcome outcome, bytes reason);
void sim_job_fail(struct simulation *sim, struct sim_job *job, const char *reason); /* Also kills its app. */
void sim_job_give_up(struct simulation *sim, struct sim_job *job);

/* master.c */
void sim_master_launch(struct simulation *sim, const Yarn__Container *granted);
void sim_master_act(struct simulation *sim, struct sim_job *job);
void sim_master_lose_task(struct simulation *sim, struct sim_container *container);
void sim_master_lose(struct simulation *sim, struct sim_job *job); /* With its tasks. */
void sim_master_drop_phase(struct sim_job *job);

/* preemption.c */
void sim_monitor_add(struct simulation *sim);
int64_t sim_monitor_delay_ms(const struct simulation *sim); /* The longest from a change to a kill that it leads to. */
void sim_monitor_follow(struct simulation *sim);            /* After each tick. */

#endif
