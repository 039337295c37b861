/* Hadoop's AppInfo and AppAttemptInfo. A field that the summary cannot fill is left out. */
#ifndef RPC_REST_APP_INFO_H
#define RPC_REST_APP_INFO_H

#include "records/summary.h"
#include "rpc/http/visit.h"

void put_app_info(struct visit *visit, const char *key, const Summary__App *app, struct words omissions);
void put_attempt_info(struct visit *visit, const Summary__App *app, const Summary__Attempt *attempt);
const char *app_state_name(const Summary__App *app);

#endif
