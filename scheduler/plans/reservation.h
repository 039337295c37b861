/* Resources that a user has been promised for some stretches of time. Its identity is its id. */
#ifndef SCHEDULER_PLANS_RESERVATION_H
#define SCHEDULER_PLANS_RESERVATION_H

#include "records/record.h"
#include "records/reservations.pb-c.h"
#include "scheduler/config/config.h"
#include "scheduler/plans/cycle.h"
#include "scheduler/ranking.h"

struct reservation {
    struct record_id id; /* With the name of its plan, once it is in one. */
    bytes user;
    struct span window; /* Arrival to deadline, which may be more than it holds. If it recurs, the first of them. */
    int64_t period;     /* 0 unless it recurs. */
    struct curve curve; /* If it recurs, one period of it, as cycle.h describes. */
    int64_t accepted_ms;
    bool contains_gangs;
    bytes record; /* A packed yarn.ReservationAllocationState, which also holds the definition. */

    struct plan *plan; /* This and the ranks belong to plan.c. */
    struct rank by_id, by_acceptance, among_open, on_agenda;
};

/* Reads a stored record. Without `config` it knows only memory and vcores. Sets *out only on success; the caller must
 * free it, or give it to a plan. */
enum bobbin_code reservation_read(const struct config *config, const struct record_id *id, bytes record,
                                  struct arena *scratch, struct reservation **out, struct bobbin_error *error);
/* Its record, with the id filled in. It lies in `arena` and borrows nothing. */
Yarn__ReservationAllocationState *reservation_record(const struct reservation *reservation, struct arena *arena);

/* The record of one that is not stored yet. Its curve, window, user and acceptance time must be set. */
bytes reservation_pack(const struct reservation *reservation, const Yarn__ReservationDefinition *definition,
                       const struct config *config, struct arena *arena);

/* Whether `time` lies in its window, or in one of the repeats. */
bool reservation_is_open(const struct reservation *reservation, int64_t time);
/* Whether any of its windows meets `span`. */
bool reservation_meets(const struct reservation *reservation, struct span span);
struct resource reservation_at(const struct reservation *reservation, int64_t time); /* None unless it is open. */
/* The first time after `time` at which it opens, closes or changes its level. INT64_MAX if there is none. */
int64_t reservation_next_change(const struct reservation *reservation, int64_t time);

/* As curve_view or cycle_view, with no regard to the window. */
struct curve reservation_view(const struct reservation *reservation, struct span span, struct effort *effort,
                              struct arena *arena);

/* The newest acceptance first, then the higher counter, then the later cluster timestamp. */
struct rank_key reservation_order(const struct reservation *reservation);
/* Several lines for people: all of the above, and each interval. `config` may be NULL. */
char *reservation_text(const struct reservation *reservation, const struct config *config, struct arena *arena);

#endif
