/* A cluster around a scheduler that keeps crashing: clients, masters and nodes that know only what they were told, a
 * store, and a network that loses and repeats. Each has at most one call under way, and repeats it until it is
 * answered. All comes from one seed. */
#ifndef TESTS_SCHEDULER_WORLD_H
#define TESTS_SCHEDULER_WORLD_H

#include "records/message.h"
#include "scheduler/cluster/keys.h"
#include "scheduler/scheduler.h"
#include "scheduler/sizes.h"

#include <criterion/criterion.h>
#include <utlist.h>

enum { WORLD_NODES = 6, WORLD_JOBS = 24, WORLD_BOOKINGS = 8, WORLD_CONTAINER_EXPIRY_MS = 15000 };

struct world;
struct caller;

struct conduct {
    void (*act)(struct world *world, struct caller *caller); /* It may call, unless it is `waiting`. */
    /* `answer` is NULL for a refusal. */
    void (*hear)(struct world *world, struct caller *caller, const Cluster__Call *call, const Cluster__Answer *answer);
    bool may_be_refused;
};

struct caller {
    const struct conduct *conduct;
    bool waiting;
    bytes call;
    int64_t called_ms;
    const Cluster__Answer *answer;
    bool held;              /* Its answer waits for the store. */
    int64_t silent_till_ms; /* It is cut off. */
    struct caller *prev, *next;
};

struct world_job {
    struct caller client;
    struct rank_key app; /* Zero until it has an id. */
    const char *queue;   /* As last acknowledged. */
    const char *moving_to;
    bool labelled, unmanaged, keeps_containers;
    struct resource task_size;
    int tasks_left;

    bool acknowledged, forgotten;       /* The store has had it, and has dropped it after its end. */
    Yarn__YarnApplicationState promise; /* The final state that someone was told of, or 0. */
    bool done;
};

struct world_booking {
    struct caller client;
    struct record_id id;              /* Zero until it has one. */
    int64_t deadline, asked_deadline; /* As last acknowledged, or 0; and as last asked for. */
    bool may_be_gone;                 /* Its deletion was asked for, or the replanner has given it up. */
    bool is_deleted;                  /* That was acknowledged. */
};

struct world_container {
    struct rank_key id;
    struct world_job *job;
    struct world_node *node;
    struct world_master *master; /* If it is a master's own. */
    struct resource size;
    int64_t granted_ms;
    enum { GRANTED, RUNS, ENDED } state;
    int32_t exit_status;
    bool reported_running, released;
    bool reported_ended;
    int32_t reported_in;                 /* The response id that its end was sent with. */
    bool declined;                       /* Its node would not start it. */
    bool vanished;                       /* Its node lost power, and all memory of it. */
    long earlier_crashes;                /* Before its grant. */
    bool forfeit;                        /* The scheduler has had a reason to end it. */
    struct world_container *prev, *next; /* On its node. */
};

struct world_node {
    struct caller caller;
    Yarn__NodeId *id;
    const char *label;
    struct resource total;
    bool registered, healthy;
    int64_t epoch;
    int64_t out_of_service_ms; /* The latest time at which it was lost or unhealthy, or came back. */
    int32_t response_id;
    struct world_container *containers; /* Those that run, or whose end it has yet to report or must keep. */
    struct key_set killed;
};

struct world_master {
    struct caller caller;
    struct world_job *job;
    struct rank_key attempt;
    struct world_container *own; /* NULL if it is unmanaged. */
    bool registered, stopped;
    int32_t response_id;
    struct world_container **tasks;
    size_t task_count;
};

/* What happened, to show that a run met what it is there to test. */
struct world_tally {
    long steps, crashes, lost_changes, lost_answers, reloads, lost_nodes;
    long preempted, containers, recovered_containers, retries, finished, killed, failed;
    long reservations, reserved_containers; /* The second counts a container at each step. */
};

struct world {
    uint64_t seed;
    unsigned short dice[3];
    bool calm; /* Nothing goes wrong any more. */
    int64_t now_ms;
    struct arena arena, scratch; /* For the run, and for one step. */
    struct world_tally *tally;

    bool dominant, preempts, reserves;
    struct config *config;
    struct scheduler *scheduler;
    struct ranking stored, stored_reservations;
    struct scheduler_change *unstored;
    size_t unstored_count;

    struct caller *callers;
    struct world_node nodes[WORLD_NODES];
    struct world_job jobs[WORLD_JOBS];
    struct world_booking bookings[WORLD_BOOKINGS];
    struct key_set issued_ids;
    struct key_set warned, preempted; /* Containers, as the rounds report them. */
};

#define WORLD_REQUIRE(world, condition, ...)                                                                           \
    ((condition) ? (void)0 : world_fail(world, arena_printf(&(world)->scratch, __VA_ARGS__)))
#define ID_SHOWN(world, id) ((const char *)id_print(&(world)->scratch, &(id)->base).data)
#define WORLD_NEW(world, type, name) ((type *)message_new(&(world)->scratch, &name##__descriptor))

/* world.c */
void world_run(uint64_t seed, struct world_tally *tally);
_Noreturn void world_fail(const struct world *world, const char *what);
int world_roll(struct world *world, int sides);
bool world_mishap(struct world *world, int one_in);
void world_join(struct world *world, struct caller *caller, const struct conduct *conduct);
void world_call(struct world *world, struct caller *caller, Cluster__Call__CallCase kind, void *request);
void world_note_issued(struct world *world, struct rank_key id, const char *shown);

/* world_store.c */
void world_collect_changes(struct world *world);
void world_store(struct world *world, size_t count); /* The first of the unstored changes. The rest are lost. */
void world_recover(struct world *world);
bool world_has_stored(const struct world *world, struct rank_key app);

/* world_clients.c */
extern const char *const world_leaves[3];
void world_add_job(struct world *world, struct world_job *job);
struct world_job *world_find_job(struct world *world, struct rank_key id); /* Takes any id of its app. May be NULL. */

/* world_bookings.c */
void world_add_booking(struct world *world, struct world_booking *booking);
void world_note_given_up(struct world *world, const struct record_id *id);
Yarn__ReservationId *world_pick_reservation(struct world *world); /* One that should be open, or NULL. */
void world_check_booking(struct world *world, const Cluster__Answer *reports, const struct world_booking *booking);

/* world_nodes.c */
void world_add_node(struct world *world, int number);
struct world_container *world_grant(struct world *world, const struct caller *told, const Yarn__Container *granted);
void world_start_container(struct world *world, struct world_container *container); /* The node may decline. */
void world_end_container(struct world_container *container, int32_t exit_status);
struct world_container *world_find_container(struct world *world, struct rank_key id); /* May be NULL. */

/* world_masters.c */
struct world_master *world_add_master(struct world *world, struct world_job *job, struct rank_key attempt);

/* world_checks.c */
void world_check(struct world *world);
bool world_is_empty(struct world *world); /* All work is over, and every figure is zero. */

#endif
