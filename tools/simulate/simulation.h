/* Runs a trace through the scheduler in virtual time. The same trace always gives the same results. */
#ifndef TOOLS_SIMULATE_SIMULATION_H
#define TOOLS_SIMULATE_SIMULATION_H

#include "tools/simulate/results.h"

struct simulation_options {
    group_lookup *groups_of;                                           /* May be NULL. */
    void (*progress)(const char *step, uint64_t done, uint64_t total); /* May be NULL. */
};

/* It fails only if a node is refused. `results` come from results_open, and are closed on success. */
enum bobbin_code simulation_run(const struct trace *trace, const struct simulation_options *options,
                                struct results *results, struct bobbin_error *error);

#endif
