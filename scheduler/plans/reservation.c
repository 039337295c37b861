#include "scheduler/plans/reservation.h"

#include "base/text.h"
#include "records/codec.h"
#include "records/decimal.h"
#include "records/order.h"
#include "records/reservations.pb-c.h"
#include "scheduler/array.h"

static struct interval interval_of(const Yarn__ResourceAllocationRequest *request)
{
    struct interval interval = {.start = request->start_time, .end = request->end_time};
    if (request->resource != NULL)
        interval.amount = amount_clamped(request->resource->memory, request->resource->virtual_cores);
    return interval;
}

struct numbered_interval {
    struct interval interval;
    size_t position;
};

static int compare_bounds(const struct interval *a, const struct interval *b)
{
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->end, b->end);
}

static int by_bounds_then_position(const void *first, const void *second)
{
    const struct numbered_interval *a = first, *b = second;
    int order = compare_bounds(&a->interval, &b->interval);
    return order != 0 ? order : ORDER(a->position, b->position);
}

/* Hadoop reads the intervals into a map, so of several with the same bounds only the last counts. */
static void read_intervals(const Yarn__ReservationAllocationState *record, struct arena *scratch,
                           struct reservation *reservation)
{
    size_t count = record->n_allocation_requests;
    struct numbered_interval *sorted = arena_alloc(scratch, count * sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct numbered_interval){interval_of(record->allocation_requests[i]), i};
    ARRAY_SORT(sorted, count, by_bounds_then_position);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_bounds(&sorted[i].interval, &sorted[i + 1].interval) != 0)
            reservation->intervals[reservation->interval_count++] = sorted[i].interval;
}

enum bobbin_code reservation_recover(const struct record_id *id, bytes value, struct arena *scratch,
                                     struct reservation **out, struct bobbin_error *error)
{
    ProtobufCMessage *message;
    if (record_unpack(BOBBIN_RESERVATION, value, scratch, &message, error) != BOBBIN_OK)
        return error_code(error);
    const Yarn__ReservationAllocationState *record = (const Yarn__ReservationAllocationState *)message;
    const Yarn__ReservationDefinition *definition = record->reservation_definition;
    int64_t period = 0;
    if (definition != NULL && !decimal_parse(definition->recurrence_expression, INT64_MAX, &period))
        return error_set(error, BOBBIN_MALFORMED, "its recurrence \"%s\" is not a number of milliseconds",
                         TEXT_SHOWN(definition->recurrence_expression));

    struct reservation *reservation =
        must(malloc(sizeof *reservation + record->n_allocation_requests * sizeof(struct interval)));
    *reservation = (struct reservation){.id = *id, .period = period < 0 ? 0 : period};
    reservation->id.plan = (bytes){0};
    read_intervals(record, scratch, reservation);
    *out = reservation;
    return BOBBIN_OK;
}
