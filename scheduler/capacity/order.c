/* The order in which a leaf serves its active attempts. Those with asks also stand in their users' lines. */
#include "scheduler/capacity/internal.h"

#include <math.h>

/* Weighing by size favours an app that asks for much over one that uses as much and asks for less. */
static double fair_size(const struct queue *leaf, int64_t use, int64_t demand)
{
    double used = (double)use;
    if (leaf->config->order != APP_ORDER_FAIR_BY_SIZE || used == 0)
        return used;
    return used / (log1p(used + fabs((double)demand)) / M_LN2);
}

double tenant_fair_use(const struct tenant *tenant)
{
    if (tenant->previous_unsorted == NULL)
        return fair_size(tenant->queue, tenant->sorted_use, tenant->sorted_demand);
    return fair_size(tenant->queue, tenant->used.of[RESOURCE_MEMORY], tenant->pending.of[RESOURCE_MEMORY]);
}

static struct rank_key service_key(const struct tenant *tenant)
{
    if (tenant->queue->config->order == APP_ORDER_FIFO)
        return RANK_KEY(-(int64_t)tenant->priority, tenant->cluster_timestamp, tenant->number);
    return RANK_KEY(key_of_real(fair_size(tenant->queue, tenant->sorted_use, tenant->sorted_demand)), tenant->serial);
}

static void stop_asking(struct tenant_share *share)
{
    struct user_share *user = share->asking_as;
    if (user == NULL)
        return;
    user->pending = resource_subtract(user->pending, share->pending);
    share->asking_as = NULL;
    lineup_remove(&share->rank);
    if (ranking_is_empty(&user->asking.members))
        seat_leave(&user->among_askers);
}

void order_update_asking(struct tenant_share *share)
{
    struct tenant *tenant = share->tenant;
    if (tenant->standing != STANDING_ACTIVE || share->pending_containers <= 0) {
        stop_asking(share);
        return;
    }
    struct queue_share *leaf = tenant->queue->shares[share->partition];
    struct user_share *user = user_share(tenant->user, share->partition);
    if (share->asking_as == NULL)
        user->pending = resource_add(user->pending, share->pending);
    if (ranking_is_empty(&user->asking.members))
        roster_add(&leaf->askers, &user->among_askers);
    share->asking_as = user;
    lineup_put(&leaf->asking, &user->asking, &share->rank, tenant->rank.key);
}

void order_put(struct tenant *tenant)
{
    ranking_put(&tenant->queue->active, &tenant->rank, service_key(tenant));
    for (struct tenant_share *share = &tenant->share; share != NULL; share = share->next)
        order_update_asking(share);
}

static void forget_change(struct tenant *tenant)
{
    if (tenant->previous_unsorted != NULL)
        DL_DELETE2(tenant->queue->unsorted, tenant, previous_unsorted, next_unsorted);
    tenant->previous_unsorted = NULL;
}

void order_remove(struct tenant *tenant)
{
    forget_change(tenant);
    rank_remove(&tenant->rank);
    for (struct tenant_share *share = &tenant->share; share != NULL; share = share->next)
        stop_asking(share);
}

static void take_stock(struct tenant *tenant)
{
    tenant->sorted_use = tenant->used.of[RESOURCE_MEMORY];
    tenant->sorted_demand = tenant->pending.of[RESOURCE_MEMORY];
}

void order_note_change(struct tenant *tenant)
{
    if (tenant->queue->config->order == APP_ORDER_FIFO || tenant->previous_unsorted != NULL)
        return;
    queue_wake(tenant->queue);
    if (tenant->standing == STANDING_ACTIVE)
        DL_APPEND2(tenant->queue->unsorted, tenant, previous_unsorted, next_unsorted);
    else
        take_stock(tenant);
}

void order_sort(struct queue *leaf)
{
    while (leaf->unsorted != NULL) {
        struct tenant *tenant = leaf->unsorted;
        forget_change(tenant);
        take_stock(tenant);
        order_put(tenant);
    }
}

/* As in Hadoop, a reload drops the changes that have not told yet. */
void order_reconfigure(struct queue *leaf, enum app_order before)
{
    while (leaf->unsorted != NULL)
        forget_change(leaf->unsorted);
    if (leaf->config->order == before)
        return;
    for (struct tenant *tenant; (tenant = RANKED(ranking_first(&leaf->active), struct tenant, rank)) != NULL;) {
        order_remove(tenant);
        DL_APPEND2(leaf->unsorted, tenant, previous_unsorted, next_unsorted);
    }
    for (struct tenant *tenant; (tenant = leaf->unsorted) != NULL; forget_change(tenant))
        order_put(tenant);
}
