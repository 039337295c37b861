#include "tools/shared/facets.h"

#include "base/text.h"
#include "records/apps.pb-c.h"
#include "records/attempts.pb-c.h"
#include "records/reservations.pb-c.h"
#include "records/summary.pb-c.h"
#include "scheduler/calls.pb-c.h"
#include "scheduler/name.h"
#include "tools/shared/columns.h"
#include "tools/shared/definition.h"
#include "tools/shared/times.h"

#include <ctype.h>
#include <strings.h>

#define STORED_STATES " LIVE FINISHED FAILED KILLED "

static const struct layout {
    const ProtobufCMessageDescriptor *type;
    const char *states; /* Each with a space before and after. */
    bool inherits;      /* Its user or queue comes from outside the message. */
    const char *state, *user[COLUMN_DEPTH], *queue[COLUMN_DEPTH], *start[COLUMN_DEPTH], *end;
} layouts[] = {
    {&yarn__application_state_data__descriptor, STORED_STATES, .state = "application_state", .user = {"user"},
     .queue = {"application_submission_context", "queue"}, .start = {"submit_time"}, .end = "finish_time"},
    {&yarn__application_attempt_state_data__descriptor, STORED_STATES, true, .state = "app_attempt_state",
     .start = {"start_time"}, .end = "finish_time"},
    {&yarn__reservation_allocation_state__descriptor, NULL, true, .user = {"user"}, .start = {"start_time"},
     .end = "end_time"},
    {&yarn__rmdelegation_token_identifier_data__descriptor, .user = {"token_identifier", "owner"},
     .start = {"token_identifier", "issueDate"}, .end = "renewDate"},
    {&yarn__application_report__descriptor, " SUBMITTED ACCEPTED RUNNING FINISHED FAILED KILLED ",
     .state = "yarn_application_state", .user = {"user"}, .queue = {"queue"}, .start = {"startTime"},
     .end = "finishTime"},
    {&cluster__node_report__descriptor, " RUNNING UNHEALTHY DECOMMISSIONING DECOMMISSIONED LOST REBOOTED SHUTDOWN ",
     .state = "state"},
    {&cluster__queue_report__descriptor, " RUNNING DRAINING STOPPED ", .state = "state", .queue = {"path"}},
    {&cluster__container_report__descriptor, " RESERVED ALLOCATED ACQUIRED RUNNING ", .state = "state",
     .queue = {"queue"}, .start = {"creation_time"}},
    {&summary__app__descriptor, " FINISHED FAILED KILLED ", .state = "state", .user = {"user"}, .queue = {"queue"},
     .start = {"submit_time"}, .end = "finish_time"},
    {&rpc__recovered_app__descriptor, " SUBMITTED ACCEPTED ", .state = "state", .user = {"user"}, .queue = {"queue"}},
};

static const struct layout *layout_of(const ProtobufCMessageDescriptor *type)
{
    static const struct layout none = {0};
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].type == type)
            return &layouts[i];
    return &none;
}

static bytes text_at(const ProtobufCMessage *message, const char *const *path, struct arena *arena)
{
    const ProtobufCFieldDescriptor *field;
    const void *value = column_find(message, path, &field);
    return value == NULL ? (bytes){0} : column_format(field, value, PLAIN, arena);
}

static int64_t time_at(const ProtobufCMessage *message, const char *const *path)
{
    const int64_t *value = column_find(message, path, &(const ProtobufCFieldDescriptor *){NULL});
    return value == NULL ? 0 : *value;
}

struct facets facets_of(const ProtobufCMessage *message, struct arena *arena)
{
    const struct layout *layout = layout_of(message->descriptor);
    int64_t end_ms = time_at(message, (const char *[]){layout->end, NULL});
    return (struct facets){
        .state = layout->state == NULL ? (bytes){0}
                                       : column_cell(&(struct column){"", STATE, {layout->state}}, message, arena),
        .user = text_at(message, layout->user, arena),
        .queue = text_at(message, layout->queue, arena),
        .start_ms = time_at(message, layout->start),
        .end_ms = end_ms > 0 ? end_ms : INT64_MAX,
    };
}

static bool recurs(const Yarn__ReservationAllocationState *reservation)
{
    const Yarn__ReservationDefinition *definition = reservation->reservation_definition;
    return definition != NULL && !bytes_equal(definition->recurrence_expression, bytes_of_text("0"));
}

