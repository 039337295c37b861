/* The call for monitoring: how this one server stands and how it has fared, whether or not it leads. */
#include "rpc/server/calls.h"

static Rpc__Histogram *describe_histogram(const struct histogram *histogram, struct arena *arena)
{
    Rpc__Histogram *described = ARENA_NEW(arena, Rpc__Histogram, RPC__HISTOGRAM__INIT);
    described->counts = arena_copy(arena, histogram->counts, sizeof histogram->counts);
    described->n_counts = HISTOGRAM_BUCKETS;
    described->sum = histogram->sum;
    return described;
}

static void describe_traffic(const struct traffic *traffic, Rpc__Figures *figures, struct arena *arena)
{
    for (unsigned number = 0; number < COUNT_OF(traffic->request_us); number++) {
        if (traffic->request_us[number].sum == 0)
            continue;
        Rpc__Histogram *histogram = describe_histogram(&traffic->request_us[number], arena);
        histogram->call = (char *)protobuf_c_message_descriptor_get_field(&rpc__request__descriptor, number)->name;
        ARENA_APPEND(arena, figures->request_us, figures->n_request_us, histogram);
    }
    figures->flush_us = describe_histogram(&traffic->flush_us, arena);
    figures->flush_requests = describe_histogram(&traffic->flush_requests, arena);
    figures->flush_changes = describe_histogram(&traffic->flush_changes, arena);
    figures->replies = arena_copy(arena, traffic->replies, sizeof traffic->replies);
    figures->n_replies = COUNT_OF(traffic->replies);
}

enum bobbin_code call_figures(struct call *call, struct bobbin_error *error)
{
    struct service *service = call->service;
    Rpc__Figures *figures = call->reply.figures = ARENA_NEW(call->arena, Rpc__Figures, RPC__FIGURES__INIT);
    figures->start_time = service->start_ms;
    figures->leads = reign_check(service, &(struct bobbin_error){0}) == BOBBIN_OK;
    figures->claimed_by_client = store_claim(service->store).claimant == CLAIMANT_CLIENT;
    if (service->term.scheduler != NULL)
        MESSAGE_SET(figures, cluster_timestamp, scheduler_timestamp(service->term.scheduler));
    figures->commit_us = describe_histogram(store_commit_times(service->store), call->arena);
    describe_traffic(&service->traffic, figures, call->arena);
    MESSAGE_SET(&call->reply, set_aside, store_status(service->store).set_aside);
    if (service->replica != NULL)
        members_describe(call);
    return call_status(call, error);
}
