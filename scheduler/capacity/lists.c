/* Users, asks and places, for reports. */
#include "scheduler/capacity/internal.h"

size_t leaf_list_users(struct queue *leaf, size_t most, struct arena *arena, struct user_standing **out)
{
    size_t count = 0;
    *out = NULL;
    if (leaf->users == NULL)
        return 0;
    struct resource unweighted = user_limit_peek(leaf->shares[PARTITION_DEFAULT]);
    for (const struct user *user = leaf->users; user != NULL && count < most; user = user->hh.next) {
        struct user_standing figures = {
            .user = user,
            .weight = user->weight,
            .demanding = user->demanding_tenants > 0,
            .active_attempts = user->active_attempts,
            .pending_attempts = user->pending_attempts,
            .limit = calculator_scale_down(leaf->capacity->calculator, unweighted, user->weight),
        };
        ARENA_APPEND(arena, *out, count, figures);
    }
    return count;
}

struct resource user_am_used(const struct user *user, int partition)
{
    const struct user_share *share;
    LL_SEARCH_SCALAR(&user->share, share, partition, partition);
    return share == NULL ? RESOURCE_NONE : share->am_used;
}

static bytes name_of(const struct place *place)
{
    return bytes_of(place->name, place->hh.keylen);
}

size_t tenant_list_asks(const struct tenant *tenant, size_t most, struct arena *arena, struct ask_update **out)
{
    size_t count = 0;
    *out = NULL;
    for (struct rank *rank = ranking_first(&tenant->open_asks); rank != NULL && count < most; rank = rank_next(rank)) {
        const struct ask *ask = RANKED(rank, struct ask, open_rank);
        struct ask_update entry = {
            .priority = ask->priority,
            .request_id = ask->request_id,
            .place = bytes_of_text("*"),
            .count = ask->count,
            .relax_locality = ask->relax_locality,
            .size = ask->size,
            .partition = ask->partition,
        };
        ARENA_APPEND(arena, *out, count, entry);
        for (const struct place *place = ask->places; place != NULL && count < most; place = place->hh.next) {
            entry.place = name_of(place);
            entry.count = place->count;
            entry.relax_locality = place->relax_locality;
            ARENA_APPEND(arena, *out, count, entry);
        }
    }
    return count;
}

size_t places_list(const struct place *places, size_t most, struct arena *arena, bytes **out)
{
    size_t count = 0;
    *out = NULL;
    for (const struct place *place = places; place != NULL && count < most; place = place->hh.next)
        ARENA_APPEND(arena, *out, count, name_of(place));
    return count;
}
