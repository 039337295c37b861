/* The list of reservations. Hadoop writes this one in an older style: numbers are text, and a list of one is that one
 * by itself. */
#include "rpc/rest/rest.h"

#include "records/ids.h"
#include "rpc/rest/items.h"
#include "rpc/rest/reservation_query.h"
#include "rpc/rest/resource_info.h"

struct listing {
    struct walk walk;
    const Cluster__ReservationReport *current, *second; /* The second is read early, to know whether it is a list. */
    bool is_list, with_allocations;
    size_t next_allocation;
};

/* Returns the key for the item with this index, or for none, ends them. */
static const char *step_through(struct body *body, const char *key, size_t index, size_t count)
{
    if (count == 1)
        return key;
    has_item(body, key, index, count);
    return NULL;
}

static void put_stage(struct body *body, const char *key, const Yarn__ReservationRequest *stage)
{
    put_object(body, key);
    put_resource_as_text(body, "capability", stage->capability);
    put_integer_as_text(body, "min-concurrency", stage->concurrency);
    put_integer_as_text(body, "num-containers", stage->num_containers);
    put_integer_as_text(body, "duration", stage->duration);
    end_object(body);
}

static void put_stages(struct body *body, const Yarn__ReservationRequests *stages)
{
    size_t count = stages->n_reservation_resources;
    put_object(body, "reservation-requests");
    put_integer_as_text(body, "reservation-request-interpreter", stages->interpreter);
    for (size_t i = 0; i <= count; i++) {
        const char *key = step_through(body, "reservation-request", i, count);
        if (i < count)
            put_stage(body, key, stages->reservation_resources[i]);
    }
    end_object(body);
}

static void put_definition(struct body *body, const Yarn__ReservationDefinition *definition)
{
    put_object(body, "reservation-definition");
    put_integer_as_text(body, "arrival", definition->arrival);
    put_integer_as_text(body, "deadline", definition->deadline);
    if (definition->reservation_requests != NULL)
        put_stages(body, definition->reservation_requests);
    if (definition->has_reservation_name)
        put_text(body, "reservation-name", definition->reservation_name);
    put_integer_as_text(body, "priority", definition->priority == NULL ? 0 : definition->priority->priority);
    put_text(body, "recurrence-expression", definition->recurrence_expression);
    end_object(body);
}

static visit_step put_current;

static enum bobbin_code move_on(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state;
    const void *next = listing->second;
    if (next == NULL && listing->is_list && walk_next(visit, &listing->walk, &next, error) != BOBBIN_OK)
        return error_code(error);
    listing->current = next;
    listing->second = NULL;
    visit->next = put_current;
    return BOBBIN_OK;
}

/* One reservation may have 100,000. */
static enum bobbin_code put_next_allocation(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state;
    struct body *body = &visit->body;
    const Yarn__ReservationAllocationState *record = listing->current->record;
    size_t index = listing->next_allocation++, count = listing->with_allocations ? record->n_allocation_requests : 0;
    const char *key = step_through(body, "resource-allocations", index, count);
    if (index == count) {
        end_object(body);
        return move_on(visit, error);
    }
    put_object(body, key);
    put_resource_as_text(body, "resource", record->allocation_requests[index]->resource);
    put_integer_as_text(body, "startTime", record->allocation_requests[index]->start_time);
    put_integer_as_text(body, "endTime", record->allocation_requests[index]->end_time);
    end_object(body);
    visit->next = put_next_allocation;
    return BOBBIN_OK;
}

static enum bobbin_code put_current(struct visit *visit, struct bobbin_error *error)
{
    (void)error;
    struct listing *listing = visit->state;
    struct body *body = &visit->body;
    if (listing->current == NULL) {
        end_items(body, listing->is_list);
        end_object(body);
        return BOBBIN_OK;
    }
    const Yarn__ReservationAllocationState *record = listing->current->record;
    put_object(body, listing->is_list ? NULL : "reservations");
    if (record->has_acceptance_time)
        put_integer_as_text(body, "acceptance-time", record->acceptance_time);
    put_text(body, "user", record->user);
    put_text(body, "reservation-id", id_print(&visit->scratch, &record->reservation_id->base));
    if (record->reservation_definition != NULL)
        put_definition(body, record->reservation_definition);
    listing->next_allocation = 0;
    visit->next = put_next_allocation;
    return BOBBIN_OK;
}

enum bobbin_code rest_reservations(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state = ARENA_NEW(&visit->arena, struct listing, {0});
    struct words asked = {0};
    const void *first, *second = NULL;
    if (reservation_query_start(visit, &listing->walk, &first, error) != BOBBIN_OK)
        return error_code(error);
    listing->current = first == NULL ? NULL : arena_clone(&visit->arena, first);
    if (first != NULL && walk_next(visit, &listing->walk, &second, error) != BOBBIN_OK)
        return error_code(error);
    listing->second = second;
    listing->is_list = second != NULL;
    visit_add_words(visit, "include-resource-allocations", &asked);
    listing->with_allocations = words_have(asked, bytes_of_text("true"));
    put_object(&visit->body, NULL);
    if (listing->is_list)
        put_list(&visit->body, "reservations");
    visit->next = put_current;
    return BOBBIN_OK;
}
