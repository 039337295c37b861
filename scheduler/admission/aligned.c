/* The aligned way: cut the window into slots as long as the stage, and keep adding a few gangs to the least loaded. */
#include "scheduler/admission/staging.h"

#include <sys/param.h>

/* Neighbouring slots within one run are alike until they are used, and are held as one. So the work follows the runs,
 * however many slots there are. */
struct slots {
    struct rank rank; /* The cheapest first. */
    int64_t start, count;
    int64_t fit, placed; /* Gangs, in each. */
    struct slots *next_used;
};

/* The sum is taken as Hadoop takes it, since its rounding decides between slots that are almost equal. */
static double cost_of(const struct staging *staging, const struct slots *slots)
{
    const struct plan_terms *terms = staging->terms;
    struct resource own = resource_add_times(RESOURCE_NONE, staging->stage->gang, slots->placed);
    int64_t end = slots->start + staging->stage->length_ms;
    const struct point *first = &staging->load.points[curve_points_until(staging->load, slots->start) - 1], *point;
    double cost = 0;
    for (point = first; point->time < end; point++) {
        double share = calculator_ratio(&terms->config->calculator, resource_add(point->level, own), terms->capacity);
        cost +=
            share * (double)(MIN(point[1].time, end) - MAX(point->time, slots->start)) / (double)terms->rules.step_ms;
    }
    effort_spend(staging->effort, point - first + 8);
    return cost;
}

static void rank_slots(const struct staging *staging, struct ranking *ranking, struct slots *slots, int64_t cost_bits)
{
    ranking_put(ranking, &slots->rank, RANK_KEY(cost_bits, staging->early ? slots->start : -slots->start));
}

/* Doubles that are not negative have the order of their bits. */
static void price(const struct staging *staging, struct ranking *ranking, struct slots *slots)
{
    union {
        double value;
        int64_t bits;
    } cost = {cost_of(staging, slots)};
    rank_slots(staging, ranking, slots, cost.bits);
}

static int64_t fit_from(const struct staging *staging, int64_t start)
{
    const struct point *point = &staging->room.points[curve_points_until(staging->room, start) - 1];
    struct resource least = point->level;
    for (point++; point->time < start + staging->stage->length_ms; point++)
        least = resource_least(least, point->level);
    return gangs_within(staging->terms, staging->stage, least);
}

static void lay_slots(const struct staging *staging, int64_t total, struct ranking *ranking)
{
    int64_t length = staging->stage->length_ms;
    int64_t start = staging->early ? staging->window.start : staging->window.end - total * length;
    for (int64_t end = start + total * length, count; start < end; start += count * length) {
        int64_t change = MIN(curve_next_change(staging->load, start), curve_next_change(staging->room, start));
        int64_t fit = fit_from(staging, start);
        count = MAX((MIN(change, end) - start) / length, 1);
        if (fit > 0)
            price(staging, ranking,
                  ARENA_NEW(staging->arena, struct slots, {.start = start, .count = count, .fit = fit}));
    }
}

/* Parts the cheapest slot from those like it. Their place in the ranking still holds. */
static struct slots *take_cheapest(const struct staging *staging, const struct ranking *ranking)
{
    struct slots *slots = RANKED(ranking_first(ranking), struct slots, rank);
    if (slots->count == 1)
        return slots;
    struct slots *one = ARENA_NEW(staging->arena, struct slots, {.start = slots->start, .count = 1, .fit = slots->fit});
    slots->count--;
    if (staging->early)
        slots->start += staging->stage->length_ms;
    else
        one->start += slots->count * staging->stage->length_ms;
    rank_slots(staging, slots->rank.ranking, slots, slots->rank.key.part[0]);
    return one;
}

bool place_aligned(struct staging *staging)
{
    int64_t total = span_length(staging->window) / staging->stage->length_ms;
    int64_t left = staging->stage->containers / staging->stage->concurrency;
    int64_t batch = MAX(left / total / staging->terms->rules.smoothness, 1);
    struct ranking ranking = {0};
    struct slots *used = NULL;
    lay_slots(staging, total, &ranking);
    while (left > 0 && !ranking_is_empty(&ranking) && !effort_is_out(staging->effort)) {
        struct slots *slot = take_cheapest(staging, &ranking);
        if (slot->placed == 0) {
            effort_spend(staging->effort, EFFORT_OF_NEW_RUN);
            slot->next_used = used;
            used = slot;
        }
        int64_t gangs = MIN(MIN(batch, left), slot->fit - slot->placed);
        slot->placed += gangs;
        left -= gangs;
        if (slot->placed < slot->fit)
            price(staging, &ranking, slot);
        else
            rank_remove(&slot->rank);
    }
    for (; used != NULL && left == 0; used = used->next_used)
        staging_add(staging, used->start, used->placed);
    return left == 0;
}
