/* A node's calls. */
#include "rpc/client/ends.h"
#include "rpc/client/plain.h"
#include "rpc/client/session.h"

#include <stdlib.h>

struct bobbin_node {
    struct session session;
    struct ends ends;
    Yarn__NodeId id;
    char host[];
};

enum bobbin_code bobbin_node_open(struct bobbin *client, const char *id, struct bobbin_node **out,
                                  struct bobbin_error *error)
{
    struct arena arena = {0};
    Yarn__NodeId *parsed;
    enum bobbin_code code = node_id_from_text(&arena, id, &parsed, error);
    if (code == BOBBIN_OK) {
        *out = must(malloc(sizeof **out + parsed->host.len));
        (*out)->session = (struct session){.client = client};
        (*out)->ends = (struct ends){0};
        (*out)->id = *parsed;
        (*out)->id.host.data = memcpy((*out)->host, parsed->host.data, parsed->host.len);
    }
    arena_free(&arena);
    return code;
}

void bobbin_node_close(struct bobbin_node *node)
{
    if (node == NULL)
        return;
    session_close(&node->session);
    ends_clear(&node->ends);
    free(node);
}

static struct bobbin_launch plain_launch(struct arena *arena, const Cluster__Launch *launch)
{
    static const Yarn__ContainerLaunchContext unreadable = YARN__CONTAINER_LAUNCH_CONTEXT__INIT;
    const Yarn__ContainerLaunchContext *context = arena_unpack(arena, unreadable.base.descriptor, launch->context);
    context = context == NULL ? &unreadable : context;
    const char **environment = arena_alloc(arena, (context->n_environment + 1) * sizeof *environment);
    for (size_t i = 0; i < context->n_environment; i++)
        environment[i] = arena_printf(arena, "%s=%s", arena_text(arena, context->environment[i]->key),
                                      arena_text(arena, context->environment[i]->value));
    environment[context->n_environment] = NULL;
    return (struct bobbin_launch){
        .container = plain_container(arena, launch->container),
        .user = arena_text(arena, launch->user),
        .command = plain_texts(arena, context->command, context->n_command),
        .environment = environment,
        .context = launch->context.data,
        .context_size = launch->context.len,
    };
}

static enum bobbin_code conclude(struct bobbin_node *node, enum bobbin_code code, const Cluster__Answer *answer,
                                 struct bobbin_to_node *out)
{
    struct arena *arena = &node->session.arena;
    if (code != BOBBIN_OK)
        return session_conclude(&node->session, code);
    const Cluster__ToNode *told = answer->node;
    struct bobbin_launch *launches = arena_alloc(arena, told->n_launches * sizeof *launches);
    for (size_t i = 0; i < told->n_launches; i++)
        launches[i] = plain_launch(arena, told->launches[i]);
    *out = (struct bobbin_to_node){
        .order = (enum bobbin_order)told->action,
        .reason = told->reason == NULL ? "" : told->reason,
        .interval_ms = told->interval_ms,
        .epoch = told->epoch,
        .launches = launches,
        .launch_count = told->n_launches,
        .kills = plain_ids(arena, (void *const *)told->kills, told->n_kills),
        .finished_apps = plain_ids(arena, (void *const *)told->finished_apps, told->n_finished_apps),
    };
    return session_conclude(&node->session, code);
}

static enum bobbin_code status_of(struct arena *arena, const struct bobbin_container *container,
                                  Yarn__ContainerStatus **out, struct bobbin_error *error)
{
    Yarn__ContainerStatus *status = *out = message_new(arena, &yarn__container_status__descriptor);
    MESSAGE_SET(status, state, container->ended ? YARN__CONTAINER_STATE__C_COMPLETE : YARN__CONTAINER_STATE__C_RUNNING);
    if (container->ended) {
        MESSAGE_SET(status, exit_status, container->exit_status);
        MESSAGE_SET_TEXT(status, diagnostics, container->diagnostics);
    }
    return container_id_from_text(arena, container->id, &status->container_id, error);
}

