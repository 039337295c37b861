#include "scheduler/admission/sharing.h"

#include "base/text.h"
#include "scheduler/plans/wording.h"

#include <sys/param.h>

/* In single precision, as in Hadoop. */
static struct resource part_of_capacity(const struct plan_terms *terms, float percent)
{
    return resource_scale(terms->capacity, percent / 100);
}

static struct curve left_under(struct resource limit, struct curve load, struct arena *arena)
{
    struct curve left = {arena_copy(arena, load.points, load.count * sizeof *load.points), load.count};
    for (size_t i = 0; i + 1 < left.count; i++)
        left.points[i].level = resource_subtract(limit, resource_least(left.points[i].level, limit));
    return left;
}

struct outlook outlook_of(struct plan *plan, bytes user, struct span window, int64_t period, struct effort *effort,
                          struct arena *arena)
{
    const struct plan_terms *terms = &plan->terms;
    struct outlook outlook = {.plan = plan, .user = user, .load = load_view(&plan->load, window, effort, arena)};
    struct curve taken = period == 0 ? outlook.load : load_worst(&plan->load, window, period, effort, arena);
    outlook.room = outlook.vacant = left_under(terms->capacity, taken, arena);
    /* A user's load is part of the plan's, so only a limit below the capacity can bind. */
    if (!terms->rules.limits_users || terms->rules.instantaneous_percent >= 100)
        return outlook;
    struct load *own = plan_load_of(plan, user);
    struct curve held = own == NULL   ? curve_flat(RESOURCE_NONE, window, arena)
                        : period == 0 ? load_view(own, window, effort, arena)
                                      : load_worst(own, window, period, effort, arena);
    struct curve allowed = left_under(part_of_capacity(terms, terms->rules.instantaneous_percent), held, arena);
    outlook.room = curve_merge(outlook.vacant, allowed, &CURVE_LEAST, window, arena);
    return outlook;
}

bool outlook_blame(const struct outlook *outlook, int64_t time, struct resource wanted, struct refusal *refusal)
{
    const struct plan_terms *terms = &outlook->plan->terms;
    struct resource room = curve_at(outlook->room, time), vacant = curve_at(outlook->vacant, time);
    bool is_quota = !resource_equal(resource_least(room, wanted), resource_least(vacant, wanted));
    struct bobbin_error what = refusal->error;
    if (is_quota)
        refuse(refusal, refusal->reason, "%s: at %s the instantaneous-max-capacity of %g%% leaves %s only (%s)",
               what.message, TIME_SHOWN(time), terms->rules.instantaneous_percent, TEXT_SHOWN(outlook->user),
               AMOUNT_SHOWN(terms->config, room));
    else if (resource_equal(vacant, terms->capacity))
        refuse(refusal, refusal->reason, "%s: at %s the plan's whole capacity is only (%s)", what.message,
               TIME_SHOWN(time), AMOUNT_SHOWN(terms->config, vacant));
    else
        refuse(refusal, refusal->reason, "%s: at %s the plan's capacity of (%s) has only (%s) left", what.message,
               TIME_SHOWN(time), AMOUNT_SHOWN(terms->config, terms->capacity), AMOUNT_SHOWN(terms->config, vacant));
    return refusal_at(refusal, is_quota ? LIMIT_INSTANTANEOUS : LIMIT_CAPACITY, time);
}

/* The average limit */

struct area {
    __int128 of[RESOURCE_TYPES_MAX];
};

static void area_add(struct area *area, struct resource level, int64_t length)
{
    for (int type = 0; type < RESOURCE_TYPES_MAX; type++)
        area->of[type] += (__int128)level.of[type] * length;
}

static bool area_any_positive(const struct area *area)
{
    for (int type = 0; type < RESOURCE_TYPES_MAX; type++)
        if (area->of[type] > 0)
            return true;
    return false;
}

/* Slides a window of `width` along the view. Its content changes evenly between the times at which either end passes a
 * point, so only those need a look. */
static bool find_excess(struct curve view, int64_t width, struct resource limit, int64_t *when)
{
    const struct point *tail = view.points, *head = view.points;
    int64_t start = view.points[0].time, last = curve_extent(view).end - width;
    struct area excess = {0};
    area_add(&excess, limit, -width);
    for (; head[1].time < start + width; head++)
        area_add(&excess, head->level, head[1].time - head->time);
    area_add(&excess, head->level, start + width - head->time);
    while (!area_any_positive(&excess) && start < last) {
        tail += tail[1].time == start;
        head += head[1].time == start + width;
        int64_t stride = MIN(tail[1].time, head[1].time - width) - start;
        area_add(&excess, resource_subtract(head->level, tail->level), stride);
        start += stride;
    }
    *when = start;
    return area_any_positive(&excess);
}

/* The time within which every way that it can meet the user's other load occurs. */
static struct span reach_of(const struct reservation *reservation, struct load *own, int64_t width,
                            struct effort *effort)
{
    if (reservation->period == 0)
        return curve_extent(reservation->curve);
    int64_t start = reservation->window.start, settled = MAX(ledger_end(&own->once), start) + width;
    return (struct span){start, settled + load_common_period(own, reservation->period, effort)};
}

static bool keeps_average(struct plan *plan, const struct reservation *reservation, struct effort *effort,
                          struct arena *arena, struct refusal *refusal)
{
    const struct plan_terms *terms = &plan->terms;
    struct load none = {0}, *own = plan_load_of(plan, reservation->user);
    own = own == NULL ? &none : own;
    int64_t width = time_bounded(terms->rules.window_ms), when;
    struct span reach = reach_of(reservation, own, width, effort);
    struct span span = {reach.start - width + 1, reach.end + width - 1};
    struct curve held = curve_merge(load_view(own, span, effort, arena),
                                    reservation_view(reservation, span, effort, arena), &CURVE_ADD, span, arena);
    struct resource limit = part_of_capacity(terms, terms->rules.average_percent);
    if (effort_is_out(effort))
        return refuse_for_effort(refusal);
    if (!find_excess(held, width, limit, &when))
        return true;
    refuse(refusal, REFUSED_QUOTA, "in the %s from %s, %s would hold more than the average-capacity of %g%% (%s)",
           DURATION_SHOWN(width), TIME_SHOWN(when), TEXT_SHOWN(reservation->user), terms->rules.average_percent,
           AMOUNT_SHOWN(terms->config, limit));
    return refusal_at(refusal, LIMIT_AVERAGE, when);
}

bool sharing_approves(const struct outlook *outlook, const struct reservation *reservation, struct effort *effort,
                      struct arena *arena, struct refusal *refusal)
{
    const struct plan_terms *terms = &outlook->plan->terms;
    const struct plan_config *rules = &terms->rules;
    struct curve wanted = reservation_view(reservation, reservation->window, effort, arena);
    int64_t when;
    if (effort_is_out(effort))
        return refuse_for_effort(refusal);
    if (curve_exceeds(wanted, outlook->room, reservation->window, &when)) {
        struct resource amount = curve_at(wanted, when);
        refuse(refusal, rules->limits_users ? REFUSED_QUOTA : REFUSED_OVERCOMMIT, "it would hold (%s)",
               AMOUNT_SHOWN(terms->config, amount));
        return outlook_blame(outlook, when, amount, refusal);
    }
    /* What never passes a limit cannot pass it on average. */
    return !rules->limits_users || rules->average_percent >= MIN(rules->instantaneous_percent, 100) ||
           reservation->curve.count == 0 || keeps_average(outlook->plan, reservation, effort, arena, refusal);
}
