/* Trying a request against a plan, in its own window and in others. */
#ifndef SCHEDULER_ADMISSION_TRIAL_H
#define SCHEDULER_ADMISSION_TRIAL_H

#include "scheduler/admission/request.h"

/* Runs the plan's agents and its policy. Sets the user, window, period and curve of *out, which lie in `arena`. */
bool trial_run(const struct request *request, struct effort *effort, struct arena *arena, struct reservation *out,
               struct refusal *refusal);

/* The earliest window from `now_ms` or the arrival that would be admitted. It is as long as the request's own if that
 * will do. False if there is none, or if it takes too much effort to find. */
bool trial_find_window(const struct request *request, int64_t now_ms, struct span *out);

#endif
