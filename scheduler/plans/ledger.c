#include "scheduler/plans/ledger.h"

#include "records/order.h"
#include "scheduler/array.h"

struct step {
    struct rank rank; /* Its key is the time. */
    struct resource level;
};

struct change {
    int64_t time;
    struct resource by;
};

#define STEP(of) RANKED(of, struct step, rank)

static int64_t time_of(const struct step *step)
{
    return step == NULL ? INT64_MAX : step->rank.key.part[0];
}

static struct resource level_of(const struct step *step)
{
    return step == NULL ? RESOURCE_NONE : step->level;
}

static struct step *step_after(const struct ledger *ledger, const struct step *step)
{
    return STEP(step == NULL ? ranking_first(&ledger->steps) : rank_next(&step->rank));
}

static struct step *add_step(struct ledger *ledger, int64_t time)
{
    struct step *step = must(calloc(1, sizeof *step));
    ranking_put(&ledger->steps, &step->rank, RANK_KEY(time));
    ledger->step_count++;
    return step;
}

static void drop_step(struct ledger *ledger, struct step *step)
{
    rank_remove(&step->rank);
    ledger->step_count--;
    free(step);
}

/* The steps up to `passed` are up to date. Those after it still lack `carried`. */
struct sweep {
    struct step *passed;
    struct resource carried;
};

static void sweep_to(struct ledger *ledger, struct sweep *sweep, struct change change)
{
    if (resource_is_none(sweep->carried))
        sweep->passed = STEP(ranking_before(&ledger->steps, RANK_KEY(change.time)));
    struct step *step = step_after(ledger, sweep->passed);
    for (; time_of(step) < change.time; sweep->passed = step, step = step_after(ledger, step))
        step->level = resource_add(step->level, sweep->carried);

    sweep->carried = resource_add(sweep->carried, change.by);
    struct resource before = level_of(sweep->passed);
    if (time_of(step) == change.time)
        step->level = resource_add(step->level, sweep->carried);
    else
        (step = add_step(ledger, change.time))->level = resource_add(before, change.by);
    if (resource_equal(step->level, before))
        drop_step(ledger, step);
    else
        sweep->passed = step;
}

static int by_time(const void *a, const void *b)
{
    return ORDER(((const struct change *)a)->time, ((const struct change *)b)->time);
}

static void settle(struct ledger *ledger)
{
    struct change *changes = ledger->changes;
    struct sweep sweep = {0};
    ARRAY_SORT(changes, ledger->change_count, by_time);
    for (size_t i = 0; i < ledger->change_count; i++) {
        if (i + 1 < ledger->change_count && changes[i + 1].time == changes[i].time)
            changes[i + 1].by = resource_add(changes[i + 1].by, changes[i].by);
        else
            sweep_to(ledger, &sweep, changes[i]);
    }
    free(changes);
    ledger->changes = NULL;
    ledger->change_count = 0;
}

void ledger_count(struct ledger *ledger, struct curve curve, int sign)
{
    struct resource before = RESOURCE_NONE;
    for (size_t i = 0; i < curve.count; before = curve.points[i++].level) {
        struct resource rise = resource_subtract(curve.points[i].level, before);
        ARRAY_APPEND(ledger->changes, ledger->change_count,
                     (struct change){curve.points[i].time, resource_add_times(RESOURCE_NONE, rise, sign)});
    }
    /* A ledger that nobody asks about must not keep all that ever came and went. */
    if (sign < 0 && ledger->change_count > ledger->step_count)
        settle(ledger);
}

void ledger_free(struct ledger *ledger)
{
    for (struct step *step; (step = step_after(ledger, NULL)) != NULL;)
        drop_step(ledger, step);
    free(ledger->changes);
}

struct curve ledger_view(struct ledger *ledger, struct span span, struct arena *arena)
{
    settle(ledger);
    struct curve view = {0};
    const struct step *step = STEP(ranking_before(&ledger->steps, RANK_KEY(span.start + 1)));
    curve_append(&view, span.start, level_of(step), arena);
    while (time_of(step = step_after(ledger, step)) < span.end)
        curve_append(&view, time_of(step), step->level, arena);
    return curve_closed(view, span.end, arena);
}

int64_t ledger_end(struct ledger *ledger)
{
    settle(ledger);
    return ledger->step_count == 0 ? -TIME_MAX : time_of(STEP(ledger->steps.last));
}
