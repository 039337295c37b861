/* Who gets which room: the rules of Hadoop's CapacityScheduler, without the life cycles around them.
 *
 * A machine is a node's room, a tenant is an app's place in a queue, and an allocation is a container's charge to both.
 * Callers may read these structures; only this folder changes them. Each queue, user and tenant has a share for each
 * partition. */
#ifndef SCHEDULER_CAPACITY_CAPACITY_H
#define SCHEDULER_CAPACITY_CAPACITY_H

#include "records/record.h"
#include "scheduler/capacity/model.h"

/* Borrows `config` until it is replaced. `as_hadoop` keeps a limit of zero apps for an absolute queue in an empty
 * cluster. */
struct capacity *capacity_create(const struct config *config, bool as_hadoop);
void capacity_destroy(struct capacity *capacity); /* Its tenants, machines and allocations must be gone. */
/* Refuses, changing nothing, if a queue that has apps would go or become a parent. */
enum bobbin_code capacity_configure(struct capacity *capacity, const struct config *config, struct bobbin_error *error);

/* Queues. That of a queue_config is capacity->queues[its index]. One that has a plan is a leaf in the configuration
 * but a parent here, so walk the tree with these. */

static inline bool queue_is_leaf(const struct queue *queue)
{
    return queue->child_count == 0;
}

#define QUEUE_EACH_CHILD(child, queue) RANKING_EACH (struct queue, child, &(queue)->children, among_siblings)

static inline bool queue_is_reservation(const struct queue *queue)
{
    return queue->planned != NULL && queue->planned->is_reservation;
}

/* Whether the leaf takes one more app of this user; BOBBIN_FULL says why not. A move needs no room in the cluster. */
enum bobbin_code queue_admits(const struct queue *leaf, bytes user, bool moving, struct bobbin_error *error);
float share_am_fraction(const struct queue_share *leaf);
struct resource queue_am_limit(struct queue *leaf, int partition);
struct resource queue_user_am_limit(struct queue *leaf, int partition, float weight);

/* Planned leaves, under a queue that has a plan. They outlast a reload; if that ends the plan, their tenants move up.
 * After adding, promising or removing, call planned_share_out. */

#define PLANNED_DEFAULT_ENDING "-default"

/* NULL if the reservation has none. With NULL for `reservation` it is the default leaf, which is always there. */
struct queue *planned_leaf(const struct queue *queue, const struct record_id *reservation);
struct queue *planned_leaf_add(struct queue *queue, const struct record_id *reservation); /* Promised nothing. */
/* The amount is its guarantee, unless the queue has promised more than it has. */
void planned_leaf_promise(struct queue *leaf, struct resource amount, bool capped);
void planned_leaf_remove(struct queue *leaf); /* It must have no tenants. */
void planned_share_out(struct queue *queue);

/* Machines */

/* Copies the names. `owner` is for the caller. */
struct machine *machine_add(struct capacity *capacity, bytes host, bytes rack, int partition, struct resource total,
                            void *owner);
void machine_remove(struct machine *machine); /* Its allocations must have been vacated. Drops its reservation. */
void machine_resize(struct machine *machine, struct resource total);
void machine_relabel(struct machine *machine, int partition);      /* Its allocations are charged there from now on. */
void machine_set_draining(struct machine *machine, bool draining); /* It then takes no more. */
/* One heartbeat's worth of placements. Returns how many allocations it made, which are listed until the next offer.
 * Reservations are not listed: they belong to this folder until they are met. */
size_t machine_offer(struct machine *machine, struct allocation ***granted);

/* Tenants */

/* Checks no limit. Copies `user`; `owner` is for the caller. */
struct tenant *tenant_add(struct queue *leaf, const struct record_id *app, bytes user, int32_t priority, void *owner);
void tenant_remove(struct tenant *tenant); /* It must have no attempt, and its allocations must be released. */
void tenant_move(struct tenant *tenant, struct queue *leaf); /* Checks no limit. */
void tenant_set_priority(struct tenant *tenant, int32_t priority);

