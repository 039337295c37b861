#include "records/attempt.h"

#include "records/message.h"

static int64_t seconds_of(struct usage usage, const char *resource)
{
    for (size_t i = 0; i < usage.count; i++)
        if (strcmp(usage.entries[i].resource, resource) == 0)
            return usage.entries[i].seconds;
    return 0;
}

Yarn__StringLongMap **usage_map_new(struct arena *arena, struct usage usage)
{
    Yarn__StringLongMap **map = NULL;
    for (size_t count = 0; count < usage.count;) {
        Yarn__StringLongMap *entry = message_new(arena, &yarn__string_long_map__descriptor);
        entry->key = bytes_of_text(usage.entries[count].resource);
        entry->value = usage.entries[count].seconds;
        ARENA_APPEND(arena, map, count, entry);
    }
    return map;
}

static void set_usage(struct arena *arena, Yarn__ApplicationAttemptStateData *attempt, struct usage used,
                      struct usage preempted)
{
    MESSAGE_SET(attempt, memory_seconds, seconds_of(used, "memory-mb"));
    MESSAGE_SET(attempt, vcore_seconds, seconds_of(used, "vcores"));
    MESSAGE_SET(attempt, preempted_memory_seconds, seconds_of(preempted, "memory-mb"));
    MESSAGE_SET(attempt, preempted_vcore_seconds, seconds_of(preempted, "vcores"));
    attempt->application_resource_usage_map = usage_map_new(arena, used);
    attempt->n_application_resource_usage_map = used.count;
    attempt->preempted_resource_usage_map = usage_map_new(arena, preempted);
    attempt->n_preempted_resource_usage_map = preempted.count;
}

static void set_outcome(Yarn__ApplicationAttemptStateData *attempt, const struct attempt_outcome *outcome)
{
    if (outcome->state != 0)
        MESSAGE_SET(attempt, app_attempt_state, outcome->state);
    MESSAGE_SET_IF_GIVEN(attempt, final_tracking_url, outcome->tracking_url);
    MESSAGE_SET(attempt, diagnostics, outcome->diagnostics.data == NULL ? bytes_of_text("") : outcome->diagnostics);
    if (outcome->has_final_status)
        MESSAGE_SET(attempt, final_application_status, outcome->final_status);
    MESSAGE_SET(attempt, am_container_exit_status, outcome->exit_status);
    MESSAGE_SET(attempt, finish_time, outcome->finish_time);
}

Yarn__ApplicationAttemptStateData *attempt_new_with_outcome(struct arena *arena,
                                                            const struct attempt_progress *progress,
                                                            const struct attempt_outcome *outcome)
{
    Yarn__ApplicationAttemptStateData *attempt = message_new(arena, &yarn__application_attempt_state_data__descriptor);
    attempt->attemptid = progress->id;
    attempt->master_container = progress->master_container;
    MESSAGE_SET_IF_GIVEN(attempt, app_attempt_tokens, progress->tokens);
    MESSAGE_SET(attempt, start_time, progress->start_time);
    MESSAGE_SET(attempt, total_allocated_containers, progress->allocated_containers);
    set_usage(arena, attempt, progress->used, progress->preempted);
    set_outcome(attempt, outcome);
    return attempt;
}

Yarn__ApplicationAttemptStateData *attempt_new(struct arena *arena, const struct attempt_progress *progress)
{
    struct attempt_outcome none = {.tracking_url = bytes_of_text("N/A"), .exit_status = EXIT_STATUS_INVALID};
    return attempt_new_with_outcome(arena, progress, &none);
}
