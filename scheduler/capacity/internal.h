/* What the files of this folder share. */
#ifndef SCHEDULER_CAPACITY_INTERNAL_H
#define SCHEDULER_CAPACITY_INTERNAL_H

#include "scheduler/capacity/capacity.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

/* Most comparisons go by shares of the whole cluster, whichever partition they are about. */
static inline int cluster_compare(const struct capacity *capacity, struct resource a, struct resource b)
{
    return calculator_compare(capacity->calculator, capacity->total, a, b);
}

static inline struct resource cluster_lesser(const struct capacity *capacity, struct resource a, struct resource b)
{
    return cluster_compare(capacity, a, b) <= 0 ? a : b;
}

static inline struct resource cluster_greater(const struct capacity *capacity, struct resource a, struct resource b)
{
    return cluster_compare(capacity, a, b) >= 0 ? a : b;
}

static inline bool queue_is_overbooked(const struct queue *queue)
{
    return !calculator_fits(queue->capacity->calculator, queue->promised, queue->shares[PARTITION_DEFAULT]->guaranteed);
}

static inline const struct share_config *share_config(const struct queue_share *share)
{
    return &share->queue->config->shares[share->partition];
}

/* NULL for root's. */
static inline struct queue_share *share_parent(const struct queue_share *share)
{
    return share->queue->parent == NULL ? NULL : share->queue->parent->shares[share->partition];
}

/* capacity.c */

void queue_attach(struct queue *queue, struct queue *parent, struct rank_key key);
void queue_detach(struct queue *queue);
void queue_configure(struct queue *queue, const struct queue_config *config, enum app_order order_before);
void queue_free(struct queue *queue);

/* planned.c: what a new configuration does to a queue's planned leaves. */

void planned_configure(struct queue *queue);
void planned_take_in(struct queue *queue); /* The tenants that it had as a leaf. */
void planned_dissolve(struct queue *queue);

/* limits.c */

/* Works out every queue's limits anew, after the cluster or the configuration has changed. */
void limits_refresh(struct capacity *capacity);
void limits_follow_machines(struct capacity *capacity); /* The same, after one has come or gone. */
void limits_refresh_leaf(struct queue *leaf);
/* `spare` is what the parent has left of its own limit. */
struct resource limit_of_child(const struct queue_share *child, struct resource spare);
struct resource limit_spare(const struct queue_share *parent, struct resource limit);
void limit_remember(struct queue *leaf, struct resource limit, int64_t serial);

/* queues.c: the sums over each queue and those above it, and the order of siblings. */

void share_rank(struct queue_share *share);
/* `sign` is 1 or -1 in these. */
void share_charge(struct queue_share *leaf, struct resource size, int sign);
void share_count_as_reserved(struct queue_share *leaf, struct resource size, int sign);
void share_add_pending(struct queue_share *leaf, struct resource size, int64_t count);

/* users.c */

/* A user across all queues. */
struct account {
    UT_hash_handle hh;
    bytes name;
    int64_t users, parallel_apps;
};

/* The pending attempts of one user whose masters have one size. */
struct waiting_line {
    struct waiting_line *next;
    struct resource master;
    struct line line;
};

struct user_share {
    struct user_share *next;
    struct user *user;
    int partition;
    float use_ratio;
    struct resource used, reserved;
    struct line asking;
    struct resource pending;  /* Of the attempts in that line. */
    struct seat among_askers; /* While that line has any. */
    struct resource am_used;
    struct waiting_line *waiting;
};

/* A user within one leaf. */
struct user {
    struct queue *queue;
    struct account *account;
    float weight;
    bool weighed;            /* Its weight and use are in the leaf's sums over active users. */
    struct user_share share; /* Of the default partition. The others follow it, and are made when first needed. */
    int64_t tenants, demanding_tenants, pending_attempts, active_attempts;
    struct line held;
    UT_hash_handle hh;
};

/* An unweighted limit is rounded already. */
static inline struct resource user_weigh_limit(const struct user *user, struct resource unweighted)
{
    return user->weight == 1 ? unweighted
                             : calculator_scale_down(user->queue->capacity->calculator, unweighted, user->weight);
}

struct user *user_find(const struct queue *leaf, bytes name);
struct user *user_join(struct queue *leaf, bytes name); /* Counts one more tenant. */
void user_leave(struct user *user);
struct user_share *user_share(struct user *user, int partition);
void user_count_attempts(struct user *user, int pending, int active);
void user_charge(struct user *user, int partition, struct resource size, int sign);
void user_set_demanding(struct tenant *tenant, bool demanding);
void user_limit_call_for(struct queue_share *leaf, enum pass pass);
struct resource user_limit(const struct user *user, int partition, enum pass pass);
struct resource user_limit_peek(struct queue_share *leaf); /* Unweighted, and without calling for it. */
void users_reweigh(struct queue *leaf);

/* activation.c: an attempt's way from held through pending to active. */

