/* Starts to load what is about to be used. Nothing here has any other effect. */
#include "scheduler/capacity/internal.h"

#include "scheduler/preload.h"

enum { ASKERS_PRELOADED = 32, LEAF_PRELOADS = 3 };

static void preload_queue(const struct queue *queue)
{
    PRELOAD_BEFORE(queue, shares[PARTITION_DEFAULT + 1]);
}

static void preload_share(const struct queue_share *share)
{
    PRELOAD_BEFORE(share, orders[PASS_GUEST].awake);
}

/* It takes each share to lie within its user, as those of the default partition do. */
static void preload_lines(const struct queue_share *leaf)
{
    if (leaf->askers.length <= ASKERS_PRELOADED)
        ROSTER_EACH (const struct user_share, share, &leaf->askers, among_askers)
            preload((const char *)share - offsetof(struct user, share), offsetof(struct user, share.asking.next_moved));
}

static void preload_demands(const struct queue_share *leaf)
{
    if (leaf->askers.length <= ASKERS_PRELOADED)
        ROSTER_EACH (const struct user_share, share, &leaf->askers, among_askers) {
            preload_line(&share->used);
            preload_line(&share->pending);
            if (leaf->usage.reservations > 0)
                PRELOAD(&share->reserved);
        }
}

void allocation_preload_release(const struct allocation *allocation, int step)
{
    const struct tenant *tenant = allocation->tenant;
    if (tenant == NULL)
        return;
    if (step == 0) {
        PRELOAD_BEFORE(tenant, share.pending);
        preload_line(allocation->of_tenant.place);
        preload_line(allocation->on_machine.place);
    } else if (step == 1) {
        PRELOAD_BEFORE(tenant->user, share.reserved);
        preload_queue(tenant->queue);
    } else if (step == 2) {
        preload_share(tenant->queue->shares[PARTITION_DEFAULT]);
        preload_line(&tenant->queue->config->order);
    } else {
        rank_preload_neighbours(&tenant->queue->shares[PARTITION_DEFAULT]->orders[PASS_OWN].rank);
    }
}

void tenant_preload_asks(const struct tenant *tenant, int step)
{
    if (step == 0) {
        PRELOAD_BEFORE(tenant, reserved);
    } else if (step == 1) {
        PRELOAD_BEFORE(tenant->user, share.among_askers);
        preload_queue(tenant->queue);
        if (!ranking_is_empty(&tenant->asks))
            PRELOAD(RANKED(ranking_first(&tenant->asks), const struct ask, rank));
    } else if (step == 2) {
        preload_share(tenant->queue->shares[PARTITION_DEFAULT]);
        PRELOAD_BEFORE(tenant->queue->config, plan);
    }
}

void queue_preload_demand(const struct queue *queue, int step)
{
    if (step == 0) {
        preload_queue(queue);
    } else if (step == 1) {
        PRELOAD_BEFORE(queue->shares[PARTITION_DEFAULT], user_limits[PASS_GUEST]);
        PRELOAD_BEFORE(queue->config, plan);
    } else if (step == 2) {
        roster_preload(&queue->shares[PARTITION_DEFAULT]->askers);
        preload_line(queue->config->path);
        preload_line(&queue->config->shares->am_fraction);
    } else {
        preload_demands(queue->shares[PARTITION_DEFAULT]);
    }
}

void user_preload_name(const struct user *user)
{
    preload_line(&user->account);
}

static const struct queue_share *share_at(const struct rank *rank)
{
    return RANKED(rank, const struct queue_share, orders[PASS_OWN].rank);
}

/* It counts the levels, since asking a queue whether it is a leaf would wait for it. */
static void preload_first_leaf(const struct queue_share *share, int step)
{
    for (int height = share->queue->height; height > 0 && share != NULL; height--)
        share = share_at(ranking_first(&share->orders[PASS_OWN].awake));
    if (share == NULL)
        return;
    if (step == 0) {
        preload_share(share);
    } else if (step == 1) {
        preload_queue(share->queue);
        roster_preload(&share->askers);
        rank_preload_neighbours(&share->orders[PASS_OWN].rank);
    } else {
        preload_line(&share->queue->config->order);
        preload_lines(share);
    }
}

/* Root's children tend to take turns, so the nearer one is to the front, the later the step that it gets. */
void preload_next_leaves(const struct queue_share *root)
{
    const struct rank *rank = ranking_first(&root->orders[PASS_OWN].awake);
    for (int step = LEAF_PRELOADS; step-- > 0 && rank != NULL && (rank = rank_next(rank)) != NULL;)
        preload_first_leaf(share_at(rank), step);
}

/* It takes the share to lie within its tenant, as that of the default partition does. */
void preload_turn(const struct tenant_share *share)
{
    preload((const char *)share - offsetof(struct tenant, share), offsetof(struct tenant, reserved));
    const struct tenant *tenant = share->tenant;
    PRELOAD(RANKED(ranking_first(&tenant->open_asks), const struct ask, open_rank));
    roster_preload_end(&tenant->allocations);
    preload(tenant->owner, 2 * CACHE_LINE); /* The caller turns to it after a grant. */
}
