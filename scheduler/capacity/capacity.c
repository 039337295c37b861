/* The tree of queues: made from a configuration, and changed by the next one. */
#include "scheduler/capacity/internal.h"

#include "records/order.h"

static struct queue_share *new_share(struct queue *queue, int partition)
{
    struct queue_share *share = POOL_ZEROED(&queue->capacity->pool, struct queue_share);
    share->queue = queue;
    share->partition = partition;
    return share;
}

void queue_free(struct queue *queue)
{
    for (int i = 0; i < CONFIG_PARTITIONS_MAX && queue->shares[i] != NULL; i++) {
        for (enum pass pass = 0; pass < PASSES; pass++)
            free(queue->shares[i]->orders[pass].passages);
        roster_free(&queue->shares[i]->askers);
        POOL_GIVE_BACK(&queue->capacity->pool, queue->shares[i]);
    }
    roster_free(&queue->tenants);
    free(queue->planned);
    POOL_GIVE_BACK(&queue->capacity->pool, queue);
}

void queue_attach(struct queue *queue, struct queue *parent, struct rank_key key)
{
    queue->parent = parent;
    ranking_put(&parent->children, &queue->among_siblings, key);
    parent->child_count++;
}

void queue_detach(struct queue *queue)
{
    rank_remove(&queue->among_siblings);
    queue->parent->child_count--;
}

/* In absolute mode these are worked out again whenever the cluster changes. */
static void configure_share(struct queue_share *share)
{
    const struct share_config *config = share_config(share);
    struct queue_share *parent = share_parent(share);
    share->accessible = config->accessible;
    share->absolute_capacity = config->capacity * (parent == NULL ? 1 : parent->absolute_capacity);
    share->absolute_maximum_capacity =
        config->maximum_capacity * (parent == NULL ? 1 : parent->absolute_maximum_capacity);
    share->children_minimum = RESOURCE_NONE;
    activation_doubt(share);
    if (parent != NULL)
        parent->children_minimum = resource_add(parent->children_minimum, config->minimum);
}

void queue_configure(struct queue *queue, const struct queue_config *config, enum app_order order_before)
{
    queue->config = config;
    for (int i = 0; i < queue->capacity->config->partition_count; i++) {
        if (queue->shares[i] == NULL)
            queue->shares[i] = new_share(queue, i);
        configure_share(queue->shares[i]);
    }
    queue->height = 0;
    for (struct queue *below = queue; below->parent != NULL && below->parent->height <= below->height;
         below = below->parent)
        below->parent->height = below->height + 1;
    order_reconfigure(queue, order_before);
    users_reweigh(queue);
}

static void adopt_queue(struct capacity *capacity, const struct queue_config *config)
{
    struct queue *queue = capacity->queues[config->index];
    if (queue == NULL)
        queue = capacity->queues[config->index] = POOL_ZEROED(&capacity->pool, struct queue);
    queue->capacity = capacity;
    if (config->parent != NULL)
        queue_attach(queue, capacity->queues[config->parent->index], RANK_KEY((int64_t)config->index));
    queue_configure(queue, config, queue->config == NULL ? config->order : queue->config->order);
    if (config->has_plan)
        planned_configure(queue);
}

/* The larger guarantee first, then the order of the file. */
static int compare_seniority(const void *left, const void *right)
{
    const struct queue_share *a = *(struct queue_share *const *)left, *b = *(struct queue_share *const *)right;
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++) {
        int order = ORDER(share_config(b)->minimum.of[i], share_config(a)->minimum.of[i]);
        if (order != 0)
            return order;
    }
    int order = ORDER(b->absolute_capacity, a->absolute_capacity);
    return order != 0 ? order : ORDER(a->queue->config->index, b->queue->config->index);
}

static void assign_seniority(struct capacity *capacity, int partition)
{
    size_t count = capacity->config->queue_count;
    struct queue_share **shares = must(calloc(count, sizeof *shares));
    for (size_t i = 0; i < count; i++)
        shares[i] = capacity->queues[i]->shares[partition];
    qsort(shares, count, sizeof *shares, compare_seniority);
    for (size_t i = 0; i < count; i++) {
        shares[i]->seniority = (int64_t)i;
        for (enum pass pass = 0; pass < PASSES; pass++)
            rank_remove(&shares[i]->orders[pass].rank);
    }
    free(shares);
}

