/* Keeps the queues that cannot use any machine out of the search, until something changes within them.
 *
 * Such a queue has only attempts that wait to be activated, or users who are over their limits. Visiting it would still
 * have one effect: its leaves would remember what their parents could spare, which shows in headroom and AM limits. So
 * a parent notes each pass that goes by its sleeping children, and a child that wakes replays the latest. That equals
 * replaying them all as long as each had room for every level below; the other passes wake the queues in their way. */
#include "scheduler/capacity/internal.h"

/* A pass that went by the children in front of `end`. Newer ones hide the older, so the ends fall along the list. */
struct passage {
    struct rank_key end;
    struct resource spare;
    int64_t serial;
};

bool sleep_has_room(const struct queue *parent, struct resource spare)
{
    const struct calculator *calculator = parent->capacity->calculator;
    return calculator_fits(calculator, resource_add_times(RESOURCE_NONE, calculator->step, parent->height), spare);
}

static void add_passage(struct service_order *order, struct passage passage)
{
    while (order->passage_count > 0 &&
           rank_key_compare(order->passages[order->passage_count - 1].end, passage.end) <= 0)
        order->passage_count--;
    if (order->passage_count == order->passage_room)
        order->passages =
            must(reallocarray(order->passages, order->passage_room = 2 * order->passage_room + 1, sizeof passage));
    order->passages[order->passage_count++] = passage;
}

static const struct passage *latest_passage(const struct service_order *order, struct rank_key child)
{
    size_t low = 0, high = order->passage_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (rank_key_compare(order->passages[middle].end, child) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low == 0 ? NULL : &order->passages[low - 1];
}

static void replay(struct queue_share *share, enum pass pass, const struct passage *passage)
{
    struct resource spared = limit_of_child(share, passage->spare);
    if (!queue_is_leaf(share->queue))
        add_passage(&share->orders[pass], (struct passage){SERVICE_END, limit_spare(share, spared), passage->serial});
    else if (passage->serial > share->queue->limit_serial && search_would_enter(share, pass, spared))
        limit_remember(share->queue, spared, passage->serial);
}

static void wake_share(struct queue_share *share, enum pass pass)
{
    struct service_order *siblings = &share_parent(share)->orders[pass];
    struct rank *rank = &share->orders[pass].rank;
    const struct passage *passage = latest_passage(siblings, rank->key);
    if (passage != NULL && passage->serial > share->orders[pass].asleep_since)
        replay(share, pass, passage);
    ranking_put(&siblings->awake, rank, rank->key);
    share->queue->sleeping_shares--;
}

void queue_wake(struct queue *queue)
{
    if (queue->parent == NULL)
        return;
    queue_wake(queue->parent);
    for (int i = 0; queue->sleeping_shares > 0; i++)
        for (enum pass pass = 0; pass < PASSES; pass++)
            if (queue->shares[i]->orders[pass].rank.ranking == &queue->parent->shares[i]->orders[pass].asleep)
                wake_share(queue->shares[i], pass);
}

void sleep_wake_from(struct queue_share *parent, enum pass pass, struct rank_key start)
{
    for (struct rank *rank; (rank = ranking_from(&parent->orders[pass].asleep, start)) != NULL;)
        wake_share(RANKED(rank, struct queue_share, orders[pass].rank), pass);
}

void sleep_note_passage(struct queue_share *parent, enum pass pass, struct resource spare, struct rank_key end)
{
    struct service_order *order = &parent->orders[pass];
    if (ranking_is_empty(&order->asleep))
        return;
    add_passage(order, (struct passage){end, spare, parent->queue->capacity->serial});
    if (order->passage_count > 2 * parent->queue->child_count) {
        sleep_wake_from(parent, pass, SERVICE_START);
        order->passage_count = 0;
    }
}

void sleep_begin(struct queue_share *share, enum pass pass)
{
    struct service_order *order = &share->orders[pass];
    ranking_put(&share_parent(share)->orders[pass].asleep, &order->rank, order->rank.key);
    order->asleep_since = share->queue->capacity->serial;
    share->queue->sleeping_shares++;
}
