/* The cluster's size, which is the sum of its machines. */
#include "scheduler/capacity/internal.h"

static void count_room(const struct machine *machine, int sign)
{
    struct capacity *capacity = machine->capacity;
    struct resource *partition = &capacity->partition_totals[machine->partition];
    *partition = resource_add_times(*partition, machine->total, sign);
    capacity->total = resource_add_times(capacity->total, machine->total, sign);
    capacity->machine_count += sign;
}

static void drop_reservation(struct machine *machine)
{
    if (machine->reservation != NULL)
        allocation_unreserve(machine->reservation);
}

struct machine *machine_add(struct capacity *capacity, bytes host, bytes rack, int partition, struct resource total,
                            void *owner)
{
    struct machine *machine = pool_take(&capacity->pool, sizeof *machine + host.len + rack.len);
    *machine = (struct machine){
        .capacity = capacity,
        .owner = owner,
        .places = {place_named(host), place_named(rack)},
        .partition = partition,
        .serial = ++capacity->serial,
        .total = total,
    };
    uint8_t *names = (uint8_t *)(machine + 1);
    for (enum locality near = 0; near < LOCALITY_ANY; near++) {
        bytes *name = &machine->places[near].text;
        name->data = memcpy(names, name->data, name->len);
        names += name->len;
    }
    count_room(machine, 1);
    limits_follow_machines(capacity);
    return machine;
}

void machine_remove(struct machine *machine)
{
    drop_reservation(machine);
    count_room(machine, -1);
    limits_follow_machines(machine->capacity);
    roster_free(&machine->allocations);
    size_t names_size = machine->places[LOCALITY_HOST].text.len + machine->places[LOCALITY_RACK].text.len;
    pool_give_back(&machine->capacity->pool, machine, sizeof *machine + names_size);
}

void machine_resize(struct machine *machine, struct resource total)
{
    count_room(machine, -1);
    machine->total = total;
    count_room(machine, 1);
    limits_refresh(machine->capacity);
}

static void count_in_partition(const struct machine *machine, int sign)
{
    ROSTER_EACH (const struct allocation, each, &machine->allocations, on_machine)
        if (each->tenant != NULL)
            allocation_charge(each, sign);
    count_room(machine, sign);
}

void machine_relabel(struct machine *machine, int partition)
{
    drop_reservation(machine);
    count_in_partition(machine, -1);
    machine->partition = partition;
    count_in_partition(machine, 1);
    limits_refresh(machine->capacity);
}

void machine_set_draining(struct machine *machine, bool draining)
{
    machine->draining = draining;
}