/* Takes `queues` over. It holds those that stay, at their new indexes. */
static void adopt(struct capacity *capacity, const struct config *config, struct queue **queues)
{
    capacity->config = config;
    capacity->calculator = &config->calculator;
    capacity->queues = queues;
    for (size_t i = 0; i < config->queue_count; i++)
        adopt_queue(capacity, config->queues[i]);
    for (int i = 0; i < config->partition_count; i++)
        assign_seniority(capacity, i);
    limits_refresh(capacity);
    for (size_t i = 0; i < config->queue_count; i++)
        if (config->queues[i]->has_plan)
            planned_take_in(queues[i]);
    activation_release_held(capacity);
}

struct capacity *capacity_create(const struct config *config, bool as_hadoop)
{
    struct capacity *capacity = must(calloc(1, sizeof *capacity));
    capacity->as_hadoop = as_hadoop;
    adopt(capacity, config, must(calloc(config->queue_count, sizeof *capacity->queues)));
    return capacity;
}

void capacity_destroy(struct capacity *capacity)
{
    for (size_t i = 0; i < capacity->config->queue_count; i++)
        if (capacity->config->queues[i]->has_plan)
            planned_dissolve(capacity->queues[i]);
    for (size_t i = 0; i < capacity->config->queue_count; i++)
        queue_free(capacity->queues[i]);
    free(capacity->queues);
    free(capacity->granted);
    pool_free(&capacity->pool);
    free(capacity);
}

/* NULL if `config` lacks the queue. */
static const struct queue_config *successor_of(const struct queue *queue, const struct config *config)
{
    const struct queue_config *found;
    struct bobbin_error error;
    return config_find_queue(config, bytes_of_text(queue->config->path), &found, &error) == BOBBIN_OK ? found : NULL;
}

static enum bobbin_code check_successor(const struct queue *queue, const struct config *config,
                                        struct bobbin_error *error)
{
    const struct queue_config *successor = successor_of(queue, config);
    bool was_leaf = queue->config->child_count == 0;
    if (queue->apps == 0 || (successor != NULL && (successor->child_count == 0) == was_leaf))
        return BOBBIN_OK;
    /* Parents are checked first, so this one's stays. */
    const char *origin = (successor != NULL ? successor : successor_of(queue->parent, config))->origin;
    return error_set(error, BOBBIN_MALFORMED,
                     "%s: the queue %s still has %lld app(s), so it cannot %s. Let them finish, or move or kill them",
                     origin, queue->config->path, (long long)queue->apps,
                     successor == NULL ? "be removed"
                     : was_leaf        ? "become a parent"
                                       : "become a leaf");
}

/* Leaves each queue with no children, but for the planned leaves that are to stay. */
static void take_apart(struct capacity *capacity, const struct config *config)
{
    for (size_t i = 1; i < capacity->config->queue_count; i++) {
        struct queue *queue = capacity->queues[i];
        const struct queue_config *successor = successor_of(queue, config);
        if (queue->config->has_plan && (successor == NULL || !successor->has_plan))
            planned_dissolve(queue);
        queue_detach(queue);
    }
}

enum bobbin_code capacity_configure(struct capacity *capacity, const struct config *config, struct bobbin_error *error)
{
    size_t count = capacity->config->queue_count;
    for (size_t i = 0; i < count; i++)
        if (check_successor(capacity->queues[i], config, error) != BOBBIN_OK)
            return error_code(error);

    take_apart(capacity, config);
    struct queue **queues = must(calloc(config->queue_count, sizeof *queues));
    for (size_t i = 0; i < count; i++) {
        const struct queue_config *successor = successor_of(capacity->queues[i], config);
        if (successor == NULL)
            queue_free(capacity->queues[i]);
        else
            queues[successor->index] = capacity->queues[i];
    }
    free(capacity->queues);
    adopt(capacity, config, queues);
    return BOBBIN_OK;
}
