#include "scheduler/admission/trial.h"

#include "scheduler/admission/agent.h"
#include "scheduler/plans/wording.h"

#include <sys/param.h>

static struct curve as_stored(struct curve curve, int64_t period, struct arena *arena)
{
    if (period == 0)
        return curve;
    struct interval *runs = arena_alloc(arena, curve.count * sizeof *runs);
    for (size_t i = 0; i + 1 < curve.count; i++)
        runs[i] = curve_run(curve, i);
    return cycle_of(period, runs, curve.count - 1, arena).curve;
}

static bool fits_a_record(struct curve curve, struct refusal *refusal)
{
    struct resource peak = curve_peak(curve);
    for (int type = 0; type < RESOURCE_TYPES_MAX; type++)
        if (peak.of[type] > (type == RESOURCE_VCORES ? INT32_MAX : RESOURCE_MAX))
            return refuse(refusal, REFUSED_OUT_OF_BOUNDS, "it would hold more at once than a record can say");
    return curve.count <= INTERVALS_MAX + 1 ||
           refuse(refusal, REFUSED_OUT_OF_BOUNDS, "it would lie in more than %d intervals", INTERVALS_MAX);
}

static bool try_agent(struct agent agent, const struct request *request, const struct outlook *outlook,
                      struct effort *effort, struct arena *arena, struct reservation *out, struct refusal *refusal)
{
    struct placement placement;
    if (!agent_place(agent, request, outlook, effort, arena, &placement, refusal))
        return false;
    *out = (struct reservation){.user = request->user, .window = request->window, .period = request->period};
    out->curve = as_stored(placement.curve, request->period, arena);
    return sharing_approves(outlook, out, effort, arena, refusal) && fits_a_record(out->curve, refusal);
}

bool trial_run(const struct request *request, struct effort *effort, struct arena *arena, struct reservation *out,
               struct refusal *refusal)
{
    const struct plan_config *rules = &request->plan->terms.rules;
    struct span window = {request->window.start, MAX(request->window.end, request->window.start + 1)};
    struct outlook outlook = outlook_of(request->plan, request->user, window, request->period, effort, arena);
    if (effort_is_out(effort))
        return refuse_for_effort(refusal);
    /* The aligned agent may use up only half of what is left, so that the greedy one still has its turn. */
    int64_t spared = (EFFORT_MAX - effort->spent) / 2;
    effort->spent += spared;
    if (!rules->greedy &&
        try_agent((struct agent){false, rules->early}, request, &outlook, effort, arena, out, refusal))
        return true;
    effort->spent = MIN(effort->spent, EFFORT_MAX) - spared;
    return try_agent((struct agent){true, rules->early}, request, &outlook, effort, arena, out, refusal);
}

/* The earliest window */

struct search {
    const struct request *request;
    int64_t quiet_ms; /* From then on, only recurring reservations matter. */
    struct effort effort;
};

/* A search makes many small trials, and each costs more than its few runs. */
enum { EFFORT_OF_TRIAL = 200 };

static bool admits(struct search *search, struct span window)
{
    struct arena arena = {0};
    struct request request = *search->request;
    request.window = window;
    bool is_admitted = window.end <= TIME_MAX && effort_spend(&search->effort, EFFORT_OF_TRIAL) &&
                       trial_run(&request, &search->effort, &arena, &(struct reservation){0}, &(struct refusal){0});
    arena_free(&arena);
    return is_admitted;
}

/* Where the greedy agent would put it in this window. After a gap, *out starts at the next arrival to try. */
static bool sketch(struct search *search, struct span window, struct span *out)
{
    struct arena arena = {0};
    struct request request = *search->request;
    struct placement placement = {0};
    request.window = window;
    struct outlook outlook = outlook_of(request.plan, request.user, window, request.period, &search->effort, &arena);
    bool is_placed = effort_spend(&search->effort, EFFORT_OF_TRIAL) &&
                     agent_place((struct agent){true, true}, &request, &outlook, &search->effort, &arena, &placement,
                                 &(struct refusal){0});
    *out = is_placed ? curve_extent(placement.curve) : (struct span){placement.retry_ms, 0};
    arena_free(&arena);
    return is_placed;
}

/* How long it would take with one gang at a time. */
static int64_t longest_run(const struct request *request)
{
    __int128 length = 0;
    for (const struct stage *stage = request->stages; stage < request->stages + request->stage_count; stage++)
        length += (__int128)MAX(stage->length_ms, 0) * MAX(stage->containers, 0) / MAX(stage->concurrency, 1);
    return (int64_t)MIN(length, TIME_MAX);
}

/* Looks ever further ahead, so that a near answer does not cost a view of the whole plan. */
static bool sketch_from(struct search *search, int64_t start, struct span *out)
{
    const struct request *request = search->request;
    int64_t period = request->period, repeat = load_common_period(&request->plan->load, 1, &search->effort);
    int64_t last_start = period > 0 ? start + period : MAX(search->quiet_ms, start) + repeat;
    int64_t reach = period > 0 ? period : MAX(span_length(request->window), request->plan->terms.rules.step_ms);
    while (start <= last_start && !effort_is_out(&search->effort)) {
        if (sketch(search, (struct span){start, start + time_bounded(reach)}, out))
            return true;
        if (out->start > start)
            start = out->start;
        else if (period > 0 || start + time_bounded(reach) >= MIN(last_start + longest_run(request), TIME_MAX))
            return false;
        else
            reach *= 2;
    }
    return false;
}

static bool window_from(struct search *search, int64_t start, struct span *out)
{
    struct span tight;
    if (!sketch_from(search, start, &tight))
        return false;
    struct span usual = {tight.start, tight.start + span_length(search->request->window)};
    bool usual_will_do = usual.end > tight.end && admits(search, usual);
    if (!usual_will_do && !admits(search, tight))
        return false;
    *out = usual_will_do ? usual : tight;
    return true;
}

/* Agents see neither the average limit nor the one-offs that a later start would spare a recurring request. Those are
 * passed by doubling the delay, and the earliest start is then found by halving it. */
static void close_in(struct search *search, int64_t refused, struct span *out)
{
    int64_t step = time_bounded(search->request->plan->terms.rules.step_ms), admitted = search->quiet_ms;
    for (int64_t stride = step; admitted - refused > step && !effort_is_out(&search->effort); stride *= 2) {
        stride = MIN(stride, time_round_up((admitted - refused) / 2, step));
        if (window_from(search, refused + stride, out))
            admitted = refused + stride;
        else
            refused += stride;
    }
}

bool trial_find_window(const struct request *request, int64_t now_ms, struct span *out)
{
    const struct plan_config *rules = &request->plan->terms.rules;
    int64_t step = time_bounded(rules->step_ms), memory = rules->limits_users ? time_bounded(rules->window_ms) : 0;
    int64_t start = request->window.start >= now_ms ? request->window.start : time_round_up(now_ms, step);
    int64_t delay = MAX(ledger_end(&request->plan->load.once) + memory - start, 0);
    struct search search = {.request = request, .quiet_ms = start + time_round_up(delay, step)};
    if (window_from(&search, start, out))
        return true;
    if (delay == 0 || !window_from(&search, search.quiet_ms, out))
        return false;
    close_in(&search, start, out);
    return !effort_is_out(&search.effort);
}
