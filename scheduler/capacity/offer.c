/* A heartbeat's placements: passes over the queues, each ending in a proposal that is checked once more. */
#include "scheduler/capacity/internal.h"

#include "scheduler/array.h"

/* A refused proposal is usually made again. With no cap on assignments, Hadoop never stops. */
enum { REFUSALS_MAX = 100 };

static struct resource free_room(const struct machine *machine)
{
    return resource_subtract(machine->total, machine->used);
}

/* The search tested what was used before; this tests what would be used after. */
static bool is_within_limits(const struct offer *offer)
{
    const struct capacity *capacity = offer->machine->capacity;
    struct user *user = offer->ask->tenant->user;
    int partition = offer->machine->partition;
    struct resource freed = offer->given_up == NULL ? RESOURCE_NONE : offer->given_up->size;
    struct resource kept = resource_subtract(user_share(user, partition)->used, freed);
    if (cluster_compare(capacity, kept, user_limit(user, partition, offer->pass)) > 0)
        return false;
    struct resource added = resource_subtract(offer->ask->size, freed);
    for (const struct queue_share *share = user->queue->shares[partition]; share != NULL; share = share_parent(share)) {
        struct resource maximum = offer->pass == PASS_GUEST ? capacity->partition_totals[partition] : share->maximum;
        if (!calculator_fits(capacity->calculator, resource_add(share->usage.used, added), maximum))
            return false;
    }
    return true;
}

static bool machine_accepts(const struct offer *offer, enum verdict verdict)
{
    const struct machine *machine = offer->machine;
    return !machine->draining && (verdict == VERDICT_RESERVE ||
                                  calculator_fits(machine->capacity->calculator, offer->ask->size, free_room(machine)));
}

static void grant(const struct offer *offer)
{
    struct capacity *capacity = offer->machine->capacity;
    if (offer->given_up != NULL)
        allocation_unreserve(offer->given_up);
    ARRAY_APPEND(capacity->granted, capacity->granted_count,
                 allocation_grant(offer->ask, offer->machine, offer->locality));
}

/* A reservation has been paid for, so no limit is checked again. */
static void retry_reservation(struct machine *machine)
{
    struct ask *ask = machine->reservation->reserved_for;
    if (ask->count == 0 || !resource_equal(ask->size, machine->reservation->size)) {
        allocation_unreserve(machine->reservation);
        return;
    }
    struct offer offer = {.machine = machine};
    enum verdict verdict = propose_for_reservation(&offer);
    if (verdict == VERDICT_ALLOCATE && machine_accepts(&offer, verdict))
        grant(&offer);
    else if (verdict == VERDICT_RESERVE && machine_accepts(&offer, verdict))
        ask->failed_retries++;
}

static enum verdict make_pass(struct offer *offer)
{
    const struct calculator *calculator = offer->machine->capacity->calculator;
    if (!calculator_fits(calculator, calculator->step, free_room(offer->machine)))
        return VERDICT_NOTHING;
    offer->pass = PASS_OWN;
    enum verdict verdict = search(offer);
    if (verdict != VERDICT_NOTHING)
        return verdict;
    offer->pass = PASS_GUEST;
    return search(offer);
}

static bool commit(const struct offer *offer, enum verdict verdict)
{
    if (!machine_accepts(offer, verdict) || !is_within_limits(offer))
        return false;
    if (verdict == VERDICT_RESERVE)
        allocation_reserve(offer->ask, offer->machine);
    else
        grant(offer);
    return true;
}

/* A refused proposal counts against the caps like any other. */
static void fill(struct machine *machine)
{
    const struct config *config = machine->capacity->config;
    struct offer offer = {.machine = machine};
    int64_t proposals = 0, off_switch = 0, refusals = 0;
    for (enum verdict verdict; (verdict = make_pass(&offer)) != VERDICT_NOTHING;) {
        refusals += !commit(&offer, verdict);
        off_switch += offer.locality == LOCALITY_ANY;
        bool capped = config->assignments_per_heartbeat == -1 ? refusals >= REFUSALS_MAX
                                                              : ++proposals >= config->assignments_per_heartbeat;
        if (verdict == VERDICT_RESERVE || capped || off_switch >= config->off_switch_per_heartbeat)
            return;
    }
}

size_t machine_offer(struct machine *machine, struct allocation ***granted)
{
    struct capacity *capacity = machine->capacity;
    capacity->granted_count = 0;
    if (machine->reservation != NULL)
        retry_reservation(machine);
    else
        fill(machine);
    *granted = capacity->granted;
    return capacity->granted_count;
}