static enum bobbin_code add_container(struct arena *arena, const struct bobbin_container *given,
                                      Cluster__RegisterNode *message, struct bobbin_error *error)
{
    Cluster__NodeContainer *container = message_new(arena, &cluster__node_container__descriptor);
    ARENA_APPEND(arena, message->containers, message->n_containers, container);
    MESSAGE_SET(container, priority, given->priority);
    MESSAGE_SET(container, allocation_request_id, given->request_id);
    if (given->creation_time != 0)
        MESSAGE_SET(container, creation_time, given->creation_time);
    MESSAGE_SET_TEXT(container, label, given->label);
    texts_append(arena, given->tags, &container->allocation_tags, &container->n_allocation_tags);
    enum bobbin_code code = status_of(arena, given, &container->status, error);
    container->status->capability = resource_from_plain(arena, given->size);
    return code;
}

static Cluster__NodeHealth *health_of(struct arena *arena, const struct bobbin_health *given)
{
    if (given == NULL)
        return NULL;
    Cluster__NodeHealth *health = message_new(arena, &cluster__node_health__descriptor);
    MESSAGE_SET(health, healthy, !given->unhealthy);
    MESSAGE_SET_TEXT(health, report, given->report);
    if (given->time != 0)
        MESSAGE_SET(health, time, given->time);
    return health;
}

static Cluster__NodeAttribute *attribute_of(struct arena *arena, const struct bobbin_attribute *given)
{
    Cluster__NodeAttribute *attribute = message_new(arena, &cluster__node_attribute__descriptor);
    MESSAGE_SET_TEXT(attribute, prefix, given->prefix);
    MESSAGE_SET_TEXT(attribute, name, given->name);
    MESSAGE_SET_TEXT(attribute, value, given->value);
    return attribute;
}

static enum bobbin_code add_apps(struct arena *arena, const char *const *apps, Cluster__RegisterNode *message,
                                 struct bobbin_error *error)
{
    for (; apps != NULL && *apps != NULL; apps++) {
        Yarn__ApplicationId *id;
        if (app_id_from_text(arena, *apps, &id, error) != BOBBIN_OK)
            return error_code(error);
        ARENA_APPEND(arena, message->apps, message->n_apps, id);
    }
    return BOBBIN_OK;
}

static enum bobbin_code describe_node(struct arena *arena, const struct bobbin_node_info *info,
                                      Cluster__RegisterNode *message, struct bobbin_error *error)
{
    MESSAGE_SET(message, http_port, info->http_port);
    MESSAGE_SET_TEXT(message, rack, info->rack);
    MESSAGE_SET_TEXT(message, version, info->version);
    message->total = resource_from_plain(arena, info->total);
    message->physical = info->physical.memory_mb == 0 ? NULL : resource_from_plain(arena, info->physical);
    message->health = health_of(arena, &info->health);
    texts_append(arena, (const char *[]){info->label, NULL}, &message->labels, &message->n_labels);
    for (size_t i = 0; i < info->attribute_count; i++)
        ARENA_APPEND(arena, message->attributes, message->n_attributes, attribute_of(arena, &info->attributes[i]));
    enum bobbin_code code = add_apps(arena, info->apps, message, error);
    for (size_t i = 0; i < info->container_count && code == BOBBIN_OK; i++)
        code = add_container(arena, &info->containers[i], message, error);
    return code;
}

static enum bobbin_code add_kept_ends(struct bobbin_node *node, Cluster__RegisterNode *message,
                                      struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    for (const struct kept_end *end = node->ends.first; end != NULL && code == BOBBIN_OK; end = end->next) {
        struct bobbin_container container = {
            .id = end->id, .ended = true, .exit_status = end->exit_status, .diagnostics = end->diagnostics};
        code = add_container(&node->session.arena, &container, message, error);
    }
    return code;
}

