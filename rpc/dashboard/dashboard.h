/* The dashboard: the files in page/, and the JSON that they ask for. That JSON is theirs alone, and may change. */
#ifndef RPC_DASHBOARD_DASHBOARD_H
#define RPC_DASHBOARD_DASHBOARD_H

#include "rpc/http/visit.h"

visit_step dashboard_page, dashboard_page_if_ready, dashboard_file;
visit_step dashboard_health, dashboard_apps, dashboard_app;
visit_step dashboard_queues, dashboard_nodes, dashboard_reservations, dashboard_preemption;

#endif
