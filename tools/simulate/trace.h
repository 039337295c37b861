/* A workload and its cluster, from the files of Hadoop's Scheduler Load Simulator (SLS). docs/planning.md lists the
 * fields. */
#ifndef TOOLS_SIMULATE_TRACE_H
#define TOOLS_SIMULATE_TRACE_H

#include "scheduler/config/config.h"

#include <uthash.h>

enum { TRACE_NODES_MAX = 100000, TRACE_JOBS_MAX = 1000000, TRACE_TASKS_MAX = 10000000, TRACE_FILE_MAX = 1 << 30 };

/* What sls-runner.xml gives. */
struct trace_defaults {
    struct resource node, master, task;
    int64_t node_interval_ms, master_interval_ms;
};

struct trace_host {
    size_t index; /* Those below the trace's node_count are the cluster. Tasks may wish for others. */
    bytes name, rack, label;
    struct resource size;
    UT_hash_handle hh;
};

struct trace_task {
    const struct trace_host *host; /* NULL for any. */
    int32_t count, duration_ms;
};

/* Tasks that can take each other's containers. */
struct trace_group {
    bool reduces;
    struct resource size;
    struct trace_task *tasks;
    size_t task_count;
};

struct trace_job {
    bytes id, user, queue, label; /* Each may be empty. */
    const char *path;
    int line;
    int64_t start_ms, count;
    struct resource master;
    struct trace_group *groups; /* Maps first. */
    size_t group_count;
};

/* Start with only `config` set, and read the defaults first. */
struct trace {
    const struct config *config; /* Names the types of resource. */
    struct trace_defaults defaults;

    struct trace_host *hosts; /* By name, and in the order of their indexes. */
    size_t node_count;
    bool has_topology;
    int generated, rack_count; /* The nodes that are only counted are /rack0/node0, /rack1/node1 and so on. */
    struct trace_job *jobs;
    size_t job_count;
    int64_t total_jobs, total_tasks; /* With their counts. */
    char **warnings;
    size_t warning_count;
    struct arena arena;
};

/* SLS's own defaults, and what sls-runner.xml says if the directory has one. */
enum bobbin_code trace_read_defaults(struct trace *trace, const struct config_source *source,
                                     struct bobbin_error *error);
/* An error names the file, line and field. A topology must come first. The trace keeps `path` but not `text`. */
enum bobbin_code trace_read_topology(struct trace *trace, const char *path, bytes text, struct bobbin_error *error);
enum bobbin_code trace_read_jobs(struct trace *trace, const char *path, bytes text, struct bobbin_error *error);
/* After the jobs of a trace without a topology: keeps the first nodes, or adds more. */
void trace_resize(struct trace *trace, size_t node_count);
void trace_free(struct trace *trace);

struct trace_host *trace_find_host(const struct trace *trace, bytes name); /* NULL if there is none. */

#endif
