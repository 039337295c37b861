/* How nodes come and go. */
#include "scheduler/calls/calls.h"

#include "base/text.h"
#include "records/message.h"
#include "scheduler/cluster/completions.h"
#include "scheduler/cluster/kept.h"
#include "scheduler/cluster/nodes.h"
#include "scheduler/cluster/requests.h"
#include "scheduler/cluster/statuses.h"
#include "scheduler/cluster/visits.h"
#include "scheduler/sizes.h"

struct shape {
    struct resource total;
    int partition;
};

static enum bobbin_code check_lists(const Cluster__RegisterNode *request, struct bobbin_error *error)
{
    if (bound_list("containers", request->n_containers, LIST_MAX, error) != BOBBIN_OK ||
        bound_list("apps", request->n_apps, LIST_MAX, error) != BOBBIN_OK ||
        bound_list("attributes", request->n_attributes, TAGS_MAX, error) != BOBBIN_OK)
        return error_code(error);
    for (size_t i = 0; i < request->n_attributes; i++) {
        const Cluster__NodeAttribute *attribute = request->attributes[i];
        bytes parts[] = {attribute->prefix, attribute->name, attribute->type, attribute->value};
        if (bound_names("attributes' parts", parts, COUNT_OF(parts), COUNT_OF(parts), error) != BOBBIN_OK)
            return error_code(error);
    }
    size_t tags = 0;
    for (size_t i = 0; i < request->n_containers; i++) {
        const Cluster__NodeContainer *container = request->containers[i];
        tags += container->n_allocation_tags;
        if (bound_names("tags", container->allocation_tags, container->n_allocation_tags, TAGS_MAX, error) != BOBBIN_OK)
            return error_prefix(error, "container %zu", i + 1);
    }
    return bound_list("allocation tags", tags, LIST_MAX, error);
}

static enum bobbin_code read_shape(const struct config *config, const Cluster__RegisterNode *request, struct shape *out,
                                   struct bobbin_error *error)
{
    if (node_id_check(request->id, error) != BOBBIN_OK || check_lists(request, error) != BOBBIN_OK ||
        bound_text("its rack", request->rack, NAME_BYTES_MAX, error) != BOBBIN_OK ||
        bound_text("its version", request->version, NAME_BYTES_MAX, error) != BOBBIN_OK)
        return error_code(error);
    if (!text_is_plain(request->id->host) || bytes_equal(request->id->host, ANYWHERE) ||
        bytes_equal(request->rack, ANYWHERE))
        return error_set(error, BOBBIN_MALFORMED, "its host must be plain text, and neither it nor the rack \"*\"");
    if (request->n_labels > 1)
        return error_set(error, BOBBIN_MALFORMED, "it has %zu labels, and a node may have one", request->n_labels);
    if (size_read(config, request->total, &out->total, error) != BOBBIN_OK)
        return error_prefix(error, "its total");
    return partition_read(config, request->n_labels == 0 ? (bytes){0} : request->labels[0], &out->partition, error);
}

/* NULL if the node may serve. */
static const char *why_refused(const struct cluster *cluster, const Yarn__NodeId *id, struct resource total)
{
    struct resource minimum = cluster->config->calculator.step;
    if (!node_is_live(node_find(cluster, id)) && !config_admits_host(cluster->config, id->host))
        return NOT_ADMITTED;
    if (total.of[RESOURCE_MEMORY] < minimum.of[RESOURCE_MEMORY] ||
        total.of[RESOURCE_VCORES] < minimum.of[RESOURCE_VCORES])
        return "its total is below the minimum allocation";
    return NULL;
}

static void keep_profile(struct cluster *cluster, struct node *node, const Cluster__RegisterNode *request)
{
    struct arena *scratch = &cluster->scratch;
    Cluster__RegisterNode profile = CLUSTER__REGISTER_NODE__INIT;
    MESSAGE_SET(&profile, version, request->version);
    node->has_physical = request->physical != NULL;
    node->physical_mb = request->physical == NULL ? 0 : request->physical->memory;
    node->physical_cores = request->physical == NULL ? 0 : request->physical->virtual_cores;
    for (size_t i = 0; i < request->n_attributes; i++) {
        Cluster__NodeAttribute *attribute = arena_copy(scratch, request->attributes[i], sizeof *attribute);
        attribute->base.n_unknown_fields = 0;
        attribute->has_type = true;
        ARENA_APPEND(scratch, profile.attributes, profile.n_attributes, attribute);
    }
    keep_message(&node->profile, &profile.base);
    keep_bytes(&node->http_address, id_print(scratch, &node_id_new(scratch, node->host, request->http_port)->base));
    if (node->machine == NULL)
        keep_bytes(&node->rack, request->rack.len > 0 ? request->rack : bytes_of_text("/default-rack"));
}

