/* The scheduler's terms as the store's holder. It recovers in memory first, and claims only once the result is found
 * acceptable, so that a wrong configuration costs nothing. Nobody can write in between. */
#include "rpc/server/calls.h"

#include "base/log.h"
#include "base/system.h"

#include <sys/param.h>

#define HOLDER_NAME "bobbin's scheduler"
#define NOT_BEGUN                                                                                                      \
    "so it has not begun. Give the cluster's own with --conf (to `serve`, if a server runs), or accept that with "     \
    "`bobbin takeover --force`"

bool holder_is_live(const struct service *service)
{
    struct store_claim claim = store_claim(service->store);
    if (claim.claimant == CLAIMANT_SCHEDULER)
        return service->term.scheduler != NULL && scheduler_has_nodes(service->term.scheduler);
    return claim.holder != NULL && !lease_has_lapsed(&service->lease);
}

void note_outside_change(struct service *service)
{
    service->surveys[SURVEY_OF_ALL].is_old = true;
    service->obstacle.code = BOBBIN_OK;
}

void term_set_clock(struct service *service)
{
    struct timespec wall = system_wall_time_at(service->lease.now_ms);
    int64_t now_ms = MAX(wall.tv_sec * 1000 + wall.tv_nsec / 1000000, term_now_ms(service) + 1);
    service->clock_offset_ms = now_ms - service->lease.now_ms;
}

int64_t term_now_ms(const struct service *service)
{
    return service->lease.now_ms + service->clock_offset_ms;
}

Store__Entry *term_entry(struct service *service, Store__Entry__Kind kind)
{
    Store__Entry *entry = ARENA_NEW(&service->arena, Store__Entry, STORE__ENTRY__INIT);
    entry->kind = kind;
    entry->client = service->term.client;
    entry->sequence = ++service->term.sequence;
    entry->generation = service->term.generation;
    return entry;
}

static enum bobbin_code claim_store(struct service *service, struct bobbin_error *error)
{
    service->term.client = system_random();
    Store__Entry *enrol = term_entry(service, STORE__ENTRY__KIND__ENROL);
    Store__Entry *claim = term_entry(service, STORE__ENTRY__KIND__CLAIM);
    claim->holder = HOLDER_NAME;
    MESSAGE_SET(claim, nonce, (uint32_t)system_random());
    MESSAGE_SET(claim, by_scheduler, true);
    struct store_answer answers[2];
    enum bobbin_code code = reign_write(service, (Store__Entry *[]){enrol, claim}, 2, answers, error);
    if (code != BOBBIN_OK)
        return code;
    service->term.generation = answers[1].generation;
    return (*error = answers[answers[0].result.code == BOBBIN_OK].result).code;
}

static enum bobbin_code check_predecessor(const struct service *service, enum consent consent,
                                          struct bobbin_error *error)
{
    struct store_claim claim = store_claim(service->store);
    if (claim.claimant != CLAIMANT_CLIENT)
        return BOBBIN_OK;
    if (holder_is_live(service))
        return error_set(error, BOBBIN_HELD,
                         "the store is held by %s. For bobbin to schedule, stop that holder and run `bobbin takeover`",
                         claim.holder);
    if (consent == CONSENT_NONE)
        return error_set(error, BOBBIN_HELD,
                         "the store was last held by %s, which may come back for its apps. For bobbin to schedule "
                         "them instead, run `bobbin takeover`",
                         claim.holder == NULL ? "a ResourceManager or another client" : claim.holder);
    return BOBBIN_OK;
}

/* Returns how many are apps, and sets *first to the first of those. */
static size_t log_losses(const struct term *term, const char *verb, const struct scheduler_loss **first)
{
    size_t apps = 0;
    for (size_t i = 0; i < term->loss_count; i++) {
        const struct scheduler_loss *loss = &term->losses[i];
        log_line(LOG_WARNING, "%s %s %s: %s", RECORD_ID_SHOWN(&loss->id), verb, loss->outcome, loss->reason);
        if (loss->id.kind == BOBBIN_APP && apps++ == 0)
            *first = loss;
    }
    return apps;
}

/* An operator who gave a configuration has said what to run under. One who gave none may have forgotten to, and one
 * who takes over may have the wrong one. */
static enum bobbin_code check_losses(struct service *service, enum consent consent, struct bobbin_error *error)
{
    bool configured = service->configuration.directory != NULL;
    bool accepted = consent == CONSENT_FORCE || (consent == CONSENT_NONE && configured);
    const struct scheduler_loss *first = NULL;
    size_t apps = log_losses(&service->term, accepted ? "is" : "would be", &first);
    if (accepted || first == NULL)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_HELD,
                     "scheduling %s would lose %zu app(s), " NOT_BEGUN ". The log names them all; the first is %s: %s",
                     configured ? "under this configuration" : "without a configuration", apps,
                     RECORD_ID_SHOWN(&first->id), first->reason);
}

/* The defaults may also keep fewer finished apps than the cluster's own configuration does. */
static enum bobbin_code check_history(const struct service *service, enum consent consent, struct bobbin_error *error)
{
    size_t removals = 0;
    for (size_t i = 0; i < service->unstored.count; i++)
        removals += service->unstored.changes[i].remove && service->unstored.changes[i].id.kind == BOBBIN_APP;
    if (removals == 0 || consent == CONSENT_FORCE || service->configuration.directory != NULL)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_HELD,
                     "scheduling without a configuration would remove %zu finished app(s), " NOT_BEGUN, removals);
}

static enum bobbin_code recover_and_start(struct service *service, enum consent consent, struct bobbin_error *error)
{
    struct term *term = &service->term;
    int64_t started_ms = system_now_ms();
    struct scheduler_options options = {.config = service->configuration.current, .groups_of = system_groups};
    enum bobbin_code code = recover_scheduler(service->store, options, &term->scheduler, error);
    if (code != BOBBIN_OK)
        return error_prefix(error, "the scheduler cannot start");
    recovery_log(term->scheduler, started_ms);
    lease_advance(&service->lease, system_now_ms());
    term_set_clock(service);
    term->loss_count = scheduler_start(term->scheduler, term_now_ms(service), &term->arena, &term->losses);
    unstored_collect(service);
    code = check_losses(service, consent, error);
    return code == BOBBIN_OK ? check_history(service, consent, error) : code;
}

enum bobbin_code term_begin(struct service *service, enum consent consent, struct bobbin_error *error)
{
    if (service->term.scheduler != NULL)
        return BOBBIN_OK;
    enum bobbin_code code = check_predecessor(service, consent, error);
    if (code != BOBBIN_OK)
        return code;
    if (consent == CONSENT_NONE && service->obstacle.code != BOBBIN_OK) /* Each node's call would cost a recovery. */
        return (*error = service->obstacle).code;
    code = recover_and_start(service, consent, error);
    if (consent == CONSENT_NONE && code != BOBBIN_OK)
        service->obstacle = *error;
    if (code == BOBBIN_OK)
        code = claim_store(service, error);
    if (code != BOBBIN_OK) {
        service->unstored = (struct unstored){0};
        term_end(service, NULL);
        return code;
    }
    log_line(LOG_INFO, HOLDER_NAME " holds the store");
    note_outside_change(service);
    survey_drop(service);
    return BOBBIN_OK;
}

void term_end(struct service *service, const char *reason)
{
    if (reason != NULL)
        log_line(scheduler_has_nodes(service->term.scheduler) ? LOG_WARNING : LOG_INFO, "the scheduler stops: %s",
                 reason);
    scheduler_destroy(service->term.scheduler);
    arena_free(&service->term.arena);
    service->term = (struct term){0};
}
