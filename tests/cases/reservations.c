/* The schema reservation-cases/1, and its kinds `validate` and `plan`. The expected values in reservations.json are
 * those of Apache Hadoop's tests, which each case names. */
#include "tests/cases/reservations.h"

#include "records/message.h"
#include "scheduler/plans/replan.h"
#include "scheduler/sizes.h"
#include "tests/support/conf.h"

#include <inttypes.h>
#include <stdlib.h>

/* Reading */

bool read_amount(struct run *run, json_t *json, struct resource *out)
{
    json_int_t memory, vcores;
    if (!UNPACK(run, json, "[II]", &memory, &vcores))
        return false;
    *out = (struct resource){{memory, vcores}};
    return true;
}

bool read_calculator(struct run *run, json_t *holder)
{
    const char *name = "memory";
    if (!UNPACK(run, holder, "{s?s}", "calculator", &name))
        return false;
    run->config->calculator.dominant = strcmp(name, "dominant") == 0;
    return run->config->calculator.dominant || strcmp(name, "memory") == 0 ||
           CANNOT(run, "there is no calculator %s", name);
}

static bool read_stage(struct run *run, json_t *json, Yarn__ReservationRequests *stages)
{
    Yarn__ReservationRequest *stage = ARENA_NEW(run->arena, Yarn__ReservationRequest, YARN__RESERVATION_REQUEST__INIT);
    json_int_t memory, duration;
    int vcores;
    if (!UNPACK(run, json, "{s:[Ii], s:i, s:i, s:I}", "capability", &memory, &vcores, "containers",
                &stage->num_containers, "concurrency", &stage->concurrency, "duration", &duration))
        return false;
    stage->capability = resource_new(run->arena, memory, vcores);
    stage->has_num_containers = stage->has_concurrency = true;
    MESSAGE_SET(stage, duration, duration);
    ARENA_APPEND(run->arena, stages->reservation_resources, stages->n_reservation_resources, stage);
    return true;
}

static bool read_definition(struct run *run, json_t *json, const Yarn__ReservationDefinition **out)
{
    *out = NULL;
    if (json == NULL || json_is_null(json))
        return true;
    Yarn__ReservationDefinition *definition = message_new(run->arena, &yarn__reservation_definition__descriptor);
    Yarn__ReservationRequests *stages = message_new(run->arena, &yarn__reservation_requests__descriptor);
    json_int_t arrival, deadline;
    const char *recurrence = "0", *interpreter = json_string_value(json_object_get(json, "interpreter"));
    if (!UNPACK(run, json, "{s:I, s:I, s?s}", "arrival", &arrival, "deadline", &deadline, "recurrence", &recurrence))
        return false;
    MESSAGE_SET(definition, arrival, arrival);
    MESSAGE_SET(definition, deadline, deadline);
    MESSAGE_SET(definition, recurrence_expression, bytes_of_text(recurrence));
    definition->reservation_requests = stages;
    if (interpreter != NULL) {
        const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value_by_name(
            &yarn__reservation_request_interpreter__descriptor, interpreter);
        if (value == NULL)
            return CANNOT(run, "there is no interpreter %s", interpreter);
        MESSAGE_SET(stages, interpreter, value->value);
    }
    size_t index;
    json_t *stage;
    json_array_foreach (json_object_get(json, "stages"), index, stage)
        if (!read_stage(run, stage, stages))
            return false;
    *out = definition;
    return true;
}

/* `gang` becomes a stage with a concurrency of two. */
bool read_reservation(struct run *run, json_t *json, const struct record_id *id, struct reservation **out)
{
    json_int_t start, end, period = 0;
    json_t *given;
    const char *user = "user";
    int gang = false;
    if (!UNPACK(run, json, "{s:I, s:I, s?I, s?b, s?s, s:o}", "start", &start, "end", &end, "period", &period, "gang",
                &gang, "user", &user, "intervals", &given))
        return false;
    size_t count = json_array_size(given);
    struct interval *intervals = arena_alloc(run->arena, count * sizeof *intervals);
    for (size_t i = 0; i < count; i++)
        if (!read_interval(run, json_array_get(given, i), &intervals[i]))
            return false;
    json_t *stated = json_pack("{s:I, s:I, s:s, s:[{s:[ii], s:i, s:i, s:i}]}", "arrival", start, "deadline", end,
                               "recurrence", arena_printf(run->arena, "%lld", period), "stages", "capability", 1, 1,
                               "containers", 2, "concurrency", 1 + gang, "duration", 1);
    const Yarn__ReservationDefinition *definition;
    struct reservation draft = {.user = bytes_of_text(user), .window = {start, end}, .accepted_ms = run->now_ms};
    draft.curve = curve_of(intervals, count, run->arena);
    bool is_read = read_definition(run, stated, &definition) &&
                   reservation_read(run->config, id, reservation_pack(&draft, definition, run->config, run->arena),
                                    run->arena, out, run->error) == BOBBIN_OK;
    json_decref(stated);
    return is_read;
}

