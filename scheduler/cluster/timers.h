/* What must happen once a time has passed. A zeroed timer is not set. */
#ifndef SCHEDULER_CLUSTER_TIMERS_H
#define SCHEDULER_CLUSTER_TIMERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cluster;
struct timer;
typedef void timer_action(struct cluster *cluster, struct timer *timer);

struct timer {
    struct appointment *appointment; /* NULL unless it is set. */
    int64_t due_ms;
    timer_action *action;
};

/* A binary heap. Nearly every timer is cancelled, which here is one write, where a tree would be rebalanced. */
struct timers {
    struct appointment *heap;
    size_t count, room;
};

/* The struct that holds a timer as `member`. */
#define TIMER_HOLDER(timer, type, member) ((type *)((char *)(timer)-offsetof(type, member)))

/* `span_ms` after `start_ms`, or the end of time. */
int64_t time_after(int64_t start_ms, int64_t span_ms);

static inline bool timer_is_set(const struct timer *timer)
{
    return timer->appointment != NULL;
}

void timer_set(struct cluster *cluster, struct timer *timer, int64_t due_ms, timer_action *action);
void timer_cancel(struct timer *timer);
/* Runs the action of the earliest timer that is past its time, if there is one. */
bool timers_run_next(struct cluster *cluster);
void timers_free(struct timers *timers);

#endif
