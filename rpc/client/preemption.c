/* The last round of preemption as plain structs. */
#include "rpc/client/cluster.h"
#include "rpc/client/plain.h"

struct visitor {
    bobbin_visit_preemption *visit;
    void *context;
    int64_t time;
    bool observe_only;
};

static const char *or_empty(const char *text)
{
    return text == NULL ? "" : text;
}

static void add_figures(struct arena *arena, const Cluster__PreemptionReport *report,
                        struct bobbin_preemption_report *plain)
{
    plain->guaranteed = plain_resource(arena, report->guaranteed);
    plain->maximum = plain_resource(arena, report->maximum);
    plain->limit = plain_resource(arena, report->limit);
    plain->used = plain_resource(arena, report->used);
    plain->am_used = plain_resource(arena, report->am_used);
    plain->reserved = plain_resource(arena, report->reserved);
    plain->pending = plain_resource(arena, report->pending);
    plain->untouchable = plain_resource(arena, report->untouchable);
    plain->selected = plain_resource(arena, report->selected);
    plain->ideal = plain_resource(arena, report->ideal);
    plain->wanted = plain_resource(arena, report->wanted);
    plain->to_be_preempted = plain_resource(arena, report->to_be_preempted);
    plain->actually_preempted = plain_resource(arena, report->actually_preempted);
    plain->chosen = plain_resource(arena, report->chosen);
}

static enum bobbin_code visit_report(void *context, const ProtobufCMessage *message, struct arena *arena,
                                     struct bobbin_error *error)
{
    struct visitor *visitor = context;
    if (message->descriptor == &cluster__preemption_round__descriptor) {
        const Cluster__PreemptionRound *round = (const Cluster__PreemptionRound *)message;
        visitor->time = round->time;
        visitor->observe_only = round->observe_only;
        return BOBBIN_OK;
    }
    const Cluster__PreemptionReport *report = (const Cluster__PreemptionReport *)message;
    struct bobbin_preemption_report plain = {
        .time = visitor->time,
        .observe_only = visitor->observe_only,
        .subject = plain_enum(&cluster__subject__descriptor, report->subject),
        .queue = or_empty(report->queue),
        .partition = or_empty(report->partition),
        .user = arena_text(arena, report->user),
        .app = plain_id(arena, report->app),
        .container = plain_id(arena, report->container),
        .fate = report->has_fate ? plain_enum(&cluster__fate__descriptor, report->fate) : "",
        .cause = report->has_cause ? plain_enum(&cluster__cause__descriptor, report->cause) : "",
        .kill_time = report->kill_time,
        .for_queue = or_empty(report->for_queue),
        .for_app = plain_id(arena, report->for_app),
    };
    add_figures(arena, report, &plain);
    return visitor->visit(visitor->context, &plain, error);
}

enum bobbin_code bobbin_list_preemption(struct bobbin *client, bobbin_visit_preemption *visit, void *context,
                                        struct bobbin_error *error)
{
    struct visitor visitor = {.visit = visit, .context = context};
    return cluster_list(client, CLUSTER__CALL__CALL_LIST_PREEMPTION, NULL, visit_report, &visitor, error);
}
