#include "rpc/client/plain_reservation.h"

#include "records/decimal.h"
#include "records/resources.h"

#include <inttypes.h>

/* Hadoop's numbers, but with R_ALL as the zero that a struct starts from. */
static const Yarn__ReservationRequestInterpreter interpreters[] = {
    [BOBBIN_ALL_STAGES] = YARN__RESERVATION_REQUEST_INTERPRETER__R_ALL,
    [BOBBIN_ANY_STAGE] = YARN__RESERVATION_REQUEST_INTERPRETER__R_ANY,
    [BOBBIN_STAGES_IN_ORDER] = YARN__RESERVATION_REQUEST_INTERPRETER__R_ORDER,
    [BOBBIN_STAGES_WITHOUT_GAP] = YARN__RESERVATION_REQUEST_INTERPRETER__R_ORDER_NO_GAP,
};

static Yarn__ReservationRequest *stage_from_plain(struct arena *arena, const struct bobbin_stage *given)
{
    Yarn__ReservationRequest *stage = message_new(arena, &yarn__reservation_request__descriptor);
    stage->capability = resource_from_plain(arena, given->size);
    MESSAGE_SET(stage, num_containers, given->containers == 0 ? 1 : given->containers);
    MESSAGE_SET(stage, concurrency, given->gang == 0 ? 1 : given->gang);
    MESSAGE_SET(stage, duration, given->duration_ms);
    return stage;
}

enum bobbin_code definition_from_plain(struct arena *arena, const struct bobbin_definition *given,
                                       Yarn__ReservationDefinition **out, struct bobbin_error *error)
{
    if ((size_t)given->interpreter >= COUNT_OF(interpreters))
        return error_set(error, BOBBIN_MALFORMED, "there is no interpreter %d", given->interpreter);
    Yarn__ReservationRequests *requests = message_new(arena, &yarn__reservation_requests__descriptor);
    MESSAGE_SET(requests, interpreter, interpreters[given->interpreter]);
    for (size_t i = 0; i < given->stage_count; i++)
        ARENA_APPEND(arena, requests->reservation_resources, requests->n_reservation_resources,
                     stage_from_plain(arena, &given->stages[i]));
    Yarn__ReservationDefinition *definition = *out = message_new(arena, &yarn__reservation_definition__descriptor);
    definition->reservation_requests = requests;
    MESSAGE_SET(definition, arrival, given->arrival);
    MESSAGE_SET(definition, deadline, given->deadline);
    MESSAGE_SET(definition, reservation_name, bytes_of_text(given->name == NULL ? "" : given->name));
    MESSAGE_SET(definition, recurrence_expression, bytes_of_text(arena_printf(arena, "%" PRId64, given->period_ms)));
    definition->priority = priority_new(arena, given->priority);
    return BOBBIN_OK;
}

static struct bobbin_definition plain_definition(struct arena *arena, const Yarn__ReservationDefinition *definition)
{
    const Yarn__ReservationRequests *requests =
        PLAIN_PART(arena, definition->reservation_requests, yarn__reservation_requests);
    struct bobbin_stage *stages = arena_alloc(arena, requests->n_reservation_resources * sizeof *stages);
    for (size_t i = 0; i < requests->n_reservation_resources; i++) {
        const Yarn__ReservationRequest *stage = requests->reservation_resources[i];
        stages[i] = (struct bobbin_stage){plain_resource(arena, stage->capability), stage->num_containers,
                                          stage->concurrency, stage->duration};
    }
    struct bobbin_definition plain = {
        .arrival = definition->arrival,
        .deadline = definition->deadline,
        .stages = stages,
        .stage_count = requests->n_reservation_resources,
        .name = arena_text(arena, definition->reservation_name),
        .priority = definition->priority == NULL ? 0 : definition->priority->priority,
    };
    decimal_parse(definition->recurrence_expression, INT64_MAX, &plain.period_ms);
    for (size_t i = 0; i < COUNT_OF(interpreters); i++)
        plain.interpreter = interpreters[i] == requests->interpreter ? i : plain.interpreter;
    return plain;
}

struct bobbin_reservation plain_reservation(struct arena *arena, const Cluster__ReservationReport *report)
{
    const Yarn__ReservationAllocationState *record =
        PLAIN_PART(arena, report->record, yarn__reservation_allocation_state);
    struct bobbin_interval *intervals = arena_alloc(arena, record->n_allocation_requests * sizeof *intervals);
    for (size_t i = 0; i < record->n_allocation_requests; i++) {
        const Yarn__ResourceAllocationRequest *held = record->allocation_requests[i];
        intervals[i] =
            (struct bobbin_interval){held->start_time, held->end_time, plain_resource(arena, held->resource)};
    }
    return (struct bobbin_reservation){
        .id = plain_id(arena, record->reservation_id),
        .user = arena_text(arena, record->user),
        .queue = arena_text(arena, report->queue),
        .definition =
            plain_definition(arena, PLAIN_PART(arena, record->reservation_definition, yarn__reservation_definition)),
        .acceptance_time = record->acceptance_time,
        .contains_gangs = record->contains_gangs,
        .intervals = intervals,
        .interval_count = record->n_allocation_requests,
        .text = arena_text(arena, report->text),
    };
}

struct bobbin_refusal plain_refusal(const Cluster__Refusal *refusal)
{
    if (refusal == NULL)
        return (struct bobbin_refusal){0};
    return (struct bobbin_refusal){
        .limit = refusal->has_limit ? (enum bobbin_limit)refusal->limit : BOBBIN_NO_LIMIT,
        .time = refusal->time,
        .has_offer = refusal->has_offered_deadline,
        .arrival = refusal->offered_arrival,
        .deadline = refusal->offered_deadline,
    };
}
