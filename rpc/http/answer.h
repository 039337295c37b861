/* From a request to its response: the checks, the steps, and Hadoop's error bodies. */
#ifndef RPC_HTTP_ANSWER_H
#define RPC_HTTP_ANSWER_H

#include "rpc/http/visit.h"

#include <microhttpd.h>

/* Queues the response, which uses `visit` until it has been sent. */
enum MHD_Result answer_visit(struct visit *visit, const char *method, const char *path, bool is_guarded);
/* Whether the headers alone earn a refusal, so that nothing more need be read. */
bool answer_is_due_at_once(const struct visit *visit, const char *method);

#endif
