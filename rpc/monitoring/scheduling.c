/* The built-in scheduler's metrics. The samples of a family must stand together, so each takes a walk of its own over
 * the queues. The leaves of reservations are left out, since their names come and go. */
#include "rpc/monitoring/monitoring.h"

#include "rpc/http/walk.h"
#include "rpc/monitoring/exposition.h"
#include "rpc/rest/names.h"
#include "rpc/rest/queue_info.h"

#define MEBIBYTE 1048576.0

struct subject {
    struct family family;
    const Cluster__QueueReport *queue;
    const Cluster__QueueShare *share;
    struct arena *scratch;
};

static void add_sample(struct subject of, const char *figure, const char *resource, double value)
{
    family_add(of.family,
               LABELS({"queue", of.queue->path}, {"partition", of.share->partition}, {"figure", figure},
                      {resource == NULL ? NULL : "resource", resource}),
               value);
}

static void add_memory(struct subject of, const char *figure, const Yarn__Resource *amount)
{
    add_sample(of, figure, NULL, (double)amount->memory * MEBIBYTE);
}

static void add_vcores(struct subject of, const char *figure, const Yarn__Resource *amount)
{
    add_sample(of, figure, NULL, amount->virtual_cores);
}

static void add_custom(struct subject of, const char *figure, const Yarn__Resource *amount)
{
    for (size_t i = 0; i < amount->n_resource_value_map; i++)
        add_sample(of, figure, arena_text(of.scratch, amount->resource_value_map[i]->key),
                   (double)amount->resource_value_map[i]->value);
}

static void add_containers(struct subject of)
{
    add_sample(of, "used", NULL, (double)of.share->containers);
    add_sample(of, "pending", NULL, (double)of.share->pending_containers);
    add_sample(of, "reserved", NULL, (double)of.share->reserved_containers);
}

static void add_apps(struct subject of)
{
    family_add(of.family, LABELS({"queue", of.queue->path}), (double)of.queue->apps);
}

static void add_reservations(struct subject of)
{
    if (of.queue->has_reservations)
        family_add(of.family, LABELS({"queue", of.queue->path}), (double)of.queue->reservations);
}

/* Each has one of the three ways to add samples. */
static const struct queue_family {
    const char *name, *help;
    void (*of_amount)(struct subject, const char *figure, const Yarn__Resource *amount);
    void (*of_share)(struct subject);
    void (*of_queue)(struct subject);
} families[] = {
    {"queue_memory_bytes", "What a queue is guaranteed, may take, uses and waits for.", .of_amount = add_memory},
    {"queue_vcores", "The same in virtual cores.", .of_amount = add_vcores},
    {"queue_custom_resources", "The same in each custom type, in its own units.", .of_amount = add_custom},
    {"queue_containers", "A queue's containers.", .of_share = add_containers},
    {"queue_apps", "Live apps in a queue and below it.", .of_queue = add_apps},
    {"queue_reservations", "Reservations in a queue's plan.", .of_queue = add_reservations},
};

static void add_queue(const struct queue_family *kind, struct subject of)
{
    if (kind->of_queue != NULL)
        kind->of_queue(of);
    for (size_t i = 0; i < of.queue->n_partitions; i++) {
        of.share = of.queue->partitions[i];
        if (kind->of_share != NULL && share_is_relevant(of.share))
            kind->of_share(of);
        if (kind->of_amount == NULL || !share_is_relevant(of.share))
            continue;
        kind->of_amount(of, "guaranteed", of.share->guaranteed);
        kind->of_amount(of, "maximum", of.share->maximum);
        kind->of_amount(of, "used", of.share->used);
        kind->of_amount(of, "pending", of.share->pending);
        kind->of_amount(of, "reserved", of.share->reserved);
    }
}

struct progress {
    const struct queue_family *kind;
    struct family family;
    struct walk walk;
};

static visit_step add_next_queue;

static void begin_family(struct visit *visit, const struct queue_family *kind)
{
    struct progress *progress = visit->state;
    *progress = (struct progress){kind, family_begin(&visit->body, kind->name, kind->help), REPORT_WALK(QUEUES)};
    visit->next = add_next_queue;
}

static enum bobbin_code add_next_queue(struct visit *visit, struct bobbin_error *error)
{
    struct progress *progress = visit->state;
    const void *item;
    if (walk_next(visit, &progress->walk, &item, error) != BOBBIN_OK)
        return error_code(error);
    const Cluster__QueueReport *queue = item;
    if (queue != NULL && !queue->planned)
        add_queue(progress->kind, (struct subject){progress->family, queue, NULL, &visit->scratch});
    if (queue != NULL)
        visit->next = add_next_queue;
    else if (progress->kind + 1 < families + COUNT_OF(families))
        begin_family(visit, progress->kind + 1);
    return BOBBIN_OK;
}

static void expose_totals(struct body *body, const Cluster__Totals *totals)
{
    struct family family = family_begin(body, "nodes", "Nodes by state.");
    for (size_t state = CLUSTER__NODE_STATE__NODE_RUNNING; state < totals->n_nodes; state++)
        family_add(family, LABELS({"state", name_of(&cluster__node_state__descriptor, (int)state)}),
                   (double)totals->nodes[state]);
    expose(body, "apps_pending", "Apps whose attempts have had no container yet.", (double)totals->pending_apps);
    expose(body, "apps_running", "The other live apps.", (double)totals->running_apps);
    expose(body, "apps_submitted_total", "Apps that have entered a queue.", (double)totals->submitted_apps);
    family = family_begin(body, "apps_ended_total", "Apps that have left their queue.");
    family_add(family, LABELS({"state", "FINISHED"}), (double)totals->finished_apps);
    family_add(family, LABELS({"state", "FAILED"}), (double)totals->failed_apps);
    family_add(family, LABELS({"state", "KILLED"}), (double)totals->killed_apps);
    expose(body, "containers_allocated_total", "Containers that have been placed.", (double)totals->allocations);
    expose(body, "containers_preempted_total", "Containers that preemption has ended.", (double)totals->preemptions);
}

enum bobbin_code monitoring_scheduling(struct visit *visit, struct bobbin_error *error)
{
    struct walk walk = REPORT_WALK(TOTALS);
    const void *totals;
    if (walk_next(visit, &walk, &totals, error) != BOBBIN_OK)
        return error_code(error);
    if (totals == NULL)
        return BOBBIN_OK;
    expose_totals(&visit->body, totals);
    visit->state = arena_alloc(&visit->arena, sizeof(struct progress));
    begin_family(visit, families);
    return BOBBIN_OK;
}
