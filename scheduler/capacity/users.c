/* The users of a leaf, and how much of it each may take. */
#include "scheduler/capacity/internal.h"

#include <math.h>

static struct account *join_account(struct capacity *capacity, bytes name)
{
    struct account *account;
    HASH_FIND(hh, capacity->accounts, name.data, name.len, account);
    if (account == NULL) {
        account = must(calloc(1, sizeof *account + name.len));
        account->name = bytes_of(memcpy(account + 1, name.data, name.len), name.len);
        HASH_ADD_KEYPTR(hh, capacity->accounts, account->name.data, name.len, account);
    }
    account->users++;
    return account;
}

/* An empty name may come without data. */
static bytes key_of_name(bytes name)
{
    return name.len == 0 ? bytes_of_text("") : name;
}

struct user *user_find(const struct queue *leaf, bytes name)
{
    struct user *user;
    HASH_FIND(hh, leaf->users, key_of_name(name).data, name.len, user);
    return user;
}

/* Whoever holds a reservation may use all of it. */
static float weight_in(const struct queue *leaf, bytes user)
{
    float weight = config_user_weight(leaf->capacity->config, leaf->config, user);
    return queue_is_reservation(leaf) ? fmaxf(weight, 1) : weight;
}

struct user *user_join(struct queue *leaf, bytes name)
{
    struct user *user = user_find(leaf, name);
    if (user == NULL) {
        user = POOL_ZEROED(&leaf->capacity->pool, struct user);
        user->queue = leaf;
        user->share = (struct user_share){.user = user, .partition = PARTITION_DEFAULT};
        user->account = join_account(leaf->capacity, key_of_name(name));
        user->weight = weight_in(leaf, name);
        HASH_ADD_KEYPTR(hh, leaf->users, user->account->name.data, name.len, user);
        leaf->users_sorted = false;
        leaf->total_weight += user->weight;
    }
    user->tenants++;
    return user;
}

void user_leave(struct user *user)
{
    if (--user->tenants > 0)
        return;
    HASH_DEL(user->queue->users, user);
    user->queue->total_weight -= user->weight;
    if (--user->account->users == 0) {
        HASH_DEL(user->queue->capacity->accounts, user->account);
        free(user->account);
    }
    struct user_share *share, *next;
    LL_FOREACH_SAFE (user->share.next, share, next)
        free(share);
    POOL_GIVE_BACK(&user->queue->capacity->pool, user);
}

struct user_share *user_share(struct user *user, int partition)
{
    struct user_share *share;
    LL_SEARCH_SCALAR(&user->share, share, partition, partition);
    if (share == NULL) {
        share = must(calloc(1, sizeof *share));
        share->user = user;
        share->partition = partition;
        LL_PREPEND(user->share.next, share);
    }
    return share;
}

static void set_weighed(struct user *user, bool weighed)
{
    int sign = weighed - user->weighed;
    user->weighed = weighed;
    user->queue->demanding_weight += sign * (double)user->weight;
    for (const struct user_share *share = &user->share; share != NULL; share = share->next) {
        struct queue_share *leaf = user->queue->shares[share->partition];
        leaf->demanding_use = resource_add_times(leaf->demanding_use, share->used, sign);
    }
}

/* As in Hadoop, asks made while the user has no active attempt do not count, even after one is activated. */
void user_set_demanding(struct tenant *tenant, bool demanding)
{
    struct user *user = tenant->user;
    if (demanding == tenant->demanding || (demanding && user->active_attempts == 0))
        return;
    queue_wake(user->queue);
    tenant->demanding = demanding;
    user->demanding_tenants += demanding ? 1 : -1;
    if (user->demanding_tenants != demanding)
        return;
    user->queue->demanding_users += demanding ? 1 : -1;
    user->queue->users_version++;
    set_weighed(user, demanding);
}

static float ratio_of(const struct queue *leaf, const struct user_share *share)
{
    return calculator_ratio(leaf->capacity->calculator, share->used,
                            leaf->capacity->partition_totals[share->partition]);
}

static int compare_names(const struct user *a, const struct user *b)
{
    return bytes_compare(a->account->name, b->account->name);
}

/* The sums are rounded at each step, so they are taken in an order that does not depend on the past. */
static void sum_ratios(struct queue *leaf)
{
    if (leaf->ratios_summed)
        return;
    if (!leaf->users_sorted)
        HASH_SORT(leaf->users, compare_names);
    leaf->users_sorted = leaf->ratios_summed = true;
    for (int i = 0; i < leaf->capacity->config->partition_count; i++)
        leaf->shares[i]->use_ratio = 0;
    for (struct user *user = leaf->users; user != NULL; user = user->hh.next) {
        for (struct user_share *share = &user->share; share != NULL; share = share->next) {
            share->use_ratio = ratio_of(leaf, share);
            leaf->shares[share->partition]->use_ratio += share->use_ratio;
        }
    }
}

