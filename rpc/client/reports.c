/* The scheduler's reports as plain structs. */
#include "rpc/client/cluster.h"
#include "rpc/client/plain.h"

struct visitor {
    bobbin_visit_app *app;
    bobbin_visit_node *node;
    bobbin_visit_queue *queue;
    bobbin_visit_container *container;
    void *context;
};

static void add_usage(struct arena *arena, const Yarn__ApplicationResourceUsageReport *usage,
                      struct bobbin_app_report *plain)
{
    plain->containers = usage->num_used_containers;
    plain->used = plain_resource(arena, usage->used_resources);
    plain->reserved = plain_resource(arena, usage->reserved_resources);
    plain->memory_seconds = usage->memory_seconds;
    plain->vcore_seconds = usage->vcore_seconds;
    plain->preempted_memory_seconds = usage->preempted_memory_seconds;
    plain->preempted_vcore_seconds = usage->preempted_vcore_seconds;
}

static enum bobbin_code visit_app(void *context, const ProtobufCMessage *report, struct arena *arena,
                                  struct bobbin_error *error)
{
    const struct visitor *visitor = context;
    const Yarn__ApplicationReport *app = (const Yarn__ApplicationReport *)report;
    struct bobbin_app_report plain = {
        .id = plain_id(arena, app->applicationid),
        .attempt = plain_id(arena, app->currentapplicationattemptid),
        .user = arena_text(arena, app->user),
        .queue = arena_text(arena, app->queue),
        .name = arena_text(arena, app->name),
        .type = arena_text(arena, app->applicationtype),
        .tags = plain_texts(arena, app->applicationtags, app->n_applicationtags),
        .priority = app->priority == NULL ? 0 : app->priority->priority,
        .state = plain_enum(&yarn__yarn_application_state__descriptor, app->yarn_application_state),
        .final_status = plain_enum(&yarn__final_application_status__descriptor, app->final_application_status),
        .diagnostics = app->has_diagnostics ? arena_text(arena, app->diagnostics) : "",
        .progress = app->progress,
        .start_time = app->starttime,
        .launch_time = app->launchtime,
        .finish_time = app->finishtime,
        .host = arena_text(arena, app->host),
        .tracking_url = arena_text(arena, app->trackingurl),
        .rpc_port = app->rpc_port,
    };
    add_usage(arena, PLAIN_PART(arena, app->app_resource_usage, yarn__application_resource_usage_report), &plain);
    return visitor->app(visitor->context, &plain, error);
}

static struct bobbin_utilization plain_utilization(const Cluster__Utilization *given)
{
    if (given == NULL)
        return (struct bobbin_utilization){0};
    return (struct bobbin_utilization){given->physical_memory_mb, given->virtual_memory_mb, given->cpu};
}

static void add_marks(struct arena *arena, const Cluster__NodeReport *node, struct bobbin_node_report *plain)
{
    struct bobbin_attribute *attributes = arena_alloc(arena, node->n_attributes * sizeof *attributes);
    for (size_t i = 0; i < node->n_attributes; i++) {
        const Cluster__NodeAttribute *attribute = node->attributes[i];
        attributes[i] =
            (struct bobbin_attribute){arena_text(arena, attribute->prefix), arena_text(arena, attribute->name),
                                      arena_text(arena, attribute->value)};
    }
    struct bobbin_tag_count *tags = arena_alloc(arena, node->n_allocation_tags * sizeof *tags);
    for (size_t i = 0; i < node->n_allocation_tags; i++)
        tags[i] = (struct bobbin_tag_count){arena_text(arena, node->allocation_tags[i]->tag),
                                            node->allocation_tags[i]->count};
    plain->labels = plain_texts(arena, node->labels, node->n_labels);
    plain->attributes = attributes;
    plain->attribute_count = node->n_attributes;
    plain->tags = tags;
    plain->tag_count = node->n_allocation_tags;
}

static enum bobbin_code visit_node(void *context, const ProtobufCMessage *report, struct arena *arena,
                                   struct bobbin_error *error)
{
    const struct visitor *visitor = context;
    const Cluster__NodeReport *node = (const Cluster__NodeReport *)report;
    const Cluster__NodeHealth *health = PLAIN_PART(arena, node->health, cluster__node_health);
    const Cluster__Opportunistic *other = PLAIN_PART(arena, node->opportunistic, cluster__opportunistic);
    struct bobbin_node_report plain = {
        .id = plain_id(arena, node->id),
        .rack = arena_text(arena, node->rack),
        .http_address = arena_text(arena, node->http_address),
        .version = arena_text(arena, node->version),
        .state = plain_enum(&cluster__node_state__descriptor, node->state),
        .health = {!health->healthy, arena_text(arena, health->report), health->time},
        .containers = node->containers,
        .used = plain_resource(arena, node->used),
        .available = plain_resource(arena, node->available),
        .total = plain_resource(arena, node->total),
        .memory_percent = node->memory_utilization,
        .cpu_percent = node->cpu_utilization,
        .node_utilization = plain_utilization(node->node_utilization),
        .containers_utilization = plain_utilization(node->containers_utilization),
        .opportunistic = {other->running, other->queued, other->used_vcores, other->used_memory_gb},
    };
    add_marks(arena, node, &plain);
    return visitor->node(visitor->context, &plain, error);
}

