#include "scheduler/admission/request.h"

#include "base/text.h"
#include "records/decimal.h"
#include "scheduler/plans/wording.h"
#include "scheduler/sizes.h"

#include <sys/param.h>

static const Yarn__ReservationRequests *stages_of(const struct petition *petition, struct refusal *refusal)
{
    const Yarn__ReservationRequests *stages =
        petition->definition == NULL ? NULL : petition->definition->reservation_requests;
    if (stages != NULL && stages->n_reservation_resources > 0)
        return stages;
    refuse(refusal, REFUSED_NO_STAGES, "it asks for no containers");
    return NULL;
}

static struct span window_of(const Yarn__ReservationDefinition *definition)
{
    return (struct span){MAX(time_bounded(definition->arrival), 0), MAX(time_bounded(definition->deadline), 0)};
}

static bool read_period(const Yarn__ReservationDefinition *definition, int64_t *period, struct refusal *refusal)
{
    bytes text = definition->recurrence_expression;
    if (!decimal_parse(text, INT64_MAX, period))
        return refuse(refusal, REFUSED_PERIOD_NOT_A_NUMBER, "its recurrence \"%s\" is not a number of milliseconds",
                      TEXT_SHOWN(text));
    return *period >= 0 || refuse(refusal, REFUSED_PERIOD_NEGATIVE, "its recurrence %s is negative", TEXT_SHOWN(text));
}

static bool check_period(const struct plan_terms *terms, int64_t period, struct span window, struct refusal *refusal)
{
    if (period > 0 && span_length(window) > period)
        return refuse(refusal, REFUSED_WINDOW_EXCEEDS_PERIOD, "its window of %s is longer than its period of %s",
                      DURATION_SHOWN(span_length(window)), DURATION_SHOWN(period));
    if (period > 0 && terms->rules.max_period_ms % period != 0)
        return refuse(refusal, REFUSED_PERIOD_NOT_DIVISOR, "its period of %s does not divide the max-periodicity of %s",
                      DURATION_SHOWN(period), DURATION_SHOWN(terms->rules.max_period_ms));
    return true;
}

/* An empty size stays so, to be refused. */
static struct resource as_allocated(const struct plan_terms *terms, struct resource size)
{
    const struct calculator *calculator = &terms->config->calculator;
    if (!terms->rounds_sizes || resource_is_none(size))
        return size;
    struct resource rounded = resource_most(size, calculator_normalize(calculator, size, terms->maximum_allocation));
    rounded.of[RESOURCE_VCORES] = (calculator->dominant ? rounded : size).of[RESOURCE_VCORES];
    return rounded;
}

/* Validation */

static bool check_length(const Yarn__ReservationRequests *stages, struct span window, struct refusal *refusal)
{
    /* Hadoop sums them if the interpreter is not set, though it then plans as for R_ALL. */
    bool overlap = stages->has_interpreter && stages->interpreter == INTERPRETER(ALL);
    int64_t need = 0;
    for (size_t i = 0; i < stages->n_reservation_resources; i++) {
        int64_t duration = time_bounded(stages->reservation_resources[i]->duration);
        need = overlap ? MAX(need, duration) : time_bounded(need + duration);
    }
    if (span_length(window) >= need)
        return true;
    return refuse(refusal, REFUSED_WINDOW_TOO_SHORT, "it takes %s, which does not fit between %s and %s",
                  DURATION_SHOWN(need), TIME_SHOWN(window.start), TIME_SHOWN(window.end));
}

static bool check_gangs(const struct plan_terms *terms, const Yarn__ReservationRequests *stages, int64_t arrival,
                        struct refusal *refusal)
{
    for (size_t i = 0; i < stages->n_reservation_resources; i++) {
        const Yarn__ReservationRequest *stage = stages->reservation_resources[i];
        struct resource size;
        size_read(terms->config, stage->capability, &size, &(struct bobbin_error){0});
        struct resource gang = resource_scale(as_allocated(terms, size), stage->concurrency);
        if (calculator_compare(&terms->config->calculator, terms->capacity, gang, terms->capacity) <= 0)
            continue;
        refuse(refusal, REFUSED_GANG_TOO_LARGE, "stage %zu needs (%s) at once, and the plan's capacity is only (%s)",
               i + 1, AMOUNT_SHOWN(terms->config, gang), AMOUNT_SHOWN(terms->config, terms->capacity));
        return refusal_at(refusal, LIMIT_CAPACITY, arrival);
    }
    return true;
}

