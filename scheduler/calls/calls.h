/* The handlers of the calls in calls.proto. Each checks all that it was given before it changes anything. */
#ifndef SCHEDULER_CLUSTER_CALLS_H
#define SCHEDULER_CLUSTER_CALLS_H

#include "scheduler/cluster/model.h"

struct exchange {
    const Cluster__Call *call;
    Cluster__Answer *answer;
    struct arena *arena; /* Holds all of the answer. */
    struct bobbin_error *error;
};

typedef enum bobbin_code call_handler(struct cluster *cluster, struct exchange *exchange);

call_handler handle_new_app, handle_submit, handle_kill, handle_move, handle_reprioritise;
call_handler handle_register_master, handle_allocate, handle_finish_master;
call_handler handle_register_node, handle_heartbeat, handle_unregister_node;
call_handler handle_list_apps, handle_list_nodes, handle_list_queues, handle_list_containers, handle_list_preemption;
call_handler handle_list_totals;
call_handler handle_new_reservation, handle_submit_reservation, handle_update_reservation, handle_delete_reservation,
    handle_list_reservations;

#define NOT_ADMITTED "the include and exclude files do not admit its host"

/* Adds the app's report to the answer. */
const Yarn__ApplicationReport *answer_app(struct cluster *cluster, struct exchange *exchange, const struct app *app);
/* Adds the settings and users. */
void detail_queue(struct queue *queue, Cluster__QueueReport *report, struct arena *arena);
Cluster__ShareDetails *share_details(struct queue_share *share, struct arena *arena);
/* `reason` is a constant, and NULL for CONTINUE. */
Cluster__ToNode *answer_node(struct exchange *exchange, Cluster__Action action, const char *reason);
Cluster__ToMaster *answer_master(struct exchange *exchange, Cluster__Action action, const char *reason);
/* NULL, with the answer made, if the master cannot go on as it is. */
struct run *find_masters_run(struct cluster *cluster, struct exchange *exchange, const Yarn__ApplicationAttemptId *id,
                             bool must_be_registered);
/* The app that a client names, or BOBBIN_NOT_FOUND. */
enum bobbin_code find_named_app(struct cluster *cluster, const Yarn__ApplicationId *id, struct app **out,
                                struct bobbin_error *error);

/* Adds the reservation's report, with its text, to the answer. */
void answer_reservation(struct cluster *cluster, struct exchange *exchange, const struct reservation *reservation);
/* The reservation that a client names, or BOBBIN_NOT_FOUND. */
enum bobbin_code find_named_reservation(struct cluster *cluster, const Yarn__ReservationId *id,
                                        struct reservation **out, struct bobbin_error *error);

#endif
