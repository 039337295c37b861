/* A reservation as the store holds it. Every reservation is read from its record, so recovery gives the same again. */
#include "scheduler/plans/reservation.h"

#include "base/text.h"
#include "records/codec.h"
#include "records/decimal.h"
#include "records/ids.h"
#include "records/message.h"
#include "records/order.h"
#include "scheduler/array.h"
#include "scheduler/sizes.h"

#include <sys/param.h>

static const struct config plain_types = {.calculator.types = 2, .types = {{"memory-mb", "Mi"}, {"vcores", ""}}};

struct listed {
    const Yarn__ResourceAllocationRequest *request;
    size_t position;
};

static int compare_bounds(const Yarn__ResourceAllocationRequest *a, const Yarn__ResourceAllocationRequest *b)
{
    return a->start_time != b->start_time ? ORDER(a->start_time, b->start_time) : ORDER(a->end_time, b->end_time);
}

static int by_bounds_then_position(const void *first, const void *second)
{
    const struct listed *a = first, *b = second;
    int order = compare_bounds(a->request, b->request);
    return order != 0 ? order : ORDER(a->position, b->position);
}

/* Hadoop reads the intervals into a map, so of several with the same bounds only the last counts. */
static struct curve read_curve(const struct config *config, const Yarn__ReservationAllocationState *record,
                               int64_t period, struct arena *scratch)
{
    size_t count = record->n_allocation_requests, kept = 0;
    struct listed *sorted = arena_alloc(scratch, count * sizeof *sorted);
    struct interval *intervals = arena_alloc(scratch, count * sizeof *intervals);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct listed){record->allocation_requests[i], i};
    ARRAY_SORT(sorted, count, by_bounds_then_position);
    for (size_t i = 0; i < count; i++) {
        const Yarn__ResourceAllocationRequest *request = sorted[i].request;
        if (i + 1 < count && compare_bounds(request, sorted[i + 1].request) == 0)
            continue;
        intervals[kept].span = (struct span){time_bounded(request->start_time), time_bounded(request->end_time)};
        size_read(config, request->resource, &intervals[kept++].amount, &(struct bobbin_error){0});
    }
    return period == 0 ? curve_of(intervals, kept, scratch) : cycle_of(period, intervals, kept, scratch).curve;
}

/* A ResourceManager never sets the flag, so it is worked out again. */
static bool has_gangs(const Yarn__ReservationDefinition *definition)
{
    const Yarn__ReservationRequests *stages = definition == NULL ? NULL : definition->reservation_requests;
    for (size_t i = 0; stages != NULL && i < stages->n_reservation_resources; i++)
        if (stages->reservation_resources[i]->concurrency > 1)
            return true;
    return false;
}

static void *take(uint8_t **space, const void *data, size_t size)
{
    void *copy = *space;
    if (size > 0)
        *space = mempcpy(copy, data, size);
    return copy;
}

/* In one block with all that it points to. */
static struct reservation *kept_copy(struct reservation draft)
{
    size_t curve_size = draft.curve.count * sizeof *draft.curve.points;
    struct reservation *copy = must(malloc(sizeof draft + curve_size + draft.user.len + draft.record.len));
    uint8_t *space = (uint8_t *)(copy + 1);
    draft.curve.points = take(&space, draft.curve.points, curve_size);
    draft.user.data = take(&space, draft.user.data, draft.user.len);
    draft.record.data = take(&space, draft.record.data, draft.record.len);
    draft.id.plan = (bytes){0};
    *copy = draft;
    return copy;
}

enum bobbin_code reservation_read(const struct config *config, const struct record_id *id, bytes record,
                                  struct arena *scratch, struct reservation **out, struct bobbin_error *error)
{
    ProtobufCMessage *message;
    if (record_unpack(BOBBIN_RESERVATION, record, scratch, &message, error) != BOBBIN_OK)
        return error_code(error);
    const Yarn__ReservationAllocationState *state = (const Yarn__ReservationAllocationState *)message;
    const Yarn__ReservationDefinition *definition = state->reservation_definition;
    int64_t period = 0;
    if (definition != NULL && !decimal_parse(definition->recurrence_expression, INT64_MAX, &period))
        return error_set(error, BOBBIN_MALFORMED, "its recurrence \"%s\" is not a number of milliseconds",
                         TEXT_SHOWN(definition->recurrence_expression));
    period = MAX(time_bounded(period), 0);
    struct span window = {time_bounded(state->start_time), time_bounded(state->end_time)};
    if (period > 0)
        window.end = MIN(window.end, window.start + period);
    *out = kept_copy((struct reservation){
        .id = *id,
        .user = state->user,
        .window = window,
        .period = period,
        .curve = read_curve(config == NULL ? &plain_types : config, state, period, scratch),
        .accepted_ms = state->acceptance_time,
        .contains_gangs = state->contains_gangs || has_gangs(definition),
        .record = record,
    });
    return BOBBIN_OK;
}

Yarn__ReservationAllocationState *reservation_record(const struct reservation *reservation, struct arena *arena)
{
    Yarn__ReservationAllocationState *state =
        must(arena_unpack(arena, &yarn__reservation_allocation_state__descriptor, reservation->record));
    state->reservation_id = reservation_id_new(arena, reservation->id.cluster_timestamp, reservation->id.number);
    MESSAGE_SET(state, contains_gangs, reservation->contains_gangs);
    return state;
}

bytes reservation_pack(const struct reservation *reservation, const Yarn__ReservationDefinition *definition,
                       const struct config *config, struct arena *arena)
{
    Yarn__ReservationAllocationState state = YARN__RESERVATION_ALLOCATION_STATE__INIT;
    state.reservation_definition = (Yarn__ReservationDefinition *)definition;
    for (size_t i = 0; i + 1 < reservation->curve.count; i++) {
        struct interval run = curve_run(reservation->curve, i);
        if (resource_is_none(run.amount))
            continue;
        Yarn__ResourceAllocationRequest *request =
            ARENA_NEW(arena, Yarn__ResourceAllocationRequest, YARN__RESOURCE_ALLOCATION_REQUEST__INIT);
        MESSAGE_SET(request, start_time, run.span.start);
        MESSAGE_SET(request, end_time, run.span.end);
        request->resource = size_message(config, run.amount, arena);
        ARENA_APPEND(arena, state.allocation_requests, state.n_allocation_requests, request);
    }
    MESSAGE_SET(&state, start_time, reservation->window.start);
    MESSAGE_SET(&state, end_time, reservation->window.end);
    MESSAGE_SET(&state, user, reservation->user);
    MESSAGE_SET(&state, contains_gangs, has_gangs(definition));
    MESSAGE_SET(&state, acceptance_time, reservation->accepted_ms);
    return arena_pack(arena, &state.base);
}
