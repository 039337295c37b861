/* The kinds `record`, `merge` and `curve` of reservation-cases/1. */
#include "tests/cases/reservations.h"

#include "records/order.h"

#include <inttypes.h>
#include <stdlib.h>

static bool read_point(struct run *run, json_t *json, struct point *out)
{
    json_int_t time, memory = 0, vcores = 0;
    bool undefined = json_is_null(json_array_get(json, 1));
    if (!(undefined ? UNPACK(run, json, "[Inn]", &time) : UNPACK(run, json, "[III]", &time, &memory, &vcores)))
        return false;
    *out = (struct point){time, {{memory, vcores}}, undefined};
    return true;
}

static int by_time(const void *a, const void *b)
{
    return ORDER(((const struct point *)a)->time, ((const struct point *)b)->time);
}

bool read_points(struct run *run, json_t *list, struct curve *out)
{
    *out = (struct curve){arena_alloc(run->arena, json_array_size(list) * sizeof *out->points), json_array_size(list)};
    for (size_t i = 0; i < out->count; i++)
        if (!read_point(run, json_array_get(list, i), &out->points[i]))
            return false;
    qsort(out->points, out->count, sizeof *out->points, by_time);
    return json_is_array(list) || CANNOT(run, "a list of points is missing");
}

bool read_interval(struct run *run, json_t *json, struct interval *out)
{
    json_int_t start, end, memory, vcores;
    if (!UNPACK(run, json, "[IIII]", &start, &end, &memory, &vcores))
        return false;
    *out = (struct interval){{start, end}, {{memory, vcores}}};
    return true;
}

static json_t *point_json(struct point point)
{
    const int64_t *of = point.level.of;
    return point.undefined ? json_pack("[Inn]", (json_int_t)point.time)
                           : json_pack("[III]", (json_int_t)point.time, (json_int_t)of[0], (json_int_t)of[1]);
}

json_t *runs_json(struct curve curve, bool with_zeros)
{
    json_t *list = json_array();
    for (size_t i = 0; i + 1 < curve.count; i++) {
        struct interval run = curve_run(curve, i);
        if (!curve.points[i + 1].undefined && (with_zeros || !resource_is_none(run.amount)))
            json_array_append_new(list, json_pack("[IIII]", (json_int_t)run.span.start, (json_int_t)run.span.end,
                                                  (json_int_t)run.amount.of[0], (json_int_t)run.amount.of[1]));
    }
    return list;
}

bool expect_levels(struct run *run, json_t *at, level_lookup *lookup, void *subject)
{
    struct curve expected = {0};
    if (at != NULL && !read_points(run, at, &expected))
        return false;
    for (size_t i = 0; i < expected.count; i++) {
        struct point point = expected.points[i];
        struct resource level = lookup(subject, point.time);
        if (!resource_equal(level, point.level))
            return CANNOT(run, "at %" PRId64 " it is [%" PRId64 ", %" PRId64 "]", point.time, level.of[0], level.of[1]);
    }
    return true;
}

/* A period of 0 stands for a plain curve. */
static struct resource level_in_cycle(void *subject, int64_t time)
{
    const struct cycle *cycle = subject;
    return cycle->period > 0 ? cycle_at(*cycle, time) : curve_at(cycle->curve, time);
}

/* record */

static struct resource level_in_reservation(void *subject, int64_t time)
{
    return reservation_at(subject, time);
}

bool run_record(struct run *run, json_t *description)
{
    struct reservation *reservation;
    json_t *at = NULL;
    int gangs = -1;
    if (!UNPACK(run, description, "{s:{s?b, s?o !}}", "expect", "contains_gangs", &gangs, "at", &at) ||
        !read_reservation(run, description, &(struct record_id){.kind = BOBBIN_RESERVATION}, &reservation))
        return false;
    bool holds = expect_levels(run, at, level_in_reservation, reservation) &&
                 (gangs < 0 || gangs == reservation->contains_gangs || CANNOT(run, "contains_gangs is not %d", gangs));
    free(reservation);
    return holds;
}

/* merge */

static struct resource lesser(const void *terms, struct resource a, struct resource b)
{
    const struct plan_terms *by = terms;
    return calculator_lesser(&by->config->calculator, by->capacity, a, b);
}

static struct resource greater(const void *terms, struct resource a, struct resource b)
{
    const struct plan_terms *by = terms;
    return calculator_greater(&by->config->calculator, by->capacity, a, b);
}

static bool read_rule(struct run *run, const char *op, struct curve_rule *out)
{
    const struct {
        const char *op;
        struct curve_rule rule;
    } rules[] = {
        {"add", CURVE_ADD},
        {"subtract", CURVE_SUBTRACT},
        {"subtract_nonneg", CURVE_SUBTRACT},
        {"min", {lesser, &run->terms, false}},
        {"max", {greater, &run->terms, false}},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        *out = rules[i].rule;
        if (strcmp(op, rules[i].op) == 0)
            return true;
    }
    return CANNOT(run, "there is no op %s", op);
}

