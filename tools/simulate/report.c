#include "tools/simulate/report.h"

#include "base/text.h"
#include "tools/shared/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char *const outcomes[] = {
    [JOB_FINISHED] = "FINISHED", [JOB_REFUSED] = "REFUSED", [JOB_FAILED] = "FAILED", [JOB_STUCK] = "STUCK"};
static const char *const waiters[WAIT_KINDS] = {"master", "task"};

static const char *number(struct arena *arena, int64_t value)
{
    return arena_printf(arena, "%" PRId64, value);
}

static const char *seconds(struct arena *arena, int64_t ms)
{
    return arena_printf(arena, "%.1f s", (double)ms / 1000);
}

static const char *memory(struct arena *arena, double mb)
{
    return text_size((uint64_t)fmin(mb * (1 << 20), 0x1p63), arena_alloc(arena, 16));
}

static double mean_use(const struct results *results, const struct queue_result *queue, int type)
{
    int64_t span_ms = results->end_ms - results->start_ms;
    return span_ms == 0 ? 0 : queue->resource_seconds[type] * 1000 / (double)span_ms;
}

static void print_use(const struct results *results, struct arena *arena)
{
    struct table table = {0};
    TABLE_ADD_TEXTS(&table, "QUEUE", "JOBS", "FINISHED", "MEAN MEMORY", "OF CLUSTER", "PEAK MEMORY", "MEAN VCORES",
                    "PEAK VCORES");
    for (size_t i = 0; i < results->config->queue_count; i++) {
        const struct queue_result *queue = &results->queues[i];
        double mean_mb = mean_use(results, queue, RESOURCE_MEMORY);
        if (queue->jobs > 0)
            TABLE_ADD_TEXTS(&table, results->config->queues[i]->path, number(arena, queue->jobs),
                            number(arena, queue->finished_jobs), memory(arena, mean_mb),
                            arena_printf(arena, "%.1f%%", 100 * mean_mb / (double)results->cluster.of[RESOURCE_MEMORY]),
                            memory(arena, (double)queue->peak.of[RESOURCE_MEMORY]),
                            arena_printf(arena, "%.1f", mean_use(results, queue, RESOURCE_VCORES)),
                            number(arena, queue->peak.of[RESOURCE_VCORES]));
    }
    table_finish(&table);
}

static void print_waits(const struct results *results, struct arena *arena)
{
    struct table table = {0};
    TABLE_ADD_TEXTS(&table, "QUEUE", "WAIT OF", "COUNT", "MEAN", "MEDIAN", "95TH", "MAX");
    for (size_t i = 0; i < results->config->queue_count; i++) {
        for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
            const struct waits *waits = &results->queues[i].waits[kind];
            if (waits->count > 0)
                TABLE_ADD_TEXTS(&table, results->config->queues[i]->path, waiters[kind],
                                number(arena, (int64_t)waits->count), seconds(arena, waits->mean_ms),
                                seconds(arena, waits->median_ms), seconds(arena, waits->p95_ms),
                                seconds(arena, waits->max_ms));
        }
    }
    table_finish(&table);
}

static void print_preempted(const struct results *results, struct arena *arena)
{
    struct table table = {0};
    TABLE_ADD_TEXTS(&table, "QUEUE", "PREEMPTED CONTAINERS");
    for (size_t i = 0; i < results->config->queue_count; i++) {
        if (results->queues[i].preempted > 0)
            TABLE_ADD_TEXTS(&table, results->config->queues[i]->path, number(arena, results->queues[i].preempted));
    }
    table_finish(&table);
}

static void print_unfinished(const struct results *results, struct arena *arena)
{
    struct table table = {0};
    TABLE_ADD_TEXTS(&table, "JOB", "FROM", "OUTCOME", "REASON");
    for (const struct job_result *job = results->jobs; job < results->jobs + results->job_count; job++) {
        arena_reset(arena);
        if (job->outcome != JOB_FINISHED)
            TABLE_ADD_TEXTS(&table, arena_text(arena, job->id),
                            arena_printf(arena, "%s:%d", job->job->path, job->job->line), outcomes[job->outcome],
                            job->reason);
    }
    table_finish(&table);
}

