/* The results as a page: the dashboard's styles and charts, and the figures as JSON. */
#include "tools/simulate/report.h"

#include "rpc/dashboard/files.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

enum { JOBS_LISTED = 20000 };

static const char *const styles[] = {"page.css", "charts.css"};
/* Each comes after those that it imports. */
static const char *const scripts[] = {"dom.js",   "format.js", "place.js", "parts.js",
                                      "table.js", "bars.js",   "chart.js", "simulation.js"};

/* The mean of each step, by type. */
static json_t *json_of_series(const struct results *results, const struct series *series)
{
    int64_t span_ms = results->end_ms - results->start_ms, step_ms = series_step_ms(series);
    json_t *types = json_object();
    for (int type = 0; type < results->config->calculator.types; type++) {
        json_t *means = json_array();
        for (int64_t step = 0; step * step_ms < span_ms; step++) {
            double mean = series->sums[step][type] / (double)MIN(step_ms, span_ms - step * step_ms);
            json_array_append_new(means, json_real(round(100 * mean) / 100));
        }
        json_object_set_new(types, results->config->types[type].name, means);
    }
    return types;
}

static json_t *json_of_queues(const struct results *results)
{
    json_t *queues = json_array();
    for (size_t i = 0; i < results->config->queue_count; i++) {
        const struct queue_result *result = &results->queues[i];
        if (result->jobs == 0)
            continue;
        json_t *queue = json_of_queue(results, i);
        json_object_set_new(queue, "guaranteed", json_of_amount(results->config, result->guaranteed));
        json_object_set_new(queue, "maximum", json_of_amount(results->config, result->maximum));
        json_object_set_new(queue, "step_ms", json_integer(series_step_ms(&result->series)));
        if (result->series.sums != NULL && results->config->queues[i]->child_count == 0)
            json_object_set_new(queue, "series", json_of_series(results, &result->series));
        json_array_append_new(queues, queue);
    }
    return queues;
}

static void add_jobs(json_t *jobs, const struct results *results, bool finished)
{
    for (size_t i = 0; i < results->job_count && json_array_size(jobs) < JOBS_LISTED; i++) {
        if ((results->jobs[i].outcome == JOB_FINISHED) == finished)
            json_array_append_new(jobs, json_of_job(&results->jobs[i]));
    }
}

/* Without a "<", no name can end the script element or open a comment. */
static int write_inert(const char *text, size_t size, void *file)
{
    for (size_t i = 0; i < size; i++)
        (void)(text[i] == '<' ? fputs("\\u003c", file) : fputc(text[i], file));
    return 0;
}

static void write_figures(const struct results *results, FILE *file)
{
    json_t *jobs = json_array();
    add_jobs(jobs, results, false);
    add_jobs(jobs, results, true);
    json_t *figures =
        json_pack("{so so so}", "cluster", json_of_cluster(results), "queues", json_of_queues(results), "jobs", jobs);
    json_dump_callback(figures, write_inert, file, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(figures);
}

/* The modules become one, so their imports are left out. */
static void write_script(const char *text, FILE *file)
{
    const char *next;
    while ((next = strstr(text, "\nimport ")) != NULL) {
        fwrite(text, 1, (size_t)(next - text), file);
        text = strchr(next, ';') + 1;
    }
    fputs(text, file);
}

static void write_page(const struct results *results, FILE *file)
{
    fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'; "
          "style-src 'unsafe-inline'\">\n<title>Simulation - bobbin</title>\n<style>\n",
          file);
    for (size_t i = 0; i < COUNT_OF(styles); i++)
        fputs(page_file(styles[i]), file);
    fputs("</style>\n<main><noscript>This page needs JavaScript.</noscript></main>\n"
          "<script type=\"application/json\" id=\"figures\">",
          file);
    write_figures(results, file);
    fputs("</script>\n<script type=\"module\">\n", file);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        write_script(page_file(scripts[i]), file);
    fputs("</script>\n</html>\n", file);
}

enum bobbin_code results_write_page(const struct results *results, const char *path, struct bobbin_error *error)
{
    FILE *file = fopen(path, "we");
    if (file != NULL) {
        write_page(results, file);
        bool is_whole = !ferror(file);
        if (fclose(file) == 0 && is_whole)
            return BOBBIN_OK;
    }
    return error_set(error, BOBBIN_FAILED, "write %s: %s", path, strerror(errno));
}
