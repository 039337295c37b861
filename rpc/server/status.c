/* The calls that describe the server: its status, and what the scheduler recovered. */
#include "rpc/server/calls.h"

#include "base/text.h"

#include <inttypes.h>

enum {
    SLOW_ALARM_MS = 60000, /* How long a slow flush stays in the alarms. */
    SETTINGS_LISTED = 1000,
    PAGE_BYTES = 1 << 20,
    NAME_SHOWN_MAX = 4096,
};

/* A string of the protocol must be UTF-8, whatever a file or a record held. */
static char *plain(const char *text, struct arena *arena)
{
    size_t size = 4 * strlen(text) + 8;
    return text_escape(bytes_of_text(text), arena_alloc(arena, size), size);
}

static void describe_scheduling(const struct service *service, Rpc__Status *status, struct arena *arena)
{
    const struct configuration *configuration = &service->configuration;
    MESSAGE_SET(status, scheduling, service->term.scheduler != NULL);
    status->configuration = configuration->directory == NULL ? NULL : plain(configuration->directory, arena);
    for (size_t i = 0; i < configuration->current->unimplemented_count && i < SETTINGS_LISTED; i++)
        ARENA_APPEND(arena, status->unimplemented, status->n_unimplemented,
                     plain(configuration->current->unimplemented[i], arena));
}

static struct store_findings find_alarms(struct service *service, struct arena *arena)
{
    struct store_findings alarms = {0};
    if (service->slow_flush_ms > 0 && service->lease.now_ms - service->slow_flush_ended_ms < SLOW_ALARM_MS)
        ARENA_APPEND(arena, alarms.lines, alarms.count,
                     arena_printf(arena, "the disk of %s is slow: a flush took %" PRId64 " ms", service->directory,
                                  service->slow_flush_ms));
    if (service->configuration.fault.code != BOBBIN_OK)
        ARENA_APPEND(arena, alarms.lines, alarms.count, plain(service->configuration.fault.message, arena));
    if (service->obstacle.code != BOBBIN_OK)
        ARENA_APPEND(arena, alarms.lines, alarms.count, plain(service->obstacle.message, arena));
    if (service->replica != NULL)
        members_list_alarms(service, &alarms);
    store_alarms(service->store, arena, &alarms);
    return alarms;
}

enum bobbin_code call_status(struct call *call, struct bobbin_error *error)
{
    struct service *service = call->service;
    struct store_status figures = store_status(service->store);
    struct store_claim claim = store_claim(service->store);
    struct store_findings alarms = find_alarms(service, call->arena);
    Rpc__Status *status = call->reply.status = ARENA_NEW(call->arena, Rpc__Status, RPC__STATUS__INIT);
    MESSAGE_SET(status, generation, claim.generation);
    status->holder = (char *)claim.holder;
    MESSAGE_SET(status, holder_live, holder_is_live(service));
    MESSAGE_SET(status, lease_left_ms, claim.holder == NULL ? 0 : lease_left_ms(&service->lease));
    status->alarms = alarms.lines;
    status->n_alarms = alarms.count;
    status->records = arena_copy(call->arena, figures.records, sizeof figures.records);
    status->n_records = BOBBIN_KINDS;
    MESSAGE_SET(status, live_apps, figures.live_apps);
    MESSAGE_SET(status, record_bytes, figures.record_bytes);
    MESSAGE_SET(status, quota_bytes, figures.quota_bytes);
    MESSAGE_SET(status, history_ms, figures.history_ms);
    MESSAGE_SET(status, history_apps, figures.history_apps);
    MESSAGE_SET(status, history_bytes, figures.history_bytes);
    MESSAGE_SET(status, file_bytes, figures.file_bytes);
    MESSAGE_SET(status, free_bytes, figures.free_bytes);
    status->recovered = service->recovered.description;
    status->listeners = service->listeners;
    status->n_listeners = service->listener_count;
    status->member = member_of(service->store) == NULL ? NULL : member_of(service->store)->self->name;
    describe_scheduling(service, status, call->arena);
    return store_fault(service->store, error);
}

static bytes shortened(const char *name)
{
    return bytes_of(name, strnlen(name, NAME_SHOWN_MAX));
}

static Rpc__RecoveredApp *describe_app(struct scheduler_app_summary summary, struct arena *arena)
{
    Rpc__RecoveredApp *app = ARENA_NEW(arena, Rpc__RecoveredApp, RPC__RECOVERED_APP__INIT);
    app->id = arena_alloc(arena, RECORD_ID_TEXT_MAX);
    record_id_print(&summary.id, app->id);
    MESSAGE_SET(app, user, shortened(summary.user));
    MESSAGE_SET(app, queue, shortened(summary.queue));
    app->state = (char *)summary.state;
    MESSAGE_SET(app, attempts, summary.attempts);
    return app;
}

/* The cursor is the index of the next app. */
enum bobbin_code call_recovered(struct call *call, struct bobbin_error *error)
{
    const struct scheduler *scheduler = call->service->recovered.survey;
    bytes cursor = call->request->recovered->cursor;
    Rpc__Reply *reply = &call->reply;
    size_t next = 0, count = scheduler_count(scheduler).apps;
    if (cursor.len == sizeof next)
        memcpy(&next, cursor.data, sizeof next);
    else if (cursor.len != 0)
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a list of recovered apps");
    for (size_t size = 0; next < count && size < PAGE_BYTES; next++) {
        Rpc__RecoveredApp *app = describe_app(scheduler_app(scheduler, next), call->arena);
        ARENA_APPEND(call->arena, reply->apps, reply->n_apps, app);
        size += rpc__recovered_app__get_packed_size(app);
    }
    if (next < count)
        MESSAGE_SET(reply, cursor, bytes_of(arena_copy(call->arena, &next, sizeof next), sizeof next));
    return BOBBIN_OK;
}
