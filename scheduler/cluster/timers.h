/* What must happen once a time has passed. A zeroed timer is not set. */
#ifndef SCHEDULER_CLUSTER_TIMERS_H
#define SCHEDULER_CLUSTER_TIMERS_H

#include "scheduler/ranking.h"

struct cluster;
struct timer;
typedef void timer_action(struct cluster *cluster, struct timer *timer);

struct timer {
    struct rank rank; /* It may lie before `due_ms`, so that a heartbeat puts a timer off without moving it. */
    int64_t due_ms;
    timer_action *action;
};

/* The struct that holds a timer as `member`. A timer starts with its rank. */
#define TIMER_HOLDER(timer, type, member) RANKED(&(timer)->rank, type, member)

/* `span_ms` after `start_ms`, or the end of time. */
int64_t time_after(int64_t start_ms, int64_t span_ms);

void timer_set(struct cluster *cluster, struct timer *timer, int64_t due_ms, timer_action *action);
void timer_cancel(struct timer *timer);
/* Runs the action of the earliest timer that is past its time, if there is one. */
bool timers_run_next(struct cluster *cluster);

#endif