void user_charge(struct user *user, int partition, struct resource size, int sign)
{
    struct queue_share *leaf = user->queue->shares[partition];
    struct user_share *share = user_share(user, partition);
    sum_ratios(user->queue);
    share->used = resource_add_times(share->used, size, sign);
    if (user->weighed)
        leaf->demanding_use = resource_add_times(leaf->demanding_use, size, sign);
    float ratio = ratio_of(user->queue, share);
    leaf->use_ratio += ratio - share->use_ratio;
    share->use_ratio = ratio;
    user->queue->users_version++;
}

void users_reweigh(struct queue *leaf)
{
    leaf->demanding_weight = leaf->total_weight = 0;
    for (struct user *user = leaf->users; user != NULL; user = user->hh.next) {
        user->weight = weight_in(leaf, user->account->name);
        leaf->demanding_weight += user->weighed ? user->weight : 0;
        leaf->total_weight += user->weight;
    }
}

static struct resource user_ceiling(const struct queue_share *leaf, enum pass pass, struct resource guaranteed)
{
    const struct capacity *capacity = leaf->queue->capacity;
    float factor = leaf->queue->config->user_limit_factor;
    if (pass == PASS_GUEST)
        return capacity->partition_totals[leaf->partition];
    if (factor == -1 || resource_is_none(leaf->guaranteed))
        return calculator_round_down(capacity->calculator, leaf->maximum);
    return resource_scale(guaranteed, factor);
}

enum sharers { ACTIVE_USERS, ALL_USERS };

/* An equal share among the users, but at least the minimum percentage of what the queue now has. */
static struct resource work_out_limit(const struct queue_share *leaf, enum pass pass, enum sharers sharers)
{
    const struct queue *queue = leaf->queue;
    const struct calculator *calculator = queue->capacity->calculator;
    struct resource total = queue->capacity->partition_totals[leaf->partition], step = calculator->step;
    struct resource guaranteed = calculator_greater(calculator, total, leaf->guaranteed, step);
    struct resource consumed = calculator_scale_up(calculator, total, leaf->use_ratio);
    struct resource current =
        calculator_compare(calculator, total, consumed, guaranteed) < 0 ? guaranteed : resource_add(consumed, step);

    struct resource equal = sharers == ALL_USERS ? calculator_split(calculator, current, (float)queue->total_weight)
                                                 : calculator_split(calculator, resource_add(leaf->demanding_use, step),
                                                                    (float)queue->demanding_weight);
    struct resource least =
        calculator_split_whole(calculator, resource_scale(current, queue->config->minimum_user_percent), 100);
    struct resource limit = calculator_greater(calculator, total, equal, least);
    return calculator_round_up(calculator,
                               calculator_lesser(calculator, total, limit, user_ceiling(leaf, pass, guaranteed)));
}

/* Hadoop counts the waiting users only here, so the moments of this call show in the AM limits. */
void user_limit_call_for(struct queue_share *leaf, enum pass pass)
{
    struct user_limit *known = &leaf->user_limits[pass];
    if (known->version == leaf->queue->users_version)
        return;
    known->version = leaf->queue->users_version;
    known->is_due = true;
    leaf->queue->waiting_users_seen = leaf->queue->waiting_users;
}

static void work_out_if_due(struct queue_share *leaf, enum pass pass)
{
    struct user_limit *known = &leaf->user_limits[pass];
    if (!known->is_due || known->version != leaf->queue->users_version)
        return;
    sum_ratios(leaf->queue);
    known->unweighted = work_out_limit(leaf, pass, ACTIVE_USERS);
    known->is_due = false;
}

struct resource user_limit(const struct user *user, int partition, enum pass pass)
{
    struct queue_share *leaf = user->queue->shares[partition];
    user_limit_call_for(leaf, pass);
    work_out_if_due(leaf, pass);
    return user_weigh_limit(user, leaf->user_limits[pass].unweighted);
}

/* Summing the ratios early does no harm: any charge would sum them first, to the same result. */
struct resource user_limit_peek(struct queue_share *leaf)
{
    const struct user_limit *known = &leaf->user_limits[PASS_OWN];
    if (known->version == leaf->queue->users_version && !known->is_due)
        return known->unweighted;
    sum_ratios(leaf->queue);
    return work_out_limit(leaf, PASS_OWN, ACTIVE_USERS);
}

struct resource user_limit_among_all(const struct user *user, int partition)
{
    sum_ratios(user->queue);
    struct resource unweighted = work_out_limit(user->queue->shares[partition], PASS_OWN, ALL_USERS);
    return user_weigh_limit(user, unweighted);
}

static bool is_waiting(const struct user *user)
{
    return user->pending_attempts > 0 && user->active_attempts == 0;
}

void user_count_attempts(struct user *user, int pending, int active)
{
    struct queue *leaf = user->queue;
    leaf->waiting_users -= is_waiting(user);
    user->pending_attempts += pending;
    user->active_attempts += active;
    leaf->waiting_users += is_waiting(user);
    leaf->pending_attempts += pending;
    leaf->active_attempts += active;
    if (user->pending_attempts + user->active_attempts > 0 || !user->weighed)
        return;
    /* Hadoop keeps the limits that it has, though they now count a user too many. */
    for (int i = 0; i < leaf->capacity->config->partition_count; i++)
        for (enum pass pass = 0; pass < PASSES; pass++)
            work_out_if_due(leaf->shares[i], pass);
    set_weighed(user, false);
}
