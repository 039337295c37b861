/* What a reservation holds, and when. */
#include "scheduler/plans/reservation.h"

#include "base/text.h"
#include "scheduler/plans/cycle.h"
#include "scheduler/plans/wording.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static struct cycle cycle_in(const struct reservation *reservation)
{
    return (struct cycle){reservation->period, reservation->curve};
}

/* The first of its windows that ends after `time`; if there is none, the last. */
static struct span window_after(const struct reservation *reservation, int64_t time)
{
    struct span window = reservation->window;
    if (reservation->period == 0 || time < window.end)
        return window;
    int64_t shift = time_round_down(time_bounded(time) - window.end, reservation->period) + reservation->period;
    return (struct span){window.start + shift, window.end + shift};
}

bool reservation_meets(const struct reservation *reservation, struct span span)
{
    struct span window = window_after(reservation, span.start);
    return MAX(window.start, span.start) < MIN(window.end, span.end);
}

bool reservation_is_open(const struct reservation *reservation, int64_t time)
{
    struct span window = window_after(reservation, time);
    return window.start <= time && time < window.end;
}

struct resource reservation_at(const struct reservation *reservation, int64_t time)
{
    if (!reservation_is_open(reservation, time))
        return RESOURCE_NONE;
    return reservation->period == 0 ? curve_at(reservation->curve, time) : cycle_at(cycle_in(reservation), time);
}

int64_t reservation_next_change(const struct reservation *reservation, int64_t time)
{
    struct span window = window_after(reservation, time);
    if (MAX(window.start, time) >= window.end)
        return INT64_MAX;
    if (time < window.start)
        return window.start;
    int64_t change = reservation->period == 0 ? curve_next_change(reservation->curve, time)
                                              : cycle_next_change(cycle_in(reservation), time);
    return MIN(change, window.end);
}

struct curve reservation_view(const struct reservation *reservation, struct span span, struct effort *effort,
                              struct arena *arena)
{
    return reservation->period == 0 ? curve_view(reservation->curve, span, arena)
                                    : cycle_view(cycle_in(reservation), span, effort, arena);
}

struct rank_key reservation_order(const struct reservation *reservation)
{
    return RANK_KEY(~reservation->accepted_ms, ~reservation->id.number, ~reservation->id.cluster_timestamp);
}

static void print_heading(FILE *out, const struct reservation *reservation)
{
    fprintf(out, "%s in %s, for %s\n", RECORD_ID_SHOWN(&reservation->id), TEXT_SHOWN(reservation->id.plan),
            TEXT_SHOWN(reservation->user));
    fprintf(out, "accepted %s%s\n", TIME_SHOWN(reservation->accepted_ms),
            reservation->contains_gangs ? ", with gangs" : "");
    fprintf(out, "from %s to %s", TIME_SHOWN(reservation->window.start), TIME_SHOWN(reservation->window.end));
    if (reservation->period > 0)
        fprintf(out, ", every %s", DURATION_SHOWN(reservation->period));
    fputc('\n', out);
}

char *reservation_text(const struct reservation *reservation, const struct config *config, struct arena *arena)
{
    char *text;
    size_t length;
    FILE *out = must(open_memstream(&text, &length));
    print_heading(out, reservation);
    struct curve held = span_length(reservation->window) > 0
                            ? reservation_view(reservation, reservation->window, &(struct effort){0}, arena)
                            : (struct curve){0};
    for (size_t i = 0; i + 1 < held.count; i++) {
        struct interval run = curve_run(held, i);
        if (!resource_is_none(run.amount))
            fprintf(out, "  %s to %s  %s\n", TIME_SHOWN(run.span.start), TIME_SHOWN(run.span.end),
                    AMOUNT_SHOWN(config, run.amount));
    }
    fclose(out);
    char *kept = arena_copy(arena, must(text), length + 1);
    free(text);
    return kept;
}
