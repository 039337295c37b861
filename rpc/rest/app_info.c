#include "rpc/rest/app_info.h"

#include "records/decimal.h"
#include "records/ids.h"
#include "records/iso_time.h"
#include "rpc/rest/names.h"

#define JOINED(arena, ...) joined(arena, (bytes[]){__VA_ARGS__}, COUNT_OF(((bytes[]){__VA_ARGS__})), (bytes){0})
#define TEXT(text) bytes_of_text(text)

static bytes joined(struct arena *arena, const bytes *parts, size_t count, bytes between)
{
    size_t size = count * between.len;
    for (size_t i = 0; i < count; i++)
        size += parts[i].len;
    uint8_t *start = arena_alloc(arena, size), *end = start;
    for (size_t i = 0; i < count; i++) {
        end = i == 0 || between.len == 0 ? end : mempcpy(end, between.data, between.len);
        end = parts[i].len == 0 ? end : mempcpy(end, parts[i].data, parts[i].len);
    }
    return bytes_of(start, end - start);
}

const char *app_state_name(const Summary__App *app)
{
    return name_of(&yarn__yarn_application_state__descriptor, app->state);
}

static Yarn__ApplicationAttemptId *id_of_attempt(const Summary__App *app, const Summary__Attempt *attempt,
                                                 struct arena *arena)
{
    return attempt_id_new(arena, application_id_new(arena, app->cluster_timestamp, app->number), attempt->number);
}

/* Each is empty until there is one. */
struct master {
    bytes container, node, logs;
};

static struct master master_of(const Summary__App *app, const Summary__Attempt *attempt, struct arena *arena)
{
    if (attempt == NULL || !attempt->has_container)
        return (struct master){0};
    Yarn__ContainerId *id = container_id_new(arena, id_of_attempt(app, attempt, arena), 0, 0);
    id->id = attempt->container;
    struct master master = {.container = id_print(arena, &id->base)};
    master.node = attempt->node == NULL ? master.node : id_print(arena, &attempt->node->base);
    master.logs = JOINED(arena, TEXT("http://"), attempt->node_http_address, TEXT("/node/containerlogs/"),
                         master.container, TEXT("/"), app->user);
    return master;
}

static void put_tracking(struct visit *visit, const Summary__App *app, const Summary__Attempt *last)
{
    struct body *body = &visit->body;
    bytes url = last == NULL || app->state < YARN__YARN_APPLICATION_STATE__RUNNING ? (bytes){0} : last->tracking_url;
    put_word(body, "trackingUI", url.len == 0 ? "UNASSIGNED" : summary_is_live(app) ? "ApplicationMaster" : "History");
    if (url.len > 0)
        put_text(body, "trackingUrl",
                 memmem(url.data, url.len, "://", 3) != NULL ? url : JOINED(&visit->scratch, TEXT("http://"), url));
}

static void put_times(struct visit *visit, const Summary__App *app)
{
    struct body *body = &visit->body;
    int64_t end_ms = app->finish_time > 0 ? app->finish_time : visit->now_ms;
    put_integer(body, "startedTime", app->start_time);
    put_integer(body, "launchTime", app->launch_time);
    put_integer(body, "finishedTime", app->finish_time);
    put_integer(body, "elapsedTime",
                app->start_time <= 0       ? 0
                : end_ms < app->start_time ? -1
                                           : end_ms - app->start_time);
}

static void put_master(struct visit *visit, const Summary__App *app, const Summary__Attempt *last)
{
    struct body *body = &visit->body;
    struct master master = master_of(app, last, &visit->scratch);
    const Summary__Activity *activity = app->activity;
    if (master.container.len > 0) {
        put_text(body, "amContainerLogs", master.logs);
        put_text(body, "amHostHttpAddress", last->node_http_address);
    }
    if (activity != NULL && activity->has_master_host && activity->master_port != -1)
        put_text(body, "amRPCAddress",
                 id_print(&visit->scratch,
                          &node_id_new(&visit->scratch, activity->master_host, activity->master_port)->base));
    put_text(body, "masterNodeId", master.node);
}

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
        if (bytes_equal(map[i]->key, TEXT(resource)))
            return map[i]->value;
    }
    return 0;
}

/* As Hadoop writes a map: the key "entry" again and again, and numbers as text. */
static void put_map(struct body *body, const char *key, Yarn__StringLongMap *const *map, size_t count)
{
    put_object(body, key);
    for (size_t i = 0; i < count; i++) {
        char number[sizeof "-9223372036854775808"];
        decimal_put(number, "", map[i]->value, 1);
        put_object(body, "entry");
        put_text(body, "key", map[i]->key);
        put_word(body, "value", number);
        end_object(body);
    }
    end_object(body);
}