void results_print_tables(const struct results *results)
{
    struct arena arena = {0};
    const struct queue_result *root = &results->queues[0];
    printf("%" PRId64 " of %" PRId64 " job(s) finished in %s, on %zu node(s) with %s and %" PRId64
           " vcores in all.\n\n",
           root->finished_jobs, root->jobs, seconds(&arena, results->end_ms - results->start_ms), results->node_count,
           memory(&arena, (double)results->cluster.of[RESOURCE_MEMORY]), results->cluster.of[RESOURCE_VCORES]);
    print_use(results, &arena);
    putchar('\n');
    print_waits(results, &arena);
    if (root->preempted > 0) {
        putchar('\n');
        print_preempted(results, &arena);
    }
    if (root->finished_jobs < root->jobs) {
        putchar('\n');
        print_unfinished(results, &arena);
    }
    arena_free(&arena);
}

static json_t *json_of_waits(const struct waits *waits)
{
    return json_pack("{sI sI sI sI sI}", "count", (json_int_t)waits->count, "mean_ms", (json_int_t)waits->mean_ms,
                     "median_ms", (json_int_t)waits->median_ms, "p95_ms", (json_int_t)waits->p95_ms, "max_ms",
                     (json_int_t)waits->max_ms);
}

json_t *json_of_queue(const struct results *results, size_t index)
{
    const struct config *config = results->config;
    const struct queue_result *queue = &results->queues[index];
    json_t *use = json_object();
    for (int type = 0; type < config->calculator.types; type++)
        json_object_set_new(use, config->types[type].name,
                            json_pack("{sI sf sI}", "resource_seconds",
                                      (json_int_t)truncated(round(queue->resource_seconds[type])), "mean",
                                      mean_use(results, queue, type), "peak", (json_int_t)queue->peak.of[type]));
    return json_pack(
        "{ss so sI sI so so so sI}", "kind", "queue", "id",
        output_json_text(bytes_of_text(config->queues[index]->path)), "jobs", (json_int_t)queue->jobs, "finished_jobs",
        (json_int_t)queue->finished_jobs, "master_wait", json_of_waits(&queue->waits[WAIT_FOR_MASTER]), "task_wait",
        json_of_waits(&queue->waits[WAIT_FOR_TASK]), "use", use, "preempted_containers", (json_int_t)queue->preempted);
}

static json_t *json_of_time(int64_t ms)
{
    return ms < 0 ? json_null() : json_integer(ms);
}

static json_t *json_of_optional_text(const char *text)
{
    return text == NULL ? json_null() : output_json_text(bytes_of_text(text));
}

json_t *json_of_job(const struct job_result *job)
{
    return json_pack("{ss so so ss so so so so sI}", "kind", "job", "id", output_json_text(job->id), "queue",
                     json_of_optional_text(job->queue == NULL ? NULL : job->queue->path), "outcome",
                     outcomes[job->outcome], "reason", json_of_optional_text(job->reason), "submit_ms",
                     json_of_time(job->job->start_ms), "launch_ms", json_of_time(job->launch_ms), "end_ms",
                     json_of_time(job->end_ms), "preempted_containers", (json_int_t)job->preempted);
}

json_t *json_of_amount(const struct config *config, struct resource amount)
{
    json_t *types = json_object();
    for (int type = 0; type < config->calculator.types; type++)
        json_object_set_new(types, config->types[type].name, json_integer(amount.of[type]));
    return types;
}

json_t *json_of_cluster(const struct results *results)
{
    json_t *total = json_of_amount(results->config, results->cluster);
    return json_pack("{ss sI so sI sI}", "kind", "cluster", "nodes", (json_int_t)results->node_count, "total", total,
                     "start_ms", (json_int_t)results->start_ms, "end_ms", (json_int_t)results->end_ms);
}

void results_print_json(const struct results *results)
{
    output_json(json_of_cluster(results));
    for (size_t i = 0; i < results->config->queue_count; i++) {
        if (results->queues[i].jobs > 0)
            output_json(json_of_queue(results, i));
    }
    for (size_t i = 0; i < results->job_count; i++)
        output_json(json_of_job(&results->jobs[i]));
}