/* The node may never have had its last answer. Its list of containers settles the kills and launches in it. */
static void resend_finished_apps(struct cluster *cluster, struct node *node)
{
    const Cluster__ToNode *last = kept_message(&cluster->scratch, &cluster__to_node__descriptor, node->replies.last);
    for (size_t i = 0; i < last->n_finished_apps; i++)
        key_set_add(&node->finished_apps, app_key(last->finished_apps[i]));
    replies_clear(&node->replies);
}

static struct node *enrol(struct cluster *cluster, struct node *known, const Cluster__RegisterNode *request)
{
    if (!node_is_live(known)) {
        bool is_new = known == NULL;
        struct completion *unheard = is_new ? NULL : known->unheard;
        if (!is_new)
            node_drop(cluster, known);
        struct node *node = node_add(cluster, request->id);
        node->is_arriving = is_new;
        node->unheard = unheard;
        return node;
    }
    resend_finished_apps(cluster, known);
    if (request->n_containers + request->n_apps == 0)
        node_leave(cluster, known, "Its node registered again without it.");
    return known;
}

/* An unhealthy node joins for a moment if it has containers, so that their masters hear of their end. */
static void admit(struct cluster *cluster, struct node *node, const Cluster__RegisterNode *request, bool is_repeat)
{
    if (node->state == NODE_STATE(RUNNING) && node->machine == NULL && (node->healthy || request->n_containers > 0))
        node_join(cluster, node);
    statuses_reconcile(cluster, node, request->containers, request->n_containers, is_repeat);
    for (size_t i = 0; i < request->n_apps; i++)
        visit_note(cluster, app_key(request->apps[i]), node);
    if (!node_follow_health(cluster, node) && node->state == NODE_STATE(RUNNING) && !node->healthy)
        node_set_state(cluster, node, NODE_STATE(UNHEALTHY));
    node_hear(cluster, node);
}

enum bobbin_code handle_register_node(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__RegisterNode *request = exchange->call->register_node;
    struct shape shape;
    if (read_shape(cluster->config, request, &shape, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    const char *refusal = why_refused(cluster, request->id, shape.total);
    if (refusal != NULL) {
        answer_node(exchange, CLUSTER__ACTION__SHUT_DOWN, refusal);
        return BOBBIN_OK;
    }
    struct node *known = node_find(cluster, request->id);
    if (!node_is_live(known) && cluster->live_node_count == LIVE_NODES_MAX)
        return error_set(exchange->error, BOBBIN_FULL, "the cluster has %d nodes, which is the limit", LIVE_NODES_MAX);

    bool is_repeat = node_is_live(known);
    struct node *node = enrol(cluster, known, request);
    completions_rehome(node->unheard, node);
    keep_profile(cluster, node, request);
    node_reshape(cluster, node, shape.total, shape.partition);
    node_note_health(node, request->health);
    admit(cluster, node, request, is_repeat);

    Cluster__ToNode *answer = answer_node(exchange, CLUSTER__ACTION__CONTINUE, NULL);
    MESSAGE_SET(answer, response_id, node->replies.last_id);
    MESSAGE_SET(answer, interval_ms, cluster->config->heartbeat_interval_ms);
    MESSAGE_SET(answer, epoch, cluster->epoch);
    return BOBBIN_OK;
}

enum bobbin_code handle_unregister_node(struct cluster *cluster, struct exchange *exchange)
{
    if (node_id_check(exchange->call->unregister_node, exchange->error) != BOBBIN_OK)
        return error_code(exchange->error);
    struct node *node = node_find(cluster, exchange->call->unregister_node);
    if (node_is_live(node))
        node_deactivate(cluster, node, NODE_STATE(SHUTDOWN), "Its node shut down.");
    return BOBBIN_OK;
}
