#include "scheduler/cluster/requests.h"

#include "base/text.h"
#include "scheduler/cluster/maximum.h"
#include "scheduler/cluster/records.h"
#include "scheduler/sizes.h"

#include <inttypes.h>

enum bobbin_code partition_read(const struct config *config, bytes label, int *out, struct bobbin_error *error)
{
    label = text_trimmed(label);
    int partition = label.len == 0 ? PARTITION_DEFAULT : config_find_partition(config, label);
    *out = PARTITION_DEFAULT;
    if (label.len > 0 && !config->labels_enabled)
        return error_set(error, BOBBIN_MALFORMED, "it has the label \"%s\", but yarn.node-labels.enabled is false",
                         TEXT_SHOWN(label));
    if (partition < 0 && memmem(label.data, label.len, "&&", 2) != NULL)
        return error_set(error, BOBBIN_MALFORMED, "\"%s\" is more than one label", TEXT_SHOWN(label));
    if (partition < 0)
        return error_set(error, BOBBIN_MALFORMED, "there is no label \"%s\"", TEXT_SHOWN(label));
    *out = partition;
    return BOBBIN_OK;
}

/* `label` is NULL if none was given. */
static enum bobbin_code read_label(const struct config *config, const struct queue_config *queue, const bytes *label,
                                   int *out, struct bobbin_error *error)
{
    *out = queue == NULL ? PARTITION_DEFAULT : queue->default_partition;
    if (label != NULL && partition_read(config, *label, out, error) != BOBBIN_OK)
        return error_code(error);
    if (queue != NULL && *out != PARTITION_DEFAULT && !queue->shares[*out].accessible)
        return error_set(error, BOBBIN_MALFORMED, "queue %s has no access to the label \"%s\"", queue->path,
                         config->partitions[*out].name);
    return BOBBIN_OK;
}

static enum bobbin_code read_size(const struct config *config, const Yarn__Resource *given, struct resource maximum,
                                  struct resource *out, struct bobbin_error *error)
{
    if (size_read(config, given, out, error) != BOBBIN_OK)
        return error_code(error);
    for (int type = 0; type < config->calculator.types; type++)
        if (out->of[type] > maximum.of[type])
            return error_set(error, BOBBIN_MALFORMED, "%s is %" PRId64 ", above the maximum allocation of %" PRId64,
                             config->types[type].name, out->of[type], maximum.of[type]);
    return BOBBIN_OK;
}

static enum bobbin_code check_place(const Yarn__ResourceRequest *request, struct bobbin_error *error)
{
    if (request->resource_name.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "its resource_name must be a host, a rack or \"*\"");
    if (!bytes_equal(request->resource_name, ANYWHERE) && text_trimmed(request->node_label_expression).len > 0)
        return error_set(error, BOBBIN_MALFORMED, "only a request for \"*\" may have a label");
    return bound_text("its resource_name", request->resource_name, NAME_BYTES_MAX, error);
}

static enum bobbin_code check_ask(const Yarn__ResourceRequest *ask, struct bobbin_error *error)
{
    const Yarn__ExecutionTypeRequest *type = ask->execution_type_request;
    if (ask->num_containers < 0)
        return error_set(error, BOBBIN_MALFORMED, "its count is %d, which is negative", ask->num_containers);
    if (type != NULL && type->enforce_execution_type && type->execution_type != YARN__EXECUTION_TYPE__GUARANTEED)
        return error_set(error, BOBBIN_MALFORMED, "only guaranteed containers are placed");
    return check_place(ask, error);
}

static enum bobbin_code read_ask(const struct cluster *cluster, const struct run *run, const Yarn__ResourceRequest *ask,
                                 struct ask_update *out, struct bobbin_error *error)
{
    const struct config *config = cluster->config;
    const struct queue_config *queue = run->tenant->queue->config;
    *out = (struct ask_update){
        .priority = ask->priority == NULL ? 0 : ask->priority->priority,
        .request_id = ask->allocation_request_id,
        .place = ask->resource_name,
        .count = ask->num_containers,
        .relax_locality = ask->relax_locality,
    };
    if (check_ask(ask, error) != BOBBIN_OK ||
        read_size(config, ask->capability, maximum_allocation(cluster, queue), &out->size, error) != BOBBIN_OK)
        return error_code(error);
    out->size = calculator_normalize(&config->calculator, out->size, maximum_allocation(cluster, NULL));
    if (!bytes_equal(out->place, ANYWHERE))
        return BOBBIN_OK;
    const bytes *app_label = run->has_label ? &run->label : NULL;
    return read_label(config, queue, ask->has_node_label_expression ? &ask->node_label_expression : app_label,
                      &out->partition, error);
}

