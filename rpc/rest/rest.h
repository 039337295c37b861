/* YARN's REST API, with the fields, order and messages of a ResourceManager. docs/rest.md lists the differences. */
#ifndef RPC_REST_REST_H
#define RPC_REST_REST_H

#include "rpc/http/visit.h"

visit_step rest_info, rest_metrics, rest_scheduler, rest_reservations;
visit_step rest_nodes, rest_node;
visit_step rest_apps, rest_app, rest_attempts, rest_app_state;

#endif
