/* Runs files of cases against the product. A schema is a row in main.c and a function that runs one case. */
#ifndef TESTS_CASES_CASES_H
#define TESTS_CASES_CASES_H

#include "base/arena.h"
#include "base/error.h"

#include <jansson.h>

/* Fails both for a wrong result and for a case that it cannot run. */
typedef enum bobbin_code case_runner(json_t *description, struct arena *arena, struct bobbin_error *error);

/* For a runner's state, which has an `error`. Both give false on failure. The format is that of json_unpack. */
#define CANNOT(state, ...) (error_format((state)->error, BOBBIN_MALFORMED, __VA_ARGS__), false)
#define UNPACK(state, json, ...) case_unpack((state)->error, json, __VA_ARGS__)
bool case_unpack(struct bobbin_error *error, json_t *json, const char *format, ...);

case_runner run_reservation_case;
case_runner run_limits_case;
case_runner run_preemption_case;

#endif
