/* One timer serves all the plans. It is set for the next time at which one of them has news, or for the step after a
 * change in the cluster's size. */
#include "scheduler/cluster/follower.h"

#include "scheduler/cluster/changes.h"
#include "scheduler/cluster/expiry.h"
#include "scheduler/cluster/maximum.h"
#include "scheduler/plans/replan.h"
#include "scheduler/plans/wording.h"

static timer_action review_plans;

static void review_by(struct cluster *cluster, int64_t time)
{
    struct timer *timer = &cluster->follower.review;
    int64_t due_ms = time > cluster->now_ms ? time - 1 : cluster->now_ms;
    if (time != INT64_MAX && (!timer_is_set(timer) || due_ms < timer->due_ms))
        timer_set(cluster, timer, due_ms, review_plans);
}

static int64_t step_start(const struct cluster *cluster)
{
    return cluster->now_ms - cluster->now_ms % cluster->config->plan.step_ms;
}

static int64_t next_step(const struct cluster *cluster)
{
    return time_after(step_start(cluster), cluster->config->plan.step_ms);
}

static const struct queue_config *queue_named_by(const struct cluster *cluster, const struct plan *plan)
{
    const struct queue_config *queue;
    bool found = config_find_queue(cluster->config, plan->name.exact, &queue, &(struct bobbin_error){0}) == BOBBIN_OK;
    return found ? queue : NULL;
}

/* Brings the plan's terms up to date, and gives its queue. NULL means that the plan is not in force. */
static struct queue *look_up(const struct cluster *cluster, struct plan *plan)
{
    const struct queue_config *config = queue_named_by(cluster, plan);
    plan->terms = (struct plan_terms){.config = cluster->config, .rules = cluster->config->plan, .rounds_sizes = true};
    if (config != NULL && config->reservable)
        plan->terms.rules = config->plan;
    if (config == NULL || !config->has_plan || !bytes_equal(plan->name.exact, bytes_of_text(config->path)))
        return NULL;
    struct queue *queue = cluster->capacity->queues[config->index];
    plan->terms.capacity = queue->shares[PARTITION_DEFAULT]->guaranteed;
    plan->terms.maximum_allocation = maximum_allocation(cluster, config);
    return queue;
}

enum bobbin_code follower_find_plan(struct cluster *cluster, bytes queue, struct plan **out, struct bobbin_error *error)
{
    const struct queue_config *config;
    if (!cluster->config->reservations_enabled)
        return error_set(error, BOBBIN_MALFORMED,
                         "the reservation system is off; set yarn.resourcemanager.reservation-system.enable to true "
                         "in yarn-site.xml");
    if (config_find_queue(cluster->config, queue, &config, error) != BOBBIN_OK)
        return error_code(error);
    if (!config->has_plan)
        return error_set(error, BOBBIN_MALFORMED, "queue %s is not reservable; %s", config->path,
                         config->child_count > 0 ? "only a leaf can be"
                                                 : "set its key \"reservable\" to true in capacity-scheduler.xml");
    *out = plans_open(&cluster->plans, bytes_of_text(config->path));
    look_up(cluster, *out);
    return BOBBIN_OK;
}

/* One that was asked for from now on starts at the next step, and its apps need not wait for that to be let in. */
static bool takes_apps(const struct cluster *cluster, const struct reservation *reservation)
{
    int64_t soon = cluster->now_ms == step_start(cluster) ? cluster->now_ms : next_step(cluster);
    return reservation != NULL &&
           (reservation_is_open(reservation, cluster->now_ms) || reservation_is_open(reservation, soon));
}

static struct queue *keep_promise(const struct cluster *cluster, struct queue *queue,
                                  const struct reservation *reservation)
{
    struct queue *leaf = planned_leaf(queue, &reservation->id);
    if (leaf == NULL)
        leaf = planned_leaf_add(queue, &reservation->id);
    planned_leaf_promise(leaf, reservation_at(reservation, cluster->now_ms), reservation->contains_gangs);
    return leaf;
}

struct queue *follower_find_leaf(struct cluster *cluster, struct queue *queue, const struct record_id *id)
{
    const struct plan *plan = plans_find(&cluster->plans, bytes_of_text(queue->config->path));
    const struct reservation *reservation = plan == NULL ? NULL : plan_find(plan, id);
    if (!takes_apps(cluster, reservation))
        return NULL;
    struct queue *leaf = planned_leaf(queue, id);
    if (leaf == NULL) {
        leaf = keep_promise(cluster, queue, reservation);
        planned_share_out(queue);
    }
    return leaf;
}

static void match_leaves(struct cluster *cluster, const struct plan *plan, struct queue *queue)
{
    for (struct rank *rank = ranking_first(&queue->children); rank != NULL;) {
        struct queue *leaf = RANKED(rank, struct queue, among_siblings);
        rank = rank_next(rank);
        if (!queue_is_reservation(leaf))
            continue;
        const struct reservation *reservation = plan_find(plan, &leaf->planned->reservation);
        if (!takes_apps(cluster, reservation))
            leaf_expire(cluster, leaf, "has ended");
        else if (!reservation_is_open(reservation, cluster->now_ms))
            keep_promise(cluster, queue, reservation);
    }
    RANKING_EACH (struct reservation, reservation, &plan->open, among_open)
        keep_promise(cluster, queue, reservation);
    planned_share_out(queue);
}

static void catch_up(struct cluster *cluster, struct plan *plan, struct queue *queue)
{
    if (plan_advance(plan, cluster->now_ms) && queue != NULL)
        match_leaves(cluster, plan, queue);
}

