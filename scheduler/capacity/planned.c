/* The leaves under a queue that has a plan: one for each open reservation, and a default one that gets the rest. */
#include "scheduler/capacity/internal.h"

#include <math.h>
#include <stdio.h>

#define DEFAULT_KEY RANK_KEY(1)

static struct rank_key key_of(const struct record_id *reservation)
{
    return reservation == NULL ? DEFAULT_KEY : RANK_KEY(2, reservation->cluster_timestamp, reservation->number);
}

struct queue *planned_leaf(const struct queue *queue, const struct record_id *reservation)
{
    return RANKED(ranking_find(&queue->children, key_of(reservation)), struct queue, among_siblings);
}

/* Whoever holds a reservation may use all of it. */
static void inherit(struct queue *leaf)
{
    struct planned *planned = leaf->planned;
    struct queue_config *config = &planned->config;
    const struct queue_config *above = leaf->parent->config;
    *config = *above;
    config->parent = above;
    config->path = planned->path;
    config->name = planned->path + strlen(above->path) + 1;
    config->reservable = config->has_plan = false;
    if (planned->is_reservation && config->user_limit_factor != -1)
        config->user_limit_factor = fmaxf(config->user_limit_factor, 1);
}

static void configure_leaf(struct queue *leaf)
{
    enum app_order before = leaf->planned->config.order;
    inherit(leaf);
    queue_configure(leaf, &leaf->planned->config, before);
    for (int i = 0; i < leaf->capacity->config->partition_count; i++)
        leaf->shares[i]->seniority = leaf->planned->serial;
}

static struct queue *new_leaf(struct queue *queue, const struct record_id *reservation)
{
    const char *name = reservation == NULL ? queue->config->name : RECORD_ID_SHOWN(reservation);
    const char *ending = reservation == NULL ? PLANNED_DEFAULT_ENDING : "";
    size_t size = strlen(queue->config->path) + strlen(name) + strlen(ending) + sizeof ".";
    struct queue *leaf = POOL_ZEROED(&queue->capacity->pool, struct queue);
    struct planned *planned = leaf->planned = must(calloc(1, sizeof *planned + size));
    (void)snprintf(planned->path, size, "%s.%s%s", queue->config->path, name, ending);
    planned->is_reservation = reservation != NULL;
    if (reservation != NULL)
        planned->reservation = (struct record_id){.kind = BOBBIN_RESERVATION,
                                                  .cluster_timestamp = reservation->cluster_timestamp,
                                                  .number = reservation->number};
    planned->serial = ++queue->capacity->serial;
    leaf->capacity = queue->capacity;
    queue_attach(leaf, queue, key_of(reservation));
    configure_leaf(leaf);
    return leaf;
}

struct queue *planned_leaf_add(struct queue *queue, const struct record_id *reservation)
{
    struct queue *leaf = new_leaf(queue, reservation);
    limits_refresh_leaf(leaf);
    return leaf;
}

void planned_leaf_promise(struct queue *leaf, struct resource amount, bool capped)
{
    if (resource_equal(amount, leaf->promised) && capped == leaf->planned->capped)
        return;
    leaf->parent->promised = resource_add(leaf->parent->promised, resource_subtract(amount, leaf->promised));
    leaf->promised = amount;
    leaf->planned->capped = capped;
    leaf->parent->is_short |= queue_is_overbooked(leaf->parent);
    limits_refresh_leaf(leaf);
}

void planned_leaf_remove(struct queue *leaf)
{
    queue_wake(leaf);
    leaf->parent->promised = resource_subtract(leaf->parent->promised, leaf->promised);
    queue_detach(leaf);
    queue_free(leaf);
}

void planned_share_out(struct queue *queue)
{
    bool was_short = queue->is_short;
    queue->is_short = queue_is_overbooked(queue);
    if (!was_short && !queue->is_short)
        limits_refresh_leaf(planned_leaf(queue, NULL));
    else
        QUEUE_EACH_CHILD (leaf, queue)
            limits_refresh_leaf(leaf);
}

void planned_configure(struct queue *queue)
{
    QUEUE_EACH_CHILD (leaf, queue)
        configure_leaf(leaf);
    if (queue_is_leaf(queue))
        new_leaf(queue, NULL);
}

static void move_tenants(struct queue *from, struct queue *to)
{
    ROSTER_EACH (struct tenant, tenant, &from->tenants, in_queue)
        tenant_move(tenant, to);
}

void planned_take_in(struct queue *queue)
{
    move_tenants(queue, planned_leaf(queue, NULL));
}

void planned_dissolve(struct queue *queue)
{
    while (!queue_is_leaf(queue)) {
        struct queue *leaf = RANKED(ranking_first(&queue->children), struct queue, among_siblings);
        move_tenants(leaf, queue);
        planned_leaf_remove(leaf);
    }
}
