/* What does not survive recovery, and why. */
#ifndef SCHEDULER_CLUSTER_LOSSES_H
#define SCHEDULER_CLUSTER_LOSSES_H

#include "scheduler/cluster/model.h"
#include "scheduler/plans/plans.h"

struct losses {
    struct arena *arena;
    struct scheduler_loss *list;
    size_t count;
};

/* For an app that has ended. */
void losses_add_app(struct losses *losses, const struct app *app, bytes reason, bool stops_hadoop);
/* Adds the reservations of the plans that the configuration no longer has. */
void losses_add_reservations(struct losses *losses, const struct cluster *cluster, struct plans *plans);

/* These fail where a ResourceManager would. */

/* It loads the record. If not, it does not start. */
enum bobbin_code hadoop_loads(struct arena *scratch, const Yarn__ApplicationStateData *record, bool live,
                              struct bobbin_error *error);
/* It finds the queue within a plan, by adding "-default" to the app's name for the leaf. */
enum bobbin_code hadoop_enters_plan(const struct config *config, bytes queue, const struct queue_config *leaf,
                                    struct bobbin_error *error);
/* It finds the reservation of an app that has no attempt yet. `queue` is the app's name for the leaf. */
enum bobbin_code hadoop_finds_reservation(const struct cluster *cluster, struct plans *plans,
                                          const Yarn__ReservationId *id, bytes queue, const struct queue_config *leaf,
                                          struct bobbin_error *error);

#endif
