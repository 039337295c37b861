/* A store that keeps the latest bytes of each record, in the order of a load. */
#include "tests/scheduler/world.h"

#include "records/app.h"

struct stored {
    struct rank rank;
    struct record_id id;
    bytes value;
};

static struct rank_key key_of(const struct record_id *id)
{
    return RANK_KEY(id->cluster_timestamp, id->number, id->attempt);
}

bool world_has_stored(const struct world *world, struct rank_key app)
{
    return ranking_find(&world->stored, app) != NULL;
}

void world_collect_changes(struct world *world)
{
    const struct scheduler_change *changes;
    size_t count = scheduler_take_changes(world->scheduler, &changes);
    for (size_t i = 0; i < count; i++) {
        struct scheduler_change change = changes[i];
        change.id.plan = arena_bytes(&world->arena, change.id.plan);
        change.value = arena_bytes(&world->arena, change.value);
        if (change.warning != NULL)
            world_note_given_up(world, &change.id);
        ARENA_APPEND(&world->arena, world->unstored, world->unstored_count, change);
    }
}

static void remove_app(struct world *world, struct stored *app)
{
    struct rank_key key = app->rank.key;
    WORLD_REQUIRE(world, !app_is_live(app_unpack_outline(&world->scratch, app->value)), "the live %s is removed",
                  RECORD_ID_SHOWN(&app->id));
    world_find_job(world, key)->forgotten = true;
    for (struct rank *rank;
         (rank = ranking_from(&world->stored, key)) != NULL && rank_key_compare(app_key_of(rank->key), key) == 0;)
        rank_remove(rank);
}

static void apply(struct world *world, const struct scheduler_change *change)
{
    struct ranking *table = change->id.kind == BOBBIN_RESERVATION ? &world->stored_reservations : &world->stored;
    struct stored *old = RANKED(ranking_find(table, key_of(&change->id)), struct stored, rank);
    if (old != NULL && change->remove && change->id.kind == BOBBIN_APP)
        remove_app(world, old);
    else if (old != NULL)
        rank_remove(&old->rank);
    if (change->remove)
        return;
    struct bobbin_error error;
    WORLD_REQUIRE(world,
                  record_check(&change->id, change->value, &world->scratch, &(struct record_facts){0}, &error) ==
                      BOBBIN_OK,
                  "%s", error.message);
    struct stored *record = ARENA_NEW(&world->arena, struct stored, {.id = change->id, .value = change->value});
    ranking_put(table, &record->rank, key_of(&change->id));
}

void world_store(struct world *world, size_t count)
{
    for (size_t i = 0; i < count; i++)
        apply(world, &world->unstored[i]);
    world->unstored = NULL;
    world->unstored_count = 0;
}

static void load(struct world *world, const struct ranking *table)
{
    struct bobbin_error error;
    RANKING_EACH (struct stored, record, table, rank)
        WORLD_REQUIRE(world, scheduler_recover(world->scheduler, &record->id, record->value, &error) == BOBBIN_OK, "%s",
                      error.message);
}

/* Reservations are listed last, and only while they have no plan. */
void world_recover(struct world *world)
{
    world->scheduler = scheduler_create(&(struct scheduler_options){.config = world->config});
    load(world, &world->stored);
    load(world, &world->stored_reservations);
    struct scheduler_loss *losses;
    size_t count = scheduler_start(world->scheduler, world->now_ms, &world->scratch, &losses);
    WORLD_REQUIRE(world, count == 0 || (losses->id.kind == BOBBIN_RESERVATION && !world->config->reservations_enabled),
                  "recovery loses %s: %s", RECORD_ID_SHOWN(&losses->id), losses->reason);
    world_collect_changes(world);
}
