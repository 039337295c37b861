/* What the page shows of queues, nodes, reservations and preemption. */
#include "rpc/dashboard/dashboard.h"

#include "rpc/dashboard/report.h"
#include "rpc/rest/names.h"

static void put_queue(struct visit *visit, const void *item)
{
    const Cluster__QueueReport *queue = item;
    struct body *body = &visit->body;
    for (size_t i = 0; i < queue->n_partitions; i++) {
        const Cluster__QueueShare *share = queue->partitions[i];
        put_object(body, NULL);
        put_word(body, "path", queue->path);
        put_word(body, "partition", share->partition);
        put_word(body, "state", name_of(&cluster__queue_state__descriptor, queue->state));
        put_integer(body, "apps", queue->apps);
        put_integer(body, "containers", share->containers);
        put_amount(visit, "used", share->used);
        put_amount(visit, "guaranteed", share->guaranteed);
        put_amount(visit, "maximum", share->maximum);
        put_amount(visit, "pending", share->pending);
        end_object(body);
    }
}

enum bobbin_code dashboard_queues(struct visit *visit, struct bobbin_error *error)
{
    static const struct report report = {.call = CLUSTER__CALL__CALL_LIST_QUEUES, .put_row = put_queue};
    return report_begin(visit, &report, error);
}

static void put_node(struct visit *visit, const void *item)
{
    const Cluster__NodeReport *node = item;
    struct body *body = &visit->body;
    put_object(body, NULL);
    put_id(visit, "id", node->id);
    put_text(body, "rack", node->rack);
    put_text(body, "label", node->n_labels == 0 ? (bytes){0} : node->labels[0]);
    put_word(body, "state", name_of(&cluster__node_state__descriptor, node->state));
    put_text(body, "report", node->health->report);
    put_integer(body, "containers", node->containers);
    put_amount(visit, "used", node->used);
    put_amount(visit, "total", node->total);
    end_object(body);
}

enum bobbin_code dashboard_nodes(struct visit *visit, struct bobbin_error *error)
{
    static const struct report report = {.call = CLUSTER__CALL__CALL_LIST_NODES, .put_row = put_node};
    return report_begin(visit, &report, error);
}

static void put_run(struct visit *visit, const Yarn__ResourceAllocationRequest *run)
{
    put_list(&visit->body, NULL);
    put_integer(&visit->body, NULL, run->start_time);
    put_integer(&visit->body, NULL, run->end_time);
    put_amount(visit, NULL, run->resource);
    end_list(&visit->body);
}

static void put_reservation(struct visit *visit, const void *item)
{
    const Cluster__ReservationReport *reservation = item;
    const Yarn__ReservationAllocationState *record = reservation->record;
    const Yarn__ReservationDefinition *definition = record->reservation_definition;
    struct body *body = &visit->body;
    put_object(body, NULL);
    put_id(visit, "id", record->reservation_id);
    put_text(body, "plan", reservation->queue);
    put_text(body, "user", record->user);
    put_text(body, "name", definition == NULL ? (bytes){0} : definition->reservation_name);
    put_text(body, "period", definition == NULL ? (bytes){0} : definition->recurrence_expression);
    put_integer(body, "start", record->start_time);
    put_integer(body, "end", record->end_time);
    put_list(body, "runs");
    for (size_t i = 0; i < record->n_allocation_requests; i++)
        put_run(visit, record->allocation_requests[i]);
    end_list(body);
    end_object(body);
}

enum bobbin_code dashboard_reservations(struct visit *visit, struct bobbin_error *error)
{
    static const struct report report = {.call = CLUSTER__CALL__CALL_LIST_RESERVATIONS, .put_row = put_reservation};
    return report_begin(visit, &report, error);
}

static void put_round(struct visit *visit, const Cluster__Answer *first)
{
    put_integer(&visit->body, "time", first->round->time);
    put_flag(&visit->body, "observeOnly", first->round->observe_only);
    put_amount(visit, "budget", first->round->budget);
}

static void put_balance(struct visit *visit, const Cluster__PreemptionReport *queue)
{
    put_amount(visit, "used", queue->used);
    put_amount(visit, "guaranteed", queue->guaranteed);
    put_amount(visit, "maximum", queue->maximum);
    put_amount(visit, "pending", queue->pending);
    put_amount(visit, "ideal", queue->ideal);
    put_amount(visit, "chosen", queue->chosen);
}

static void put_victim(struct visit *visit, const Cluster__PreemptionReport *victim)
{
    struct body *body = &visit->body;
    put_id(visit, "container", victim->container);
    put_id(visit, "app", victim->app);
    put_text(body, "user", victim->user);
    put_amount(visit, "size", victim->used != NULL ? victim->used : victim->reserved);
    put_word(body, "fate", name_of(&cluster__fate__descriptor, victim->fate));
    put_integer(body, "killTime", victim->kill_time);
    put_word(body, "cause", name_of(&cluster__cause__descriptor, victim->cause));
    put_word(body, "forQueue", victim->for_queue);
    put_id(visit, "forApp", victim->for_app);
}

static void put_subject(struct visit *visit, const void *item)
{
    const Cluster__PreemptionReport *subject = item;
    bool is_queue = subject->subject == CLUSTER__SUBJECT__SUBJECT_QUEUE;
    if (!is_queue && subject->subject != CLUSTER__SUBJECT__SUBJECT_CONTAINER)
        return;
    put_object(&visit->body, NULL);
    put_word(&visit->body, "path", subject->queue);
    put_word(&visit->body, "partition", subject->partition);
    (is_queue ? put_balance : put_victim)(visit, subject);
    end_object(&visit->body);
}

enum bobbin_code dashboard_preemption(struct visit *visit, struct bobbin_error *error)
{
    static const struct report report = {
        .call = CLUSTER__CALL__CALL_LIST_PREEMPTION, .put_heading = put_round, .put_row = put_subject};
    return report_begin(visit, &report, error);
}
