#include "scheduler/plans/plans.h"

#include "base/text.h"
#include "records/order.h"
#include "scheduler/array.h"

#include <search.h>

static int by_name(const void *a, const void *b)
{
    return text_order(((const struct plan *)a)->name.exact, ((const struct plan *)b)->name.exact);
}

struct plan *plans_find(const struct plans *plans, bytes name)
{
    struct plan **found = tfind(&(struct plan){.name.exact = name}, &plans->by_name, by_name);
    return found == NULL ? NULL : *found;
}

struct plan *plans_open(struct plans *plans, bytes name)
{
    struct plan *plan = plans_find(plans, name);
    if (plan != NULL)
        return plan;
    plan = plan_create(name);
    must(tsearch(plan, &plans->by_name, by_name));
    ARRAY_APPEND(plans->list, plans->count, plan);
    plans->sorted = false;
    return plan;
}

struct reservation *plans_find_reservation(const struct plans *plans, const struct record_id *id)
{
    struct reservation *found = NULL;
    for (size_t i = 0; i < plans->count && found == NULL; i++)
        found = plan_find(plans->list[i], id);
    return found;
}

size_t plans_count_reservations(const struct plans *plans)
{
    size_t count = 0;
    for (size_t i = 0; i < plans->count; i++)
        count += plans->list[i]->count;
    return count;
}

enum bobbin_code plans_recover(struct plans *plans, const struct config *config, const struct record_id *id,
                               bytes value, struct arena *scratch, struct bobbin_error *error)
{
    const struct plan *plan = plans_find(plans, id->plan);
    struct reservation *reservation;
    if (id->plan.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "it has no plan");
    if (plan != NULL && plan_find(plan, id) != NULL)
        return error_set(error, BOBBIN_MALFORMED, "plan \"%s\" holds it already", TEXT_SHOWN(id->plan));
    if (reservation_read(config, id, value, scratch, &reservation, error) != BOBBIN_OK)
        return error_code(error);
    plan_put(plans_open(plans, id->plan), reservation);
    return BOBBIN_OK;
}

static void forget_in(const struct plan *plan, const struct record_id *id)
{
    struct reservation *reservation = plan == NULL ? NULL : plan_find(plan, id);
    if (reservation != NULL)
        plan_remove(reservation);
}

void plans_forget(struct plans *plans, const struct record_id *id)
{
    if (id->plan.len > 0)
        forget_in(plans_find(plans, id->plan), id);
    for (size_t i = 0; id->plan.len == 0 && i < plans->count; i++)
        forget_in(plans->list[i], id);
}

static int by_name_in_list(const void *a, const void *b)
{
    return by_name(*(struct plan *const *)a, *(struct plan *const *)b);
}

struct plan *plans_at(struct plans *plans, size_t index)
{
    if (!plans->sorted)
        ARRAY_SORT(plans->list, plans->count, by_name_in_list);
    plans->sorted = true;
    return plans->list[index];
}

static void destroy_plan(void *plan)
{
    plan_destroy(plan);
}

void plans_free(struct plans *plans)
{
    tdestroy(plans->by_name, destroy_plan);
    free(plans->list);
}
