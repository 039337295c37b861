/* Times and durations as people type them, in any letter case and with stray spaces. Results are milliseconds. */
#ifndef TOOLS_SHARED_TIMES_H
#define TOOLS_SHARED_TIMES_H

#include "base/error.h"

#define DURATION_MAX_MS (INT64_C(36500) * 86400 * 1000)

/* "90s", "1h30m", "1.5 hours". It may be zero. */
enum bobbin_code duration_parse(const char *text, int64_t *out, struct bobbin_error *error);

/* "now", "+2h", "-1d", "2027-01-03", "2027-01-03 06:00", "2027-01-03T06:00:00.5+01:00". Without a zone it is local
 * time. A time of day alone, such as "06:00", is the first one later than `after_ms`. */
enum bobbin_code time_parse(const char *text, int64_t now_ms, int64_t after_ms, int64_t *out,
                            struct bobbin_error *error);

/* What typed times count from: the wall clock, cut to a whole second. */
int64_t time_now_ms(void);

#endif
