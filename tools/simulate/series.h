/* Use over time in bounded memory: equal steps from time 0, which double in length whenever they run out. */
#ifndef TOOLS_SIMULATE_SERIES_H
#define TOOLS_SIMULATE_SERIES_H

#include "scheduler/resource.h"

enum { SERIES_STEPS = 512 };

/* A zeroed series is empty. */
struct series {
    int doublings;                      /* Of a step of 1 ms. */
    double (*sums)[RESOURCE_TYPES_MAX]; /* For each step, amounts times milliseconds. NULL until something is held. */
};

void series_add(struct series *series, struct resource held, int64_t from_ms, int64_t until_ms);
/* Gives it the shortest steps that reach `end_ms`, as any other series that ends then has. */
void series_reach(struct series *series, int64_t end_ms);
int64_t series_step_ms(const struct series *series);
void series_free(struct series *series);

#endif
