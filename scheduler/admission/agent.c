/* Takes a request's stages in turn, with no going back, and gives each its window. */
#include "scheduler/admission/agent.h"

#include "records/order.h"
#include "scheduler/admission/staging.h"
#include "scheduler/array.h"
#include "scheduler/plans/wording.h"

#include <sys/param.h>

struct progress {
    struct agent agent;
    const struct request *request;
    const struct outlook *outlook;
    struct effort *effort;
    struct arena *arena;
    struct placement *placed;
};

/* Hadoop divides the largest shares, or two floats. Either can come out too high, and get the request refused. */
int64_t gangs_within(const struct plan_terms *terms, const struct stage *stage, struct resource room)
{
    const struct calculator *calculator = &terms->config->calculator;
    int64_t gangs = stage->containers / stage->concurrency;
    for (int type = 0; type < (calculator->dominant ? calculator->types : 1); type++)
        if (stage->gang.of[type] > 0)
            gangs = MIN(gangs, room.of[type] / stage->gang.of[type]);
    return MAX(gangs, 0);
}

void staging_add(struct staging *staging, int64_t start, int64_t gangs)
{
    struct interval piece = {{start, start + staging->stage->length_ms},
                             resource_add_times(RESOURCE_NONE, staging->stage->gang, gangs)};
    ARENA_APPEND(staging->arena, staging->pieces, staging->piece_count, piece);
    effort_spend(staging->effort, EFFORT_OF_PIECE);
}

/* Windows */

static bool is_ordered(const struct request *request)
{
    return request->interpreter == INTERPRETER(ORDER) || request->interpreter == INTERPRETER(ORDER_NO_GAP);
}

static double weight_of(const struct stage *stage)
{
    return (double)stage->duration_ms * (double)stage->size.of[RESOURCE_MEMORY] * stage->containers;
}

/* The aligned agent leaves time for the stages to come, and shares what is over by their demand for memory. */
static struct span share_of_window(const struct progress *progress, const struct stage *stage, struct span window)
{
    const struct request *request = progress->request;
    bool early = progress->agent.early;
    double weights = 0;
    int64_t spare = span_length(window), step = time_bounded(request->plan->terms.rules.step_ms);
    for (const struct stage *other = request->stages + (early ? request->stage_count - 1 : 0);;
         other += early ? -1 : 1) {
        weights += weight_of(other);
        spare -= other->length_ms;
        if (other == stage)
            break;
    }
    double share = (double)spare * (weight_of(stage) / weights);
    int64_t edge = time_bounded(truncated(early ? (double)(window.start + stage->length_ms) + share
                                                : (double)(window.end - stage->length_ms) - share));
    return early ? (struct span){window.start, MIN(time_round_down(edge, step), window.end)}
                 : (struct span){MAX(time_round_up(edge, step), window.start), window.end};
}

static struct span window_for(const struct progress *progress, const struct stage *stage)
{
    struct span window = progress->request->window;
    struct curve placed = progress->placed->curve;
    if (!is_ordered(progress->request))
        return window;
    if (placed.count > 0 && progress->agent.early)
        window.start = curve_extent(placed).end;
    else if (placed.count > 0)
        window.end = curve_extent(placed).start;
    return progress->agent.greedy ? window : share_of_window(progress, stage, window);
}

/* One stage */

static struct curve with_placed(const struct staging *staging, struct curve view, const struct curve_rule *rule,
                                struct curve placed)
{
    view =
        curve_merge(view, curve_view(placed, staging->window, staging->arena), rule, staging->window, staging->arena);
    effort_spend(staging->effort, view.count);
    return view;
}

static bool find_room(const struct progress *progress, struct staging *staging)
{
    if (span_length(staging->window) < staging->stage->length_ms)
        return false;
    staging->room = with_placed(staging, progress->outlook->room, &CURVE_SUBTRACT, progress->placed->curve);
    if (progress->agent.greedy)
        return place_greedily(staging);
    staging->load = with_placed(staging, progress->outlook->load, &CURVE_ADD, progress->placed->curve);
    return place_aligned(staging);
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct interval *)a)->span.start, ((const struct interval *)b)->span.start);
}

