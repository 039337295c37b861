/* An attempt's way to being served: held by max-parallel-apps, then pending under the AM limits, then active. */
#include "scheduler/capacity/internal.h"

#include <math.h>

/* A tenth of a reservation, as is usual for a queue, would seldom let a second app start. */
float share_am_fraction(const struct queue_share *leaf)
{
    return fmaxf(share_config(leaf)->am_fraction, queue_is_reservation(leaf->queue) ? 0.5f : 0);
}

struct resource queue_am_limit(struct queue *leaf, int partition)
{
    queue_wake(leaf);
    const struct calculator *calculator = leaf->capacity->calculator;
    const struct queue_share *share = leaf->shares[partition];
    bool borrows =
        partition == PARTITION_DEFAULT && calculator_fits(calculator, share->guaranteed, leaf->current_limit);
    return calculator_scale_up(calculator, borrows ? leaf->current_limit : share->guaranteed, share_am_fraction(share));
}

struct resource queue_user_am_limit(struct queue *leaf, int partition, float weight)
{
    const struct queue_share *share = leaf->shares[partition];
    float users = fmaxf(1, (float)(leaf->demanding_users + leaf->waiting_users_seen));
    float part = fminf(1, fmaxf(leaf->config->minimum_user_percent / 100, 1 / users) * weight);
    float fraction = share_am_fraction(share), factor = leaf->config->user_limit_factor;
    struct resource limit = calculator_scale_up(leaf->capacity->calculator, share->guaranteed,
                                                factor == -1 ? fraction : fraction * part * factor);
    return cluster_lesser(leaf->capacity, limit, queue_am_limit(leaf, partition));
}

static struct waiting_line *waiting_line_of(struct tenant *tenant)
{
    struct user_share *user = user_share(tenant->user, tenant->master_partition);
    struct waiting_line *line = user->waiting;
    while (line != NULL && !resource_equal(line->master, tenant->master))
        line = line->next;
    if (line == NULL) {
        line = must(calloc(1, sizeof *line));
        line->master = tenant->master;
        LL_PREPEND(user->waiting, line);
    }
    return line;
}

void activation_doubt(struct queue_share *leaf)
{
    leaf->shortfall.master = leaf->smallest_am;
}

static void start_waiting(struct tenant *tenant)
{
    struct queue_share *leaf = tenant->queue->shares[tenant->master_partition];
    leaf->smallest_am =
        ranking_is_empty(&leaf->waiting) ? tenant->master : resource_least(leaf->smallest_am, tenant->master);
    activation_doubt(leaf);
    lineup_put(&leaf->waiting, &waiting_line_of(tenant)->line, &tenant->rank,
               RANK_KEY(!tenant->recovering, -(int64_t)tenant->priority, tenant->cluster_timestamp, tenant->number));
}

static void stop_waiting(struct tenant *tenant)
{
    struct user_share *user = user_share(tenant->user, tenant->master_partition);
    struct waiting_line *line = waiting_line_of(tenant);
    lineup_remove(&tenant->rank);
    if (line->line.turn == NULL) {
        LL_DELETE(user->waiting, line);
        free(line);
    }
}

static void charge_master(struct tenant *tenant, int sign)
{
    struct queue_share *leaf = tenant->queue->shares[tenant->master_partition];
    struct user_share *user = user_share(tenant->user, tenant->master_partition);
    leaf->am_used = resource_add_times(leaf->am_used, tenant->master, sign);
    user->am_used = resource_add_times(user->am_used, tenant->master, sign);
}

static void activate(struct tenant *tenant)
{
    stop_waiting(tenant);
    tenant->standing = STANDING_ACTIVE;
    user_count_attempts(tenant->user, -1, 1);
    charge_master(tenant, 1);
    order_put(tenant);
}

/* The first master is let in whatever its size, or a small queue could never run anything. */
static bool queue_takes(const struct queue_share *leaf, struct resource master, struct resource limit)
{
    const struct calculator *calculator = leaf->queue->capacity->calculator;
    return !calculator_any_positive(calculator, leaf->am_used) ||
           calculator_fits(calculator, resource_add(leaf->am_used, master), limit);
}

static bool user_may_have(const struct queue_share *leaf, struct resource masters, float weight)
{
    const struct calculator *calculator = leaf->queue->capacity->calculator;
    return !calculator_any_positive(calculator, leaf->am_used) ||
           calculator_fits(calculator, masters, queue_user_am_limit(leaf->queue, leaf->partition, weight));
}

