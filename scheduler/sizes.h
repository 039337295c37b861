/* Amounts of resources as calls and records hold them. */
#ifndef SCHEDULER_SIZES_H
#define SCHEDULER_SIZES_H

#include "records/attempt.h"
#include "records/resources.h"
#include "scheduler/config/config.h"

/* Refuses an unknown type or unit, and an amount out of range. Even then *out is usable, with the rest left out or cut
 * to the range. NULL is none. */
enum bobbin_code size_read(const struct config *config, const Yarn__Resource *given, struct resource *out,
                           struct bobbin_error *error);
Yarn__Resource *size_message(const struct config *config, struct resource size, struct arena *arena);

/* Resource-seconds. Sums stop at the largest number. */
struct resource seconds_add(struct resource a, struct resource b);
struct resource seconds_of_use(struct resource size, int64_t span_ms);
struct resource attempt_seconds(const struct config *config, const Yarn__ApplicationAttemptStateData *record);
struct resource attempt_preempted_seconds(const struct config *config, const Yarn__ApplicationAttemptStateData *record);
struct usage seconds_usage(const struct config *config, struct resource seconds, struct arena *arena);

#endif
