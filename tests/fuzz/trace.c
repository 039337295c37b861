/* A byte that says whether a topology or a trace follows. What is small enough is then run, and every job must end. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/conf.h"
#include "tools/simulate/simulation.h"

enum { SMALL = 20 };

static const char sample_topology[] = "{\"rack\": \"r\", \"nodes\": [{\"node\": \"a\", \"vcores\": 2},\n"
                                      " {\"node\": \"b\", \"labels\": \"x(exclusive=false)\", \"memory-mb\": 4096}]}";
static const char sample_trace[] =
    "[{\"num.nodes\": 3, \"num.racks\": 2}, // A note.\n"
    " {\"am.type\": \"mapreduce\", \"am.memory-mb\": 2048, \"job.start.ms\": 5, \"job.end.ms\": null, \"job.id\": 1,\n"
    "  \"job.user\": \"ann\", \"job.count\": 2, \"job.queue.name\": \"brief\", \"job.label.expression\": \"\",\n"
    "  \"job.tasks\": [{\"count\": 3, \"container.host\": \"/r/a\", \"container.duration.ms\": \"9000\"},\n"
    "   {\"container.start.ms\": 1, \"container.end.ms\": 2e3, \"container.type\": \"reduce\", \"container.vcores\": "
    "2,\n"
    "    \"container.allocation.id\": 4, \"container.execution.type\": \"OPPORTUNISTIC\"}]}]";

void fuzz_seeds(struct arena *arena)
{
    (void)arena;
    fuzz_add_seed(bytes_of_text("0"), bytes_of_text(sample_trace));
    fuzz_add_seed(bytes_of_text("1"), bytes_of_text(sample_topology));
}

static void run(const struct trace *trace)
{
    struct results results = results_open(trace);
    if (simulation_run(trace, &(struct simulation_options){0}, &results, &(struct bobbin_error){0}) == BOBBIN_OK) {
        for (size_t i = 0; i < results.job_count; i++)
            REQUIRE(results.jobs[i].outcome != JOB_LIVE);
        REQUIRE(results.queues[0].waits[WAIT_FOR_TASK].count <= (size_t)trace->total_tasks);
    }
    results_free(&results);
}

void fuzz_one(bytes input, struct arena *arena)
{
    (void)arena;
    if (input.len == 0)
        return;
    static struct config *config;
    if (config == NULL)
        config = conf_new("root.queues=default,brief\nroot.default.capacity=50\nroot.brief.capacity=50\n"
                          "root.brief.maximum-application-lifetime=30\n"
                          "yarn.node-labels.enabled=true\nbobbin.node-labels=x(exclusive=false)");
    bool is_topology = input.data[0] % 2 == 1;
    bytes text = bytes_of(input.data + 1, input.len - 1);
    struct trace trace = {.config = config};
    struct bobbin_error error;
    REQUIRE(trace_read_defaults(&trace, &(struct config_source){0}, &error) == BOBBIN_OK);
    if ((is_topology && trace_read_topology(&trace, "file", text, &error) != BOBBIN_OK) ||
        trace_read_jobs(&trace, "file", is_topology ? bytes_of_text(sample_trace) : text, &error) != BOBBIN_OK)
        REQUIRE(bytes_start_with(bytes_of_text(error.message), bytes_of_text("file, line ")));
    else if (trace.job_count > 0 && trace.total_tasks <= SMALL && trace.node_count > 0 && trace.node_count <= SMALL)
        run(&trace);
    trace_free(&trace);
}
