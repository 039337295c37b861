#include "scheduler/cluster/routing.h"

#include "base/text.h"
#include "records/ids.h"
#include "scheduler/cluster/follower.h"
#include "scheduler/cluster/records.h"
#include "scheduler/plans/wording.h"

static const struct queue_config *reservable_queue(const struct config *config, bytes name)
{
    const struct queue_config *queue;
    bool found = config_find_queue(config, name, &queue, &(struct bobbin_error){0}) == BOBBIN_OK;
    return found && queue->reservable ? queue : NULL;
}

/* For "root.a.a-default" or "a-default". Hadoop also has "root.a-default". */
static const struct queue_config *queue_of_default(const struct config *config, bytes above, bytes last)
{
    size_t length = strlen(PLANNED_DEFAULT_ENDING);
    if (last.len <= length || memcmp(last.data + last.len - length, PLANNED_DEFAULT_ENDING, length) != 0)
        return NULL;
    bytes stem = bytes_of(last.data, last.len - length);
    const struct queue_config *queue = reservable_queue(config, above);
    if (queue != NULL && bytes_equal(bytes_of_text(queue->name), stem))
        return queue;
    return reservable_queue(config, bytes_of(above.data, (size_t)(stem.data + stem.len - above.data)));
}

static const struct queue_config *queue_of_reservation(struct cluster *cluster, const Yarn__ReservationId *id,
                                                       bytes above)
{
    struct record_id wanted = id_to_record_id(&id->base);
    const struct reservation *known = above.len > 0 ? NULL : plans_find_reservation(&cluster->plans, &wanted);
    return reservable_queue(cluster->config, known == NULL ? above : known->plan->name.exact);
}

bytes route_unfold(struct cluster *cluster, bytes name, Yarn__ApplicationSubmissionContext *context)
{
    const struct queue_config *queue;
    if (name.len == 0 || config_find_queue(cluster->config, name, &queue, &(struct bobbin_error){0}) == BOBBIN_OK)
        return name;
    const uint8_t *dot = memrchr(name.data, '.', name.len);
    bytes above = bytes_of(name.data, dot == NULL ? 0 : (size_t)(dot - name.data));
    bytes last = dot == NULL ? name : bytes_of(dot + 1, name.len - above.len - 1);
    Yarn__ReservationId *id = id_parse(&cluster->scratch, &yarn__reservation_id__descriptor, last);
    queue = id != NULL ? queue_of_reservation(cluster, id, above) : queue_of_default(cluster->config, above, last);
    if (queue == NULL)
        return name;
    context->reservation_id = id;
    return bytes_of_text(queue->path);
}

static enum bobbin_code explain_absence(struct cluster *cluster, const struct queue_config *queue,
                                        const struct record_id *id, struct bobbin_error *error)
{
    const struct reservation *known = plans_find_reservation(&cluster->plans, id);
    if (known == NULL)
        return error_set(error, BOBBIN_NOT_FOUND, "%s has no %s", queue->path, RECORD_ID_SHOWN(id));
    if (!bytes_equal(known->plan->name.exact, bytes_of_text(queue->path)))
        return error_set(error, BOBBIN_NOT_FOUND, "%s belongs to the queue %s, not to %s", RECORD_ID_SHOWN(id),
                         TEXT_SHOWN(known->plan->name.exact), queue->path);
    int64_t opening = reservation_next_change(known, cluster->now_ms);
    if (opening == INT64_MAX)
        return error_set(error, BOBBIN_NOT_FOUND, "%s ended at %s", RECORD_ID_SHOWN(id), TIME_SHOWN(known->window.end));
    return error_set(error, BOBBIN_NOT_FOUND, "%s takes no apps until %s", RECORD_ID_SHOWN(id), TIME_SHOWN(opening));
}

struct queue *route_anyhow(struct cluster *cluster, const struct queue_config *queue, const Yarn__ReservationId *id)
{
    struct queue *top = cluster->capacity->queues[queue->index], *leaf = NULL;
    if (!queue->has_plan)
        return top;
    if (id != NULL) {
        struct record_id wanted = id_to_record_id(&id->base);
        leaf = follower_find_leaf(cluster, top, &wanted);
    }
    return leaf != NULL ? leaf : planned_leaf(top, NULL);
}

enum bobbin_code route(struct cluster *cluster, const struct queue_config *queue, const Yarn__ReservationId *id,
                       struct queue **leaf, struct bobbin_error *error)
{
    *leaf = route_anyhow(cluster, queue, id);
    if (id == NULL || !queue->has_plan || queue_is_reservation(*leaf))
        return BOBBIN_OK;
    struct record_id wanted = id_to_record_id(&id->base);
    return explain_absence(cluster, queue, &wanted, error);
}

static void route_out_of(struct cluster *cluster, struct queue *fallback)
{
    ROSTER_EACH (struct tenant, tenant, &fallback->tenants, in_queue) {
        const struct run *run = tenant->owner;
        const Yarn__ApplicationSubmissionContext *context =
            app_outline(cluster, run->app)->application_submission_context;
        struct queue *leaf = route_anyhow(cluster, fallback->parent->config, context->reservation_id);
        if (leaf != fallback)
            tenant_move(tenant, leaf);
        arena_reset(&cluster->scratch);
    }
}

void route_anew(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->config->queue_count; i++)
        if (cluster->config->queues[i]->has_plan)
            route_out_of(cluster, planned_leaf(cluster->capacity->queues[i], NULL));
}
