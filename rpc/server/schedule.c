/* The calls that go to the scheduler. */
#include "rpc/server/calls.h"

#include "records/fields.h"

enum { LOSSES_LISTED = 10000 };

/* Whether the scheduler already has what a submission would add. */
static bool is_known(struct call *call, const Cluster__Call *submission)
{
    Cluster__List list = CLUSTER__LIST__INIT;
    Cluster__Call report = CLUSTER__CALL__INIT;
    report.list_apps = &list;
    if (submission->call_case == CLUSTER__CALL__CALL_SUBMIT) {
        const Yarn__ApplicationSubmissionContext *context =
            arena_unpack(call->arena, &yarn__application_submission_context__descriptor, submission->submit->context);
        report.call_case = CLUSTER__CALL__CALL_LIST_APPS;
        list.app = context == NULL ? NULL : context->application_id;
    } else {
        report.call_case = CLUSTER__CALL__CALL_LIST_RESERVATIONS;
        list.reservation = submission->submit_reservation->id;
    }
    struct service *service = call->service;
    return (list.app != NULL || list.reservation != NULL) &&
           scheduler_call(service->term.scheduler, &report, term_now_ms(service), call->arena,
                          &(Cluster__Answer)CLUSTER__ANSWER__INIT, &(struct bobbin_error){0}) == BOBBIN_OK;
}

/* The repeat of a submission that got in needs no room. */
static enum bobbin_code check_room(struct call *call, const Cluster__Call *submission, struct bobbin_error *error)
{
    struct service *service = call->service;
    size_t size = service->unstored.size + call->request->schedule.len;
    enum bobbin_code code = store_check_room(service->store, size, error);
    return code == BOBBIN_FULL && is_known(call, submission) ? BOBBIN_OK : code;
}

static enum bobbin_code prepare_action(struct call *call, const Cluster__Call *asked, struct bobbin_error *error)
{
    enum bobbin_code code = call_check_role(call, RPC__ROLE__WRITER, error);
    if (code == BOBBIN_OK)
        code = term_begin(call->service, CONSENT_NONE, error);
    call->asked_scheduler = code == BOBBIN_OK;
    bool adds =
        asked->call_case == CLUSTER__CALL__CALL_SUBMIT || asked->call_case == CLUSTER__CALL__CALL_SUBMIT_RESERVATION;
    return code == BOBBIN_OK && adds ? check_room(call, asked, error) : code;
}

/* Nodes and queues are described field by field, and walking a long list of them for secrets would take time. */
static bool quotes_records(const Cluster__Answer *answer)
{
    return answer->n_nodes + answer->n_queues == 0;
}

static enum bobbin_code ask(struct call *call, struct scheduler *scheduler, const Cluster__Call *asked,
                            struct bobbin_error *error)
{
    Cluster__Answer answer = CLUSTER__ANSWER__INIT;
    struct question *question = call->message->question;
    struct arena *arena = question == NULL ? call->arena : &question->arena;
    enum bobbin_code code = scheduler_call(scheduler, asked, term_now_ms(call->service), arena, &answer, error);
    call->asked_scheduler = scheduler == call->service->term.scheduler;
    if (call->asked_scheduler)
        unstored_collect(call->service);
    if (code == BOBBIN_OK && call->role == RPC__ROLE__READER && quotes_records(&answer))
        fields_redact(&answer.base);
    if (code == BOBBIN_OK && question != NULL)
        question->page.report = arena_copy(arena, &answer, sizeof answer);
    else if (code == BOBBIN_OK)
        MESSAGE_SET(&call->reply, answer, arena_pack(call->arena, &answer.base));
    else if (answer.refusal != NULL)
        call->refusal_details = arena_pack(call->arena, &answer.base);
    return code;
}

/* An empty page, after which the caller asks again. Meanwhile the writer serves the others. */
static enum bobbin_code put_off(struct call *call, bytes cursor)
{
    struct question *question = call->message->question;
    Cluster__Answer answer = CLUSTER__ANSWER__INIT;
    MESSAGE_SET(&answer, cursor, cursor);
    if (question != NULL)
        question->page.report = arena_clone(&question->arena, &answer);
    else
        MESSAGE_SET(&call->reply, answer, arena_pack(call->arena, &answer.base));
    return BOBBIN_OK;
}

static enum bobbin_code ask_for_report(struct call *call, Cluster__Call *report, struct bobbin_error *error)
{
    struct scheduler *scheduler;
    bytes later;
    if (survey_for_report(call, report, &scheduler, &later, error) != BOBBIN_OK)
        return error_code(error);
    return scheduler == NULL ? put_off(call, later) : ask(call, scheduler, report, error);
}

enum bobbin_code call_schedule(struct call *call, struct bobbin_error *error)
{
    Cluster__Call *asked = arena_unpack(call->arena, &cluster__call__descriptor, call->request->schedule);
    if (asked == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the request's schedule field is not a cluster.Call");
    if (asked->call_case == CLUSTER__CALL__CALL__NOT_SET)
        return error_set(error, BOBBIN_UNSUPPORTED, "the request makes no call that the scheduler knows");
    if (scheduler_call_is_report(asked))
        return ask_for_report(call, asked, error);
    enum bobbin_code code = prepare_action(call, asked, error);
    return code == BOBBIN_OK ? ask(call, call->service->term.scheduler, asked, error) : code;
}

static Rpc__Loss *describe_loss(const struct scheduler_loss *loss, struct arena *arena)
{
    Rpc__Loss *described = ARENA_NEW(arena, Rpc__Loss, RPC__LOSS__INIT);
    described->id = arena_text(arena, bytes_of_text(RECORD_ID_SHOWN(&loss->id)));
    described->outcome = arena_text(arena, bytes_of_text(loss->outcome));
    MESSAGE_SET(described, reason, arena_bytes(arena, bytes_of_text(loss->reason)));
    return described;
}

/* It gives the losses with which the term began, so a repeat gets the same answer. */
enum bobbin_code call_takeover(struct call *call, struct bobbin_error *error)
{
    const struct term *term = &call->service->term;
    Rpc__Reply *reply = &call->reply;
    enum bobbin_code code =
        term_begin(call->service, call->request->takeover->force ? CONSENT_FORCE : CONSENT_TAKEOVER, error);
    call->asked_scheduler = code == BOBBIN_OK;
    MESSAGE_SET(reply, loss_count, term->loss_count);
    for (size_t i = 0; i < term->loss_count && i < LOSSES_LISTED; i++)
        ARENA_APPEND(call->arena, reply->losses, reply->n_losses, describe_loss(&term->losses[i], call->arena));
    return code;
}
