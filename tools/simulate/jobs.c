/* The jobs of a trace. */
#include "tools/simulate/reading.h"

#include "base/text.h"
#include "records/order.h"

#include <strings.h>

#define TIME_MAX_MS (INT64_C(1) << 42) /* Room for Unix time. */

struct grouping {
    struct group_key {
        int64_t reduces, allocation_id;
        struct resource size;
    } key;
    struct trace_group group;
    UT_hash_handle hh;
};

struct task_fields {
    struct group_key key;
    const struct trace_host *host;
    int64_t count, duration_ms, start_ms, end_ms;
};

/* Whether the value is `second` rather than `first`. */
static bool read_choice(struct reader *reader, const char *first, const char *second)
{
    bytes text = reader_text(reader);
    const char *shown = TEXT_SHOWN(text);
    if (strcasecmp(shown, first) != 0 && strcasecmp(shown, second) != 0)
        reader_fail(reader, reader->line, "\"%s\" takes %s or %s, not \"%s\"", TEXT_SHOWN(reader_name(reader)), first,
                    second, shown);
    return strcasecmp(shown, second) == 0;
}

static void read_execution_type(struct trace *trace, struct reader *reader)
{
    if (read_choice(reader, "GUARANTEED", "OPPORTUNISTIC"))
        trace_warn(trace, reader, "opportunistic containers run as guaranteed ones");
}

static void read_task_field(struct trace *trace, struct reader *reader, struct task_fields *task)
{
    if (reader_at(reader, "", "count"))
        task->count = reader_number(reader, 1, TRACE_TASKS_MAX);
    else if (reader_at(reader, "container.", "host"))
        task->host = trace_read_host(trace, reader);
    else if (reader_at(reader, "container.", "duration.ms") || reader_at(reader, "", "duration.ms"))
        task->duration_ms = reader_number(reader, 1, INT32_MAX);
    else if (reader_at(reader, "container.", "start.ms"))
        task->start_ms = reader_number(reader, -TIME_MAX_MS, TIME_MAX_MS);
    else if (reader_at(reader, "container.", "end.ms"))
        task->end_ms = reader_number(reader, -TIME_MAX_MS, TIME_MAX_MS);
    else if (reader_at(reader, "container.", "type"))
        task->key.reduces = read_choice(reader, "map", "reduce");
    else if (reader_at(reader, "container.", "allocation.id"))
        task->key.allocation_id = reader_number(reader, -1, INT64_MAX);
    else if (reader_at(reader, "container.", "execution.type"))
        read_execution_type(trace, reader);
    else if (reader_at(reader, "container.", "priority") || reader_at(reader, "container.", "request.delay"))
        reader_skip(reader); /* SLS's MapReduce master has no use for them either. */
    else
        trace_read_other(trace, reader, "container.", &task->key.size);
}

static struct task_fields read_task(struct trace *trace, struct reader *reader)
{
    int line = reader->line;
    struct task_fields task = {{false, -1, trace->defaults.task}, .count = 1, .start_ms = -1, .end_ms = -1};
    while (reader_next_field(reader))
        read_task_field(trace, reader, &task);
    if (task.duration_ms == 0 && (task.start_ms == -1 || task.end_ms == -1))
        reader_fail(reader, line,
                    "the task needs \"container.duration.ms\", or \"container.start.ms\" with \"container.end.ms\"");
    if (task.duration_ms == 0)
        task.duration_ms = task.end_ms - task.start_ms;
    if (task.duration_ms <= 0 || task.duration_ms > INT32_MAX)
        reader_fail(reader, line, "\"container.end.ms\" must be from 1 to %d after \"container.start.ms\"", INT32_MAX);
    return task;
}

static void add_task(struct trace *trace, struct grouping **groupings, const struct task_fields *task,
                     struct arena *scratch)
{
    struct grouping *found;
    HASH_FIND(hh, *groupings, &task->key, sizeof task->key, found);
    if (found == NULL) {
        found = ARENA_NEW(scratch, struct grouping, {.key = task->key});
        found->group = (struct trace_group){.reduces = task->key.reduces, .size = task->key.size};
        HASH_ADD(hh, *groupings, key, sizeof found->key, found);
    }
    struct trace_task kept = {task->host, (int32_t)task->count, (int32_t)task->duration_ms};
    ARENA_APPEND(&trace->arena, found->group.tasks, found->group.task_count, kept);
}

static int compare_groupings(const struct grouping *a, const struct grouping *b)
{
    int order = ORDER(a->key.reduces, b->key.reduces);
    return order != 0 ? order : ORDER(a->key.allocation_id, b->key.allocation_id);
}