static bool read_id(struct run *run, json_t *step, struct record_id *out)
{
    const char *label;
    if (!UNPACK(run, step, "{s:s}", "id", &label))
        return false;
    if (json_object_get(run->counters, label) == NULL)
        json_object_set_new(run->counters, label, json_integer((json_int_t)json_object_size(run->counters) + 1));
    *out = (struct record_id){BOBBIN_RESERVATION, 1, json_integer_value(json_object_get(run->counters, label)), 0, {0}};
    return true;
}

/* Expectations */

bool expect_json(struct run *run, const char *what, json_t *actual, json_t *expected)
{
    char *text = expected == NULL || json_equal(actual, expected) ? NULL : must(json_dumps(actual, JSON_COMPACT));
    bool holds = text == NULL || CANNOT(run, "%s: %s", what, text);
    json_decref(actual);
    free(text);
    return holds;
}

static const char *const reasons[] = {
    [REFUSED_NO_STAGES] = "no_stages",
    [REFUSED_DEADLINE_PAST] = "deadline_past",
    [REFUSED_WINDOW_TOO_SHORT] = "window_too_short",
    [REFUSED_GANG_TOO_LARGE] = "gang_too_large",
    [REFUSED_PERIOD_NOT_A_NUMBER] = "period_not_a_number",
    [REFUSED_PERIOD_NEGATIVE] = "period_negative",
    [REFUSED_WINDOW_EXCEEDS_PERIOD] = "window_exceeds_period",
    [REFUSED_PERIOD_NOT_DIVISOR] = "period_not_divisor",
    [REFUSED_BAD_STAGE] = "bad_stage",
    [REFUSED_OUT_OF_BOUNDS] = "out_of_bounds",
    [REFUSED_NO_FIT] = "no_fit",
    [REFUSED_OVERCOMMIT] = "overcommit",
    [REFUSED_QUOTA] = "quota",
};

/* `refusal` is NULL for an acceptance. */
static bool expect_result(struct run *run, json_t *step, const struct refusal *refusal)
{
    const char *result, *reason = NULL;
    if (!UNPACK(run, step, "{s:{s:s, s?s}}", "expect", "result", &result, "reason", &reason))
        return false;
    if (refusal == NULL)
        return strcmp(result, "accept") == 0 || CANNOT(run, "it is accepted");
    return (strcmp(result, "reject") == 0 && (reason == NULL || strcmp(reason, reasons[refusal->reason]) == 0)) ||
           CANNOT(run, "it is rejected as %s: %s", reasons[refusal->reason], refusal->error.message);
}

/* Puts it in the plan. It is NULL if it was refused. */
static bool expect_outcome(struct run *run, json_t *step, struct reservation *accepted, const struct refusal *refusal)
{
    if (accepted == NULL)
        return expect_result(run, step, refusal);
    plan_put(run->plan, accepted);
    json_t *allocation = json_object_get(json_object_get(step, "expect"), "allocation");
    return expect_result(run, step, NULL) &&
           expect_json(run, "the allocation", runs_json(accepted->curve, false), allocation);
}

/* validate */

