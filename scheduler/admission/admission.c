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

struct reservation *admission_place(struct plan *plan, const struct petition *petition, struct refusal *refusal)
{
    struct arena arena = {0};
    struct request request;
    struct reservation draft, *placed = NULL;
    struct bobbin_error error;
    count_old_version(plan, &petition->id, -1);
    if (request_read(plan, petition, &arena, &request, refusal) &&
        trial_run(&request, &(struct effort){0}, &arena, &draft, refusal)) {
        draft.accepted_ms = petition->now_ms;
        bytes record = reservation_pack(&draft, petition->definition, plan->terms.config, &arena);
        if (reservation_read(plan->terms.config, &petition->id, record, &arena, &placed, &error) != BOBBIN_OK)
            refuse(refusal, REFUSED_OUT_OF_BOUNDS, "it could not be recovered: %s", error.message);
    }
    count_old_version(plan, &petition->id, 1);
    arena_free(&arena);
    return placed;
}

static void add_offer(struct plan *plan, const struct petition *petition, struct refusal *refusal)
{
    struct arena arena = {0};
    struct request request;
    count_old_version(plan, &petition->id, -1);
    refusal->has_offer = request_read(plan, petition, &arena, &request, &(struct refusal){0}) &&
                         trial_find_window(&request, petition->now_ms, &refusal->offer);
    count_old_version(plan, &petition->id, 1);
    arena_free(&arena);

    struct bobbin_error why = refusal->error;
    if (refusal->has_offer)
        error_format(&refusal->error, why.code, "%s; the earliest window that fits is from %s to %s", why.message,
                     TIME_SHOWN(refusal->offer.start), TIME_SHOWN(refusal->offer.end));
    else
        error_format(&refusal->error, why.code, "%s; no later window was found to fit", why.message);
}

struct reservation *admit(struct plan *plan, const struct petition *petition, struct refusal *refusal)
{
    struct reservation *placed =
        admission_validate(plan, petition, refusal) ? admission_place(plan, petition, refusal) : NULL;
    if (placed == NULL && (refusal->reason == REFUSED_WINDOW_TOO_SHORT || refusal->reason >= REFUSED_NO_FIT))
        add_offer(plan, petition, refusal);
    return placed;
}
