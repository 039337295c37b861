/* What the files of this folder share. */
#ifndef SCHEDULER_PREEMPTION_INTERNAL_H
#define SCHEDULER_PREEMPTION_INTERNAL_H

#include "records/order.h"
#include "scheduler/array.h"
#include "scheduler/preemption/round.h"

#include <stdlib.h>

/* Root is nobody's child, so its index ends a list of children. */
enum { ROOT = 0, NO_CHILD = ROOT };

struct candidate {
    const struct snapshot_container *container;
    struct holder *holder;
    bool picked, dropped;
};

/* An app, and its containers once they are needed. */
struct holder {
    const struct snapshot_app *app;
    size_t user;                  /* Its place among the leaf's users, once the leaf is shared out. */
    struct candidate *candidates; /* The first to go comes first. */
    size_t candidate_count;
    struct debtor *as_debtor;
};

/* A queue across all partitions. */
struct branch {
    const struct snapshot_queue *queue;
    size_t index, first_child, next_sibling;

    struct holder *holders; /* In the order of service. */
    size_t holder_count, user_count;
    const struct snapshot_container **picks;
    size_t pick_count;
};

/* A queue in one partition: the working values that are not kept. */
struct standing {
    struct resource pending_unreserved;
    struct resource preemptable; /* Beyond its guarantee. */
    struct resource promised;    /* The victims that make room for it. */
    size_t next_short;           /* The children before this one need no more room. */
    bool needy;                  /* At some point it wanted more than its ideal share. */
    struct sharing *sharing;     /* If it is shared out anew among its apps. */
};

struct chooser {
    struct round *round;
    const struct snapshot *snapshot;
    const struct preemption_config *config;
    struct calculator calculator; /* It rounds to whole units, not to the minimum allocation. */
    struct arena *arena;
    struct resource cluster, budget;
    enum selector selector;
    struct branch *branches;
    struct standing *standings;
};

#define ZEROED(chooser, type, count)                                                                                   \
    ((type *)memset(arena_alloc((chooser)->arena, (count) * sizeof(type)), 0, (count) * sizeof(type)))

static inline const struct snapshot_share *share_of(const struct chooser *chooser, size_t queue, int partition)
{
    return &chooser->snapshot->queues[queue].shares[partition];
}

static inline struct standing *standing_of(const struct chooser *chooser, size_t queue, int partition)
{
    return &chooser->standings[(size_t)partition * chooser->snapshot->queue_count + queue];
}

static inline bool branch_is_leaf(const struct branch *branch)
{
    return branch->first_child == NO_CHILD;
}

/* These three go by shares of the whole cluster, whichever partition they are about. */
static inline bool exceeds(const struct chooser *chooser, struct resource a, struct resource b)
{
    return calculator_compare(&chooser->calculator, chooser->cluster, a, b) > 0;
}

static inline bool is_positive(const struct chooser *chooser, struct resource a)
{
    return exceeds(chooser, a, RESOURCE_NONE);
}

static inline struct resource lesser(const struct chooser *chooser, struct resource a, struct resource b)
{
    return exceeds(chooser, a, b) ? b : a;
}

/* The dominant share can hide that a queue holds too much of another type, which a reservation was promised. */
static inline bool goes_beyond(const struct chooser *chooser, struct resource total, struct resource a,
                               struct resource b)
{
    return chooser->snapshot->promise_unmet ? !calculator_fits(&chooser->calculator, a, b)
                                            : calculator_compare(&chooser->calculator, total, a, b) > 0;
}

/* ideal.c */

void ideal_prepare(struct chooser *chooser, int partition);
/* Splits the parent's ideal share among its children. */
void ideal_split(struct chooser *chooser, size_t parent, int partition);

/* debts.c */

/* Works out each queue's ideal share, and what each leaf owes, for the present selector. */
void debts_assess(struct chooser *chooser, int partition);

/* The sizes of what has been picked from a leaf in a partition, the largest first. */
struct payments {
    struct payment {
        struct resource size;
        size_t count;
    } * of;
    size_t count;
};

struct payments payments_made(struct chooser *chooser, struct branch *leaf, int partition);
struct resource debt_after(const struct chooser *chooser, struct resource debt, struct payments payments,
                           int partition);

/* candidates.c */

int app_compare_ids(const struct snapshot_app *a, const struct snapshot_app *b);
int app_compare_priorities(const struct snapshot_app *a, const struct snapshot_app *b); /* The highest is first. */
int candidate_compare_newest(const struct candidate *a, const struct candidate *b);
void branch_fetch_apps(struct chooser *chooser, struct branch *leaf);
void holder_fetch_containers(struct chooser *chooser, struct holder *holder);
bool lacks_a_type(const struct chooser *chooser, struct resource a);
/* Picks it if the budget allows and it lessens the debt, and then takes its size off both. */
bool candidate_pick(struct chooser *chooser, struct branch *leaf, struct candidate *candidate, struct resource *debt);
/* Lists it among the victims, or if it is a reservation among those to drop. */
void candidate_condemn(struct chooser *chooser, const struct branch *leaf, struct candidate *candidate,
                       const struct snapshot_queue *for_queue, const struct snapshot_app *for_app);

/* debtors.c */

void debtors_note(struct chooser *chooser, const struct branch *leaf, const struct candidate *victim);
void debtors_drop_shared_out(struct chooser *chooser);

/* jams.c, between.c and within.c: the selectors. */

void choose_for_jams(struct chooser *chooser);
void choose_between_queues(struct chooser *chooser);
void choose_within_queues(struct chooser *chooser);

/* sharing.c and claims.c: what the apps of a leaf should have of a partition, and who should give to whom. */

struct claim {
    const struct snapshot_app *app;
    struct resource amount;
};

struct member {
    struct app_figures *figures;
    struct holder *holder;
    struct claim *claims; /* On what it can spare. */
    size_t claim_count;
};

struct sharing {
    struct branch *leaf;
    struct leaf_figures figures;
    struct member *members; /* In the order of the figures. */
};

struct sharing *sharing_work_out(struct chooser *chooser, struct branch *leaf, int partition);
void claims_settle(struct chooser *chooser, struct sharing *sharing);

#endif
