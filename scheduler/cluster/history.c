#include "scheduler/cluster/history.h"

#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/changes.h"

#include <assert.h>
#include <roaring/roaring.h>

/* The numbers of the dropped apps that have one cluster timestamp. */
struct dropped_apps {
    struct rank rank;
    roaring_bitmap_t *numbers;
};

static struct dropped_apps *dropped_with(const struct cluster *cluster, struct rank_key app)
{
    return RANKED(ranking_find(&cluster->dropped_apps, RANK_KEY(app.part[KEY_TIMESTAMP])), struct dropped_apps, rank);
}

bool history_has_dropped(const struct cluster *cluster, struct rank_key app)
{
    const struct dropped_apps *dropped = dropped_with(cluster, app);
    return dropped != NULL && roaring_bitmap_contains(dropped->numbers, (uint32_t)app.part[KEY_APP]);
}

static void drop(struct cluster *cluster, struct app *app)
{
    struct dropped_apps *dropped = dropped_with(cluster, app->rank.key);
    if (dropped == NULL) {
        dropped = must(calloc(1, sizeof *dropped));
        dropped->numbers = must(roaring_bitmap_create());
        ranking_put(&cluster->dropped_apps, &dropped->rank, RANK_KEY(app->rank.key.part[KEY_TIMESTAMP]));
    }
    roaring_bitmap_add(dropped->numbers, (uint32_t)app->rank.key.part[KEY_APP]);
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
        struct dropped_apps *dropped = RANKED(rank, struct dropped_apps, rank);
        rank_remove(rank);
        roaring_bitmap_free(dropped->numbers);
        free(dropped);
    }
}
