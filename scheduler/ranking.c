#include "scheduler/ranking.h"

#include "base/bytes.h"

#include <assert.h>

static inline int compare_keys(const struct rank_key *a, const struct rank_key *b)
{
    for (size_t i = 0; i < COUNT_OF(a->part); i++)
        if (a->part[i] != b->part[i])
            return a->part[i] < b->part[i] ? -1 : 1;
    return 0;
}

int rank_key_compare(struct rank_key a, struct rank_key b)
{
    return compare_keys(&a, &b);
}

static inline int compare_ranks(const struct rank *a, const struct rank *b)
{
    return compare_keys(&a->key, &b->key);
}

RB_GENERATE_INTERNAL(ranking, rank, links, compare_ranks, __attribute__((unused)) static)

/* Most moves are small, and leave the order as it is. */
static bool keeps_its_place(struct rank *rank, const struct rank_key *key)
{
    int direction = compare_keys(key, &rank->key);
    const struct rank *neighbour = direction == 0  ? NULL
                                   : direction > 0 ? RB_NEXT(ranking, NULL, rank)
                                                   : RB_PREV(ranking, NULL, rank);
    return neighbour == NULL || compare_keys(&neighbour->key, key) == direction;
}

void ranking_put(struct ranking *ranking, struct rank *rank, struct rank_key key)
{
    if (rank->ranking != ranking || !keeps_its_place(rank, &key))
        rank_remove(rank);
    rank->key = key;
    if (rank->ranking != NULL)
        return;
    rank->ranking = ranking;
    __attribute__((unused)) const struct rank *twin = RB_INSERT(ranking, ranking, rank);
    assert(twin == NULL);
}

void rank_remove(struct rank *rank)
{
    if (rank->ranking != NULL)
        RB_REMOVE(ranking, rank->ranking, rank);
    rank->ranking = NULL;
}

struct rank *ranking_first(const struct ranking *ranking)
{
    return RB_MIN(ranking, (struct ranking *)ranking);
}

struct rank *ranking_find(const struct ranking *ranking, struct rank_key key)
{
    return RB_FIND(ranking, (struct ranking *)ranking, &(struct rank){.key = key});
}

struct rank *ranking_from(const struct ranking *ranking, struct rank_key key)
{
    return RB_NFIND(ranking, (struct ranking *)ranking, &(struct rank){.key = key});
}

struct rank *rank_next(const struct rank *rank)
{
    return RB_NEXT(ranking, NULL, (struct rank *)rank);
}
