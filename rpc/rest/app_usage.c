#include "rpc/rest/app_usage.h"

#include "rpc/rest/items.h"
#include "rpc/rest/resource_info.h"

/* Hadoop gives -1 for what a finished app holds, or 0 if it never had an attempt. */
static void put_holdings(struct body *body, const Summary__App *app)
{
    const Summary__Activity *activity = app->activity;
    int64_t none = app->n_attempts == 0 ? 0 : -1;
    put_integer(body, "allocatedMB", activity == NULL ? none : activity->used->memory);
    put_integer(body, "allocatedVCores", activity == NULL ? none : activity->used->virtual_cores);
    put_integer(body, "reservedMB", activity == NULL ? none : activity->reserved->memory);
    put_integer(body, "reservedVCores", activity == NULL ? none : activity->reserved->virtual_cores);
    put_integer(body, "runningContainers", activity == NULL ? none : activity->containers);
    put_real(body, "queueUsagePercentage", activity == NULL ? 0 : activity->queue_percent);
    put_real(body, "clusterUsagePercentage", activity == NULL ? 0 : activity->cluster_percent);
}

static int64_t seconds_of(Yarn__StringLongMap *const *map, size_t count, const char *resource)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes_equal(map[i]->key, bytes_of_text(resource)))
            return map[i]->value;
    }
    return 0;
}

/* As Hadoop writes a map: the key "entry" again and again. It has one for each type once a container has counted, and
 * before that only the first `if_unused`. */
static void put_map(struct body *body, const char *key, Yarn__StringLongMap *const *map, size_t count, size_t if_unused)
{
    bool is_used = false;
    for (size_t i = 0; i < count; i++)
        is_used |= map[i]->value != 0;
    put_object(body, key);
    for (size_t i = 0; i < count && (is_used || i < if_unused); i++) {
        put_object(body, "entry");
        put_text(body, "key", map[i]->key);
        put_integer_as_text(body, "value", map[i]->value);
        end_object(body);
    }
    end_object(body);
}

static void put_seconds(struct body *body, const Summary__App *app)
{
    enum { STANDARD_TYPES = 2 };
    put_integer(body, "memorySeconds", seconds_of(app->seconds, app->n_seconds, "memory-mb"));
    put_integer(body, "vcoreSeconds", seconds_of(app->seconds, app->n_seconds, "vcores"));
    put_map(body, "resourceSecondsMap", app->seconds, app->n_seconds, summary_is_live(app) ? STANDARD_TYPES : 0);
    put_integer(body, "preemptedMemorySeconds",
                seconds_of(app->preempted_seconds, app->n_preempted_seconds, "memory-mb"));
    put_integer(body, "preemptedVcoreSeconds", seconds_of(app->preempted_seconds, app->n_preempted_seconds, "vcores"));
    put_map(body, "preemptedResourceSecondsMap", app->preempted_seconds, app->n_preempted_seconds, 0);
}

static void put_preempted(struct body *body, const Summary__App *app)
{
    enum { EXIT_PREEMPTED = -102 };
    int64_t count = 0;
    for (size_t i = 0; i < app->n_attempts; i++)
        count += app->attempts[i]->exit_status == EXIT_PREEMPTED;
    put_integer(body, "numAMContainerPreempted", count);
    if (app->preempted == NULL)
        return;
    put_integer(body, "numNonAMContainerPreempted", app->preempted->containers);
    put_integer(body, "preemptedResourceMB", app->preempted->memory_mb);
    put_integer(body, "preemptedResourceVCores", app->preempted->vcores);
}

static void put_request(struct body *body, const Yarn__ResourceRequest *request)
{
    put_object(body, NULL);
    put_integer(body, "priority", request->priority->priority);
    put_integer(body, "allocationRequestId", request->allocation_request_id);
    put_text(body, "resourceName", request->resource_name);
    put_resource(body, "capability", request->capability);
    put_integer(body, "numContainers", request->num_containers);
    put_flag(body, "relaxLocality", request->relax_locality);
    put_text(body, "nodeLabelExpression", request->node_label_expression);
    put_object(body, "executionTypeRequest");
    put_word(body, "executionType", "GUARANTEED"); /* The scheduler places no other kind. */
    put_flag(body, "enforceExecutionType", false);
    end_object(body);
    end_object(body);
}

static void put_partitions(struct body *body, const Summary__Activity *activity)
{
    put_object(body, "resourceInfo");
    PUT_EACH (body, "resourceUsagesByPartition", i, activity->n_partitions) {
        const Summary__Holding *holding = activity->partitions[i];
        put_partition_usage(body, (struct partition_usage){holding->partition, holding->used, holding->reserved,
                                                           holding->pending, holding->master, NULL, NULL});
    }
    end_object(body);
}

/* An app that ends without ever having had a master has made none. */
static float progress_of(const Summary__App *app)
{
    const Summary__Attempt *last = summary_last_attempt(app);
    if (app->activity != NULL)
        return app->activity->progress;
    return last != NULL && (last->has_container || app->unmanaged);
}

void put_app_usage(struct body *body, const Summary__App *app, struct words omissions)
{
    const Summary__Activity *activity = app->activity;
    put_preempted(body, app);
    if (activity == NULL && summary_is_live(app)) /* Records hold none of the rest until the app ends. */
        return;
    put_real(body, "progress", 100 * progress_of(app));
    put_holdings(body, app);
    put_seconds(body, app);
    if (activity != NULL && !words_have(omissions, bytes_of_text("resourceRequests")))
        PUT_EACH (body, "resourceRequests", i, activity->n_asks)
            put_request(body, activity->asks[i]);
    if (activity != NULL && !words_have(omissions, bytes_of_text("resourceInfo")))
        put_partitions(body, activity);
}