/* As in Hadoop, the pieces must lie end to end: an overlap fails too. Returns how far the first misfit is out. */
static int64_t find_gap(const struct progress *progress, struct staging *staging)
{
    const struct interval *pieces = staging->pieces;
    struct curve placed = progress->placed->curve;
    ARRAY_SORT(staging->pieces, staging->piece_count, by_start);
    int64_t gap = placed.count == 0       ? 0
                  : progress->agent.early ? pieces[0].span.start - curve_extent(placed).end
                                          : curve_extent(placed).start - pieces[staging->piece_count - 1].span.end;
    for (size_t i = 1; i < staging->piece_count && gap == 0; i++) {
        gap = pieces[i].span.start - pieces[i - 1].span.end;
        gap += gap < 0 ? staging->stage->length_ms : 0;
    }
    return gap;
}

static bool keep(struct progress *progress, struct staging *staging)
{
    struct placement *placed = progress->placed;
    int64_t gap = progress->request->interpreter == INTERPRETER(ORDER_NO_GAP) ? find_gap(progress, staging) : 0;
    if (gap > 0) {
        placed->retry_ms =
            gap + (placed->curve.count > 0 ? curve_extent(placed->curve) : staging->pieces[0].span).start;
        return false;
    }
    for (size_t i = 0; i + 1 < placed->curve.count; i++)
        ARENA_APPEND(staging->arena, staging->pieces, staging->piece_count, curve_run(placed->curve, i));
    placed->curve = curve_of(staging->pieces, staging->piece_count, progress->arena);
    return effort_spend(progress->effort, (__int128)placed->curve.count * EFFORT_OF_NEW_RUN);
}

static bool place_stage(struct progress *progress, const struct stage *stage)
{
    struct arena arena = {0};
    struct staging staging = {
        .terms = &progress->request->plan->terms,
        .stage = stage,
        .early = progress->agent.early,
        .window = window_for(progress, stage),
        .effort = progress->effort,
        .arena = &arena,
    };
    bool is_placed = find_room(progress, &staging) && keep(progress, &staging);
    arena_free(&arena);
    return is_placed;
}

/* Blames the first of the moments at which the fewest of its gangs fit. */
static bool explain(const struct progress *progress, const struct stage *stage, struct refusal *refusal)
{
    const struct request *request = progress->request;
    const struct plan_terms *terms = &request->plan->terms;
    struct curve room = progress->outlook->room;
    if (effort_is_out(progress->effort))
        return refuse_for_effort(refusal);
    refuse(refusal, REFUSED_NO_FIT, "stage %zu, %d x (%s) for %s, %s between %s and %s", stage_number(request, stage),
           stage->containers, AMOUNT_SHOWN(terms->config, stage->size), DURATION_SHOWN(stage->length_ms),
           progress->placed->retry_ms > 0 ? "leaves a gap" : "does not fit", TIME_SHOWN(request->window.start),
           TIME_SHOWN(request->window.end));
    if (span_length(request->window) < stage->length_ms)
        return false;
    const struct point *tightest = room.points;
    for (const struct point *point = room.points; !point->undefined; point++)
        if (gangs_within(terms, stage, point->level) < gangs_within(terms, stage, tightest->level))
            tightest = point;
    struct resource wanted = resource_scale(stage->size, stage->containers);
    return outlook_blame(progress->outlook, tightest->time, wanted, refusal);
}

bool agent_place(struct agent agent, const struct request *request, const struct outlook *outlook,
                 struct effort *effort, struct arena *arena, struct placement *out, struct refusal *refusal)
{
    struct progress progress = {agent, request, outlook, effort, arena, out};
    bool needs_all = request->interpreter != INTERPRETER(ANY);
    *out = (struct placement){0};
    for (size_t i = 0; i < request->stage_count; i++) {
        const struct stage *stage = &request->stages[agent.early ? i : request->stage_count - 1 - i];
        if (!stage_check(request, stage, refusal))
            return false;
        bool is_placed = place_stage(&progress, stage), is_last = i + 1 == request->stage_count;
        if (is_placed && !needs_all)
            break;
        if (!is_placed && (needs_all || is_last || effort_is_out(effort)))
            return explain(&progress, stage, refusal);
    }
    return true;
}