enum bobbin_code asks_read(struct cluster *cluster, const struct run *run, Yarn__ResourceRequest *const *asks,
                           size_t count, struct ask_update **out, struct bobbin_error *error)
{
    if (bound_list("asks", count, LIST_MAX, error) != BOBBIN_OK)
        return error_code(error);
    *out = arena_alloc(&cluster->scratch, count * sizeof **out);
    for (size_t i = 0; i < count; i++)
        if (read_ask(cluster, run, asks[i], &(*out)[i], error) != BOBBIN_OK)
            return error_prefix(error, "ask %zu", i + 1);
    return BOBBIN_OK;
}

enum bobbin_code master_request_find(struct arena *arena, const Yarn__ApplicationSubmissionContext *context,
                                     Yarn__ResourceRequest **out, struct bobbin_error *error)
{
    if (context->n_am_container_resource_request == 0 && context->resource == NULL)
        return error_set(error, BOBBIN_MALFORMED, "it asks for no resources for its master");
    size_t found = context->n_am_container_resource_request == 0;
    *out = resource_request_new(arena, 0, ANYWHERE, context->resource, 1);
    for (size_t i = 0; i < context->n_am_container_resource_request; i++) {
        Yarn__ResourceRequest *request = context->am_container_resource_request[i];
        if (!request->has_resource_name)
            return error_set(error, BOBBIN_MALFORMED, "a request for its master has no resource_name");
        if (bytes_equal(request->resource_name, ANYWHERE)) {
            *out = request;
            found++;
        }
    }
    if (found != 1 || (*out)->capability == NULL)
        return error_set(error, BOBBIN_MALFORMED, "its master needs exactly one request for \"*\", with a capability");
    return BOBBIN_OK;
}

static const bytes *master_label(const Yarn__ApplicationSubmissionContext *context,
                                 const Yarn__ResourceRequest *request)
{
    if (text_trimmed(request->node_label_expression).len > 0)
        return &request->node_label_expression;
    return context->has_node_label_expression ? &context->node_label_expression : NULL;
}

enum bobbin_code master_request_check(struct cluster *cluster, const Yarn__ApplicationSubmissionContext *context,
                                      const struct queue_config *queue, struct bobbin_error *error)
{
    Yarn__ResourceRequest *request;
    if (bound_list("requests for its master", context->n_am_container_resource_request, LIST_MAX, error) != BOBBIN_OK ||
        master_request_find(&cluster->scratch, context, &request, error) != BOBBIN_OK)
        return error_code(error);
    for (size_t i = 0; i < context->n_am_container_resource_request; i++)
        if (check_place(context->am_container_resource_request[i], error) != BOBBIN_OK)
            return error_prefix(error, "request %zu for its master", i + 1);
    struct resource size, maximum = maximum_allocation(cluster, queue);
    int partition;
    if (read_size(cluster->config, request->capability, maximum, &size, error) != BOBBIN_OK ||
        read_label(cluster->config, queue, master_label(context, request), &partition, error) != BOBBIN_OK)
        return error_prefix(error, "the request for its master");
    return BOBBIN_OK;
}

enum bobbin_code master_request_adopt(struct cluster *cluster, struct run *run,
                                      const Yarn__ApplicationSubmissionContext *context, struct bobbin_error *error)
{
    const struct config *config = cluster->config;
    const struct queue_config *queue = run->tenant->queue->config;
    Yarn__ResourceRequest *request;
    run->master_size = config->calculator.step;
    if (run->unmanaged)
        return BOBBIN_OK;
    if (master_request_find(&cluster->scratch, context, &request, error) != BOBBIN_OK)
        return error_code(error);
    (void)size_read(config, request->capability, &run->master_size, error);
    run->master_size = calculator_normalize(&config->calculator, run->master_size, maximum_allocation(cluster, queue));

    /* Hadoop keeps an app whose label is gone, although no node will ever suit it. */
    if (read_label(config, queue, master_label(context, request), &run->master_partition, error) != BOBBIN_OK &&
        !cluster->options.as_hadoop)
        return error_prefix(error, "the request for its master");
    return BOBBIN_OK;
}

size_t master_asks(struct cluster *cluster, const struct run *run, struct ask_update **out)
{
    const Yarn__ApplicationSubmissionContext *context = app_outline(cluster, run->app)->application_submission_context;
    struct ask_update ask = {0, -1, ANYWHERE, 1, true, run->master_size, run->master_partition};
    size_t count = 0;
    *out = NULL;
    ARENA_APPEND(&cluster->scratch, *out, count, ask);
    for (size_t i = 0; i < context->n_am_container_resource_request; i++) {
        const Yarn__ResourceRequest *request = context->am_container_resource_request[i];
        ask.request_id = request->allocation_request_id;
        ask.place = request->resource_name;
        ask.relax_locality = request->relax_locality;
        if (bytes_equal(ask.place, ANYWHERE))
            (*out)[0] = ask;
        else
            ARENA_APPEND(&cluster->scratch, *out, count, ask);
    }
    return count;
}
