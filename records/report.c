#include "records/report.h"

#include "records/message.h"

static void set_identity(struct arena *arena, Yarn__ApplicationReport *report, const struct report_parts *parts)
{
    report->applicationid = parts->id;
    report->currentapplicationattemptid = parts->current_attempt;
    MESSAGE_SET_IF_GIVEN(report, user, parts->user);
    MESSAGE_SET_IF_GIVEN(report, queue, parts->queue);
    MESSAGE_SET_IF_GIVEN(report, name, parts->name);
    MESSAGE_SET_IF_GIVEN(report, applicationtype, parts->type);
    for (size_t i = 0; i < parts->tag_count; i++)
        ARENA_APPEND(arena, report->applicationtags, report->n_applicationtags, parts->tags[i]);
    report->priority = parts->priority;
}

static void set_progress(Yarn__ApplicationReport *report, const struct report_parts *parts)
{
    if (parts->state != 0)
        MESSAGE_SET(report, yarn_application_state, parts->state);
    MESSAGE_SET(report, final_application_status, parts->final_status);
    MESSAGE_SET_IF_GIVEN(report, diagnostics, parts->diagnostics);
    MESSAGE_SET(report, progress, parts->progress);
    MESSAGE_SET(report, starttime, parts->start_time);
    MESSAGE_SET(report, launchtime, parts->launch_time);
    MESSAGE_SET(report, finishtime, parts->finish_time);
    report->app_resource_usage = parts->usage;
}

static void set_master(Yarn__ApplicationReport *report, const struct report_parts *parts)
{
    MESSAGE_SET_IF_GIVEN(report, host, parts->host);
    MESSAGE_SET(report, rpc_port, parts->rpc_port);
    MESSAGE_SET_IF_GIVEN(report, trackingurl, parts->tracking_url);
    MESSAGE_SET_IF_GIVEN(report, originaltrackingurl, parts->original_tracking_url);
    report->client_to_am_token = parts->client_to_am_token;
    report->am_rm_token = parts->am_rm_token;
}

Yarn__ApplicationReport *report_new(struct arena *arena, const struct report_parts *parts)
{
    Yarn__ApplicationReport *report = message_new(arena, &yarn__application_report__descriptor);
    set_identity(arena, report, parts);
    set_progress(report, parts);
    set_master(report, parts);
    return report;
}
