#include "rpc/rest/named_app.h"

#include "records/message.h"
#include "records/record.h"

static enum bobbin_code check_id(struct visit *visit, bytes text, struct bobbin_error *error)
{
    struct record_id id;
    if (record_id_parse(text, (bytes){0}, &id, error) == BOBBIN_OK && id.kind == BOBBIN_APP)
        return BOBBIN_OK;
    visit->complaint = BAD_REQUEST_FROM_ILLEGAL_ARGUMENT;
    if (bytes_start_with(text, bytes_of_text("application_")))
        return error_set(error, BOBBIN_MALFORMED, "Invalid ApplicationId: %s", visit->operand);
    return error_set(error, BOBBIN_MALFORMED,
                     "Invalid ApplicationId prefix: %s. The valid ApplicationId should start with prefix application",
                     visit->operand);
}

enum bobbin_code app_named_in_path(struct visit *visit, Summary__App **out, struct bobbin_error *error)
{
    Rpc__Summaries asked = RPC__SUMMARIES__INIT;
    Rpc__Reply *reply;
    MESSAGE_SET(&asked, id, bytes_of_text(visit->operand));
    if (check_id(visit, asked.id, error) != BOBBIN_OK ||
        visit_ask(visit, VISIT_CALL(SUMMARIES, summaries, &asked), &reply, error) != BOBBIN_OK)
        return error_code(error);
    if (visit->received->page.app_count == 0)
        return error_set(error, BOBBIN_NOT_FOUND, "app with id: %s not found", visit->operand);
    *out = visit->received->page.apps[0];
    return BOBBIN_OK;
}
