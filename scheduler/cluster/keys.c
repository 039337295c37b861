#include "scheduler/cluster/keys.h"

#include <stdlib.h>

struct rank_key app_key(const Yarn__ApplicationId *id)
{
    return id == NULL ? RANK_KEY(0) : RANK_KEY(id->cluster_timestamp, id->id);
}

struct rank_key attempt_key(const Yarn__ApplicationAttemptId *id)
{
    struct rank_key app = app_key(id == NULL ? NULL : id->application_id);
    return RANK_KEY(app.part[KEY_TIMESTAMP], app.part[KEY_APP], id == NULL ? 0 : id->attemptid);
}

struct rank_key container_key(const Yarn__ContainerId *id)
{
    struct rank_key attempt = attempt_key(id == NULL ? NULL : id->app_attempt_id);
    return RANK_KEY(attempt.part[KEY_TIMESTAMP], attempt.part[KEY_APP], attempt.part[KEY_ATTEMPT],
                    id == NULL ? 0 : id->id);
}

struct rank_key app_key_of(struct rank_key key)
{
    return RANK_KEY(key.part[KEY_TIMESTAMP], key.part[KEY_APP]);
}

Yarn__ApplicationId *app_id_of(struct arena *arena, struct rank_key key)
{
    return application_id_new(arena, key.part[KEY_TIMESTAMP], (int32_t)key.part[KEY_APP]);
}

Yarn__ApplicationAttemptId *attempt_id_of(struct arena *arena, struct rank_key key)
{
    return attempt_id_new(arena, app_id_of(arena, key), (int32_t)key.part[KEY_ATTEMPT]);
}

Yarn__ContainerId *container_id_of(struct arena *arena, struct rank_key key)
{
    return container_id_new(arena, attempt_id_of(arena, key), 0, key.part[KEY_CONTAINER]);
}

bool key_set_add(struct key_set *set, struct rank_key key)
{
    if (ranking_find(&set->members, key) != NULL)
        return false;
    ranking_put(&set->members, must(calloc(1, sizeof(struct rank))), key);
    set->count++;
    return true;
}

static bool drop(struct key_set *set, struct rank *member)
{
    if (member == NULL)
        return false;
    rank_remove(member);
    free(member);
    set->count--;
    return true;
}

bool key_set_remove(struct key_set *set, struct rank_key key)
{
    return drop(set, ranking_find(&set->members, key));
}

bool key_set_take_first(struct key_set *set, struct rank_key *out)
{
    if (set->count == 0)
        return false;
    struct rank *first = ranking_first(&set->members);
    *out = first->key;
    return drop(set, first);
}

void key_set_clear(struct key_set *set)
{
    while (drop(set, ranking_first(&set->members)))
        continue;
}
