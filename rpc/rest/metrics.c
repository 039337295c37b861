/* Hadoop's ClusterMetricsInfo. Its plain figures cover only the default partition. */
#include "rpc/rest/rest.h"

#include "rpc/http/walk.h"
#include "rpc/rest/queue_info.h"
#include "rpc/rest/resource_info.h"

static void put_apps(struct body *body, const Cluster__Totals *totals)
{
    put_integer(body, "appsSubmitted", totals->submitted_apps);
    put_integer(body, "appsCompleted", totals->finished_apps);
    put_integer(body, "appsPending", totals->pending_apps);
    put_integer(body, "appsRunning", totals->running_apps);
    put_integer(body, "appsFailed", totals->failed_apps);
    put_integer(body, "appsKilled", totals->killed_apps);
}

struct amounts {
    int64_t total, used, reserved, pending, utilized;
};

#define AMOUNTS(totals, share, type)                                                                                   \
    ((struct amounts){(share)->guaranteed->type, (share)->used->type, (share)->reserved->type, (share)->pending->type, \
                      (totals)->utilized->type})

static void put_amounts(struct visit *visit, const char *unit, struct amounts amounts)
{
    struct body *body = &visit->body;
    struct arena *scratch = &visit->scratch;
    int64_t available = amounts.total > amounts.used ? amounts.total - amounts.used : 0;
    int64_t total = available + amounts.used;
    put_integer(body, arena_printf(scratch, "reserved%s", unit), amounts.reserved);
    put_integer(body, arena_printf(scratch, "available%s", unit), available);
    put_integer(body, arena_printf(scratch, "allocated%s", unit), amounts.used - amounts.reserved);
    put_integer(body, arena_printf(scratch, "pending%s", unit), amounts.pending);
    put_integer(body, arena_printf(scratch, "total%s", unit), total);
    put_integer(body, arena_printf(scratch, "utilized%s", unit), amounts.utilized);
    put_integer(body, arena_printf(scratch, "utilized%sPercent", unit),
                total <= 0 ? 0 : (int64_t)((double)amounts.utilized * 100 / (double)total));
}

static void put_nodes(struct body *body, const Cluster__Totals *totals)
{
    static const char *const keys[] = {
        [CLUSTER__NODE_STATE__NODE_RUNNING] = "activeNodes",
        [CLUSTER__NODE_STATE__NODE_UNHEALTHY] = "unhealthyNodes",
        [CLUSTER__NODE_STATE__NODE_DECOMMISSIONING] = "decommissioningNodes",
        [CLUSTER__NODE_STATE__NODE_DECOMMISSIONED] = "decommissionedNodes",
        [CLUSTER__NODE_STATE__NODE_LOST] = "lostNodes",
        [CLUSTER__NODE_STATE__NODE_REBOOTED] = "rebootedNodes",
        [CLUSTER__NODE_STATE__NODE_SHUTDOWN] = "shutdownNodes",
    };
    int64_t sum = 0;
    for (size_t state = CLUSTER__NODE_STATE__NODE_RUNNING; state < COUNT_OF(keys); state++) {
        put_integer(body, keys[state], totals->nodes[state]);
        sum += totals->nodes[state];
    }
    put_integer(body, "totalNodes", sum);
}

static void put_totals(struct visit *visit, const Cluster__Totals *totals)
{
    struct body *body = &visit->body;
    const Cluster__QueueShare *share = totals->root->partitions[0];
    put_apps(body, totals);
    put_amounts(visit, "MB", AMOUNTS(totals, share, memory));
    put_amounts(visit, "VirtualCores", AMOUNTS(totals, share, virtual_cores));
    put_integer(body, "containersAllocated", share->containers);
    put_integer(body, "containersReserved", share->reserved_containers);
    put_integer(body, "containersPending", share->pending_containers);
    put_integer(body, "rmSchedulerBusyPercent", -1); /* Hadoop's word for unmeasured. */
    put_nodes(body, totals);
    put_resource(body, "totalUsedResourcesAcrossPartition", totals->used);
    put_resource(body, "totalClusterResourcesAcrossPartition", totals->total);
    put_resource(body, "totalReservedResourcesAcrossPartition", totals->reserved);
    put_integer(body, "totalAllocatedContainersAcrossPartition", queue_charged_containers(totals->root));
    put_flag(body, "crossPartitionMetricsAvailable", true);
}

struct census {
    struct walk walk;
    int64_t all, by_state[YARN__YARN_APPLICATION_STATE__KILLED + 1];
};

/* Records do not tell a pending app from a running one. */
static enum bobbin_code count_next(struct visit *visit, struct bobbin_error *error)
{
    struct census *census = visit->state;
    struct body *body = &visit->body;
    const void *item;
    if (walk_next(visit, &census->walk, &item, error) != BOBBIN_OK)
        return error_code(error);
    const Summary__App *app = item;
    if (app != NULL) {
        census->all++;
        if ((size_t)app->state < COUNT_OF(census->by_state))
            census->by_state[app->state]++;
        visit->next = count_next;
        return BOBBIN_OK;
    }
    put_integer(body, "appsSubmitted", census->all);
    put_integer(body, "appsCompleted", census->by_state[YARN__YARN_APPLICATION_STATE__FINISHED]);
    put_integer(body, "appsFailed", census->by_state[YARN__YARN_APPLICATION_STATE__FAILED]);
    put_integer(body, "appsKilled", census->by_state[YARN__YARN_APPLICATION_STATE__KILLED]);
    end_object(body);
    end_object(body);
    return BOBBIN_OK;
}

enum bobbin_code rest_metrics(struct visit *visit, struct bobbin_error *error)
{
    struct walk walk = REPORT_WALK(TOTALS);
    const void *totals;
    if (walk_next(visit, &walk, &totals, error) != BOBBIN_OK)
        return error_code(error);
    put_object(&visit->body, NULL);
    put_object(&visit->body, "clusterMetrics");
    if (totals == NULL) {
        visit->state = ARENA_NEW(&visit->arena, struct census, {.walk = APP_WALK});
        visit->next = count_next;
        return BOBBIN_OK;
    }
    put_totals(visit, totals);
    end_object(&visit->body);
    end_object(&visit->body);
    return BOBBIN_OK;
}
