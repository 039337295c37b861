/* What clients do to reservations. A call that asks for what is already so changes nothing, since it may be a repeat.
 */
#include "scheduler/calls/calls.h"

#include "records/message.h"
#include "scheduler/admission/admission.h"
#include "scheduler/cluster/follower.h"

/* Each start has a timestamp of its own, so the counter need not be stored. */
enum bobbin_code handle_new_reservation(struct cluster *cluster, struct exchange *exchange)
{
    struct record_id id = {.kind = BOBBIN_RESERVATION, .cluster_timestamp = cluster->timestamp};
    do
        id.number = ++cluster->last_reservation_number;
    while (plans_find_reservation(&cluster->plans, &id) != NULL);
    exchange->answer->reservation_id = reservation_id_new(exchange->arena, id.cluster_timestamp, id.number);
    return BOBBIN_OK;
}

static enum bobbin_code check_definition(const Yarn__ReservationDefinition *definition, struct bobbin_error *error)
{
    if (definition == NULL)
        return error_set(error, BOBBIN_MALFORMED, "it has no definition");
    if (bound_text("its name", definition->reservation_name, TEXT_BYTES_MAX, error) != BOBBIN_OK)
        return error_code(error);
    return bound_list("bytes in its definition", protobuf_c_message_get_packed_size(&definition->base),
                      DEFINITION_BYTES_MAX, error);
}

static bool has_definition(const struct reservation *reservation, const Yarn__ReservationDefinition *definition,
                           struct arena *scratch)
{
    const Yarn__ReservationDefinition *own = reservation_record(reservation, scratch)->reservation_definition;
    return own != NULL && bytes_equal(arena_pack(scratch, &own->base), arena_pack(scratch, &definition->base));
}

static enum bobbin_code answer_refusal(struct exchange *exchange, const struct refusal *refusal)
{
    static const Cluster__Limit limits[] = {
        [LIMIT_CAPACITY] = CLUSTER__LIMIT__LIMIT_CAPACITY,
        [LIMIT_INSTANTANEOUS] = CLUSTER__LIMIT__LIMIT_INSTANTANEOUS,
        [LIMIT_AVERAGE] = CLUSTER__LIMIT__LIMIT_AVERAGE,
    };
    Cluster__Refusal *told = exchange->answer->refusal = message_new(exchange->arena, &cluster__refusal__descriptor);
    if (refusal->limit != LIMIT_NONE) {
        MESSAGE_SET(told, limit, limits[refusal->limit]);
        MESSAGE_SET(told, time, refusal->at_ms);
    }
    if (refusal->has_offer) {
        MESSAGE_SET(told, offered_arrival, refusal->offer.start);
        MESSAGE_SET(told, offered_deadline, refusal->offer.end);
    }
    *exchange->error = refusal->error;
    return error_code(exchange->error);
}

/* The answer is made first, since the follower may archive at once a reservation that is all but over. */
static enum bobbin_code grant(struct cluster *cluster, struct exchange *exchange, bytes queue,
                              const struct petition *petition)
{
    struct plan *plan;
    struct refusal refusal;
    if (follower_find_plan(cluster, queue, &plan, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    struct reservation *reservation = admit(plan, petition, &refusal);
    if (reservation == NULL && refusal.limit != LIMIT_NONE && cluster->live_node_count == 0)
        error_format_prefix(&refusal.error, "no node has registered");
    if (reservation == NULL)
        return answer_refusal(exchange, &refusal);
    reservation->id.plan = plan->name.exact;
    answer_reservation(cluster, exchange, reservation);
    follower_put(cluster, plan, reservation);
    return BOBBIN_OK;
}

static enum bobbin_code check_submission(const Cluster__SubmitReservation *submit, struct bobbin_error *error)
{
    const Yarn__ReservationId *id = submit->id;
    if (id == NULL || id->id <= 0 || !id->has_cluster_timestamp || id->cluster_timestamp < 0)
        return error_set(error, BOBBIN_MALFORMED, "it needs an id from new_reservation");
    if (submit->queue.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "it names no queue");
    return bound_user(submit->user, error) == BOBBIN_OK ? check_definition(submit->definition, error)
                                                        : error_code(error);
}

enum bobbin_code handle_submit_reservation(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__SubmitReservation *submit = exchange->call->submit_reservation;
    if (check_submission(submit, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    struct petition petition = {id_to_record_id(&submit->id->base), submit->user, submit->definition, cluster->now_ms};
    const struct reservation *known = plans_find_reservation(&cluster->plans, &petition.id);
    if (known == NULL)
        return grant(cluster, exchange, submit->queue, &petition);
    if (!bytes_equal(known->user, submit->user) || !name_ends_path(submit->queue, known->id.plan) ||
        !has_definition(known, submit->definition, &cluster->scratch))
        return error_set(exchange->error, BOBBIN_MALFORMED,
                         "%s exists, with another user, queue or definition; update it, or take a new id",
                         RECORD_ID_SHOWN(&petition.id));
    answer_reservation(cluster, exchange, known);
    return BOBBIN_OK;
}

enum bobbin_code handle_update_reservation(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__UpdateReservation *update = exchange->call->update_reservation;
    struct reservation *old;
    if (find_named_reservation(cluster, update->id, &old, exchange->error) != BOBBIN_OK ||
        check_definition(update->definition, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    if (!has_definition(old, update->definition, &cluster->scratch))
        return grant(cluster, exchange, old->id.plan,
                     &(struct petition){old->id, old->user, update->definition, cluster->now_ms});
    answer_reservation(cluster, exchange, old);
    return BOBBIN_OK;
}

/* Records that were put by hand may give the id to several plans. */
enum bobbin_code handle_delete_reservation(struct cluster *cluster, struct exchange *exchange)
{
    struct record_id id = id_to_record_id(&exchange->call->delete_reservation->base);
    for (struct reservation *found; (found = plans_find_reservation(&cluster->plans, &id)) != NULL;)
        follower_remove(cluster, found);
    return BOBBIN_OK;
}
