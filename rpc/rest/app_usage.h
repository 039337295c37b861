/* The fields of an app that say what it holds, asks for and has used. */
#ifndef RPC_REST_APP_USAGE_H
#define RPC_REST_APP_USAGE_H

#include "records/summary.h"
#include "rpc/http/visit.h"

void put_app_usage(struct body *body, const Summary__App *app, struct words omissions);

#endif