/* Returns how many there are, with their counts. */
static int64_t read_tasks(struct trace *trace, struct reader *reader, struct trace_job *job)
{
    struct arena scratch = {0};
    struct grouping *groupings = NULL;
    int64_t total = 0;
    if (job->groups != NULL)
        reader_fail(reader, reader->line, "the job has \"job.tasks\" twice");
    for (reader_list(reader); total <= TRACE_TASKS_MAX && reader_next_item(reader);) {
        struct task_fields task = read_task(trace, reader);
        add_task(trace, &groupings, &task, &scratch);
        total += task.count;
    }
    if (total > TRACE_TASKS_MAX)
        reader_fail(reader, reader->line, "\"job.tasks\" goes over the limit of %d tasks", TRACE_TASKS_MAX);
    HASH_SORT(groupings, compare_groupings);
    job->groups = arena_alloc(&trace->arena, HASH_COUNT(groupings) * sizeof *job->groups);
    for (const struct grouping *each = groupings; each != NULL; each = each->hh.next)
        job->groups[job->group_count++] = each->group;
    HASH_CLEAR(hh, groupings);
    arena_free(&scratch);
    return total;
}

static void read_master_type(struct reader *reader)
{
    bytes text = reader_text(reader);
    if (strcasecmp(TEXT_SHOWN(text), "mapreduce") != 0)
        reader_fail(reader, reader->line, "\"am.type\" is \"%s\", but only mapreduce is simulated", TEXT_SHOWN(text));
}

static void read_job_field(struct trace *trace, struct reader *reader, struct trace_job *job)
{
    if (reader_at(reader, "job.", "id"))
        job->id = trace_keep(trace, reader_text(reader));
    else if (reader_at(reader, "job.", "user"))
        job->user = trace_keep(trace, reader_text(reader));
    else if (reader_at(reader, "job.", "queue.name"))
        job->queue = trace_keep(trace, reader_text(reader));
    else if (reader_at(reader, "job.", "label.expression"))
        job->label = trace_keep(trace, reader_text(reader));
    else if (reader_at(reader, "job.", "start.ms"))
        job->start_ms = reader_number(reader, 0, TIME_MAX_MS);
    else if (reader_at(reader, "job.", "count"))
        job->count = reader_number(reader, 1, TRACE_JOBS_MAX);
    else if (reader_at(reader, "job.", "end.ms"))
        reader_skip(reader);
    else if (reader_at(reader, "am.", "type"))
        read_master_type(reader);
    else
        trace_read_other(trace, reader, "am.", &job->master);
}

static void add_job(struct trace *trace, struct reader *reader, const struct trace_job *job, int64_t tasks)
{
    trace->total_jobs += job->count;
    trace->total_tasks += job->count * tasks;
    if (tasks == 0)
        reader_fail(reader, job->line, "the job has no \"job.tasks\". Is this a trace in SLS's own format?");
    else if (trace->total_jobs > TRACE_JOBS_MAX || trace->total_tasks > TRACE_TASKS_MAX)
        reader_fail(reader, job->line, "with its \"job.count\", the job goes over the limit of %d jobs and %d tasks",
                    TRACE_JOBS_MAX, TRACE_TASKS_MAX);
    else
        ARENA_APPEND(&trace->arena, trace->jobs, trace->job_count, *job);
}

/* A job, the size of the cluster, or both. */
static void read_object(struct trace *trace, struct reader *reader)
{
    struct trace_job job = {.path = reader->path, .line = reader->line, .count = 1, .master = trace->defaults.master};
    int64_t nodes = 0, racks = 1, tasks = 0;
    while (reader_next_field(reader)) {
        if (reader_at(reader, "num.", "nodes"))
            nodes = reader_number(reader, 1, TRACE_NODES_MAX);
        else if (reader_at(reader, "num.", "racks"))
            racks = reader_number(reader, 1, TRACE_NODES_MAX);
        else if (reader_at(reader, "job.", "tasks"))
            tasks = read_tasks(trace, reader, &job);
        else
            read_job_field(trace, reader, &job);
    }
    if (nodes > 0)
        trace_generate_nodes(trace, nodes, racks);
    if (trace->node_count > TRACE_NODES_MAX)
        reader_fail(reader, job.line, "\"num.nodes\" goes over the limit of %d nodes", TRACE_NODES_MAX);
    if (nodes == 0 || job.groups != NULL)
        add_job(trace, reader, &job, tasks);
}

enum bobbin_code trace_read_jobs(struct trace *trace, const char *path, bytes text, struct bobbin_error *error)
{
    struct reader reader = reader_open(path, text);
    while (reader_next_object(&reader))
        read_object(trace, &reader);
    return reader_close(&reader, error);
}
