#include "rpc/rest/app_info.h"

#include "records/ids.h"
#include "records/iso_time.h"
#include "rpc/rest/app_usage.h"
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
    bool is_assigned = last != NULL && app->state >= YARN__YARN_APPLICATION_STATE__RUNNING;
    bytes url = is_assigned ? last->tracking_url : (bytes){0};
    put_word(body, "trackingUI", !is_assigned ? "UNASSIGNED" : summary_is_live(app) ? "ApplicationMaster" : "History");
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

/* Flat, so that the length of each key is a constant. */
__attribute__((flatten)) void put_app_info(struct visit *visit, const char *key, const Summary__App *app,
                                           struct words omissions)
{
    struct body *body = &visit->body;
    const Summary__Attempt *last = summary_last_attempt(app);
    put_object(body, key);
    put_identity(visit, app);
    put_tracking(visit, app, last);
    put_text(body, "diagnostics", summary_diagnostics(app));
    put_times(visit, app);
    put_master(visit, app, last);
    put_app_usage(body, app, omissions);
    if (app->preempted != NULL) /* It is in bobbin's own scheduler. */
        put_word(body, "logAggregationStatus", "DISABLED");
    if (app->has_label) /* Hadoop accepts its name in deSelects, and gives it all the same. */
        put_text(body, "appNodeLabelExpression", app->label);
    if ((app->has_master_label || app->has_label) && !app->unmanaged &&
        !words_have(omissions, TEXT("amNodeLabelExpression")))
        put_text(body, "amNodeLabelExpression", app->has_master_label ? app->master_label : app->label);
    if (!words_have(omissions, TEXT("timeouts")))
        put_timeouts(visit, app);
    end_object(body);
}

/* As in Hadoop, each attempt that has had a master shows the lists of the current one. */
static void put_blacklists(struct visit *visit, const Summary__App *app, const Summary__Attempt *attempt)
{
    const Summary__Activity *activity = attempt->has_container ? app->activity : NULL;
    struct body *body = &visit->body;
    if (activity != NULL) {
        put_text(body, "blacklistedNodes",
                 joined(&visit->scratch, activity->blacklist, activity->n_blacklist, TEXT(", ")));
        put_text(body, "nodesBlacklistedBySystem",
                 joined(&visit->scratch, activity->master_blacklist, activity->n_master_blacklist, TEXT(", ")));
    } else if (!attempt->has_container || !summary_is_live(app)) {
        put_word(body, "blacklistedNodes", "");
    }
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
    put_blacklists(visit, app, attempt);
    put_text(body, "appAttemptId", id_print(&visit->scratch, &id_of_attempt(app, attempt, &visit->scratch)->base));
    put_text(body, "exportPorts",
             attempt->has_container && !attempt->has_exposed_ports ? TEXT("null") : attempt->exposed_ports);
    if (attempt->has_state)
        put_word(body, "appAttemptState", name_of(&yarn__rmapp_attempt_state__descriptor, attempt->state));
    end_object(body);
}