static void store(struct cluster *cluster, struct plan *plan, struct reservation *reservation)
{
    plan_put(plan, reservation);
    changes_put_packed(&cluster->changes, reservation->id, reservation->record);
}

static void close_leaf(struct cluster *cluster, struct queue *queue, struct record_id id, const char *fate)
{
    struct queue *leaf = planned_leaf(queue, &id);
    if (leaf != NULL)
        leaf_expire(cluster, leaf, fate);
}

void follower_put(struct cluster *cluster, struct plan *plan, struct reservation *reservation)
{
    struct queue *queue = look_up(cluster, plan);
    catch_up(cluster, plan, queue);
    store(cluster, plan, reservation);
    if (takes_apps(cluster, reservation))
        keep_promise(cluster, queue, reservation);
    else
        close_leaf(cluster, queue, reservation->id, "was changed to another time");
    planned_share_out(queue);
    review_by(cluster, plan_next_news(plan));
}

static void unstore(struct cluster *cluster, struct reservation *reservation)
{
    changes_remove(&cluster->changes, reservation->id);
    plan_remove(reservation);
}

void follower_remove(struct cluster *cluster, struct reservation *reservation)
{
    struct queue *queue = look_up(cluster, reservation->plan);
    struct record_id id = reservation->id;
    unstore(cluster, reservation);
    if (queue == NULL)
        return;
    close_leaf(cluster, queue, id, "was deleted");
    planned_share_out(queue);
}

/* Until missing nodes have had the time to return, the leaves are only scaled down. */
static void give_up_excess(struct cluster *cluster, struct plan *plan, struct queue *queue)
{
    if (!queue->is_short || !cluster->follower.has_machines)
        return;
    if (cluster->now_ms < cluster->follower.patient_until_ms) {
        review_by(cluster, cluster->follower.patient_until_ms);
        return;
    }
    const char *fate = arena_printf(&cluster->scratch, "was given up when %s had shrunk to %s", queue->config->path,
                                    AMOUNT_SHOWN(cluster->config, plan->terms.capacity));
    struct reservation **victims;
    size_t count = replan(plan, step_start(cluster), &cluster->scratch, &victims);
    for (size_t i = 0; i < count; i++) {
        struct record_id id = victims[i]->id;
        unstore(cluster, victims[i]);
        changes_warn(&cluster->changes, fate);
        close_leaf(cluster, queue, id, fate);
    }
    planned_share_out(queue);
}

static void review(struct cluster *cluster, struct plan *plan)
{
    struct queue *queue = look_up(cluster, plan);
    catch_up(cluster, plan, queue);
    for (struct reservation *stale; (stale = plan_stale(plan)) != NULL;)
        unstore(cluster, stale);
    if (queue != NULL)
        give_up_excess(cluster, plan, queue);
    review_by(cluster, plan_next_news(plan));
}

static void review_plans(struct cluster *cluster, struct timer *timer)
{
    (void)timer;
    for (size_t i = 0; i < cluster->plans.count; i++)
        review(cluster, plans_at(&cluster->plans, i));
}

/* Hadoop before 3.3 names a plan by its queue's last name, and since then only finds one under the full path. Each
 * record is stored anew before the old one goes, so a crash leaves at worst two, of which the new one counts. */
static void rename_plan(struct cluster *cluster, struct plan *plan, bytes path)
{
    struct plan *renamed = plans_open(&cluster->plans, path);
    for (struct rank *rank = ranking_first(&plan->by_id); rank != NULL; arena_reset(&cluster->scratch)) {
        struct reservation *old = RANKED(rank, struct reservation, by_id), *copy;
        rank = rank_next(rank);
        if (plan_find(renamed, &old->id) == NULL &&
            reservation_read(cluster->config, &old->id, old->record, &cluster->scratch, &copy,
                             &(struct bobbin_error){0}) == BOBBIN_OK)
            store(cluster, renamed, copy);
        if (plan_find(renamed, &old->id) != NULL)
            unstore(cluster, old);
    }
}

void follower_adopt(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->config->queue_count; i++) {
        const struct queue_config *queue = cluster->config->queues[i];
        struct plan *plan = queue->has_plan ? plans_find(&cluster->plans, bytes_of_text(queue->name)) : NULL;
        if (plan != NULL && queue_named_by(cluster, plan) == queue)
            rename_plan(cluster, plan, bytes_of_text(queue->path));
    }
    for (size_t i = 0; i < cluster->plans.count; i++) {
        struct plan *plan = plans_at(&cluster->plans, i);
        struct queue *queue = look_up(cluster, plan);
        plan_advance(plan, cluster->now_ms);
        if (queue != NULL)
            match_leaves(cluster, plan, queue);
        review_by(cluster, cluster->now_ms);
    }
}

void follower_notice(struct cluster *cluster)
{
    struct follower *follower = &cluster->follower;
    const struct capacity *capacity = cluster->capacity;
    bool has_machines = capacity->machine_count > 0;
    if (has_machines == follower->has_machines &&
        resource_equal(follower->room, capacity->partition_totals[PARTITION_DEFAULT]))
        return;
    bool has_shrunk = !resource_within(follower->room, capacity->partition_totals[PARTITION_DEFAULT]);
    if (has_shrunk || !follower->has_machines)
        follower->patient_until_ms = time_after(cluster->now_ms, cluster->config->node_expiry_ms);
    follower->has_machines = has_machines;
    follower->room = capacity->partition_totals[PARTITION_DEFAULT];
    if (cluster->plans.count > 0)
        review_by(cluster, next_step(cluster));
}
