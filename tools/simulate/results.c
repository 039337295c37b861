#include "tools/simulate/results.h"

#include "records/order.h"
#include "scheduler/array.h"

#include <math.h>
#include <sys/param.h>

/* As in SLS, a job that has no id of its own goes by its place. */
static void add_job(struct results *results, const struct trace_job *job)
{
    bool has_id = job->id.len > 0 && job->count == 1;
    bytes id = has_id ? job->id : bytes_of_text(arena_printf(&results->arena, "%zu", results->job_count));
    results->jobs[results->job_count++] = (struct job_result){.job = job, .id = id, .launch_ms = -1, .end_ms = -1};
    results->start_ms = MIN(results->start_ms, job->start_ms);
}

struct results results_open(const struct trace *trace)
{
    struct results results = {.config = trace->config, .start_ms = INT64_MAX};
    results.queues = must(calloc(trace->config->queue_count, sizeof *results.queues));
    results.jobs = arena_alloc(&results.arena, (size_t)trace->total_jobs * sizeof *results.jobs);
    for (const struct trace_job *job = trace->jobs; job < trace->jobs + trace->job_count; job++) {
        for (int64_t copy = 0; copy < job->count; copy++)
            add_job(&results, job);
    }
    return results;
}

void results_add_wait(struct results *results, const struct queue_config *leaf, enum wait_kind kind, int64_t wait_ms)
{
    for (const struct queue_config *queue = leaf; queue != NULL; queue = queue->parent) {
        struct waits *waits = &results->queues[queue->index].waits[kind];
        ARRAY_APPEND(waits->each_ms, waits->count, wait_ms);
    }
}

static void charge(const struct results *results, struct queue_result *queue, int64_t now_ms)
{
    series_add(&queue->series, queue->held, queue->held_since_ms - results->start_ms, now_ms - results->start_ms);
    for (int type = 0; type < RESOURCE_TYPES_MAX; type++)
        queue->resource_seconds[type] += (double)queue->held.of[type] * (double)(now_ms - queue->held_since_ms) / 1000;
    queue->held_since_ms = now_ms;
}

void results_hold(struct results *results, const struct queue_config *leaf, struct resource size, int containers,
                  int64_t now_ms)
{
    for (const struct queue_config *queue = leaf; queue != NULL; queue = queue->parent) {
        struct queue_result *result = &results->queues[queue->index];
        charge(results, result, now_ms);
        result->held = resource_add_times(result->held, size, containers);
        result->peak = resource_most(result->peak, result->held);
    }
}

static int compare_waits(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* The shortest of the waits that at least this many in a hundred do not exceed. */
static int64_t percentile(const struct waits *waits, size_t percent)
{
    return waits->each_ms[(waits->count * percent + 99) / 100 - 1];
}

static void summarise(struct waits *waits)
{
    if (waits->count == 0)
        return;
    qsort(waits->each_ms, waits->count, sizeof *waits->each_ms, compare_waits);
    double total_ms = 0;
    for (size_t i = 0; i < waits->count; i++)
        total_ms += (double)waits->each_ms[i];
    waits->mean_ms = llround(total_ms / (double)waits->count);
    waits->median_ms = percentile(waits, 50);
    waits->p95_ms = percentile(waits, 95);
    waits->max_ms = percentile(waits, 100);
}

/* A job that was refused counts under root alone. */
static void count_job(struct results *results, const struct job_result *job)
{
    const struct queue_config *queue = job->queue != NULL ? job->queue : results->config->queues[0];
    for (; queue != NULL; queue = queue->parent) {
        results->queues[queue->index].jobs++;
        results->queues[queue->index].preempted += job->preempted;
        results->queues[queue->index].finished_jobs += job->outcome == JOB_FINISHED;
    }
}

void results_close(struct results *results, int64_t end_ms)
{
    results->end_ms = end_ms;
    for (size_t i = 0; i < results->job_count; i++)
        count_job(results, &results->jobs[i]);
    for (size_t i = 0; i < results->config->queue_count; i++) {
        charge(results, &results->queues[i], end_ms);
        series_reach(&results->queues[i].series, end_ms - results->start_ms);
        for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
            summarise(&results->queues[i].waits[kind]);
    }
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->config->queue_count; i++) {
        for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
            free(results->queues[i].waits[kind].each_ms);
        series_free(&results->queues[i].series);
    }
    free(results->queues);
    arena_free(&results->arena);
}
