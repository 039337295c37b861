/* What the kinds of reservation-cases/1 share. Whatever returns false has set the error. */
#ifndef TESTS_CASES_RESERVATIONS_H
#define TESTS_CASES_RESERVATIONS_H

#include "scheduler/admission/admission.h"
#include "tests/cases/cases.h"

struct run {
    struct arena *arena;
    struct bobbin_error *error;
    struct config *config;
    struct plan_terms terms;
    size_t step; /* The one that is running. */
    int64_t now_ms;
    struct plan *plan;
    json_t *counters; /* Of the ids, by label. */
};

bool read_amount(struct run *run, json_t *json, struct resource *out);
bool read_calculator(struct run *run, json_t *holder);
bool read_points(struct run *run, json_t *list, struct curve *out);
bool read_interval(struct run *run, json_t *json, struct interval *out);
/* A ready-made one, by way of its record. The caller frees it. */
bool read_reservation(struct run *run, json_t *json, const struct record_id *id, struct reservation **out);

json_t *runs_json(struct curve curve, bool with_zeros);
/* These pass if nothing is expected. The first takes `actual` over. */
bool expect_json(struct run *run, const char *what, json_t *actual, json_t *expected);
typedef struct resource level_lookup(void *subject, int64_t time);
bool expect_levels(struct run *run, json_t *at, level_lookup *lookup, void *subject);

typedef bool kind_runner(struct run *run, json_t *description);
kind_runner run_record, run_merge, run_curve;

#endif
