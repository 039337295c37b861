#include "scheduler/cluster/timers.h"

#include "scheduler/cluster/model.h"

/* It may lie before its timer's `due_ms`, so that a heartbeat puts a timer off without moving it. */
struct appointment {
    int64_t time_ms, serial;
    struct timer *timer; /* NULL once that is cancelled. */
};

int64_t time_after(int64_t start_ms, int64_t span_ms)
{
    int64_t sum;
    return __builtin_add_overflow(start_ms, span_ms, &sum) ? INT64_MAX : sum;
}

static bool is_before(struct appointment a, struct appointment b)
{
    return a.time_ms != b.time_ms ? a.time_ms < b.time_ms : a.serial < b.serial;
}

static void put(struct appointment *place, struct appointment appointment)
{
    *place = appointment;
    if (appointment.timer != NULL)
        appointment.timer->appointment = place;
}

/* Fills the gap, or the one above it where the appointment belongs. */
static void rise(struct appointment *heap, size_t gap, struct appointment appointment)
{
    for (; gap > 0 && is_before(appointment, heap[(gap - 1) / 2]); gap = (gap - 1) / 2)
        put(&heap[gap], heap[(gap - 1) / 2]);
    put(&heap[gap], appointment);
}

static void drop_earliest(struct timers *timers)
{
    size_t gap = 0, count = --timers->count;
    for (size_t child; (child = 2 * gap + 1) < count; gap = child) {
        child += child + 1 < count && is_before(timers->heap[child + 1], timers->heap[child]);
        put(&timers->heap[gap], timers->heap[child]);
    }
    if (count > 0)
        rise(timers->heap, gap, timers->heap[count]);
}

/* Drops the cancelled ones, and leaves room for three times the rest. */
static void make_room(struct timers *timers)
{
    struct timers roomy = {.room = 16};
    for (size_t i = 0; i < timers->count; i++)
        roomy.room += timers->heap[i].timer == NULL ? 0 : 3;
    roomy.heap = must(reallocarray(NULL, roomy.room, sizeof *roomy.heap));
    for (size_t i = 0; i < timers->count; i++)
        if (timers->heap[i].timer != NULL)
            rise(roomy.heap, roomy.count++, timers->heap[i]);
    timers_free(timers);
    *timers = roomy;
}

static void line_up(struct cluster *cluster, struct timer *timer)
{
    struct timers *timers = &cluster->timers;
    timer_cancel(timer);
    if (timers->count == timers->room)
        make_room(timers);
    rise(timers->heap, timers->count++, (struct appointment){timer->due_ms, ++cluster->serial, timer});
}

void timer_set(struct cluster *cluster, struct timer *timer, int64_t due_ms, timer_action *action)
{
    bool is_put_off = timer_is_set(timer) && (due_ms >= timer->due_ms || due_ms >= timer->appointment->time_ms);
    timer->due_ms = due_ms;
    timer->action = action;
    if (!is_put_off)
        line_up(cluster, timer);
}

void timer_cancel(struct timer *timer)
{
    if (timer_is_set(timer))
        timer->appointment->timer = NULL;
    timer->appointment = NULL;
}

bool timers_run_next(struct cluster *cluster)
{
    struct timers *timers = &cluster->timers;
    while (timers->count > 0 && timers->heap[0].time_ms < cluster->now_ms) {
        struct appointment earliest = timers->heap[0];
        if (earliest.timer != NULL)
            timer_cancel(earliest.timer);
        drop_earliest(timers);
        if (earliest.timer != NULL && earliest.time_ms == earliest.timer->due_ms) {
            earliest.timer->action(cluster, earliest.timer);
            return true;
        }
        if (earliest.timer != NULL)
            line_up(cluster, earliest.timer);
    }
    return false;
}

void timers_free(struct timers *timers)
{
    free(timers->heap);
}
