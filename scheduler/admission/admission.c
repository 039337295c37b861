#include "scheduler/admission/admission.h"

#include "scheduler/admission/sharing.h"
#include "scheduler/admission/trial.h"
#include "scheduler/plans/wording.h"

/* Takes the version that would be replaced out of the loads (-1), or puts it back (1). */
static void count_old_version(struct plan *plan, const struct record_id *id, int sign)
{
    const struct reservation *old = plan_find(plan, id);
    if (old != NULL)
        plan_count_load(plan, old, sign);
}

bool admission_approve(struct plan *plan, const struct reservation *reservation, struct refusal *refusal)
{
    if (span_length(reservation->window) <= 0)
        return true;
    struct arena arena = {0};
    struct effort effort = {0};
    count_old_version(plan, &reservation->id, -1);
    struct outlook outlook =
        outlook_of(plan, reservation->user, reservation->window, reservation->period, &effort, &arena);
    bool is_approved = sharing_approves(&outlook, reservation, &effort, &arena, refusal);
    count_old_version(plan, &reservation->id, 1);
    arena_free(&arena);
    return is_approved;
}

static struct reservation *place(const struct request *request, const struct petition *petition, struct arena *arena,
                                 struct refusal *refusal)
{
    const struct config *config = request->plan->terms.config;
    struct reservation draft, *placed = NULL;
    struct bobbin_error error;
    if (!trial_run(request, &(struct effort){0}, arena, &draft, refusal))
        return NULL;
    draft.accepted_ms = petition->now_ms;
    bytes record = reservation_pack(&draft, petition->definition, config, arena);
    if (reservation_read(config, &petition->id, record, arena, &placed, &error) != BOBBIN_OK)
        refuse(refusal, REFUSED_OUT_OF_BOUNDS, "it could not be recovered: %s", error.message);
    return placed;
}

struct reservation *admission_place(struct plan *plan, const struct petition *petition, struct refusal *refusal)
{
    struct arena arena = {0};
    struct request request;
    count_old_version(plan, &petition->id, -1);
    struct reservation *placed =
        request_read(plan, petition, &arena, &request, refusal) ? place(&request, petition, &arena, refusal) : NULL;
    count_old_version(plan, &petition->id, 1);
    arena_free(&arena);
    return placed;
}

static bool another_window_may_do(const struct refusal *refusal)
{
    return refusal->reason == REFUSED_WINDOW_TOO_SHORT || refusal->reason >= REFUSED_NO_FIT;
}

/* `request` is NULL if it could not be read. */
static void add_offer(const struct request *request, int64_t now_ms, struct refusal *refusal)
{
    refusal->has_offer = request != NULL && trial_find_window(request, now_ms, &refusal->offer);
    struct bobbin_error why = refusal->error;
    if (refusal->has_offer)
        error_format(&refusal->error, why.code, "%s; the earliest window that fits is from %s to %s", why.message,
                     TIME_SHOWN(refusal->offer.start), TIME_SHOWN(refusal->offer.end));
    else
        error_format(&refusal->error, why.code, "%s; no later window was found to fit", why.message);
}

struct reservation *admit(struct plan *plan, const struct petition *petition, struct refusal *refusal)
{
    bool is_valid = admission_validate(plan, petition, refusal);
    if (!is_valid && !another_window_may_do(refusal))
        return NULL;
    struct arena arena = {0};
    struct request request;
    bool is_read = request_read(plan, petition, &arena, &request, is_valid ? refusal : &(struct refusal){0});
    count_old_version(plan, &petition->id, -1);
    struct reservation *placed = is_valid && is_read ? place(&request, petition, &arena, refusal) : NULL;
    if (placed == NULL && another_window_may_do(refusal))
        add_offer(is_read ? &request : NULL, petition->now_ms, refusal);
    count_old_version(plan, &petition->id, 1);
    arena_free(&arena);
    return placed;
}
