#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "tools/commands.h"
#include "tools/shared/output.h"
#include "tools/simulate/report.h"
#include "tools/simulate/simulation.h"

typedef enum bobbin_code file_reader(struct trace *trace, const char *path, bytes text, struct bobbin_error *error);

static enum bobbin_code read_with(file_reader *read, struct trace *trace, const char *path, struct bobbin_error *error)
{
    struct arena arena = {0};
    bytes text;
    enum bobbin_code code =
        file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, TRACE_FILE_MAX, &arena, &text, error);
    if (code == BOBBIN_OK)
        code = read(trace, path, text, error);
    arena_free(&arena);
    return code;
}

static enum bobbin_code read_trace(const struct job *job, struct trace *trace, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    struct config_source source = job_config_source(job);
    enum bobbin_code code = trace_read_defaults(trace, &source, error);
    if (options->node_memory != 0)
        trace->defaults.node.of[RESOURCE_MEMORY] = (int64_t)(options->node_memory >> 20);
    if (options->node_vcores != 0)
        trace->defaults.node.of[RESOURCE_VCORES] = (int64_t)options->node_vcores;
    if (code == BOBBIN_OK && options->topology != NULL)
        code = read_with(trace_read_topology, trace, options->topology, error);
    for (size_t i = 0; i < options->operand_count && code == BOBBIN_OK; i++)
        code = read_with(trace_read_jobs, trace, options->operands[i], error);
    for (size_t i = 0; i < trace->warning_count; i++)
        log_line(LOG_WARNING, "%s", trace->warnings[i]);
    if (code == BOBBIN_OK && options->nodes != 0)
        trace_resize(trace, options->nodes);
    return code;
}

static enum bobbin_code simulate(const struct trace *trace, const struct options *options, struct bobbin_error *error)
{
    if (trace->job_count == 0)
        return error_set(error, BOBBIN_MALFORMED, "the trace holds no job");
    if (trace->node_count == 0)
        return error_set(error, BOBBIN_MALFORMED,
                         "the trace has neither \"num.nodes\" nor a \"container.host\". Give --nodes or --topology");
    struct results results = results_open(trace);
    enum bobbin_code code =
        simulation_run(trace, &(struct simulation_options){system_groups, output_progress}, &results, error);
    if (code == BOBBIN_OK)
        (options->json ? results_print_json : results_print_tables)(&results);
    if (code == BOBBIN_OK && options->html != NULL)
        code = results_write_page(&results, options->html, error);
    results_free(&results);
    return code;
}

enum bobbin_code command_simulate(struct job *job, struct bobbin_error *error)
{
    if (job->options.topology != NULL && job->options.nodes != 0)
        return usage_error(job, error, "simulate takes --topology or --nodes, not both");
    struct config *config = NULL;
    enum bobbin_code code = job_load_config(job, &config, error);
    struct trace trace = {.config = config};
    if (code == BOBBIN_OK)
        code = read_trace(job, &trace, error);
    if (code == BOBBIN_OK)
        code = simulate(&trace, &job->options, error);
    trace_free(&trace);
    config_free(config);
    return code;
}
