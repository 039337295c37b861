#include "tests/support/planning.h"

#include "records/message.h"
#include "scheduler/sizes.h"
#include "tests/support/conf.h"

#include <inttypes.h>
#include <stdlib.h>

void planning_begin(struct planning *planning, const char *conf, int64_t units)
{
    *planning = (struct planning){.plan = plan_create(bytes_of_text("root.a"))};
    planning->config = conf_new(
        arena_printf(&planning->arena, "root.queues=a\nroot.a.capacity=100\nroot.a.reservable=true\n%s", conf));
    planning->plan->terms = (struct plan_terms){.config = planning->config,
                                                .rules = planning->config->queues[1]->plan,
                                                .capacity = UNITS(units),
                                                .maximum_allocation = UNITS(8)};
}

void planning_end(struct planning *planning)
{
    plan_destroy(planning->plan);
    config_free(planning->config);
    arena_free(&planning->arena);
}

static Yarn__ReservationRequest *stage_message(struct planning *planning, struct wish_stage wish)
{
    Yarn__ReservationRequest *stage = message_new(&planning->arena, &yarn__reservation_request__descriptor);
    stage->capability =
        size_message(planning->config, resource_is_none(wish.size) ? UNITS(1) : wish.size, &planning->arena);
    MESSAGE_SET(stage, num_containers, wish.containers);
    MESSAGE_SET(stage, concurrency, wish.concurrency == 0 ? 1 : wish.concurrency);
    MESSAGE_SET(stage, duration, wish.duration);
    return stage;
}

struct petition planning_petition(struct planning *planning, struct wish wish)
{
    struct arena *arena = &planning->arena;
    Yarn__ReservationRequests *stages = message_new(arena, &yarn__reservation_requests__descriptor);
    MESSAGE_SET(stages, interpreter,
                wish.any      ? INTERPRETER(ANY)
                : wish.no_gap ? INTERPRETER(ORDER_NO_GAP)
                : wish.order  ? INTERPRETER(ORDER)
                              : INTERPRETER(ALL));
    for (size_t i = 0; i < COUNT_OF(wish.stages) && wish.stages[i].containers != 0; i++)
        ARENA_APPEND(arena, stages->reservation_resources, stages->n_reservation_resources,
                     stage_message(planning, wish.stages[i]));
    Yarn__ReservationDefinition *definition = message_new(arena, &yarn__reservation_definition__descriptor);
    definition->reservation_requests = stages;
    MESSAGE_SET(definition, arrival, wish.arrival);
    MESSAGE_SET(definition, deadline, wish.deadline);
    MESSAGE_SET(definition, recurrence_expression, bytes_of_text(arena_printf(arena, "%" PRId64, wish.period)));
    struct record_id id = {BOBBIN_RESERVATION, 1, wish.number != 0 ? wish.number : ++planning->last_number, 0, {0}};
    return (struct petition){id, bytes_of_text(wish.user == NULL ? "ann" : wish.user), definition, wish.now};
}

struct reservation *planning_submit(struct planning *planning, struct wish wish)
{
    struct petition petition = planning_petition(planning, wish);
    struct reservation *reservation = admit(planning->plan, &petition, &planning->refusal);
    if (reservation != NULL)
        plan_put(planning->plan, reservation);
    return reservation;
}

struct reservation *planning_hold(struct planning *planning, const char *user, int64_t units, struct span span,
                                  int64_t period)
{
    struct petition petition = planning_petition(planning, (struct wish){.user = user, .period = period});
    struct reservation draft = {.user = petition.user, .window = span}, *reservation;
    draft.curve = curve_of(&(struct interval){span, UNITS(units)}, 1, &planning->arena);
    bytes record = reservation_pack(&draft, petition.definition, planning->config, &planning->arena);
    if (reservation_read(planning->config, &petition.id, record, &planning->arena, &reservation,
                         &(struct bobbin_error){0}) != BOBBIN_OK)
        abort();
    plan_put(planning->plan, reservation);
    return reservation;
}

const char *planning_runs(struct planning *planning, const struct reservation *reservation)
{
    if (reservation == NULL)
        return planning->refusal.error.message;
    const char *text = "";
    for (size_t i = 0; i + 1 < reservation->curve.count; i++) {
        struct interval run = curve_run(reservation->curve, i);
        if (!resource_is_none(run.amount))
            text = arena_printf(&planning->arena, "%s%s%.12g-%.12g:%" PRId64, text, *text == '\0' ? "" : " ",
                                (double)run.span.start / SECOND, (double)run.span.end / SECOND,
                                run.amount.of[RESOURCE_MEMORY] / 1024);
    }
    return text;
}
