#include "scheduler/recovery/losses.h"

#include "base/text.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/requests.h"

void losses_add_app(struct losses *losses, const struct app *app, bytes reason, bool stops_hadoop)
{
    char shown[sizeof(struct bobbin_error)];
    struct scheduler_loss loss = {
        .id = app_record_id(app),
        .outcome = app->state == APP_STATE(KILLED) ? "KILLED" : "FAILED",
        .reason = arena_printf(losses->arena, "%s", text_escape(reason, shown, sizeof shown)),
        .stops_hadoop = stops_hadoop,
    };
    ARENA_APPEND(losses->arena, losses->list, losses->count, loss);
}

/* NULL if the plan is still there. Hadoop knows a plan only by its queue's full path. */
static const char *why_plan_is_gone(const struct cluster *cluster, const struct plan *plan)
{
    const struct queue_config *queue;
    if (!cluster->config->reservations_enabled)
        return "the reservation system is off";
    if (config_find_queue(cluster->config, plan->name.exact, &queue, &(struct bobbin_error){0}) != BOBBIN_OK)
        return "its plan is no longer a queue";
    if (!queue->reservable || queue->child_count > 0)
        return "its plan's queue is no longer a reservable leaf";
    if (cluster->options.as_hadoop && !bytes_equal(plan->name.exact, bytes_of_text(queue->path)))
        return "its plan is not named by the queue's full path";
    return NULL;
}

void losses_add_reservations(struct losses *losses, const struct cluster *cluster, struct plans *plans)
{
    for (size_t i = 0; i < plans->count; i++) {
        const struct plan *plan = plans_at(plans, i);
        const char *reason = why_plan_is_gone(cluster, plan);
        if (reason == NULL)
            continue;
        bytes name = arena_bytes(losses->arena, plan->name.exact);
        RANKING_EACH (struct reservation, reservation, &plan->by_id, by_id) {
            struct scheduler_loss loss = {reservation->id, "DROPPED", reason, false};
            loss.id.plan = name;
            ARENA_APPEND(losses->arena, losses->list, losses->count, loss);
        }
    }
}

enum bobbin_code hadoop_loads(struct arena *scratch, const Yarn__ApplicationStateData *record, bool live,
                              struct bobbin_error *error)
{
    const Yarn__ApplicationSubmissionContext *context = record->application_submission_context;
    if (record->user.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "its record names no user");
    if (live && (!context->has_queue || context->queue.len == 0))
        return error_set(error, BOBBIN_MALFORMED, "its record names no queue");
    if (context->am_container_spec == NULL)
        return error_set(error, BOBBIN_MALFORMED, "its record has no launch context");
    Yarn__ResourceRequest *request;
    return context->unmanaged_am ? BOBBIN_OK : master_request_find(scratch, context, &request, error);
}

/* That queue is named after the leaf's last name, until the reservation system makes it anew after the full path. */
enum bobbin_code hadoop_enters_plan(const struct config *config, bytes queue, const struct queue_config *leaf,
                                    struct bobbin_error *error)
{
    if (!leaf->reservable || bytes_equal(queue, bytes_of_text(leaf->path)) == config->reservations_enabled)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_NOT_FOUND,
                     "%s is reservable, and with the reservation system %s takes apps only as %s", leaf->path,
                     config->reservations_enabled ? "on" : "off",
                     config->reservations_enabled ? leaf->path : leaf->name);
}

enum bobbin_code hadoop_finds_reservation(const struct cluster *cluster, struct plans *plans,
                                          const Yarn__ReservationId *id, bytes queue, const struct queue_config *leaf,
                                          struct bobbin_error *error)
{
    if (id == NULL || !leaf->reservable)
        return BOBBIN_OK;
    struct record_id wanted = id_to_record_id(&id->base);
    const struct plan *plan = plans_find(plans, queue);
    const struct reservation *reservation = plan == NULL ? NULL : plan_find(plan, &wanted);
    if (!cluster->config->reservations_enabled || !bytes_equal(queue, bytes_of_text(leaf->path)) ||
        reservation == NULL || !reservation_is_open(reservation, cluster->now_ms))
        return error_set(error, BOBBIN_NOT_FOUND, "%s is not active in %s", RECORD_ID_SHOWN(&wanted), leaf->path);
    return BOBBIN_OK;
}
