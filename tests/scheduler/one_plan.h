/* A plan of 100 units for each test of a suite. */
#ifndef TESTS_SCHEDULER_ONE_PLAN_H
#define TESTS_SCHEDULER_ONE_PLAN_H

#include "tests/support/planning.h"

#include <criterion/criterion.h>

static struct planning it;

static inline void begin(void)
{
    planning_begin(&it, "", 100);
}

static inline void end(void)
{
    planning_end(&it);
}

#define RULES (it.plan->terms.rules)
#define SUBMIT(...) planning_submit(&it, (struct wish){__VA_ARGS__})
#define EXPECT_RUNS(reservation, expected)                                                                             \
    do {                                                                                                               \
        const char *runs = planning_runs(&it, reservation);                                                            \
        cr_expect_str_eq(runs, expected);                                                                              \
    } while (0)

static inline struct reservation *block(int32_t units, int64_t start, int64_t end)
{
    return SUBMIT(.arrival = start, .deadline = end, .stages = {{units, units, end - start}});
}

#endif
