/* What became of a simulation's jobs and queues. Times are those of the trace. */
#ifndef TOOLS_SIMULATE_RESULTS_H
#define TOOLS_SIMULATE_RESULTS_H

#include "tools/simulate/series.h"
#include "tools/simulate/trace.h"

enum job_outcome {
    JOB_LIVE,
    JOB_FINISHED,
    JOB_REFUSED, /* At submission. */
    JOB_FAILED,  /* Its requests were refused, or the scheduler ended it. */
    JOB_STUCK,   /* It was still waiting when nothing more could happen. */
};

struct job_result {
    const struct trace_job *job;
    bytes id;
    const struct queue_config *queue; /* NULL if it was refused. */
    enum job_outcome outcome;
    const char *reason;        /* NULL if it finished. */
    int64_t launch_ms, end_ms; /* Negative for never. */
    int64_t preempted;         /* Containers. */
};

/* A master waits from submission to launch, and a task from its request until its master hears of the container. */
enum wait_kind { WAIT_FOR_MASTER, WAIT_FOR_TASK, WAIT_KINDS };

struct waits {
    int64_t *each_ms;
    size_t count;
    int64_t mean_ms, median_ms, p95_ms, max_ms; /* Set by results_close. */
};

/* A parent's figures cover its children. A container is held from its start until its node reports its end. */
struct queue_result {
    int64_t jobs, finished_jobs, preempted;
    struct waits waits[WAIT_KINDS];
    struct resource guaranteed, maximum; /* Over all partitions. */
    struct resource held, peak;
    int64_t held_since_ms;
    double resource_seconds[RESOURCE_TYPES_MAX];
    struct series series; /* From the first submission. */
};

struct results {
    const struct config *config;
    size_t node_count;
    struct resource cluster;
    int64_t start_ms, end_ms;    /* From the first submission to the last thing that happened. */
    struct queue_result *queues; /* As in the configuration. */
    struct job_result *jobs;     /* As in the trace. */
    size_t job_count;
    struct arena arena;
};

/* Borrows from the trace. */
struct results results_open(const struct trace *trace);
void results_add_wait(struct results *results, const struct queue_config *leaf, enum wait_kind kind, int64_t wait_ms);
/* `containers` is 1 or -1. */
void results_hold(struct results *results, const struct queue_config *leaf, struct resource size, int containers,
                  int64_t now_ms);
void results_close(struct results *results, int64_t end_ms);
void results_free(struct results *results);

#endif
