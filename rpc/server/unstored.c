/* The scheduler's changes on their way to the store. */
#include "rpc/server/calls.h"

#include "base/log.h"

enum { ENTRY_BYTES = 4 << 20 };

void unstored_collect(struct service *service)
{
    struct unstored *unstored = &service->unstored;
    const struct scheduler_change *changes;
    size_t count = scheduler_take_changes(service->term.scheduler, &changes);
    for (size_t i = 0; i < count; i++) {
        struct scheduler_change copy = changes[i];
        if (copy.warning != NULL)
            log_line(LOG_WARNING, "%s %s", RECORD_ID_SHOWN(&copy.id), copy.warning);
        copy.id.plan = arena_bytes(&service->arena, copy.id.plan);
        copy.value = arena_bytes(&service->arena, copy.value);
        ARENA_APPEND(&service->arena, unstored->changes, unstored->count, copy);
        unstored->size += copy.value.len;
    }
}

/* They use the reserve, since the scheduler has acted on them already. Submissions are checked for room beforehand. */
static Store__Entry *next_entry(struct service *service, struct bobbin_error *verdict)
{
    const struct unstored *unstored = &service->unstored;
    Store__Entry *entry = term_entry(service, STORE__ENTRY__KIND__WRITE);
    for (size_t i = unstored->stored, size = 0;
         i < unstored->count && entry->n_changes < BOBBIN_CHANGES_MAX && size < ENTRY_BYTES; i++) {
        const struct scheduler_change *change = &unstored->changes[i];
        Store__Change *prepared;
        if (change->remove)
            prepared = store_prepare_remove(&change->id, &service->arena);
        else if (store_prepare_put(&change->id, change->value, true, &service->arena, &prepared, verdict) != BOBBIN_OK)
            return NULL;
        ARENA_APPEND(&service->arena, entry->changes, entry->n_changes, prepared);
        size += change->value.len;
    }
    return entry;
}

/* Entries that shared a flush could be refused one by one, and leave a gap in the changes. */
Store__Entry *unstored_entry(struct service *service, struct bobbin_error *verdict)
{
    struct unstored *unstored = &service->unstored;
    while (unstored->stored < unstored->count) {
        Store__Entry *entry = next_entry(service, verdict);
        if (entry == NULL || unstored->stored + entry->n_changes == unstored->count)
            return entry;
        struct store_answer answer;
        if (reign_write(service, &entry, 1, &answer, verdict) == BOBBIN_OK)
            *verdict = answer.result;
        if (verdict->code != BOBBIN_OK)
            break;
        unstored->stored += entry->n_changes;
    }
    return NULL;
}

void unstored_settle(struct service *service, struct bobbin_error *verdict)
{
    struct term *term = &service->term;
    struct bobbin_error fenced;
    if (verdict->code != BOBBIN_OK) {
        error_format_prefix(verdict, "the scheduler's changes were not stored");
        if (service->unstored.stored > 0 && verdict->code != BOBBIN_UNAVAILABLE)
            verdict->code = BOBBIN_OUTCOME_UNKNOWN;
        term_end(service, verdict->message);
    } else if (term->scheduler != NULL &&
               store_check_generation(service->store, term->generation, &fenced) != BOBBIN_OK) {
        term_end(service, fenced.message);
    }
}
