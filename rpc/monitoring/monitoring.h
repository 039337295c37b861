/* What probes and Prometheus ask for. docs/monitoring.md lists the metrics. */
#ifndef RPC_MONITORING_MONITORING_H
#define RPC_MONITORING_MONITORING_H

#include "rpc/http/visit.h"

visit_step monitoring_health, monitoring_readiness, monitoring_metrics;
visit_step monitoring_scheduling; /* The last part of the metrics. */

#endif
