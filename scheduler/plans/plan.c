#include "scheduler/plans/plan.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>

struct holder {
    struct load load;
    int64_t reservations;
    UT_hash_handle hh;
    uint8_t name[];
};

struct plan *plan_create(bytes name)
{
    struct plan *plan = must(calloc(1, sizeof *plan));
    plan->name = name_copy(name);
    plan->time = INT64_MIN;
    return plan;
}

static void drop_holder(struct plan *plan, struct holder *holder)
{
    HASH_DEL(plan->holders, holder);
    load_free(&holder->load);
    free(holder);
}

static void discard(struct reservation *reservation)
{
    rank_remove(&reservation->by_id);
    rank_remove(&reservation->by_acceptance);
    rank_remove(&reservation->among_open);
    rank_remove(&reservation->on_agenda);
    reservation->plan->count--;
    free(reservation);
}

void plan_destroy(struct plan *plan)
{
    for (struct rank *rank; (rank = ranking_first(&plan->by_id)) != NULL;)
        discard(RANKED(rank, struct reservation, by_id));
    while (plan->holders != NULL)
        drop_holder(plan, plan->holders);
    load_free(&plan->load);
    name_free(&plan->name);
    free(plan);
}

/* Loads */

static struct holder *find_holder(const struct plan *plan, bytes user)
{
    struct holder *holder;
    HASH_FIND(hh, plan->holders, user.len == 0 ? (const uint8_t *)"" : user.data, user.len, holder);
    return holder;
}

struct load *plan_load_of(const struct plan *plan, bytes user)
{
    struct holder *holder = find_holder(plan, user);
    return holder == NULL ? NULL : &holder->load;
}

void plan_count_load(struct plan *plan, const struct reservation *reservation, int sign)
{
    bytes user = reservation->user;
    struct holder *holder = find_holder(plan, user);
    if (holder == NULL) {
        holder = must(calloc(1, sizeof *holder + user.len));
        memcpy(holder->name, user.data, user.len);
        HASH_ADD(hh, plan->holders, name, user.len, holder);
    }
    load_count(&plan->load, reservation->curve, reservation->period, sign);
    load_count(&holder->load, reservation->curve, reservation->period, sign);
    holder->reservations += sign;
    if (holder->reservations == 0)
        drop_holder(plan, holder);
}

struct resource plan_peak(struct plan *plan)
{
    return load_peak(&plan->load);
}

/* Time */

static void review(struct plan *plan, struct reservation *reservation)
{
    const struct record_id *id = &reservation->id;
    if (reservation_is_open(reservation, plan->time))
        ranking_put(&plan->open, &reservation->among_open, reservation_order(reservation));
    else
        rank_remove(&reservation->among_open);
    int64_t next = reservation_next_change(reservation, plan->time);
    ranking_put(next == INT64_MAX ? &plan->ended : &plan->agenda, &reservation->on_agenda,
                RANK_KEY(next == INT64_MAX ? reservation->window.end : next, id->cluster_timestamp, id->number));
}

static int64_t first_time(const struct ranking *ranking)
{
    return ranking_is_empty(ranking) ? INT64_MAX : ranking_first(ranking)->key.part[0];
}

bool plan_advance(struct plan *plan, int64_t time)
{
    plan->time = MAX(plan->time, time_bounded(time));
    bool has_news = first_time(&plan->agenda) <= plan->time;
    while (first_time(&plan->agenda) <= plan->time)
        review(plan, RANKED(ranking_first(&plan->agenda), struct reservation, on_agenda));
    return has_news;
}

static int64_t first_stale_time(const struct plan *plan)
{
    const struct plan_config *rules = &plan->terms.rules;
    if (ranking_is_empty(&plan->ended))
        return INT64_MAX;
    return first_time(&plan->ended) + (rules->limits_users ? time_bounded(rules->window_ms) : 0);
}

int64_t plan_next_news(const struct plan *plan)
{
    return MIN(first_time(&plan->agenda), first_stale_time(plan));
}

struct reservation *plan_stale(const struct plan *plan)
{
    return first_stale_time(plan) > plan->time ? NULL
                                               : RANKED(ranking_first(&plan->ended), struct reservation, on_agenda);
}

/* Members */

static struct rank_key key_of(const struct record_id *id)
{
    return RANK_KEY(id->cluster_timestamp, id->number);
}

struct reservation *plan_find(const struct plan *plan, const struct record_id *id)
{
    return RANKED(ranking_find(&plan->by_id, key_of(id)), struct reservation, by_id);
}

void plan_remove(struct reservation *reservation)
{
    plan_count_load(reservation->plan, reservation, -1);
    discard(reservation);
}

void plan_put(struct plan *plan, struct reservation *reservation)
{
    struct reservation *old = plan_find(plan, &reservation->id);
    if (old != NULL)
        plan_remove(old);
    reservation->plan = plan;
    reservation->id.plan = plan->name.exact;
    ranking_put(&plan->by_id, &reservation->by_id, key_of(&reservation->id));
    ranking_put(&plan->by_acceptance, &reservation->by_acceptance, reservation_order(reservation));
    review(plan, reservation);
    plan_count_load(plan, reservation, 1);
    plan->count++;
}