void activation_enter(struct tenant *tenant, bool may_be_held);
void activation_leave(struct tenant *tenant);
void activation_run(struct queue *leaf);
void activation_doubt(struct queue_share *leaf); /* Its shortfall may no longer hold. */
void activation_release_held(struct capacity *capacity);
void activation_rank(struct tenant *tenant); /* After its priority has changed. */

/* order.c: the order in which a leaf serves its active attempts. */

void order_put(struct tenant *tenant);
void order_remove(struct tenant *tenant);
void order_update_asking(struct tenant_share *share);
void order_note_change(struct tenant *tenant); /* Its use has changed. That tells once the leaf is next sorted. */
void order_sort(struct queue *leaf);
void order_reconfigure(struct queue *leaf, enum app_order before);

/* tenants.c */

struct tenant_share *tenant_share(struct tenant *tenant, int partition);

/* places.c: sets of hosts and racks. NULL is the empty set. */

struct place {
    UT_hash_handle hh;
    int32_t count;
    bool relax_locality;
    char name[];
};

static inline uint64_t place_bit(struct place_name name)
{
    return UINT64_C(1) << name.hash % 64;
}

struct place_name place_named(bytes text);
struct place *place_find(struct place *places, struct place_name name);
struct place *place_put(struct place **places, struct place_name name); /* Finds or adds it. */
void place_remove(struct place **places, struct place *place);
void places_clear(struct place **places);

/* asks.c */

/* An attempt's asks with one priority and id. */
struct ask {
    struct tenant *tenant;
    struct rank rank, open_rank;
    int32_t priority;
    int64_t request_id;
    struct resource size; /* This and the next three are those of "*". */
    int partition;
    int32_t count;
    bool relax_locality;
    struct place *places;
    size_t place_count;
    uint64_t place_bits; /* Of all that it has had since they were cleared. Most offers need not look further. */
    int64_t last_update;

    int64_t missed_offers;        /* Since it was last met near its places. */
    int64_t missed_as_unlabelled; /* Since it was last met in the default partition. */
    struct ranking reservations;  /* Those on the oldest machines first. */
    int64_t reservation_count, failed_retries;
    struct ask *previous_idle, *next_idle;
};

void ask_meet(struct ask *ask, struct allocation *allocation);
void ask_settle(struct ask *ask); /* Notes it as idle, if it now is. */
void asks_add_pending(struct tenant *tenant, int sign);
void asks_clear(struct tenant *tenant);

/* allocations.c */

struct allocation *allocation_grant(struct ask *ask, struct machine *machine, enum locality locality);
void allocation_reserve(struct ask *ask, struct machine *machine);
/* To or from the tenant's present queue and user, in the machine's present partition. */
void allocation_charge(const struct allocation *allocation, int sign);

/* proposal.c: what one attempt would do with a machine. */

/* From the weakest to the strongest. */
enum verdict {
    VERDICT_NEXT_ASK,
    VERDICT_STUCK, /* Nothing, for any machine, until something changes within the queue. */
    VERDICT_NOTHING,
    VERDICT_BLOCKED, /* By the limit of a queue, whose room later queues must then leave alone. */
    VERDICT_RESERVE,
    VERDICT_ALLOCATE,
};

static inline enum verdict verdict_stronger(enum verdict a, enum verdict b)
{
    return a > b ? a : b;
}

struct offer {
    struct machine *machine;
    enum pass pass;
    struct resource headroom;    /* Of the leaf. After VERDICT_BLOCKED, the room that the queue is waiting to fill. */
    struct resource user_excess; /* Beyond the user's limit, which giving up a reservation would undo. */

    /* With a verdict to allocate or reserve. */
    struct ask *ask;
    enum locality locality;
    struct allocation *given_up;
};

enum verdict propose(struct tenant *tenant, struct offer *offer);
enum verdict propose_for_reservation(struct offer *offer);

/* preloads.c */

void preload_next_leaves(const struct queue_share *root);
void preload_turn(const struct tenant_share *share);

/* search.c: goes down the queues to the first attempt that has a proposal. */

/* Keys before and after all those of queues and attempts. */
#define SERVICE_START RANK_KEY(INT64_MIN)
#define SERVICE_END RANK_KEY(INT64_MAX)

enum verdict search(struct offer *offer);
bool search_would_enter(const struct queue_share *leaf, enum pass pass, struct resource spared);

/* sleep.c */

/* Call it before changing anything within the queue, or reading its current limit. */
void queue_wake(struct queue *queue);
/* Whether the parent's children may sleep through a pass in which it has this to spare. */
bool sleep_has_room(const struct queue *parent, struct resource spare);
void sleep_begin(struct queue_share *share, enum pass pass);
void sleep_note_passage(struct queue_share *parent, enum pass pass, struct resource spare, struct rank_key end);
void sleep_wake_from(struct queue_share *parent, enum pass pass, struct rank_key start);

#endif
