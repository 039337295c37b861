#include "scheduler/plans/replan.h"

struct candidate {
    struct reservation *reservation;
    struct resource held;
    struct rank due, holding;
};

/* The plan at one step. It is summed afresh, since the plan's own load counts what recurs before it first arrives. */
struct moment {
    struct ranking due;     /* By the next change. */
    struct ranking holding; /* Those that hold something, the newest first. */
    struct resource excess;
};

static void hold(struct moment *moment, struct candidate *candidate, struct resource amount)
{
    moment->excess = resource_add(moment->excess, resource_subtract(amount, candidate->held));
    candidate->held = amount;
    if (resource_is_none(amount))
        rank_remove(&candidate->holding);
    else
        ranking_put(&moment->holding, &candidate->holding, reservation_order(candidate->reservation));
}

static void set_due(struct moment *moment, struct candidate *candidate, int64_t time)
{
    const struct record_id *id = &candidate->reservation->id;
    ranking_put(&moment->due, &candidate->due, RANK_KEY(time, id->cluster_timestamp, id->number));
}

static int64_t next_due(const struct moment *moment)
{
    return ranking_is_empty(&moment->due) ? INT64_MAX : ranking_first(&moment->due)->key.part[0];
}

static void move_to(struct moment *moment, int64_t time, struct effort *effort)
{
    while (next_due(moment) <= time) {
        struct candidate *candidate = RANKED(ranking_first(&moment->due), struct candidate, due);
        hold(moment, candidate, reservation_at(candidate->reservation, time));
        set_due(moment, candidate, reservation_next_change(candidate->reservation, time));
        effort_spend(effort, EFFORT_OF_NEW_RUN);
    }
}

/* The newest that holds any of a type of which there is too little, or NULL. */
static struct candidate *next_victim(const struct moment *moment, const struct calculator *calculator)
{
    if (calculator_any_positive(calculator, moment->excess))
        RANKING_EACH (struct candidate, candidate, &moment->holding, holding)
            if (calculator_any_positive(calculator, resource_least(candidate->held, moment->excess)))
                return candidate;
    return NULL;
}

size_t replan(struct plan *plan, int64_t now_ms, struct arena *arena, struct reservation ***victims)
{
    const struct plan_terms *terms = &plan->terms;
    int64_t start = time_bounded(now_ms), step = time_bounded(terms->rules.step_ms);
    struct span span = {start, start + time_bounded(terms->rules.enforcement_ms)};
    struct moment moment = {.excess = resource_subtract(RESOURCE_NONE, terms->capacity)};
    RANKING_EACH (struct reservation, reservation, &plan->by_id, by_id)
        if (reservation_meets(reservation, span))
            set_due(&moment, ARENA_NEW(arena, struct candidate, {.reservation = reservation}), start);

    size_t count = 0;
    *victims = NULL;
    for (struct effort effort = {0}; next_due(&moment) < span.end && !effort_is_out(&effort);) {
        int64_t time = start + time_round_up(next_due(&moment) - start, step);
        if (time >= span.end)
            break;
        move_to(&moment, time, &effort);
        for (struct candidate *victim; (victim = next_victim(&moment, &terms->config->calculator)) != NULL;) {
            hold(&moment, victim, RESOURCE_NONE);
            rank_remove(&victim->due);
            ARENA_APPEND(arena, *victims, count, victim->reservation);
        }
    }
    return count;
}
