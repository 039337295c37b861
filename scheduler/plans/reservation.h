/* Resources that a user has been promised for some stretches of time. */
#ifndef SCHEDULER_RESERVATION_H
#define SCHEDULER_RESERVATION_H

#include "records/record.h"
#include "scheduler/plans/curve.h"

struct reservation {
    struct record_id id; /* Without the plan. */
    int64_t period;      /* 0 unless it recurs. */
    size_t interval_count;
    struct interval intervals[];
};

/* Sets *out only on success; the caller must free it. */
enum bobbin_code reservation_recover(const struct record_id *id, bytes value, struct arena *scratch,
                                     struct reservation **out, struct bobbin_error *error);

#endif
