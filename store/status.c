/* A store's figures and alarms. */
#include "store/internal.h"

#include "base/text.h"

enum { ASIDE_LISTED = 20 };

struct store_status store_status(const struct store *store)
{
    const struct space *space = &store->space;
    struct store_status status = {
        .live_apps = store->totals.live_apps,
        .set_aside = store->state->set_aside,
        .record_bytes = store->totals.size,
        .quota_bytes = store->state->quota_bytes,
        .file_bytes = space->file_bytes + store->journal.header.size,
        .free_bytes = space->file_bytes - space->shape.end_bytes + space->shape.free_bytes,
    };
    memcpy(status.records, store->totals.records, sizeof status.records);
    return status;
}

void store_alarms(struct store *store, struct arena *arena, struct store_findings *alarms)
{
    uint64_t quota = store->state->quota_bytes;
    if (store->space.alarm)
        ARENA_APPEND(arena, alarms->lines, alarms->count,
                     arena_printf(arena, "the disk of %s is full, so new apps and reservations may be refused",
                                  store->tables.path));
    if (store->totals.size >= quota - quota / 10)
        ARENA_APPEND(arena, alarms->lines, alarms->count,
                     arena_printf(arena, "records take %s of a quota of %s, beyond which new apps are refused",
                                  SIZE_SHOWN(store->totals.size), SIZE_SHOWN(quota)));
    damage_list_aside(store, ASIDE_LISTED, arena, alarms);
}