static void put_seconds(struct body *body, const Summary__App *app)
{
    put_integer(body, "memorySeconds", seconds_of(app->seconds, app->n_seconds, "memory-mb"));
    put_integer(body, "vcoreSeconds", seconds_of(app->seconds, app->n_seconds, "vcores"));
    put_map(body, "resourceSecondsMap", app->seconds, app->n_seconds);
    put_integer(body, "preemptedMemorySeconds",
                seconds_of(app->preempted_seconds, app->n_preempted_seconds, "memory-mb"));
    put_integer(body, "preemptedVcoreSeconds", seconds_of(app->preempted_seconds, app->n_preempted_seconds, "vcores"));
    put_map(body, "preemptedResourceSecondsMap", app->preempted_seconds, app->n_preempted_seconds);
}

static void put_preempted_masters(struct body *body, const Summary__App *app)
{
    enum { EXIT_PREEMPTED = -102 };
    int64_t count = 0;
    for (size_t i = 0; i < app->n_attempts; i++)
        count += app->attempts[i]->exit_status == EXIT_PREEMPTED;
    put_integer(body, "numAMContainerPreempted", count);
}

static void put_timeouts(struct visit *visit, const Summary__App *app)
{
    struct body *body = &visit->body;
    bool is_ahead = summary_is_live(app) && app->expiry_time > visit->now_ms;
    put_object(body, "timeouts");
    put_list(body, "timeout");
    put_object(body, NULL);
    put_word(body, "type", "LIFETIME");
    put_text(body, "expiryTime",
             app->has_expiry_time ? iso_time(&visit->scratch, app->expiry_time) : TEXT("UNLIMITED"));
    put_integer(body, "remainingTimeInSeconds",
                !app->has_expiry_time ? -1
                : is_ahead            ? (app->expiry_time - visit->now_ms) / 1000
                                      : 0);
    end_object(body);
    end_list(body);
    end_object(body);
}

static void put_identity(struct visit *visit, const Summary__App *app)
{
    struct body *body = &visit->body;
    struct record_id id = summary_id(app);
    put_word(body, "id", RECORD_ID_SHOWN(&id));
    put_text(body, "user", app->user);
    put_text(body, "name", app->name);
    put_text(body, "queue", app->queue);
    put_word(body, "state", app_state_name(app));
    put_word(body, "finalStatus", name_of(&yarn__final_application_status__descriptor, summary_final_status(app)));
    if (visit->server->figures->has_cluster_timestamp)
        put_integer(body, "clusterId", visit->server->figures->cluster_timestamp);
    put_text(body, "applicationType", app->type);
    put_text(body, "applicationTags", joined(&visit->scratch, app->tags, app->n_tags, TEXT(",")));
    put_integer(body, "priority", app->priority);
    put_flag(body, "unmanagedApplication", app->unmanaged);
}

void put_app_info(struct visit *visit, const char *key, const Summary__App *app, struct words omissions)
{
    struct body *body = &visit->body;
    const Summary__Attempt *last = summary_last_attempt(app);
    put_object(body, key);
    put_identity(visit, app);
    put_tracking(visit, app, last);
    put_text(body, "diagnostics", summary_diagnostics(app));
    put_times(visit, app);
    put_master(visit, app, last);
    if (app->activity != NULL || !summary_is_live(app)) { /* Records hold none of this until the app ends. */
        put_real(body, "progress", 100 * (app->activity != NULL ? app->activity->progress : (float)(last != NULL)));
        put_holdings(body, app);
        put_seconds(body, app);
    }
    put_preempted_masters(body, app);
    if (app->has_label && !words_have(omissions, TEXT("appNodeLabelExpression")))
        put_text(body, "appNodeLabelExpression", app->label);
    if (app->has_master_label && !words_have(omissions, TEXT("amNodeLabelExpression")))
        put_text(body, "amNodeLabelExpression", app->master_label);
    if (!words_have(omissions, TEXT("timeouts")))
        put_timeouts(visit, app);
    end_object(body);
}

void put_attempt_info(struct visit *visit, const Summary__App *app, const Summary__Attempt *attempt)
{
    struct body *body = &visit->body;
    struct master master = master_of(app, attempt, &visit->scratch);
    put_object(body, NULL);
    put_integer(body, "id", attempt->number);
    put_integer(body, "startTime", attempt->start_time);
    put_integer(body, "finishedTime", attempt->finish_time);
    put_text(body, "containerId", master.container);
    put_text(body, "nodeHttpAddress", attempt->node_http_address);
    put_text(body, "nodeId", master.node);
    put_text(body, "logsLink", master.logs);
    put_text(body, "appAttemptId", id_print(&visit->scratch, &id_of_attempt(app, attempt, &visit->scratch)->base));
    put_text(body, "exportPorts",
             attempt->has_container && !attempt->has_exposed_ports ? TEXT("null") : attempt->exposed_ports);
    if (attempt->has_state)
        put_word(body, "appAttemptState", name_of(&yarn__rmapp_attempt_state__descriptor, attempt->state));
    end_object(body);
}
