/* The greedy way: as many gangs as fit at the start of the window, then on past whatever held them back. Working from
 * the deadline is the same with time mirrored. */
#include "scheduler/admission/staging.h"

#include <sys/param.h>

/* How many gangs fit from `start` until the next one's start, or have been placed from `start`. */
struct tally {
    int64_t start, gangs;
};

struct scan {
    int64_t length;
    const struct tally *run;                 /* The first that has not been passed. */
    const struct tally *placed, *placed_end; /* Those that have not ended, the earliest first. */
    int64_t held;                            /* Their sum. */
};

static struct tally *tally_room(const struct staging *staging)
{
    struct curve room = staging->room;
    struct tally *runs = arena_alloc(staging->arena, room.count * sizeof *runs);
    for (size_t i = 0; i + 1 < room.count; i++) {
        struct interval run = curve_run(room, staging->early ? i : room.count - 2 - i);
        runs[i] = (struct tally){staging->early ? run.span.start : -run.span.end,
                                 gangs_within(staging->terms, staging->stage, run.amount)};
    }
    runs[room.count - 1] = (struct tally){staging->early ? staging->window.end : -staging->window.start, 0};
    return runs;
}

static void scan_to(struct scan *scan, int64_t time)
{
    while (scan->run[1].start <= time)
        scan->run++;
    for (; scan->placed < scan->placed_end && scan->placed->start + scan->length <= time; scan->placed++)
        scan->held -= scan->placed->gangs;
}

/* How many of `wanted` fit from `start`. *beyond is where the last stretch ends that has room for no more. */
static int64_t find_bottleneck(struct scan scan, int64_t start, int64_t wanted, struct effort *effort, int64_t *beyond)
{
    for (int64_t time = start, end; time < start + scan.length && wanted > 0; time = end) {
        scan_to(&scan, time);
        end = MIN(scan.run[1].start, scan.placed < scan.placed_end ? scan.placed->start + scan.length : INT64_MAX);
        if (scan.run->gangs - scan.held <= wanted) {
            wanted = scan.run->gangs - scan.held;
            *beyond = end;
        }
        effort_spend(effort, 1);
    }
    return wanted;
}

bool place_greedily(struct staging *staging)
{
    const struct tally *runs = tally_room(staging);
    int64_t length = staging->stage->length_ms, start = runs[0].start, end = runs[staging->room.count - 1].start;
    int64_t left = staging->stage->containers / staging->stage->concurrency;
    struct tally *placed = arena_alloc(staging->arena, (size_t)MIN(left, INTERVALS_MAX + 1) * sizeof *placed);
    struct scan scan = {length, runs, placed, placed, 0};
    while (left > 0 && start + length <= end && !effort_is_out(staging->effort)) {
        int64_t beyond = start + length;
        scan_to(&scan, start);
        int64_t gangs = find_bottleneck(scan, start, left, staging->effort, &beyond);
        if (gangs > 0) {
            placed[staging->piece_count] = (struct tally){start, gangs};
            staging_add(staging, staging->early ? start : -start - length, gangs);
            scan.placed_end++;
            scan.held += gangs;
            left -= gangs;
        }
        start = gangs > 0 ? MIN(beyond, start + length) : beyond;
    }
    return left == 0;
}