/* With nothing to take from, any load at all is too much. */
static bool goes_negative(struct curve a, struct curve b, struct span span)
{
    struct curve nothing = {&(struct point){.time = INT64_MIN}, 1};
    return curve_exceeds(b, curve_points_until(a, span.end) == 0 ? nothing : a, span, &(int64_t){0});
}

/* Each point in each period that meets the span, even if it is no change. The end of the span counts too. */
static struct curve unrolled(struct cycle cycle, struct span span, struct arena *arena)
{
    struct curve view = {0};
    for (int64_t origin = time_round_down(span.start, cycle.period); origin <= span.end; origin += cycle.period) {
        for (size_t i = 0; i < cycle.curve.count && cycle.curve.points[i].time < cycle.period; i++) {
            struct point point = {.time = origin + cycle.curve.points[i].time};
            point.level = cycle_at(cycle, point.time);
            ARENA_APPEND(arena, view.points, view.count, point);
        }
    }
    return view;
}

bool run_merge(struct run *run, json_t *description)
{
    json_t *given_a, *given_b, *cluster, *points = NULL, *at = NULL;
    json_int_t from, to, period = 0;
    const char *op, *error = NULL;
    struct curve a, b;
    struct curve_rule rule;
    if (!UNPACK(run, description, "{s:o, s:o, s?I, s:s, s:I, s:I, s:o, s:{s?o, s?o, s?s !}}", "a", &given_a, "b",
                &given_b, "a_period", &period, "op", &op, "from", &from, "to", &to, "cluster", &cluster, "expect",
                "points", &points, "at", &at, "error", &error) ||
        !read_calculator(run, description) || !read_amount(run, cluster, &run->terms.capacity) ||
        !read_points(run, given_a, &a) || !read_points(run, given_b, &b) || !read_rule(run, op, &rule))
        return false;
    struct span span = {from, to};
    if (period > 0)
        a = unrolled((struct cycle){period, a}, span, run->arena);
    bool is_checked = strcmp(op, "subtract_nonneg") == 0, is_negative = is_checked && goes_negative(a, b, span);
    if (is_negative || error != NULL)
        return is_negative == (error != NULL) || CANNOT(run, "it %s negative", is_negative ? "is" : "is not");
    /* The checked subtraction passes on a lone b as it is, unless a has no points at all. */
    rule.negates &= !is_checked || curve_points_until(a, span.end) == 0;
    struct curve merged = curve_merge(a, b, &rule, span, run->arena);
    json_t *actual = json_array();
    for (size_t i = 0; i < merged.count; i++)
        json_array_append_new(actual, point_json(merged.points[i]));
    return expect_json(run, "the points", actual, points) &&
           expect_levels(run, at, level_in_cycle, &(struct cycle){0, merged});
}

/* curve */

/* A cycle takes no interval outside its period, and gives up no more than it has. */
static void change_curve(struct cycle *cycle, struct interval interval, bool removes, struct arena *arena)
{
    struct span span = interval.span;
    struct curve change = curve_of(&interval, 1, arena);
    if (cycle->period > 0 &&
        (span.start < 0 || span.end > cycle->period || change.count == 0 ||
         (removes && curve_exceeds(change, curve_view(cycle->curve, span, arena), span, &span.end))))
        return;
    if (change.count > 0)
        cycle->curve = curve_merge(cycle->curve, change, removes ? &CURVE_SUBTRACT : &CURVE_ADD, ALL_TIME, arena);
}

bool run_curve(struct run *run, json_t *description)
{
    json_t *points, *steps, *step;
    json_int_t period = 0;
    struct cycle cycle;
    if (!UNPACK(run, description, "{s:o, s?I, s:o}", "points", &points, "period", &period, "steps", &steps) ||
        !read_points(run, points, &cycle.curve))
        return false;
    cycle.period = period;
    json_array_foreach (steps, run->step, step) {
        const char *op;
        json_t *given = NULL, *at = NULL, *intervals = NULL;
        struct interval interval;
        if (!UNPACK(run, step, "{s:s, s?o, s?o, s?o}", "op", &op, "interval", &given, "at", &at, "intervals",
                    &intervals))
            return false;
        if (strcmp(op, "check") == 0) {
            if (!expect_levels(run, at, level_in_cycle, &cycle) ||
                !expect_json(run, "the intervals", runs_json(cycle.curve, true), intervals))
                return false;
        } else if (strcmp(op, "add") != 0 && strcmp(op, "remove") != 0) {
            return CANNOT(run, "there is no op %s", op);
        } else if (read_interval(run, given, &interval)) {
            change_curve(&cycle, interval, strcmp(op, "remove") == 0, run->arena);
        } else {
            return false;
        }
    }
    return run->step > 0 || CANNOT(run, "it has no steps");
}
