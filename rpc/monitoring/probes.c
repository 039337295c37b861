#include "rpc/monitoring/monitoring.h"

/* To get here, the request has had an answer from the writer. */
enum bobbin_code monitoring_health(struct visit *visit, struct bobbin_error *error)
{
    (void)error;
    visit->content_type = CONTENT_TEXT;
    body_printf(&visit->body, "ok\n");
    return BOBBIN_OK;
}

/* Only a leader that has just heard from a majority gives its status. */
enum bobbin_code monitoring_readiness(struct visit *visit, struct bobbin_error *error)
{
    Rpc__Reply *reply;
    enum bobbin_code code = visit_ask(visit, VISIT_CALL(STATUS, status, &(Rpc__Empty)RPC__EMPTY__INIT), &reply, error);
    return code == BOBBIN_OK ? monitoring_health(visit, error) : code;
}
