/* Times and amounts in messages for people. Each lasts until the end of the enclosing block. */
#ifndef SCHEDULER_PLANS_WORDING_H
#define SCHEDULER_PLANS_WORDING_H

#include "scheduler/config/config.h"

enum { WORDING_MAX = 128 };

const char *time_text(int64_t ms, char out[WORDING_MAX]);     /* "2027-01-02T11:30:00Z", with any milliseconds. */
const char *duration_text(int64_t ms, char out[WORDING_MAX]); /* "1h30m" */
/* "8G, 2 vcores". `config` may be NULL. */
const char *amount_text(const struct config *config, struct resource amount, char out[WORDING_MAX]);

#define TIME_SHOWN(ms) time_text(ms, (char[WORDING_MAX]){0})
#define DURATION_SHOWN(ms) duration_text(ms, (char[WORDING_MAX]){0})
#define AMOUNT_SHOWN(config, amount) amount_text(config, amount, (char[WORDING_MAX]){0})

#endif