static bool run_validate(struct run *run, json_t *description)
{
    json_int_t now, max_period;
    json_t *capacity, *checks, *check;
    struct plan plan = {.terms = run->terms};
    if (!UNPACK(run, description, "{s:I, s:o, s:I, s:o}", "now", &now, "capacity", &capacity, "max_period", &max_period,
                "checks", &checks) ||
        !read_calculator(run, description) || !read_amount(run, capacity, &plan.terms.capacity))
        return false;
    plan.terms.rules.max_period_ms = max_period;
    json_array_foreach (checks, run->step, check) {
        struct petition petition = {.now_ms = now};
        struct refusal refusal;
        if (!read_definition(run, json_object_get(check, "definition"), &petition.definition) ||
            !expect_result(run, check, admission_validate(&plan, &petition, &refusal) ? NULL : &refusal))
            return false;
    }
    return run->step > 0 || CANNOT(run, "it has no checks");
}

/* plan */

static bool run_set_policy(struct run *run, json_t *step)
{
    struct plan_config *rules = &run->plan->terms.rules;
    const char *type;
    json_int_t window = 86400000;
    double instantaneous = 100, average = 100;
    if (!UNPACK(run, step, "{s:{s:s, s?I, s?F, s?F}}", "policy", "type", &type, "window", &window, "instantaneous_pct",
                &instantaneous, "average_pct", &average))
        return false;
    rules->limits_users = strcmp(type, "capacity_over_time") == 0;
    rules->window_ms = window;
    rules->instantaneous_percent = (float)instantaneous;
    rules->average_percent = (float)average;
    return (window > 0 && (rules->limits_users || strcmp(type, "no_overcommit") == 0)) ||
           CANNOT(run, "there is no policy %s with a window of %lld", type, window);
}

static bool run_set_capacity(struct run *run, json_t *step)
{
    return read_amount(run, json_object_get(step, "capacity"), &run->plan->terms.capacity);
}

static bool run_put(struct run *run, json_t *step)
{
    struct record_id id;
    struct reservation *reservation;
    struct refusal refusal;
    if (!read_id(run, step, &id) || !read_reservation(run, step, &id, &reservation))
        return false;
    if (admission_approve(run->plan, reservation, &refusal))
        return expect_outcome(run, step, reservation, NULL);
    free(reservation);
    return expect_outcome(run, step, NULL, &refusal);
}

static bool run_submit(struct run *run, json_t *step)
{
    struct plan_config *rules = &run->plan->terms.rules;
    struct petition petition = {.now_ms = run->now_ms};
    const char *user, *type;
    int early = true;
    rules->smoothness = 10;
    if (!UNPACK(run, step, "{s:s, s:{s:s, s?b, s?i}}", "user", &user, "agent", "type", &type, "early", &early,
                "smoothness", &rules->smoothness) ||
        !read_id(run, step, &petition.id) ||
        !read_definition(run, json_object_get(step, "definition"), &petition.definition))
        return false;
    petition.user = bytes_of_text(user);
    rules->greedy = strcmp(type, "greedy") == 0;
    rules->early = early;
    if ((!rules->greedy && strcmp(type, "aligned") != 0) || rules->smoothness < 1)
        return CANNOT(run, "there is no agent %s with a smoothness of %d", type, rules->smoothness);
    struct refusal refusal;
    return expect_outcome(run, step, admission_place(run->plan, &petition, &refusal), &refusal);
}

static bool run_delete(struct run *run, json_t *step)
{
    struct record_id id;
    if (!read_id(run, step, &id))
        return false;
    struct reservation *reservation = plan_find(run->plan, &id);
    if (reservation == NULL)
        return CANNOT(run, "the plan does not hold it");
    plan_remove(reservation);
    return true;
}

static bool run_replan(struct run *run, json_t *step)
{
    json_int_t window;
    if (!UNPACK(run, step, "{s:I}", "enforcement_window", &window))
        return false;
    run->plan->terms.rules.enforcement_ms = window;
    struct reservation **victims;
    for (size_t count = replan(run->plan, run->now_ms, run->arena, &victims); count > 0; count--)
        plan_remove(victims[count - 1]);
    return true;
}

