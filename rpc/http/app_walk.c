#include "rpc/http/app_walk.h"

#include "records/message.h"

static enum bobbin_code post_page(struct visit *visit, const struct app_walk *walk, struct bobbin_error *error)
{
    Rpc__Summaries asked = RPC__SUMMARIES__INIT;
    MESSAGE_SET(&asked, only_live, walk->only_live);
    bytes cursor = walk->page == NULL ? walk->from : walk->page->cursor;
    MESSAGE_SET_IF_GIVEN(&asked, cursor, cursor);
    return visit_post(visit, VISIT_CALL(SUMMARIES, summaries, &asked), error);
}

static enum bobbin_code turn_page(struct visit *visit, struct app_walk *walk, struct bobbin_error *error)
{
    Rpc__Reply *page;
    if ((walk->page == NULL && post_page(visit, walk, error) != BOBBIN_OK) ||
        visit_receive(visit, &page, error) != BOBBIN_OK)
        return error_code(error);
    walk->page = page;
    walk->next = 0;
    walk->count = visit->received->summary_count;
    return page->has_cursor ? post_page(visit, walk, error) : BOBBIN_OK;
}

enum bobbin_code app_walk_next(struct visit *visit, struct app_walk *walk, Summary__App **out,
                               struct bobbin_error *error)
{
    *out = NULL;
    while (walk->page == NULL || (walk->next == walk->count && walk->page->has_cursor)) {
        if (turn_page(visit, walk, error) != BOBBIN_OK)
            return error_code(error);
    }
    if (walk->next < walk->count)
        *out = visit->received->summaries[walk->next++];
    return BOBBIN_OK;
}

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
    if (visit->received->summary_count == 0)
        return error_set(error, BOBBIN_NOT_FOUND, "app with id: %s not found", visit->operand);
    *out = visit->received->summaries[0];
    return BOBBIN_OK;
}
