/* A client reserves part of root.a, may change or delete that, and leaves. What it was told must stay true. */
#include "tests/scheduler/world.h"

static Yarn__ReservationId *id_of(struct world *world, const struct world_booking *booking)
{
    return reservation_id_new(&world->scratch, booking->id.cluster_timestamp, booking->id.number);
}

static Yarn__ReservationDefinition *roll_definition(struct world *world)
{
    int64_t duration = 1000 * (5 + world_roll(world, 30)), arrival = world->now_ms / 1000 * 1000;
    Yarn__ReservationRequest *stage = WORLD_NEW(world, Yarn__ReservationRequest, yarn__reservation_request);
    stage->capability = resource_new(&world->scratch, 1024, 1);
    MESSAGE_SET(stage, num_containers, 1 + world_roll(world, 4));
    MESSAGE_SET(stage, concurrency, world_roll(world, 2) == 0 ? 1 : stage->num_containers);
    MESSAGE_SET(stage, duration, duration);
    Yarn__ReservationRequests *stages = WORLD_NEW(world, Yarn__ReservationRequests, yarn__reservation_requests);
    ARENA_APPEND(&world->scratch, stages->reservation_resources, stages->n_reservation_resources, stage);
    Yarn__ReservationDefinition *definition =
        WORLD_NEW(world, Yarn__ReservationDefinition, yarn__reservation_definition);
    definition->reservation_requests = stages;
    MESSAGE_SET(definition, arrival, arrival);
    MESSAGE_SET(definition, deadline, arrival + duration + 5000);
    if (world_roll(world, 4) == 0)
        MESSAGE_SET(definition, recurrence_expression, bytes_of_text("60000"));
    return definition;
}

static void submit(struct world *world, struct world_booking *booking)
{
    Cluster__SubmitReservation request = CLUSTER__SUBMIT_RESERVATION__INIT;
    request.id = id_of(world, booking);
    request.definition = roll_definition(world);
    MESSAGE_SET(&request, user, bytes_of_text("ann"));
    MESSAGE_SET(&request, queue, bytes_of_text("a"));
    booking->asked_deadline = request.definition->deadline;
    world_call(world, &booking->client, CLUSTER__CALL__CALL_SUBMIT_RESERVATION, &request);
}

static void update(struct world *world, struct world_booking *booking)
{
    Cluster__UpdateReservation request = CLUSTER__UPDATE_RESERVATION__INIT;
    request.id = id_of(world, booking);
    request.definition = roll_definition(world);
    booking->asked_deadline = request.definition->deadline;
    world_call(world, &booking->client, CLUSTER__CALL__CALL_UPDATE_RESERVATION, &request);
}

static void act(struct world *world, struct caller *caller)
{
    struct world_booking *booking = (struct world_booking *)caller;
    if (caller->waiting)
        return;
    if (booking->id.number == 0) {
        world_call(world, caller, CLUSTER__CALL__CALL_NEW_RESERVATION,
                   &(Cluster__NewReservation)CLUSTER__NEW_RESERVATION__INIT);
    } else if (booking->deadline == 0) {
        submit(world, booking);
    } else if (world_mishap(world, 12)) {
        update(world, booking);
    } else if (world_mishap(world, 30)) {
        booking->may_be_gone = true;
        world_call(world, caller, CLUSTER__CALL__CALL_DELETE_RESERVATION, id_of(world, booking));
    } else if (world->now_ms > booking->deadline) {
        DL_DELETE(world->callers, caller);
    }
}

/* A repeat may be refused after the first try was taken, so a refusal leaves it open which definition holds. */
static void hear(struct world *world, struct caller *caller, const Cluster__Call *call, const Cluster__Answer *answer)
{
    struct world_booking *booking = (struct world_booking *)caller;
    if (call->call_case == CLUSTER__CALL__CALL_NEW_RESERVATION && answer != NULL) {
        booking->id = id_to_record_id(&answer->reservation_id->base);
    } else if (answer != NULL && answer->n_reservations > 0) {
        booking->deadline = booking->asked_deadline;
        world->tally->reservations++;
    } else {
        booking->is_deleted = call->call_case == CLUSTER__CALL__CALL_DELETE_RESERVATION && answer != NULL;
        DL_DELETE(world->callers, caller);
    }
}

void world_add_booking(struct world *world, struct world_booking *booking)
{
    static const struct conduct conduct = {.act = act, .hear = hear, .may_be_refused = true};
    world_join(world, &booking->client, &conduct);
}

void world_note_given_up(struct world *world, const struct record_id *id)
{
    for (struct world_booking *booking = world->bookings; booking < world->bookings + WORLD_BOOKINGS; booking++)
        booking->may_be_gone |= record_id_compare(&booking->id, id) == 0;
}

Yarn__ReservationId *world_pick_reservation(struct world *world)
{
    const struct world_booking *latest = NULL;
    for (const struct world_booking *each = world->bookings; each < world->bookings + WORLD_BOOKINGS; each++)
        if (!each->may_be_gone && each->deadline > world->now_ms)
            latest = each;
    return latest == NULL ? NULL : id_of(world, latest);
}

static const Yarn__ReservationAllocationState *find_record(const Cluster__Answer *reports, const struct record_id *id)
{
    for (size_t i = 0; i < reports->n_reservations; i++) {
        struct record_id listed = id_to_record_id(&reports->reservations[i]->record->reservation_id->base);
        if (record_id_compare(&listed, id) == 0)
            return reports->reservations[i]->record;
    }
    return NULL;
}

void world_check_booking(struct world *world, const Cluster__Answer *reports, const struct world_booking *booking)
{
    if (booking->deadline == 0)
        return;
    const Yarn__ReservationAllocationState *record = find_record(reports, &booking->id);
    WORLD_REQUIRE(world, record != NULL || booking->may_be_gone, "%s is lost", RECORD_ID_SHOWN(&booking->id));
    if (record == NULL)
        return;
    int64_t deadline = record->reservation_definition->deadline;
    WORLD_REQUIRE(world, !booking->is_deleted, "%s is back", RECORD_ID_SHOWN(&booking->id));
    WORLD_REQUIRE(world, deadline == booking->deadline || deadline == booking->asked_deadline, "%s has lost an update",
                  RECORD_ID_SHOWN(&booking->id));
}