/* Notes in `shortfall` what keeps it out. */
static bool master_fits(const struct queue_share *leaf, struct tenant *tenant, struct resource limit,
                        struct shortfall *shortfall)
{
    if (!queue_takes(leaf, tenant->master, limit)) {
        shortfall->master = resource_least(shortfall->master, tenant->master);
        return false;
    }
    struct resource masters = resource_add(user_share(tenant->user, leaf->partition)->am_used, tenant->master);
    if (user_may_have(leaf, masters, tenant->user->weight))
        return true;
    shortfall->masters_of_user = resource_least(shortfall->masters_of_user, masters);
    shortfall->weight = fmaxf(shortfall->weight, tenant->user->weight);
    return false;
}

/* The limits stay as they are meanwhile, so where one attempt does not fit, the rest of its line does not either. */
static void activate_in(struct queue_share *leaf)
{
    struct resource limit = queue_am_limit(leaf->queue, leaf->partition);
    struct shortfall *shortfall = &leaf->shortfall;
    if (!queue_takes(leaf, shortfall->master, limit) &&
        !user_may_have(leaf, shortfall->masters_of_user, shortfall->weight))
        return;
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++)
        shortfall->master.of[i] = shortfall->masters_of_user.of[i] = INT64_MAX / 2;
    shortfall->weight = 0;

    struct walk walk = {.lineup = &leaf->waiting};
    for (struct tenant *tenant; (tenant = RANKED(walk_turn(&walk), struct tenant, rank)) != NULL;) {
        if (!queue_takes(leaf, leaf->smallest_am, limit)) {
            activation_doubt(leaf);
            return;
        }
        if (master_fits(leaf, tenant, limit, shortfall))
            activate(tenant);
        else
            walk_pass_line(&walk);
    }
}

void activation_run(struct queue *leaf)
{
    for (int i = 0; leaf->pending_attempts > 0 && i < leaf->capacity->config->partition_count; i++)
        if (!ranking_is_empty(&leaf->shares[i]->waiting))
            activate_in(leaf->shares[i]);
}

static bool must_be_held(const struct tenant *tenant)
{
    const struct config *config = tenant->queue->capacity->config;
    for (const struct queue *queue = tenant->queue; queue != NULL; queue = queue->parent)
        if (queue->parallel_apps >= queue->config->max_parallel_apps)
            return true;
    const struct account *account = tenant->user->account;
    return account->parallel_apps >= config_user_max_parallel_apps(config, account->name);
}

static void count_parallel(struct tenant *tenant, int sign)
{
    for (struct queue *queue = tenant->queue; queue != NULL; queue = queue->parent)
        queue->parallel_apps += sign;
    tenant->user->account->parallel_apps += sign;
}

static void make_pending(struct tenant *tenant)
{
    const struct capacity *capacity = tenant->queue->capacity;
    queue_wake(tenant->queue);
    tenant->standing = STANDING_PENDING;
    count_parallel(tenant, 1);
    user_count_attempts(tenant->user, 1, 0);
    start_waiting(tenant);
    if (calculator_any_positive(capacity->calculator, capacity->total))
        activation_run(tenant->queue);
}

void activation_enter(struct tenant *tenant, bool may_be_held)
{
    tenant->queue->attempts++;
    if (may_be_held && must_be_held(tenant)) {
        tenant->standing = STANDING_HELD;
        lineup_put(&tenant->queue->capacity->held, &tenant->user->held, &tenant->rank, RANK_KEY(tenant->serial));
    } else {
        make_pending(tenant);
    }
}

void activation_leave(struct tenant *tenant)
{
    queue_wake(tenant->queue);
    if (tenant->standing == STANDING_HELD) {
        lineup_remove(&tenant->rank);
    } else if (tenant->standing == STANDING_PENDING) {
        stop_waiting(tenant);
        user_count_attempts(tenant->user, -1, 0);
    } else {
        order_remove(tenant);
        charge_master(tenant, -1);
        activation_doubt(tenant->queue->shares[tenant->master_partition]);
        user_count_attempts(tenant->user, 0, -1);
    }
    if (tenant->standing != STANDING_HELD)
        count_parallel(tenant, -1);
    tenant->standing = STANDING_NONE;
    tenant->queue->attempts--;
    activation_run(tenant->queue);
}

void activation_release_held(struct capacity *capacity)
{
    struct walk walk = {.lineup = &capacity->held};
    for (struct tenant *tenant; (tenant = RANKED(walk_turn(&walk), struct tenant, rank)) != NULL;) {
        if (must_be_held(tenant)) {
            walk_pass_line(&walk);
        } else {
            lineup_remove(&tenant->rank);
            make_pending(tenant);
        }
    }
}

void activation_rank(struct tenant *tenant)
{
    queue_wake(tenant->queue);
    if (tenant->standing == STANDING_PENDING) {
        start_waiting(tenant);
    } else if (tenant->standing == STANDING_ACTIVE) {
        order_remove(tenant);
        order_put(tenant);
    }
}
