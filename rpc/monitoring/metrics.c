/* The metrics of this one server. */
#include "rpc/monitoring/monitoring.h"

#include "records/record.h"
#include "rpc/monitoring/exposition.h"

static const struct scale microseconds = {5, 24, 1e-6}, items = {0, 16, 1};

static void expose_traffic(struct body *body, const Rpc__Figures *figures)
{
    struct family family =
        family_begin_histograms(body, "request_duration_seconds", "From a request's arrival to its reply.");
    for (size_t i = 0; i < figures->n_request_us; i++)
        family_add_histogram(family, figures->request_us[i], microseconds);
    family = family_begin(body, "replies_total", "Replies by their code.");
    for (size_t code = 0; code < figures->n_replies; code++)
        family_add(family,
                   LABELS({"code", protobuf_c_enum_descriptor_get_value(&rpc__code__descriptor, (int)code)->name}),
                   (double)figures->replies[code]);
    family = family_begin_histograms(body, "flush_duration_seconds", "Making a group of writes durable.");
    family_add_histogram(family, figures->flush_us, microseconds);
    family =
        family_begin_histograms(body, "commit_duration_seconds", "Committing the tables, which frees the journal.");
    family_add_histogram(family, figures->commit_us, microseconds);
    family = family_begin_histograms(body, "flush_requests", "Requests that shared a flush.");
    family_add_histogram(family, figures->flush_requests, items);
    family = family_begin_histograms(body, "flush_changes", "Puts and removals that shared a flush.");
    family_add_histogram(family, figures->flush_changes, items);
}

static void expose_store(struct body *body, const Rpc__Status *status, uint64_t set_aside)
{
    struct family family = family_begin(body, "records", "Stored records by kind.");
    for (enum bobbin_kind kind = BOBBIN_APP; kind < status->n_records; kind++)
        family_add(family, LABELS({"kind", record_kind_name(kind)}), (double)status->records[kind]);
    expose(body, "live_apps", "Stored apps without a final state.", (double)status->live_apps);
    expose(body, "records_set_aside", "Records that are damaged or quarantined.", (double)set_aside);
    expose(body, "record_bytes", "The size of all records, which the quota limits.", (double)status->record_bytes);
    expose(body, "quota_bytes", "Beyond this, new apps and reservations are refused.", (double)status->quota_bytes);
    expose(body, "history_apps", "Removed apps whose summaries are kept.", (double)status->history_apps);
    expose(body, "history_bytes", "Their size, of at most a quarter of the quota.", (double)status->history_bytes);
    expose(body, "file_bytes", "The size of the tables and the journal.", (double)status->file_bytes);
    expose(body, "file_free_bytes", "Free space within those files.", (double)status->free_bytes);
    expose(body, "alarms", "How many alarms `bobbin status` lists.", (double)status->n_alarms);
}

/* Only the leader hears from the holder. */
static void expose_holder(struct body *body, const Rpc__Status *status)
{
    expose(body, "claims_total", "How often the store has been claimed.", (double)(status->generation >> 32));
    expose(body, "holder_live", "Whether a holder's lease lasts, or the scheduler has nodes.", status->holder_live);
    expose(body, "lease_remaining_seconds", "Until the holder's lease lapses.", status->lease_left_ms / 1e3);
    if (status->holder != NULL)
        family_add(family_begin(body, "holder_info", "Who holds the store."), LABELS({"holder", status->holder}), 1);
    expose(body, "scheduling", "Whether the built-in scheduler is at work.", status->scheduling);
}

static void expose_members(struct body *body, const Rpc__Members *members)
{
    struct family family = family_begin(body, "member_fit", "Whether a member is reachable, with records and room.");
    for (Rpc__Member **member = members->members; member < members->members + members->n_members; member++)
        family_add(family, LABELS({"member", (*member)->name}), (*member)->condition == RPC__MEMBER__CONDITION__FIT);
    family = family_begin(body, "member_lag_entries", "Committed entries that a member has yet to apply.");
    for (Rpc__Member **member = members->members; member < members->members + members->n_members; member++)
        family_add(family, LABELS({"member", (*member)->name}),
                   members->committed > (*member)->applied ? (double)(members->committed - (*member)->applied) : 0);
}

static void expose_cluster(struct body *body, const Rpc__Members *members)
{
    expose(body, "cluster_has_leader", "Whether this member knows a leader.", members->has_leader);
    expose(body, "cluster_term", "It rises with each election.", (double)members->term);
    expose(body, "cluster_committed_index", "The latest entry that a majority holds.", (double)members->committed);
}

enum bobbin_code monitoring_metrics(struct visit *visit, struct bobbin_error *error)
{
    (void)error;
    const Rpc__Reply *server = visit->server;
    struct body *body = &visit->body;
    visit->content_type = "text/plain; version=0.0.4; charset=utf-8";
    family_add(family_begin(body, "build_info", "The version."), LABELS({"version", BOBBIN_VERSION}), 1);
    expose(body, "start_time_seconds", "When this server started.", (double)server->figures->start_time / 1e3);
    expose(body, "leader", "Whether this server answers clients. A single one always does.", server->figures->leads);
    expose_traffic(body, server->figures);
    expose_store(body, server->status, server->set_aside);
    if (server->figures->leads)
        expose_holder(body, server->status);
    if (server->members != NULL)
        expose_cluster(body, server->members);
    if (server->members != NULL && server->figures->leads)
        expose_members(body, server->members);
    if (server->figures->leads && server->status->scheduling)
        visit->next = monitoring_scheduling;
    return BOBBIN_OK;
}
