/* One flush for all that waits: the scheduler's changes first, and then the clients' writes. So a write that ends the
 * scheduler's claim comes after everything that the scheduler has said. */
#include "rpc/server/calls.h"

#include "base/log.h"
#include "base/system.h"

#include <inttypes.h>

enum { SLOW_FLUSH_MS = 1000 };

struct group {
    Store__Entry *entries[1 + SERVICE_GROUP_MAX];
    struct store_answer answers[1 + SERVICE_GROUP_MAX];
    size_t count;
};

void flush_note_time(struct service *service, int64_t started_ms)
{
    int64_t now_ms = system_now_ms();
    lease_advance(&service->lease, now_ms);
    if (now_ms - started_ms < SLOW_FLUSH_MS)
        return;
    service->slow_flush_ms = now_ms - started_ms;
    service->slow_flush_ended_ms = now_ms;
    log_line(LOG_WARNING, "the disk of %s is slow: a flush took %" PRId64 " ms", service->directory,
             service->slow_flush_ms);
}

static void add_writes(struct service *service, struct group *group)
{
    uint64_t lapsed = holder_is_live(service) ? 0 : store_claim(service->store).generation;
    for (struct call *call = service->waiting; call < service->waiting + service->waiting_count; call++) {
        if (call->entry == NULL)
            continue;
        call->entry->lapsed = lapsed;
        group->entries[group->count++] = call->entry;
    }
}

static void answer_write(struct call *call, const struct store_answer *answer)
{
    if (answer->result.code == BOBBIN_OK)
        call_accepted(call, answer);
    call_answer(call, answer->result.code, &answer->result);
}

/* `verdict` is the store's on the scheduler's changes, and `answers` are those to the writes. */
static void answer_waiting(struct service *service, const struct bobbin_error *verdict,
                           const struct store_answer *answers)
{
    for (struct call *call = service->waiting; call < service->waiting + service->waiting_count; call++) {
        const struct bobbin_error *result =
            verdict->code == BOBBIN_OK && call->refusal != NULL ? call->refusal : verdict;
        if (call->entry != NULL)
            answer_write(call, answers++);
        else
            call_answer(call, result->code, result);
    }
}

static enum bobbin_code write_group(struct service *service, struct group *group, struct bobbin_error *error)
{
    struct traffic *traffic = &service->traffic;
    int64_t started_us = system_now_us();
    enum bobbin_code code = reign_write(service, group->entries, group->count, group->answers, error);
    size_t changes = 0;
    for (size_t i = 0; i < group->count; i++)
        changes += group->entries[i]->n_changes;
    histogram_add(&traffic->flush_us, system_now_us() - started_us);
    histogram_add(&traffic->flush_requests, service->waiting_count);
    histogram_add(&traffic->flush_changes, changes);
    return code;
}

static enum bobbin_code store_and_answer(struct service *service, struct bobbin_error *error)
{
    int64_t started_ms = system_now_ms();
    struct bobbin_error verdict = {0};
    struct group group = {0};
    group.entries[0] = unstored_entry(service, &verdict);
    size_t own = group.count = group.entries[0] != NULL;
    add_writes(service, &group);
    enum bobbin_code code = group.count == 0 ? store_fault(service->store, error) : write_group(service, &group, error);
    flush_note_time(service, started_ms);
    service->tended_ms = service->lease.now_ms;
    if (code != BOBBIN_OK)
        return code;
    if (own > 0)
        verdict = group.answers[0].result;
    unstored_settle(service, &verdict);
    answer_waiting(service, &verdict, group.answers + own);
    return BOBBIN_OK;
}

enum bobbin_code flush_waiting(struct service *service, struct bobbin_error *error)
{
    bool due = service->waiting_count > 0 || service->unstored.count > 0;
    enum bobbin_code code = due ? store_and_answer(service, error) : BOBBIN_OK;
    service->waiting_count = 0;
    service->unstored = (struct unstored){0};
    arena_reset(&service->arena);
    return code;
}