struct facets facets_of_record(const struct bobbin_record *record, const ProtobufCMessage *message,
                               const struct facets *app, struct arena *arena)
{
    struct facets facets = facets_of(message, arena);
    if (record->kind == BOBBIN_ATTEMPT) {
        facets.user = app->user;
        facets.queue = app->queue;
    } else if (record->kind == BOBBIN_RESERVATION) {
        facets.queue = bytes_of_text(record->plan);
        facets.end_ms = recurs((const Yarn__ReservationAllocationState *)message) ? INT64_MAX : facets.end_ms;
    }
    return facets;
}

/* Filters */

static bytes in_capitals(bytes text, struct arena *arena)
{
    text = arena_bytes(arena, text);
    for (size_t i = 0; i < text.len; i++)
        text.data[i] = (uint8_t)toupper(text.data[i]);
    return text;
}

static enum bobbin_code read_states(struct job *job, const char *known, const char *plural, struct filter *filter,
                                    struct bobbin_error *error)
{
    char *parts = arena_text(&job->arena, bytes_of_text(job->options.state));
    for (const char *part; (part = strsep(&parts, ",")) != NULL;) {
        bytes state = in_capitals(text_trimmed(bytes_of_text(part)), &job->arena);
        if (state.len == 0 && filter->state_count > 0)
            continue;
        if (strstr(known, arena_printf(&job->arena, " %s ", arena_text(&job->arena, state))) == NULL ||
            memchr(state.data, ' ', state.len) != NULL)
            return usage_error(
                job, error, "the states of %s are%sand not \"%s\"%s", plural, known, TEXT_SHOWN(bytes_of_text(part)),
                strcmp(known, STORED_STATES) == 0 ? ". `list reports` knows which apps are running" : "");
        ARENA_APPEND(&job->arena, filter->states, filter->state_count, state);
    }
    return BOBBIN_OK;
}

static const char *missing_facet(const struct layout *layout, const struct options *options)
{
    if (options->state != NULL && layout->states == NULL)
        return "state";
    if (options->user != NULL && layout->user[0] == NULL && !layout->inherits)
        return "user";
    if (options->queue != NULL && layout->queue[0] == NULL && !layout->inherits)
        return "queue";
    return (options->from != NULL || options->by != NULL) && layout->start[0] == NULL ? "time" : NULL;
}

enum bobbin_code filter_read(struct job *job, const ProtobufCMessageDescriptor *type, const char *plural,
                             struct filter *out, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    const struct layout *layout = layout_of(type);
    *out = (struct filter){.user = options->user, .queue = options->queue, .from_ms = INT64_MIN, .by_ms = INT64_MAX};
    out->is_set = missing_facet(layout_of(NULL), options) != NULL;
    if (missing_facet(layout, options) != NULL)
        return usage_error(job, error, "%s have no %s to filter by", plural, missing_facet(layout, options));
    if (definition_read_window(options, time_now_ms(), &out->from_ms, &out->by_ms, error) != BOBBIN_OK) {
        job->wrong_usage = true;
        return error_code(error);
    }
    if (out->by_ms < out->from_ms)
        return usage_error(job, error, "--by is earlier than --from");
    return options->state == NULL ? BOBBIN_OK : read_states(job, layout->states, plural, out, error);
}

static bool has_state(const struct filter *filter, bytes state)
{
    for (size_t i = 0; i < filter->state_count; i++)
        if (state.len == filter->states[i].len &&
            strncasecmp((const char *)state.data, (const char *)filter->states[i].data, state.len) == 0)
            return true;
    return filter->state_count == 0;
}

bool filter_passes(const struct filter *filter, struct facets facets)
{
    return has_state(filter, facets.state) &&
           (filter->user == NULL || bytes_equal(facets.user, bytes_of_text(filter->user))) &&
           (filter->queue == NULL || name_is_within(facets.queue, bytes_of_text(filter->queue))) &&
           facets.start_ms <= filter->by_ms && facets.end_ms >= filter->from_ms;
}

bool filter_wants_only_live(const struct filter *filter)
{
    return filter->state_count == 1 && has_state(filter, bytes_of_text("live"));
}