enum bobbin_code bobbin_node_register(struct bobbin_node *node, const struct bobbin_node_info *info,
                                      struct bobbin_to_node *answer, struct bobbin_error *error)
{
    Cluster__RegisterNode message = CLUSTER__REGISTER_NODE__INIT;
    message.id = &node->id;
    Cluster__Call call = {CLUSTER_CALL(REGISTER_NODE, register_node, &message)};
    Cluster__Answer *told = NULL;
    enum bobbin_code code = describe_node(&node->session.arena, info, &message, error);
    if (code == BOBBIN_OK)
        code = add_kept_ends(node, &message, error);
    if (code == BOBBIN_OK)
        code = session_register(&node->session, &call, &told, error);
    if (code == BOBBIN_OK) {
        ends_renumber(&node->ends);
        ends_keep(&node->ends, info->containers, info->container_count, 0);
    }
    return conclude(node, code, told, answer);
}

static Cluster__Utilization *utilization_of(struct arena *arena, const struct bobbin_utilization *given)
{
    if (given == NULL)
        return NULL;
    Cluster__Utilization *utilization = message_new(arena, &cluster__utilization__descriptor);
    MESSAGE_SET(utilization, physical_memory_mb, given->physical_memory_mb);
    MESSAGE_SET(utilization, virtual_memory_mb, given->virtual_memory_mb);
    MESSAGE_SET(utilization, cpu, given->cpu);
    return utilization;
}

static Cluster__Opportunistic *opportunistic_of(struct arena *arena, const struct bobbin_opportunistic *given)
{
    if (given == NULL)
        return NULL;
    Cluster__Opportunistic *opportunistic = message_new(arena, &cluster__opportunistic__descriptor);
    MESSAGE_SET(opportunistic, running, given->running);
    MESSAGE_SET(opportunistic, queued, given->queued);
    MESSAGE_SET(opportunistic, used_memory_gb, given->used_memory_gb);
    MESSAGE_SET(opportunistic, used_vcores, given->used_vcores);
    return opportunistic;
}

static enum bobbin_code describe_heartbeat(struct arena *arena, const struct bobbin_heartbeat *given,
                                           Cluster__Heartbeat *message, struct bobbin_error *error)
{
    message->health = health_of(arena, given->health);
    message->node_utilization = utilization_of(arena, given->node_utilization);
    message->containers_utilization = utilization_of(arena, given->containers_utilization);
    message->opportunistic = opportunistic_of(arena, given->opportunistic);
    message->containers = arena_alloc(arena, given->container_count * sizeof *message->containers);
    message->n_containers = given->container_count;
    enum bobbin_code code = BOBBIN_OK;
    for (size_t i = 0; i < given->container_count && code == BOBBIN_OK; i++)
        code = status_of(arena, &given->containers[i], &message->containers[i], error);
    return code;
}

enum bobbin_code bobbin_node_heartbeat(struct bobbin_node *node, const struct bobbin_heartbeat *heartbeat,
                                       struct bobbin_to_node *answer, struct bobbin_error *error)
{
    Cluster__Heartbeat empty = CLUSTER__HEARTBEAT__INIT;
    empty.id = &node->id;
    Cluster__Heartbeat message = empty;
    Cluster__Answer *told = NULL;
    enum bobbin_code code = describe_heartbeat(&node->session.arena, heartbeat, &message, error);
    if (code == BOBBIN_OK)
        code = session_continue(&node->session, &(Cluster__Call){CLUSTER_CALL(HEARTBEAT, heartbeat, &message)},
                                &(Cluster__Call){CLUSTER_CALL(HEARTBEAT, heartbeat, &empty)}, &told, error);
    if (code == BOBBIN_OK)
        ends_keep(&node->ends, heartbeat->containers, heartbeat->container_count, message.response_id);
    if (code == BOBBIN_OK && told->node->action == CLUSTER__ACTION__CONTINUE)
        ends_drop_before(&node->ends, told->node->keep_ends_from);
    return conclude(node, code, told, answer);
}

enum bobbin_code bobbin_node_unregister(struct bobbin_node *node, struct bobbin_error *error)
{
    struct session *session = &node->session;
    Cluster__Call call = {CLUSTER_CALL(UNREGISTER_NODE, unregister_node, &node->id)};
    Cluster__Answer *told;
    return session_conclude(session, cluster_call(session->client, &call, &session->arena, &told, error));
}