static struct bobbin_share plain_share(struct arena *arena, const Cluster__QueueShare *share)
{
    return (struct bobbin_share){
        .partition = share->partition == NULL ? "" : share->partition,
        .absolute_capacity = share->absolute_capacity,
        .absolute_maximum_capacity = share->absolute_maximum_capacity,
        .used_capacity = share->used_capacity,
        .guaranteed = plain_resource(arena, share->guaranteed),
        .maximum = plain_resource(arena, share->maximum),
        .used = plain_resource(arena, share->used),
        .reserved = plain_resource(arena, share->reserved),
        .pending = plain_resource(arena, share->pending),
        .am_used = plain_resource(arena, share->am_used),
        .am_limit = plain_resource(arena, share->am_limit),
        .containers = share->containers,
        .pending_containers = share->pending_containers,
    };
}

static enum bobbin_code visit_queue(void *context, const ProtobufCMessage *report, struct arena *arena,
                                    struct bobbin_error *error)
{
    const struct visitor *visitor = context;
    const Cluster__QueueReport *queue = (const Cluster__QueueReport *)report;
    struct bobbin_share *shares = arena_alloc(arena, queue->n_partitions * sizeof *shares);
    for (size_t i = 0; i < queue->n_partitions; i++)
        shares[i] = plain_share(arena, queue->partitions[i]);
    struct bobbin_queue_report plain = {
        .path = queue->path == NULL ? "" : queue->path,
        .state = plain_enum(&cluster__queue_state__descriptor, queue->state),
        .leaf = queue->leaf,
        .apps = queue->apps,
        .active_apps = queue->active_apps,
        .pending_apps = queue->pending_apps,
        .max_apps = queue->max_apps,
        .max_apps_per_user = queue->max_apps_per_user,
        .shares = shares,
        .share_count = queue->n_partitions,
    };
    return visitor->queue(visitor->context, &plain, error);
}

static enum bobbin_code visit_container(void *context, const ProtobufCMessage *report, struct arena *arena,
                                        struct bobbin_error *error)
{
    const struct visitor *visitor = context;
    const Cluster__ContainerReport *container = (const Cluster__ContainerReport *)report;
    struct bobbin_container_report plain = {
        .container = plain_container(arena, container->container),
        .state = plain_enum(&cluster__container_state__descriptor, container->state),
        .queue = container->queue == NULL ? "" : container->queue,
        .master = container->master,
    };
    plain.container.label = container->partition == NULL ? "" : container->partition;
    plain.container.creation_time = container->creation_time;
    return visitor->container(visitor->context, &plain, error);
}

enum bobbin_code bobbin_list_apps(struct bobbin *client, const char *app, bobbin_visit_app *visit, void *context,
                                  struct bobbin_error *error)
{
    struct visitor visitor = {.app = visit, .context = context};
    return cluster_list(client, CLUSTER__CALL__CALL_LIST_APPS, app, visit_app, &visitor, error);
}

enum bobbin_code bobbin_list_containers(struct bobbin *client, const char *app, bobbin_visit_container *visit,
                                        void *context, struct bobbin_error *error)
{
    struct visitor visitor = {.container = visit, .context = context};
    return cluster_list(client, CLUSTER__CALL__CALL_LIST_CONTAINERS, app, visit_container, &visitor, error);
}

enum bobbin_code bobbin_list_nodes(struct bobbin *client, bobbin_visit_node *visit, void *context,
                                   struct bobbin_error *error)
{
    struct visitor visitor = {.node = visit, .context = context};
    return cluster_list(client, CLUSTER__CALL__CALL_LIST_NODES, NULL, visit_node, &visitor, error);
}

enum bobbin_code bobbin_list_queues(struct bobbin *client, bobbin_visit_queue *visit, void *context,
                                    struct bobbin_error *error)
{
    struct visitor visitor = {.queue = visit, .context = context};
    return cluster_list(client, CLUSTER__CALL__CALL_LIST_QUEUES, NULL, visit_queue, &visitor, error);
}
