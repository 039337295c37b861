#include "scheduler/cluster/timers.h"

#include "scheduler/cluster/model.h"

int64_t time_after(int64_t start_ms, int64_t span_ms)
{
    int64_t sum;
    return __builtin_add_overflow(start_ms, span_ms, &sum) ? INT64_MAX : sum;
}

static void line_up(struct cluster *cluster, struct timer *timer)
{
    ranking_put(&cluster->timers, &timer->rank, RANK_KEY(timer->due_ms, ++cluster->serial));
}

void timer_set(struct cluster *cluster, struct timer *timer, int64_t due_ms, timer_action *action)
{
    timer->due_ms = due_ms;
    timer->action = action;
    if (timer->rank.ranking == NULL || due_ms < timer->rank.key.part[0])
        line_up(cluster, timer);
}

void timer_cancel(struct timer *timer)
{
    rank_remove(&timer->rank);
}

bool timers_run_next(struct cluster *cluster)
{
    for (;;) {
        struct timer *timer = RANKED(ranking_first(&cluster->timers), struct timer, rank);
        if (timer == NULL || timer->rank.key.part[0] >= cluster->now_ms)
            return false;
        if (timer->rank.key.part[0] == timer->due_ms) {
            timer_cancel(timer);
            timer->action(cluster, timer);
            return true;
        }
        line_up(cluster, timer);
    }
}
