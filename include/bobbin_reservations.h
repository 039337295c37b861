/* libbobbin's calls about reservations: resources that a queue promises for a later time. bobbin.h includes this file,
 * bobbin_cluster.h gives the general rules, and docs/reservations.md says how a reservation is placed and honoured.
 *
 *     bobbin_new_reservation, bobbin_reserve, and once it has begun bobbin_submit_reserved */
#ifndef BOBBIN_RESERVATIONS_H
#define BOBBIN_RESERVATIONS_H

#include "bobbin.h"

#ifdef __cplusplus
extern "C" {
#endif

struct bobbin_stage {
    struct bobbin_resource size; /* Of one container. */
    int32_t containers;          /* One by default. */
    int32_t gang;                /* How many must be held at the same time; one by default. It divides `containers`. */
    int64_t duration_ms;         /* For which each is held. */
};

enum bobbin_interpreter {
    BOBBIN_ALL_STAGES = 0,         /* R_ALL: each stage, in any order. */
    BOBBIN_ANY_STAGE = 1,          /* R_ANY: one of them. */
    BOBBIN_STAGES_IN_ORDER = 2,    /* R_ORDER: each after the one before has ended. */
    BOBBIN_STAGES_WITHOUT_GAP = 3, /* R_ORDER_NO_GAP: the same, with no idle time. */
};

struct bobbin_definition {
    int64_t arrival, deadline; /* The earliest start and the latest end. If it recurs, of the first time. */
    int64_t period_ms;         /* 0 unless it recurs. */
    const struct bobbin_stage *stages;
    size_t stage_count;
    enum bobbin_interpreter interpreter;
    const char *name;
    int32_t priority; /* It is kept, and decides nothing. */
};

enum bobbin_limit {
    BOBBIN_NO_LIMIT = 0,            /* The call failed for another reason. */
    BOBBIN_CAPACITY_LIMIT = 1,      /* The plan has no room. */
    BOBBIN_INSTANTANEOUS_LIMIT = 2, /* The user would hold too much at one time. */
    BOBBIN_AVERAGE_LIMIT = 3,       /* The user would hold too much over the policy's window. */
};

/* To take the offer, copy its `arrival` and `deadline` into the definition and call again. */
struct bobbin_refusal {
    enum bobbin_limit limit;
    int64_t time; /* When the limit is hit. For the average, the start of the window that holds too much. */
    bool has_offer;
    int64_t arrival, deadline; /* The earliest with which the same stages would be admitted now. */
};

/* Gives an id for bobbin_reserve. */
enum bobbin_code bobbin_new_reservation(struct bobbin *client, char id[BOBBIN_ID_MAX], struct bobbin_error *error);

/* BOBBIN_OK means that the reservation survives a power cut. One that does not fit gives BOBBIN_FULL. `refusal`, unless
 * NULL, is always filled. The same arguments again change nothing. */
enum bobbin_code bobbin_reserve(struct bobbin *client, const char *id, const char *user, const char *queue,
                                const struct bobbin_definition *definition, struct bobbin_refusal *refusal,
                                struct bobbin_error *error);
/* The same for a new definition. The reservation keeps its user and queue, and a refusal leaves it as it was. */
enum bobbin_code bobbin_update_reservation(struct bobbin *client, const char *id,
                                           const struct bobbin_definition *definition, struct bobbin_refusal *refusal,
                                           struct bobbin_error *error);
/* Deleting what is absent succeeds. */
enum bobbin_code bobbin_delete_reservation(struct bobbin *client, const char *id, struct bobbin_error *error);

/* As bobbin_submit, for an app that runs in a reservation which has begun. Its queue is by default that one's. */
enum bobbin_code bobbin_submit_reserved(struct bobbin *client, const struct bobbin_submission *submission,
                                        const char *reservation, struct bobbin_error *error);

/* Listing */

struct bobbin_interval {
    int64_t start, end; /* If the reservation recurs, these count from any multiple of its period. */
    struct bobbin_resource amount;
};

struct bobbin_reservation {
    const char *id, *user, *queue;
    struct bobbin_definition definition;
    int64_t acceptance_time;
    bool contains_gangs;
    const struct bobbin_interval *intervals; /* What it was given. */
    size_t interval_count;
    const char *text; /* All of that in lines for people, if the filter gives its id. */
};

struct bobbin_reservation_filter {
    const char *id; /* It overrides the rest, and gives BOBBIN_NOT_FOUND if there is no such reservation. */
    const char *queue, *user;
    int64_t from, until; /* Only those whose window, or a repeat of it, meets this time. */
};

/* `reservation` is valid for the visit. Returning anything but BOBBIN_OK, with `error` filled, ends the list. */
typedef enum bobbin_code bobbin_visit_reservation(void *context, const struct bobbin_reservation *reservation,
                                                  struct bobbin_error *error);

/* The newest acceptance comes first. `filter` may be NULL. */
enum bobbin_code bobbin_list_reservations(struct bobbin *client, const struct bobbin_reservation_filter *filter,
                                          bobbin_visit_reservation *visit, void *context, struct bobbin_error *error);

#ifdef __cplusplus
}
#endif

#endif
