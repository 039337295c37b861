#include "scheduler/plans/load.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

struct round {
    struct rank rank; /* Its key is the period. */
    int64_t members;
    struct ledger ledger;
};

static int64_t period_of(const struct round *round)
{
    return round->rank.key.part[0];
}

static void drop_round(struct round *round)
{
    rank_remove(&round->rank);
    ledger_free(&round->ledger);
    free(round);
}

void load_count(struct load *load, struct curve curve, int64_t period, int sign)
{
    if (period == 0) {
        ledger_count(&load->once, curve, sign);
        return;
    }
    struct round *round = RANKED(ranking_find(&load->rounds, RANK_KEY(period)), struct round, rank);
    if (round == NULL) {
        round = must(calloc(1, sizeof *round));
        ranking_put(&load->rounds, &round->rank, RANK_KEY(period));
    }
    ledger_count(&round->ledger, curve, sign);
    round->members += sign;
    if (round->members == 0)
        drop_round(round);
}

void load_free(struct load *load)
{
    ledger_free(&load->once);
    for (struct rank *rank; (rank = ranking_first(&load->rounds)) != NULL;)
        drop_round(RANKED(rank, struct round, rank));
}

static struct cycle cycle_of_round(struct round *round, struct arena *arena)
{
    return (struct cycle){period_of(round), ledger_view(&round->ledger, (struct span){0, period_of(round)}, arena)};
}

static struct curve with_rounds(struct load *load, struct curve view, struct effort *effort, struct arena *arena)
{
    struct span span = curve_extent(view);
    RANKING_EACH (struct round, round, &load->rounds, rank) {
        if (!effort_spend(effort, view.count))
            break;
        view =
            curve_merge(view, cycle_view(cycle_of_round(round, arena), span, effort, arena), &CURVE_ADD, span, arena);
    }
    return view;
}

struct curve load_view(struct load *load, struct span span, struct effort *effort, struct arena *arena)
{
    struct curve view = with_rounds(load, ledger_view(&load->once, span, arena), effort, arena);
    effort_spend(effort, view.count);
    return view;
}

static __int128 least_common_multiple(int64_t a, int64_t b)
{
    int64_t divisor = a;
    for (int64_t rest = b, next; rest != 0; rest = next) {
        next = divisor % rest;
        divisor = rest;
    }
    assert(divisor > 0);
    return (__int128)(a / divisor) * b;
}

int64_t load_common_period(const struct load *load, int64_t period, struct effort *effort)
{
    RANKING_EACH (struct round, round, &load->rounds, rank) {
        __int128 multiple = least_common_multiple(period, period_of(round));
        if (multiple > TIME_MAX) {
            effort_spend(effort, multiple);
            break;
        }
        period = (int64_t)multiple;
    }
    return period;
}

/* The one-offs are folded first, so that one far ahead does not mean unrolling all that recurs until then. */
struct curve load_worst(struct load *load, struct span span, int64_t period, struct effort *effort, struct arena *arena)
{
    int64_t common = load_common_period(load, period, effort);
    struct span rest = {span.start, MAX(ledger_end(&load->once), span.end)};
    struct curve once = ledger_view(&load->once, rest, arena);
    effort_spend(effort, once.count);
    struct curve all = with_rounds(load, curve_fold(once, rest, common, arena), effort, arena);
    return curve_view(curve_fold(all, curve_extent(all), period, arena), span, arena);
}

struct resource load_peak(struct load *load)
{
    struct arena arena = {0};
    struct effort effort = {0};
    struct span all = {-TIME_MAX, TIME_MAX};
    struct curve once = ledger_view(&load->once, all, &arena);
    struct resource peak = curve_peak(once);
    if (!ranking_is_empty(&load->rounds)) {
        RANKING_EACH (struct round, round, &load->rounds, rank)
            peak = resource_add(peak, curve_peak(cycle_of_round(round, &arena).curve));
        struct curve folded = curve_fold(once, all, load_common_period(load, 1, &effort), &arena);
        struct resource exact = curve_peak(with_rounds(load, folded, &effort, &arena));
        peak = effort_is_out(&effort) ? peak : exact;
    }
    arena_free(&arena);
    return peak;
}
