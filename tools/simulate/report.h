/* Results for people and programs. */
#ifndef TOOLS_SIMULATE_REPORT_H
#define TOOLS_SIMULATE_REPORT_H

#include "tools/simulate/results.h"

#include <jansson.h>

/* On stdout. */
void results_print_tables(const struct results *results);
void results_print_json(const struct results *results);

/* The lines of that JSON. The caller owns them. */
json_t *json_of_cluster(const struct results *results);
json_t *json_of_queue(const struct results *results, size_t index);
json_t *json_of_job(const struct job_result *job);
json_t *json_of_amount(const struct config *config, struct resource amount);

/* report_page.c: one HTML file that needs no other. */
enum bobbin_code results_write_page(const struct results *results, const char *path, struct bobbin_error *error);

#endif
