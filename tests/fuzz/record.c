/* A byte for the kind, then a value. One that the store would accept can be shown, redacted, summarised and recovered.
 */
#include "records/json.h"
#include "records/summary.h"
#include "scheduler/scheduler.h"
#include "tests/fuzz/fuzz.h"

void fuzz_seeds(struct arena *arena)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        struct record_id id = fuzz_sample_id(kind);
        fuzz_add_seed(bytes_of(&(uint8_t){kind - 1}, 1), sample_record(arena, &id));
    }
}

static void show(const struct record_id *id, bytes value, bool with_secrets)
{
    json_t *object;
    REQUIRE(record_to_json(id, value, with_secrets, &object, &(struct bobbin_error){0}) == BOBBIN_OK);
    json_decref(object);
}

static void recover(const struct record_id *id, bytes value, struct arena *arena)
{
    struct bobbin_error error;
    struct scheduler *scheduler = scheduler_create(&(struct scheduler_options){.survey = true});
    struct record_id app = {BOBBIN_APP, id->cluster_timestamp, id->number, 0, {0}};
    if (id->kind == BOBBIN_ATTEMPT)
        REQUIRE(scheduler_recover(scheduler, &app, sample_record(arena, &app), &error) == BOBBIN_OK);
    REQUIRE(scheduler_recover(scheduler, id, value, &error) == BOBBIN_OK || id->kind == BOBBIN_RESERVATION);
    if (scheduler_count(scheduler).plans > 0)
        REQUIRE(scheduler_plan(scheduler, 0).reservations == 1);
    scheduler_destroy(scheduler);
}

static void summarise(const struct record_id *id, bytes value, bool is_live, struct arena *arena)
{
    struct record_id own = record_id_app(id);
    Summary__App *app = summary_of_app(&own, id->kind == BOBBIN_APP ? value : sample_record(arena, &own), arena);
    if (id->kind == BOBBIN_APP)
        REQUIRE(summary_is_live(app) == is_live);
    else
        summary_add_attempt(app, id, value, arena);
    bytes kept = summary_pack_removed(app, 1, arena);
    REQUIRE(kept.len <= SUMMARY_KEPT_MAX);
    REQUIRE(summary_check_kept(&own, kept, arena, &(struct bobbin_error){0}) == BOBBIN_OK);
}

void fuzz_one(bytes input, struct arena *arena)
{
    if (input.len == 0)
        return;
    struct record_id id = fuzz_sample_id(1 + input.data[0] % (BOBBIN_KINDS - 1));
    struct record_facts facts;
    struct bobbin_error error;
    bytes value = bytes_of(input.data + 1, input.len - 1), redacted;
    if (record_inspect(id.kind, value, arena, &facts, &error) != BOBBIN_OK)
        return;
    facts.id.plan = id.plan;
    id = facts.has_id ? facts.id : id;
    REQUIRE(record_check(&id, value, arena, &facts, &error) == BOBBIN_OK);
    REQUIRE(record_redact(id.kind, value, arena, &redacted, &error) == BOBBIN_OK);
    show(&id, value, true);
    show(&id, value, false);
    show(&id, redacted, false);
    recover(&id, value, arena);
    if (id.kind == BOBBIN_APP || id.kind == BOBBIN_ATTEMPT)
        summarise(&id, value, facts.live, arena);
}
