/* One round of preemption: which containers should go, and the figures that led there. The rules are those of Hadoop's
 * ProportionalCapacityPreemptionPolicy. A round changes nothing and knows of no other round. */
#ifndef SCHEDULER_PREEMPTION_ROUND_H
#define SCHEDULER_PREEMPTION_ROUND_H

#include "scheduler/preemption/snapshot.h"

/* In the order in which they choose. */
enum selector { SELECTOR_GUARANTEE, SELECTOR_BALANCE, SELECTOR_INTRA_QUEUE };

struct victim {
    const struct snapshot_container *container;
    const struct snapshot_app *app;
    const struct snapshot_queue *queue;
    enum selector selector;
    int64_t wait_ms; /* From the warning to the kill. */

    /* Whom it makes room for. The queue is NULL if none is short, as when a queue is above its maximum. The app is NULL
     * unless the selector is SELECTOR_INTRA_QUEUE. */
    const struct snapshot_queue *for_queue;
    const struct snapshot_app *for_app;
};

/* A queue in one partition. With balancing on, `ideal` and the next two are those of balancing. */
struct queue_figures {
    struct resource pending;     /* A parent's is the sum of its children's. */
    struct resource untouchable; /* Beyond its guarantee, but in leaves that cannot be preempted. */
    struct resource ideal;
    struct resource to_be_preempted;    /* What it holds beyond that, cut down to the cap on a round. */
    struct resource actually_preempted; /* What a leaf owes now, after the dead zone and natural termination. */
    struct resource chosen;             /* Its victims and picked reservations, by any selector. */
};

struct user_figures {
    bytes name;
    struct resource used, am, reserved;
    struct resource limit;    /* Less `am`. */
    struct resource selected; /* Chosen from its apps for the sake of other queues. */
    struct resource ideal;
};

struct app_figures {
    const struct snapshot_app *app;
    struct user_figures *user;
    struct resource used, am, reserved, pending;
    struct resource selected; /* Chosen for the sake of other queues. */
    struct resource ideal;
    struct resource wanted;             /* From other apps. */
    struct resource unmet;              /* The part of that which no app can be made to give. */
    struct resource to_be_preempted;    /* What it could spare. */
    struct resource actually_preempted; /* What other apps claim of that. */
    struct resource chosen;             /* Its victims for the sake of those. */
};

/* With only the usage set. */
static inline struct app_figures app_figures_of(const struct snapshot_app *app, const struct app_usage *usage)
{
    return (struct app_figures){.app = app,
                                .used = usage->used,
                                .am = app->awaits_master ? RESOURCE_NONE : usage->am,
                                .reserved = usage->reserved,
                                .pending = usage->pending};
}

/* A leaf and partition that was shared out anew among its apps. */
struct leaf_figures {
    const struct snapshot_queue *queue;
    int partition;
    struct app_figures *apps; /* Those with the best claim first. */
    size_t app_count;
    struct user_figures *users; /* By name. */
    size_t user_count;
};

/* An app that gives containers up to other queues, in one partition. */
struct debtor {
    const struct snapshot_app *app;
    size_t queue; /* An index into the snapshot's. */
    int partition;
    struct debtor *next; /* The same app in another partition. */
    struct resource selected;
    struct app_usage usage;
};

struct round {
    const struct snapshot *snapshot;
    struct resource budget; /* The cap on this round. */

    struct victim *victims; /* Running containers, each at most once, in the order of choice. */
    size_t victim_count;
    struct victim *reservations; /* To be dropped at once. */
    size_t reservation_count;

    struct queue_figures *queues; /* See round_queue. */
    struct leaf_figures *leaves;
    size_t leaf_count;
    struct debtor **debtors; /* Those that are not in these leaves. */
    size_t debtor_count;
};

/* The result lies in `arena`, and points into the snapshot. The source is not used after the call. */
struct round *round_run(const struct snapshot *snapshot, struct arena *arena);

/* `queue` is an index into the snapshot's. */
static inline struct queue_figures *round_queue(const struct round *round, size_t queue, int partition)
{
    return &round->queues[(size_t)partition * round->snapshot->queue_count + queue];
}

#endif
