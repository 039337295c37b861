/* What one attempt would do with a machine: wait for a nearer one, take room, or reserve it. */
#include "scheduler/capacity/internal.h"

#include <math.h>

static const struct config *config_of(const struct offer *offer)
{
    return offer->machine->capacity->config;
}

/* An ask may hold as many machines as it wants containers, and more once its reservations have waited long. The
 * smaller its containers, the sooner that is. */
static bool may_take_another_machine(const struct ask *ask)
{
    if (ask->reservation_count < ask->count)
        return true;
    const struct calculator *calculator = ask->tenant->queue->capacity->calculator;
    struct resource largest = ask->tenant->queue->config->maximum_allocation;
    float bulk = fminf(calculator_ratio(calculator, ask->size, largest),
                       calculator_ratio(calculator, resource_subtract(largest, calculator->step), largest));
    int64_t starvation = truncated((float)ask->failed_retries / (float)ask->reservation_count * (1 - bulk));
    return starvation + ask->count > ask->reservation_count;
}

static struct allocation *reservation_covering(const struct ask *ask, struct resource amount)
{
    RANKING_EACH (struct allocation, reservation, &ask->reservations, rank)
        if (calculator_fits(reservation->machine->capacity->calculator, amount, reservation->size))
            return reservation;
    return NULL;
}

/* An ask that is within its limits only if its reservations are discounted must give one up for room elsewhere. */
static enum verdict judge_room(const struct ask *ask, struct offer *offer)
{
    const struct machine *machine = offer->machine;
    const struct capacity *capacity = machine->capacity;
    offer->given_up = NULL;
    if (!calculator_fits(capacity->calculator, ask->size, machine->total))
        return VERDICT_NOTHING;
    bool fits = calculator_has_room(capacity->calculator, ask->size, resource_subtract(machine->total, machine->used));
    if (machine->reservation != NULL || !capacity->config->look_at_all_nodes)
        return fits ? VERDICT_ALLOCATE : VERDICT_RESERVE;

    struct resource excess =
        cluster_greater(capacity, resource_subtract(ask->size, offer->headroom), offer->user_excess);
    bool in_excess = calculator_any_positive(capacity->calculator, excess);
    if (!in_excess && may_take_another_machine(ask))
        return fits ? VERDICT_ALLOCATE : VERDICT_RESERVE;
    offer->given_up = fits ? reservation_covering(ask, in_excess ? excess : ask->size) : NULL;
    return offer->given_up == NULL ? VERDICT_NOTHING : VERDICT_ALLOCATE;
}

static bool has_missed_more_than(const struct ask *ask, const struct offer *offer, int64_t delay)
{
    return ask->missed_offers > delay || ask->missed_offers > offer->machine->capacity->machine_count;
}

/* Without a set delay, the wait grows with the containers wanted and the part of the cluster that was named. */
static bool may_go_anywhere(const struct ask *ask, const struct offer *offer)
{
    const struct config *config = config_of(offer);
    if (ask->places == NULL || offer->machine->reservation != NULL)
        return true;
    if (config->rack_locality_additional_delay >= 0)
        return has_missed_more_than(ask, offer,
                                    (int64_t)config->node_locality_delay + config->rack_locality_additional_delay);
    float machines = (float)offer->machine->capacity->machine_count;
    float named = fminf(1, (float)ask->place_count / machines);
    return fminf(machines, (float)ask->count * named) < (float)ask->missed_offers;
}

static const struct place *wanted_place(const struct ask *ask, const struct offer *offer, enum locality near)
{
    struct place_name name = offer->machine->places[near];
    const struct place *place = (ask->place_bits & place_bit(name)) == 0 ? NULL : place_find(ask->places, name);
    return place != NULL && place->count > 0 ? place : NULL;
}

static enum verdict judge_locality(const struct ask *ask, struct offer *offer, enum verdict room)
{
    const struct place *rack = wanted_place(ask, offer, LOCALITY_RACK);
    offer->locality = LOCALITY_HOST;
    if (room != VERDICT_NOTHING && rack != NULL && wanted_place(ask, offer, LOCALITY_HOST) != NULL)
        return room;
    if (rack != NULL && !rack->relax_locality)
        return VERDICT_NEXT_ASK;
    offer->locality = LOCALITY_RACK;
    if (room != VERDICT_NOTHING && rack != NULL &&
        has_missed_more_than(ask, offer, config_of(offer)->node_locality_delay))
        return room;
    if (!ask->relax_locality)
        return VERDICT_NEXT_ASK;
    offer->locality = LOCALITY_ANY;
    return may_go_anywhere(ask, offer) ? room : VERDICT_NOTHING;
}

static enum verdict judge_machine(struct ask *ask, struct offer *offer)
{
    const struct tenant *tenant = ask->tenant;
    struct place *blacklist = tenant->awaits_master ? tenant->master_blacklist : tenant->blacklist;
    for (enum locality near = 0; near < LOCALITY_ANY && blacklist != NULL; near++)
        if (place_find(blacklist, offer->machine->places[near]) != NULL)
            return VERDICT_NOTHING;
    ask->missed_offers++;
    offer->ask = ask;
    return judge_locality(ask, offer, judge_room(ask, offer));
}

enum verdict propose_for_reservation(struct offer *offer)
{
    return judge_machine(offer->machine->reservation->reserved_for, offer);
}

static bool is_within_headroom(const struct ask *ask, const struct offer *offer)
{
    struct resource room = offer->headroom;
    if (config_of(offer)->look_at_all_nodes && ask->tenant->reservations > 0)
        room = resource_add(room, tenant_share(ask->tenant, offer->machine->partition)->reserved);
    return calculator_fits(offer->machine->capacity->calculator, ask->size, room);
}

static void restart_waits(struct ask *ask, const struct offer *offer)
{
    if (offer->locality == LOCALITY_HOST ||
        (offer->locality == LOCALITY_RACK && config_of(offer)->rack_locality_full_reset))
        ask->missed_offers = 0;
    if (offer->machine->partition == PARTITION_DEFAULT)
        ask->missed_as_unlabelled = 0;
}

static enum verdict judge_ask(struct ask *ask, struct offer *offer)
{
    bool as_guest = offer->pass == PASS_GUEST;
    if (ask->partition != (as_guest ? PARTITION_DEFAULT : offer->machine->partition))
        return VERDICT_NEXT_ASK;
    if (!config_of(offer)->look_at_all_nodes && !may_take_another_machine(ask))
        return VERDICT_NEXT_ASK;
    if (!is_within_headroom(ask, offer))
        return VERDICT_BLOCKED;
    ask->missed_as_unlabelled += ask->partition == PARTITION_DEFAULT;
    if (as_guest && ask->missed_as_unlabelled < offer->machine->capacity->machine_count)
        return VERDICT_NOTHING;

    enum verdict verdict = judge_machine(ask, offer);
    if (verdict == VERDICT_NEXT_ASK) /* A machine that it can never take is no missed offer. */
        ask->missed_offers--;
    else if (verdict != VERDICT_NOTHING)
        restart_waits(ask, offer);
    return verdict;
}

/* A master is never a guest, since guests are the first to be preempted. */
enum verdict propose(struct tenant *tenant, struct offer *offer)
{
    if (offer->pass == PASS_GUEST && tenant->awaits_master)
        return VERDICT_NOTHING;
    RANKING_EACH (struct ask, ask, &tenant->open_asks, open_rank) {
        enum verdict verdict = judge_ask(ask, offer);
        if (verdict != VERDICT_NEXT_ASK)
            return verdict;
    }
    return VERDICT_NOTHING;
}
