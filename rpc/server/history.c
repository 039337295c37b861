/* Erasing summaries: on request, and as they expire. */
#include "rpc/server/calls.h"

enum { STEP_MS = 100, CLOCK_JUMP_MS = 60000 };

enum bobbin_code call_forget(struct call *call, struct bobbin_error *error)
{
    const Rpc__Forget *forget = call->request->forget;
    if (forget->n_ids > BOBBIN_CHANGES_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "the request names %zu apps, and the limit is %u", forget->n_ids,
                         BOBBIN_CHANGES_MAX);
    Store__Entry *erasure = history_new_erasure(call->arena);
    for (size_t i = 0; i < forget->n_ids; i++) {
        struct record_id id;
        if (record_id_parse(forget->ids[i], (bytes){0}, &id, error) != BOBBIN_OK)
            return error_code(error);
        if (!history_add_erasure(call->service->store, &id, erasure, call->arena) && forget->only_check)
            return error_set(error, BOBBIN_NOT_FOUND,
                             "history does not hold %s. `bobbin list history` shows what it does",
                             RECORD_ID_SHOWN(&id));
    }
    return forget->only_check || erasure->n_changes == 0 ? BOBBIN_OK : reign_write_own(call->service, erasure, error);
}

void expiry_begin(struct service *service)
{
    service->expiry = (struct expiry){.sweep = history_sweep_begin(service->store, term_now_ms(service)),
                                      .clock_offset_ms = service->clock_offset_ms};
}

/* A command that opens the store for itself erases nothing. */
enum bobbin_code expiry_tend(struct service *service, struct bobbin_error *error)
{
    struct expiry *expiry = &service->expiry;
    if (service->lease.now_ms < expiry->due_ms || service->listener_count == 0)
        return BOBBIN_OK;
    if (service->clock_offset_ms - expiry->clock_offset_ms > CLOCK_JUMP_MS)
        expiry_begin(service);
    expiry->due_ms = service->lease.now_ms + STEP_MS;
    if (reign_check(service, error) != BOBBIN_OK)
        return BOBBIN_OK;
    struct arena arena = {0};
    Store__Entry *erasure = history_sweep_step(service->store, &expiry->sweep, term_now_ms(service), &arena);
    if (erasure != NULL && reign_write_own(service, erasure, error) != BOBBIN_OK)
        history_sweep_retry(&expiry->sweep);
    arena_free(&arena);
    return store_fault(service->store, error);
}
