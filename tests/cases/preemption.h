/* The schema preemption/1: one round on a snapshot. The expected values in preemption.json are those of Apache Hadoop's
 * tests, which each case names.
 *
 * The differential test adds to the schema: up to eight types in an amount; a queue's `absolute_capacity` in a
 * partition, and its `intra_queue_disabled`; an app's `active`, and the `master` that it is charged for while it waits
 * for one; a container's `reserved` and `request_id`; and `expect.round`, which lists every victim and figure. */
#ifndef TESTS_CASES_PREEMPTION_H
#define TESTS_CASES_PREEMPTION_H

#include "tests/cases/cases.h"
#include "tests/support/tableau.h"

struct preemption_case {
    struct tableau tableau;
    const char *partition_names[CONFIG_PARTITIONS_MAX];
    json_t *description, *nodes;
    struct bobbin_error *error;
};

bool preemption_case_read(struct preemption_case *it);

#endif
