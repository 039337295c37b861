#include "scheduler/cluster/history.h"

#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/changes.h"

#include <assert.h>

enum { BLOCK_APPS = 512 };

/* A bit for each of a run of app numbers. */
struct id_block {
    struct rank rank;
    uint8_t bits[BLOCK_APPS / 8];
};

static struct rank_key block_key(struct rank_key app)
{
    return RANK_KEY(app.part[KEY_TIMESTAMP], (int64_t)((uint64_t)app.part[KEY_APP] / BLOCK_APPS));
}

static struct id_block *block_of(const struct cluster *cluster, struct rank_key app)
{
    return RANKED(ranking_find(&cluster->dropped_apps, block_key(app)), struct id_block, rank);
}

bool history_has_dropped(const struct cluster *cluster, struct rank_key app)
{
    const struct id_block *block = block_of(cluster, app);
    size_t bit = (uint64_t)app.part[KEY_APP] % BLOCK_APPS;
    return block != NULL && (block->bits[bit / 8] >> bit % 8 & 1) != 0;
}

static void drop(struct cluster *cluster, struct app *app)
{
    struct id_block *block = block_of(cluster, app->rank.key);
    if (block == NULL) {
        block = must(calloc(1, sizeof *block));
        ranking_put(&cluster->dropped_apps, &block->rank, block_key(app->rank.key));
    }
    size_t bit = (uint64_t)app->rank.key.part[KEY_APP] % BLOCK_APPS;
    block->bits[bit / 8] |= 1 << bit % 8;
    app_drop(app);
}

static void append(struct app_list *list, struct app *app)
{
    DL_APPEND(list->first, app);
    list->count++;
}

static struct app *take_first(struct app_list *list)
{
    struct app *app = list->first;
    assert(app != NULL);
    DL_DELETE(list->first, app);
    list->count--;
    return app;
}

void history_add(struct cluster *cluster, struct app *app)
{
    append(&cluster->stored_history, app);
}

/* Lingering apps count in the store, so that a restart never finds more finished apps there than it may keep. */
void history_trim(struct cluster *cluster)
{
    struct app_list *stored = &cluster->stored_history, *unstored = &cluster->unstored_history;
    int64_t kept = cluster->config->max_finished_apps, kept_in_store = cluster->config->max_stored_finished_apps;
    int64_t room = (kept < kept_in_store ? kept : kept_in_store) - cluster->lingering_apps;
    while (stored->count > 0 && stored->count > room) {
        struct app *app = take_first(stored);
        changes_remove(&cluster->changes, app_record_id(app));
        append(unstored, app);
    }
    while (stored->count + unstored->count > kept)
        drop(cluster, take_first(unstored));
}

void history_free(struct cluster *cluster)
{
    for (struct rank *rank; (rank = ranking_first(&cluster->dropped_apps)) != NULL;) {
        rank_remove(rank);
        free(RANKED(rank, struct id_block, rank));
    }
}
