#include "scheduler/ranking.h"

#include "base/bytes.h"
#include "scheduler/preload.h"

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

RB_GENERATE_INTERNAL(rank_tree, rank, links, compare_ranks, __attribute__((unused)) static)

/* Most moves are small, and leave the order as it is. */
static bool keeps_its_place(struct rank *rank, const struct rank_key *key)
{
    int direction = compare_keys(key, &rank->key);
    const struct rank *neighbour = direction == 0  ? NULL
                                   : direction > 0 ? RB_NEXT(rank_tree, NULL, rank)
                                                   : RB_PREV(rank_tree, NULL, rank);
    return neighbour == NULL || compare_keys(&neighbour->key, key) == direction;
}

static void insert(struct ranking *ranking, struct rank *rank)
{
    rank->ranking = ranking;
    if (ranking->last != NULL && compare_ranks(rank, ranking->last) > 0) {
        RB_SET(rank, ranking->last, links);
        RB_RIGHT(ranking->last, links) = rank;
        rank_tree_RB_INSERT_COLOR(&ranking->tree, rank);
        ranking->last = rank;
        return;
    }
    __attribute__((unused)) const struct rank *twin = RB_INSERT(rank_tree, &ranking->tree, rank);
    assert(twin == NULL);
    if (ranking->first == NULL)
        ranking->last = rank;
    if (ranking->first == NULL || compare_ranks(rank, ranking->first) < 0)
        ranking->first = rank;
}

static void put(struct ranking *ranking, struct rank *rank, const struct rank_key *key)
{
    if (rank->ranking != ranking || !keeps_its_place(rank, key))
        rank_remove(rank);
    rank->key = *key;
    if (rank->ranking == NULL)
        insert(ranking, rank);
}

/* Inlined, so that a key that has just been put together is not copied. */
__attribute__((always_inline)) inline void ranking_put(struct ranking *ranking, struct rank *rank, struct rank_key key)
{
    put(ranking, rank, &key);
}

void rank_remove(struct rank *rank)
{
    struct ranking *ranking = rank->ranking;
    if (ranking == NULL)
        return;
    if (rank == ranking->first)
        ranking->first = RB_NEXT(rank_tree, NULL, rank);
    if (rank == ranking->last)
        ranking->last = RB_PREV(rank_tree, NULL, rank);
    RB_REMOVE(rank_tree, &ranking->tree, rank);
    rank->ranking = NULL;
}

struct rank *ranking_first(const struct ranking *ranking)
{
    return ranking->first;
}

struct rank *ranking_find(const struct ranking *ranking, struct rank_key key)
{
    return RB_FIND(rank_tree, (struct rank_tree *)&ranking->tree, &(struct rank){.key = key});
}

struct rank *ranking_from(const struct ranking *ranking, struct rank_key key)
{
    return RB_NFIND(rank_tree, (struct rank_tree *)&ranking->tree, &(struct rank){.key = key});
}

struct rank *ranking_before(const struct ranking *ranking, struct rank_key key)
{
    struct rank *from = ranking_from(ranking, key);
    return from == NULL ? ranking->last : RB_PREV(rank_tree, NULL, from);
}

struct rank *rank_next(const struct rank *rank)
{
    return RB_NEXT(rank_tree, NULL, (struct rank *)rank);
}

void rank_preload_neighbours(const struct rank *rank)
{
    preload_line(RB_PARENT(rank, links));
    preload_line(RB_LEFT(rank, links));
    preload_line(RB_RIGHT(rank, links));
}
