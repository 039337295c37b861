/* Recovery as a ResourceManager would run it, on a scheduler of our own whose changes go nowhere. */
#include "base/system.h"
#include "scheduler/array.h"
#include "scheduler/scheduler.h"
#include "tools/commands.h"
#include "tools/shared/output.h"
#include "tools/shared/times.h"

#include <inttypes.h>

enum { LOADS_MAX = 5 };

struct rehearsal {
    struct arena *arena;
    struct scheduler *scheduler;
    struct scheduler_counts counts;
    struct scheduler_loss *losses; /* In the order of compare_losses. */
    size_t loss_count;
    uint64_t set_aside;
};

static void add_loss(struct rehearsal *rehearsal, struct scheduler_loss loss)
{
    loss.id.plan = bytes_of_text(arena_text(rehearsal->arena, loss.id.plan));
    loss.reason = arena_text(rehearsal->arena, bytes_of_text(loss.reason));
    ARENA_APPEND(rehearsal->arena, rehearsal->losses, rehearsal->loss_count, loss);
}

static enum bobbin_code recover_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    struct rehearsal *rehearsal = context;
    struct record_id id;
    if (record_id_parse(bytes_of_text(record->id), bytes_of_text(record->plan), &id, error) != BOBBIN_OK)
        return error_code(error);
    if (scheduler_recover(rehearsal->scheduler, &id, bytes_of(record->value, record->size), error) != BOBBIN_OK)
        add_loss(rehearsal, (struct scheduler_loss){id, "DROPPED", error->message, false});
    return BOBBIN_OK;
}

static int compare_losses(const void *left, const void *right)
{
    const struct scheduler_loss *a = left, *b = right;
    int order = record_id_compare(&a->id, &b->id);
    return order != 0 ? order : bytes_compare(a->id.plan, b->id.plan);
}

static enum bobbin_code rehearse_once(struct job *job, const struct config *config, struct rehearsal *out,
                                      struct bobbin_error *error)
{
    struct scheduler_options options = {.config = config, .groups_of = system_groups, .as_hadoop = true};
    *out = (struct rehearsal){.arena = &job->arena, .scheduler = scheduler_create(&options)};
    enum bobbin_code code = bobbin_load(job->client, BOBBIN_ANY_KIND, recover_record, out, &out->set_aside, error);
    if (code == BOBBIN_OK) {
        struct scheduler_loss *losses;
        out->counts = scheduler_count(out->scheduler);
        size_t count = scheduler_start(out->scheduler, time_now_ms(), &job->arena, &losses);
        for (size_t i = 0; i < count; i++)
            add_loss(out, losses[i]);
        ARRAY_SORT(out->losses, out->loss_count, compare_losses);
    }
    scheduler_destroy(out->scheduler);
    return code;
}

/* Returns how many are left. */
static size_t keep_confirmed(struct rehearsal *latest, const struct rehearsal *before)
{
    size_t kept = 0;
    for (const struct scheduler_loss *loss = latest->losses; loss < latest->losses + latest->loss_count; loss++) {
        if (bsearch(loss, before->losses, before->loss_count, sizeof *loss, compare_losses) != NULL)
            latest->losses[kept++] = *loss;
    }
    return kept;
}

/* A load is no snapshot: it can show an app without the attempts that went with it meanwhile, or count an app that has
 * ended together with the one that took its place. But the apps up to one that two loads both lose were all live
 * between those loads, so such a loss is real. */
static enum bobbin_code rehearse(struct job *job, const struct config *config, struct rehearsal *out,
                                 struct bobbin_error *error)
{
    struct rehearsal before = {0};
    for (int load = 0; load < LOADS_MAX; load++, before = *out) {
        enum bobbin_code code = rehearse_once(job, config, out, error);
        if (code != BOBBIN_OK || out->loss_count == 0)
            return code;
        size_t confirmed = load == 0 ? 0 : keep_confirmed(out, &before);
        if (confirmed > 0) {
            out->loss_count = confirmed;
            return BOBBIN_OK;
        }
    }
    return error_set(error, BOBBIN_UNAVAILABLE,
                     "the store changes too quickly to tell: each of %d loads lost other apps, such as %s (%s). "
                     "Rehearse on a copy",
                     LOADS_MAX, RECORD_ID_SHOWN(&out->losses->id), out->losses->reason);
}

static void print_json(const struct rehearsal *rehearsal)
{
    for (size_t i = 0; i < rehearsal->loss_count; i++) {
        const struct scheduler_loss *loss = &rehearsal->losses[i];
        output_json(json_pack("{ss so* ss so sb}", "id", RECORD_ID_SHOWN(&loss->id), "plan",
                              loss->id.plan.len == 0 ? NULL : output_json_text(loss->id.plan), "outcome", loss->outcome,
                              "reason", output_json_text(bytes_of_text(loss->reason)), "stops_rm", loss->stops_hadoop));
    }
}

static void print_table(const struct rehearsal *rehearsal)
{
    struct table table = {0};
    TABLE_ADD_TEXTS(&table, "ID", "OUTCOME", "STOPS RM", "REASON");
    for (size_t i = 0; i < rehearsal->loss_count; i++) {
        const struct scheduler_loss *loss = &rehearsal->losses[i];
        TABLE_ADD_TEXTS(&table, RECORD_ID_SHOWN(&loss->id), loss->outcome, loss->stops_hadoop ? "yes" : "no",
                        loss->reason);
    }
    table_finish(&table);
}

static enum bobbin_code report(const struct rehearsal *rehearsal, bool json, struct bobbin_error *error)
{
    const struct scheduler_counts *counts = &rehearsal->counts;
    size_t stopping = 0;
    for (size_t i = 0; i < rehearsal->loss_count; i++)
        stopping += rehearsal->losses[i].stops_hadoop;
    if (rehearsal->loss_count > 0)
        (json ? print_json : print_table)(rehearsal);
    if (rehearsal->set_aside > 0)
        return error_set(error, BOBBIN_DAMAGED,
                         "%" PRIu64
                         " record(s) are set aside, and would be missing. `bobbin quarantine list` names them",
                         rehearsal->set_aside);
    if (rehearsal->loss_count > 0)
        return error_set(error, BOBBIN_FAILED, "recovery would lose %zu app(s) or reservation(s)%s",
                         rehearsal->loss_count, stopping > 0 ? ", and a ResourceManager would not start" : "");
    if (!json)
        printf("Recovery would keep all %zu live app(s) and %zu reservation(s).\n", counts->apps, counts->reservations);
    return BOBBIN_OK;
}

enum bobbin_code command_rehearse(struct job *job, struct bobbin_error *error)
{
    if (job->options.conf == NULL)
        return usage_error(job, error, "rehearse needs --conf DIR");
    struct config *config = NULL;
    struct rehearsal rehearsal;
    enum bobbin_code code = job_load_config(job, &config, error);
    job->options.conf = NULL; /* It is not meant for the server. */
    if (code == BOBBIN_OK)
        code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = rehearse(job, config, &rehearsal, error);
    if (code == BOBBIN_OK)
        code = report(&rehearsal, job->options.json, error);
    config_free(config);
    return code;
}