/* Whether the labels are just those of the reservations that meet `span`, or of all if that is NULL. */
static bool expect_ids(struct run *run, json_t *labels, const struct span *span)
{
    const char *label;
    json_t *counter;
    size_t count = 0;
    json_object_foreach (run->counters, label, counter) {
        struct record_id id = {.cluster_timestamp = 1, .number = json_integer_value(counter)};
        const struct reservation *reservation = plan_find(run->plan, &id);
        bool is_there = reservation != NULL && (span == NULL || reservation_meets(reservation, *span)),
             is_listed = false;
        for (size_t i = 0; i < json_array_size(labels); i++)
            is_listed |= json_is_string(json_array_get(labels, i)) &&
                         strcmp(label, json_string_value(json_array_get(labels, i))) == 0;
        if (is_there != is_listed)
            return CANNOT(run, "%s is %s", label, is_there ? "there" : "not there");
        count += is_there;
    }
    return count == json_array_size(labels) || CANNOT(run, "only %zu are there", count);
}

static struct resource load_at(void *subject, int64_t time)
{
    struct run *run = subject;
    return load_view(&run->plan->load, (struct span){time, time + 1}, &(struct effort){0}, run->arena).points->level;
}

/* `at` is the plan's load, and `active` the reservations that are open at a time. */
static bool run_check(struct run *run, json_t *step)
{
    json_t *live = NULL, *at = NULL, *active = NULL;
    json_int_t time = 0;
    if (!UNPACK(run, step, "{s?o, s?o, s?{s:I, s:o}}", "live", &live, "at", &at, "active", "time", &time, "ids",
                &active))
        return false;
    if (live == NULL && at == NULL && active == NULL)
        return CANNOT(run, "it checks nothing");
    return (live == NULL || expect_ids(run, live, NULL)) && expect_levels(run, at, load_at, run) &&
           (active == NULL || expect_ids(run, active, &(struct span){time, time + 1}));
}

struct named_runner {
    const char *name;
    kind_runner *run;
};

static bool run_named(struct run *run, json_t *json, const char *key, const struct named_runner *runners)
{
    const char *name;
    if (!UNPACK(run, json, "{s:s}", key, &name))
        return false;
    for (; runners->name != NULL; runners++)
        if (strcmp(name, runners->name) == 0)
            return runners->run(run, json);
    return CANNOT(run, "there is no %s %s", key, name);
}

static bool set_terms(struct run *run, json_t *given)
{
    json_int_t step, max_period;
    json_t *largest;
    run->plan->terms = run->terms;
    if (!UNPACK(run, given, "{s:I, s:I, s:o}", "step", &step, "max_period", &max_period, "max_alloc", &largest))
        return false;
    run->plan->terms.rules = (struct plan_config){.step_ms = step, .max_period_ms = max_period};
    return (step > 0 || CANNOT(run, "the step is not positive")) && read_calculator(run, given) &&
           read_amount(run, largest, &run->plan->terms.maximum_allocation) && run_set_capacity(run, given) &&
           run_set_policy(run, given);
}

static bool run_plan(struct run *run, json_t *description)
{
    static const struct named_runner ops[] = {
        {"put", run_put},       {"submit", run_submit},         {"update", run_submit},
        {"delete", run_delete}, {"set_policy", run_set_policy}, {"set_capacity", run_set_capacity},
        {"replan", run_replan}, {"check", run_check},           {0},
    };
    if (!set_terms(run, json_object_get(description, "plan")))
        return false;
    json_t *step;
    json_array_foreach (json_object_get(description, "steps"), run->step, step) {
        json_t *now = json_object_get(step, "now");
        run->now_ms = now == NULL ? run->now_ms : json_integer_value(now);
        if (!run_named(run, step, "op", ops))
            return false;
    }
    return run->step > 0 || CANNOT(run, "it has no steps");
}

enum bobbin_code run_reservation_case(json_t *description, struct arena *arena, struct bobbin_error *error)
{
    static const struct named_runner kinds[] = {
        {"record", run_record},     {"merge", run_merge}, {"curve", run_curve},
        {"validate", run_validate}, {"plan", run_plan},   {0},
    };
    struct run run = {.arena = arena, .error = error, .config = conf_new(""), .counters = json_object()};
    run.terms.config = run.config;
    run.plan = plan_create(bytes_of_text("root.plan"));
    bool holds = run_named(&run, description, "kind", kinds);
    plan_destroy(run.plan);
    json_decref(run.counters);
    config_free(run.config);
    return holds ? BOBBIN_OK : error_prefix(error, "step %zu", run.step + 1);
}
