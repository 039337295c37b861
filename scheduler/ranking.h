/* An ordered set whose links lie inside its members. A zeroed ranking is empty, and a zeroed rank is in none. */
#ifndef SCHEDULER_RANKING_H
#define SCHEDULER_RANKING_H

#include <bsd/sys/tree.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Compared part by part, the lowest first. No two members of a ranking may have the same. */
struct rank_key {
    int64_t part[4];
};

#define RANK_KEY(...) ((struct rank_key){{__VA_ARGS__}})
int rank_key_compare(struct rank_key a, struct rank_key b);

/* Orders as the number does, which must not be negative. */
static inline int64_t key_of_real(double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

struct rank {
    struct rank_key key;
    RB_ENTRY(rank) links;
    struct ranking *ranking; /* The one that it is in, or NULL. */
};

struct ranking {
    RB_HEAD(rank_tree, rank) tree;
    struct rank *first, *last; /* Most work is at the ends, and the way down is a cache miss a step. */
};

/* The struct that holds a rank as `member`. NULL gives NULL. */
#define RANKED(rank, type, member) ((type *)rank_holder(rank, offsetof(type, member)))
static inline void *rank_holder(const struct rank *rank, size_t offset)
{
    return rank == NULL ? NULL : (char *)rank - offset;
}

/* Adds the rank, or moves it from where it is. */
void ranking_put(struct ranking *ranking, struct rank *rank, struct rank_key key);
void rank_remove(struct rank *rank); /* Accepts one that is in no ranking. */

static inline bool ranking_is_empty(const struct ranking *ranking)
{
    return ranking->first == NULL;
}

/* These give NULL if there is none. */
struct rank *ranking_first(const struct ranking *ranking);
struct rank *ranking_find(const struct ranking *ranking, struct rank_key key);
struct rank *ranking_from(const struct ranking *ranking, struct rank_key key);   /* The first that is not lower. */
struct rank *ranking_before(const struct ranking *ranking, struct rank_key key); /* The last that is lower. */
struct rank *rank_next(const struct rank *rank);

void rank_preload_neighbours(const struct rank *rank); /* Before it moves. */

/* The body must not remove or move `item`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `item`. */
#define RANKING_EACH(type, item, ranking, member)                                                                      \
    for (type *item = RANKED(ranking_first(ranking), type, member); item != NULL;                                      \
         item = RANKED(rank_next(&item->member), type, member))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