struct attempt_terms {
    struct resource master; /* Charged to the AM limit once it is activated; the minimum allocation if unmanaged. */
    int master_partition;
    bool unmanaged, recovering;
    bool keeps_blacklist; /* That of the attempt before. */
};

/* The attempt waits to be activated, and gets nothing until then. Unless it is unmanaged or recovering, its first
 * allocation is its master's. */
void tenant_begin_attempt(struct tenant *tenant, const struct attempt_terms *terms);
/* Drops its asks and reservations. First release the allocations that are not to be kept. */
void tenant_end_attempt(struct tenant *tenant);

/* A count for one place within the group of asks that has this priority and id. */
struct ask_update {
    int32_t priority;
    int64_t request_id;
    bytes place; /* A host, a rack, or "*". */
    int32_t count;
    bool relax_locality;
    struct resource size; /* Normalised. This and the partition count only for "*". */
    int partition;
};

/* Applies one request's updates together. The last one for a place counts. */
void tenant_ask(struct tenant *tenant, const struct ask_update *updates, size_t count);
/* Until the attempt's master has its allocation, this is the list for masters; from then on it is the master's own. */
void tenant_blacklist(struct tenant *tenant, bytes place, bool listed);
/* How many groups of asks, places in them and blacklisted places it holds. */
size_t tenant_wishes(const struct tenant *tenant);
/* Call it whenever a master asks. */
struct resource tenant_headroom(struct tenant *tenant);

/* Allocations */

/* For a container that is already running; checks no limit. `partition` is the one that was asked for. */
struct allocation *allocation_recover(struct tenant *tenant, struct machine *machine, struct resource size,
                                      int partition, int32_t priority, int64_t request_id);
/* Puts back the ask that it met, for one that is lost before its master was told. Call it before the release. */
void allocation_ask_again(const struct allocation *allocation);
/* Ends the charge to the tenant, its user and its queues. The machine's room stays taken. */
void allocation_release(struct allocation *allocation);
/* Releases it if need be, gives the room back to the machine, and frees it. */
void allocation_vacate(struct allocation *allocation);
void allocation_unreserve(struct allocation *reservation); /* Frees it. Its ask stays. */

/* Preloading, in so many steps as preload.h describes. */

enum { RELEASE_PRELOADS = 4, ASK_PRELOADS = 3, DEMAND_PRELOADS = 4 };

void allocation_preload_release(const struct allocation *allocation, int step);
void tenant_preload_asks(const struct tenant *tenant, int step); /* And its headroom. */
void queue_preload_demand(const struct queue *queue, int step);
void user_preload_name(const struct user *user);

/* For preemption. None of these changes a later placement. */

struct demand {
    struct resource pending;
    struct resource unreserved; /* With each attempt's reservations first taken off its asks. */
};

/* What the active attempts ask for, as far as their users' limits allow. None for a parent. */
struct demand leaf_demand(struct queue_share *leaf);
/* These count no containers, and a user has no asks. */
struct usage_figures tenant_usage(const struct tenant *tenant, int partition);
struct usage_figures user_usage(const struct user *user, int partition);
bytes user_name(const struct user *user);
/* The limit if all the leaf's users wanted more. */
struct resource user_limit_among_all(const struct user *user, int partition);
double tenant_fair_use(const struct tenant *tenant); /* What a fair order would go by, if it were sorted now. */

/* For reports. None of these changes a later placement either. The lists lie in `arena` and borrow their names. */

float share_used_of_partition(const struct queue_share *share);

struct user_standing {
    const struct user *user;
    float weight;
    bool demanding;
    int64_t active_attempts, pending_attempts;
    struct resource limit; /* In the default partition. */
};

/* Each gives at most `most`, and returns how many. */
size_t leaf_list_users(struct queue *leaf, size_t most, struct arena *arena, struct user_standing **out);
size_t tenant_list_asks(const struct tenant *tenant, size_t most, struct arena *arena, struct ask_update **out);
size_t places_list(const struct place *places, size_t most, struct arena *arena, bytes **out);
struct resource user_am_used(const struct user *user, int partition);

#endif