bool admission_validate(const struct plan *plan, const struct petition *petition, struct refusal *refusal)
{
    const Yarn__ReservationDefinition *definition = petition->definition;
    if (definition != NULL && MAX(definition->deadline, 0) <= petition->now_ms)
        return refuse(refusal, REFUSED_DEADLINE_PAST, "its deadline, %s, has passed", TIME_SHOWN(definition->deadline));
    const Yarn__ReservationRequests *stages = stages_of(petition, refusal);
    if (stages == NULL)
        return false;
    struct span window = window_of(definition);
    int64_t period;
    if (stages->interpreter != INTERPRETER(ANY) &&
        !(check_length(stages, window, refusal) && check_gangs(&plan->terms, stages, window.start, refusal)))
        return false;
    return read_period(definition, &period, refusal) && check_period(&plan->terms, period, window, refusal);
}

bool stage_check(const struct request *request, const struct stage *stage, struct refusal *refusal)
{
    const struct plan_terms *terms = &request->plan->terms;
    size_t number = stage_number(request, stage);
    if (stage->concurrency < 1 || stage->containers < 1 || stage->containers % stage->concurrency != 0)
        return refuse(refusal, REFUSED_BAD_STAGE, "stage %zu cannot have %d containers in gangs of %d", number,
                      stage->containers, stage->concurrency);
    if (calculator_compare(&terms->config->calculator, terms->capacity, stage->size, terms->maximum_allocation) > 0)
        return refuse(refusal, REFUSED_BAD_STAGE, "stage %zu has containers of (%s), above the maximum of (%s)", number,
                      AMOUNT_SHOWN(terms->config, stage->size), AMOUNT_SHOWN(terms->config, terms->maximum_allocation));
    if (resource_is_none(stage->size))
        return refuse(refusal, REFUSED_BAD_STAGE, "stage %zu has containers of no size", number);
    return stage->duration_ms > 0 || refuse(refusal, REFUSED_BAD_STAGE, "stage %zu lasts no time", number);
}

/* Reading */

static bool read_stages(const struct plan_terms *terms, const Yarn__ReservationRequests *given, struct stage *stages,
                        struct refusal *refusal)
{
    int64_t containers = 0;
    for (size_t i = 0; i < given->n_reservation_resources; i++) {
        const Yarn__ReservationRequest *stage = given->reservation_resources[i];
        int64_t duration = time_bounded(stage->duration);
        struct resource size;
        struct bobbin_error error;
        if (size_read(terms->config, stage->capability, &size, &error) != BOBBIN_OK)
            return refuse(refusal, REFUSED_BAD_STAGE, "stage %zu: %s", i + 1, error.message);
        size = as_allocated(terms, size);
        stages[i] = (struct stage){
            .size = size,
            .gang = resource_scale(size, stage->concurrency),
            .containers = stage->num_containers,
            .concurrency = stage->concurrency,
            .duration_ms = duration,
            .length_ms = time_round_up(duration, time_bounded(terms->rules.step_ms)),
        };
        containers += MAX(stage->num_containers, 0);
    }
    return containers <= CONTAINERS_MAX ||
           refuse(refusal, REFUSED_OUT_OF_BOUNDS, "it has more than %d containers", CONTAINERS_MAX);
}

bool request_read(struct plan *plan, const struct petition *petition, struct arena *arena, struct request *out,
                  struct refusal *refusal)
{
    const Yarn__ReservationRequests *given = stages_of(petition, refusal);
    if (given == NULL)
        return false;
    if (given->n_reservation_resources > STAGES_MAX)
        return refuse(refusal, REFUSED_OUT_OF_BOUNDS, "it has more than %d stages", STAGES_MAX);
    if (given->interpreter < INTERPRETER(ANY) || given->interpreter > INTERPRETER(ORDER_NO_GAP))
        return refuse(refusal, REFUSED_BAD_STAGE, "there is no interpreter %d", given->interpreter);
    struct stage *stages = arena_alloc(arena, given->n_reservation_resources * sizeof *stages);
    *out = (struct request){plan,
                            petition->user,
                            window_of(petition->definition),
                            0,
                            given->interpreter,
                            stages,
                            given->n_reservation_resources};
    if (!read_period(petition->definition, &out->period, refusal))
        return false;
    if (petition->definition->deadline > TIME_MAX || out->period > TIME_MAX)
        return refuse(refusal, REFUSED_OUT_OF_BOUNDS, "it reaches beyond the year 9999");
    return read_stages(&plan->terms, given, stages, refusal) &&
           check_period(&plan->terms, out->period, out->window, refusal);
}
