/* Allocations and reservations, and their charges. A reservation is charged to its user and queues as if it were met,
 * and keeps its machine from serving anyone else. */
#include "scheduler/capacity/internal.h"

/* Turns a charge for a container into one for a reservation, or with -1 back again. */
static void count_as_reserved(const struct allocation *allocation, int sign)
{
    struct tenant *tenant = allocation->tenant;
    struct resource size = allocation->size;
    int partition = allocation->machine->partition;
    struct tenant_share *share = tenant_share(tenant, partition);
    struct user_share *user = user_share(tenant->user, partition);
    share->reserved = resource_add_times(share->reserved, size, sign);
    user->reserved = resource_add_times(user->reserved, size, sign);
    tenant->reserved = resource_add_times(tenant->reserved, size, sign);
    tenant->reservations += sign;
    tenant->used = resource_add_times(tenant->used, size, -sign);
    tenant->containers -= sign;
    share_count_as_reserved(tenant->queue->shares[partition], size, sign);
}

void allocation_charge(const struct allocation *allocation, int sign)
{
    struct tenant *tenant = allocation->tenant;
    int partition = allocation->machine->partition;
    struct tenant_share *share = tenant_share(tenant, partition);
    queue_wake(tenant->queue);
    share->used = resource_add_times(share->used, allocation->size, sign);
    tenant->used = resource_add_times(tenant->used, allocation->size, sign);
    tenant->containers += sign;
    user_charge(tenant->user, partition, allocation->size, sign);
    share_charge(tenant->queue->shares[partition], allocation->size, sign);
    if (allocation->reserved_for != NULL)
        count_as_reserved(allocation, sign);
}

static struct allocation *add_to_tenant(struct allocation initial)
{
    struct allocation *allocation = pool_take(&initial.machine->capacity->pool, sizeof *allocation);
    *allocation = initial;
    roster_add(&allocation->tenant->allocations, &allocation->of_tenant);
    allocation_charge(allocation, 1);
    order_note_change(allocation->tenant);
    return allocation;
}

static struct allocation described_by(struct ask *ask, struct machine *machine)
{
    return (struct allocation){
        .tenant = ask->tenant,
        .machine = machine,
        .size = ask->size,
        .sequence = ++ask->tenant->last_sequence,
        .priority = ask->priority,
        .request_id = ask->request_id,
        .asked_partition = ask->partition,
    };
}

static void occupy(struct allocation *allocation)
{
    struct machine *machine = allocation->machine;
    machine->used = resource_add(machine->used, allocation->size);
    roster_add(&machine->allocations, &allocation->on_machine);
    machine->capacity->running_tenants += !allocation->tenant->has_run;
    allocation->tenant->has_run = true;
}

void allocation_reserve(struct ask *ask, struct machine *machine)
{
    struct allocation initial = described_by(ask, machine);
    initial.reserved_for = ask;
    machine->reservation = add_to_tenant(initial);
    ranking_put(&ask->reservations, &machine->reservation->rank, RANK_KEY(machine->serial));
    ask->reservation_count++;
    ask->failed_retries = 0;
}

static void leave_ask(struct allocation *reservation)
{
    struct ask *ask = reservation->reserved_for;
    reservation->machine->reservation = NULL;
    rank_remove(&reservation->rank);
    ask->reservation_count--;
    ask->failed_retries = 0;
    ask_settle(ask);
}

void allocation_unreserve(struct allocation *reservation)
{
    allocation_release(reservation);
    leave_ask(reservation);
    POOL_GIVE_BACK(&reservation->machine->capacity->pool, reservation);
}

/* The user and the queues have paid already, and as in Hadoop their limits and the fair order take no notice. */
static struct allocation *meet_reservation(struct allocation *reservation)
{
    queue_wake(reservation->tenant->queue);
    leave_ask(reservation);
    count_as_reserved(reservation, -1);
    reservation->reserved_for = NULL;
    return reservation;
}

struct allocation *allocation_grant(struct ask *ask, struct machine *machine, enum locality locality)
{
    struct allocation *allocation = machine->reservation != NULL ? meet_reservation(machine->reservation)
                                                                 : add_to_tenant(described_by(ask, machine));
    allocation->locality = locality;
    occupy(allocation);
    machine->capacity->grants++;
    ask->tenant->awaits_master = false;
    ask_meet(ask, allocation);
    return allocation;
}

struct allocation *allocation_recover(struct tenant *tenant, struct machine *machine, struct resource size,
                                      int partition, int32_t priority, int64_t request_id)
{
    struct allocation *allocation = add_to_tenant((struct allocation){
        .tenant = tenant,
        .machine = machine,
        .size = size,
        .priority = priority,
        .request_id = request_id,
        .asked_partition = partition,
        .locality = LOCALITY_ANY,
        .relaxed[LOCALITY_ANY] = true,
    });
    occupy(allocation);
    return allocation;
}

void allocation_release(struct allocation *allocation)
{
    struct tenant *tenant = allocation->tenant;
    if (tenant == NULL)
        return;
    allocation_charge(allocation, -1);
    order_note_change(tenant);
    seat_leave(&allocation->of_tenant);
    allocation->tenant = NULL;
}

void allocation_vacate(struct allocation *allocation)
{
    struct machine *machine = allocation->machine;
    allocation_release(allocation);
    machine->used = resource_subtract(machine->used, allocation->size);
    seat_leave(&allocation->on_machine);
    POOL_GIVE_BACK(&machine->capacity->pool, allocation);
}
