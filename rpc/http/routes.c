#include "rpc/http/routes.h"

#include "rpc/dashboard/dashboard.h"
#include "rpc/monitoring/monitoring.h"
#include "rpc/rest/rest.h"

#define REST "/ws/v1/cluster"

/* A star stands for one part of a path. */
static const struct route {
    const char *path;
    visit_step *first;
} routes[] = {
    {"/", dashboard_page},
    {"/dashboard/*", dashboard_file},
    {"/api/health", dashboard_health},
    {"/api/queues", dashboard_queues},
    {"/api/nodes", dashboard_nodes},
    {"/api/apps", dashboard_apps},
    {"/api/apps/*", dashboard_app},
    {"/api/reservations", dashboard_reservations},
    {"/api/preemption", dashboard_preemption},

    {"/healthz", monitoring_health},
    {"/readyz", monitoring_readiness},
    {"/metrics", monitoring_metrics},

    {"/cluster/", monitoring_readiness},   /* From here, the page's relative links would miss. */
    {"/cluster", dashboard_page_if_ready}, /* YARN's clients look here for the active one. */
    {REST, rest_info},
    {REST "/info", rest_info},
    {REST "/metrics", rest_metrics},
    {REST "/scheduler", rest_scheduler},
    {REST "/reservation/list", rest_reservations},
    {REST "/nodes", rest_nodes},
    {REST "/nodes/*", rest_node},
    {REST "/apps", rest_apps},
    {REST "/apps/*", rest_app},
    {REST "/apps/*/appattempts", rest_attempts},
    {REST "/apps/*/state", rest_app_state},
};

static bool matches(const char *pattern, const char *path, bytes *operand)
{
    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '*')
            *operand = bytes_of(path, strcspn(path, "/"));
        if (*pattern == '*' ? operand->len == 0 : *pattern != *path)
            return false;
        path += *pattern == '*' ? operand->len : 1;
    }
    return strcmp(path, "") == 0 || strcmp(path, "/") == 0;
}

visit_step *route_find(struct visit *visit, const char *path)
{
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        bytes operand = {0};
        if (matches(route->path, path, &operand)) {
            visit->operand = arena_text(&visit->arena, operand);
            return route->first;
        }
    }
    return NULL;
}
