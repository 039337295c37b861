#include "scheduler/capacity/lineup.h"

static struct line *line_of(const struct rank *member)
{
    return (struct line *)((char *)member->ranking - offsetof(struct line, members));
}

static void give_turn(struct ranking *lineup, struct line *line, struct rank *member)
{
    line->turn = member;
    if (member == NULL)
        rank_remove(&line->rank);
    else
        ranking_put(lineup, &line->rank, member->key);
}

void lineup_put(struct ranking *lineup, struct line *line, struct rank *member, struct rank_key key)
{
    ranking_put(&line->members, member, key);
    give_turn(lineup, line, ranking_first(&line->members));
}

void lineup_remove(struct rank *member)
{
    if (member->ranking == NULL)
        return;
    struct line *line = line_of(member);
    rank_remove(member);
    if (line->turn == member)
        give_turn(line->rank.ranking, line, ranking_first(&line->members));
}

/* A line only ever moves back during a walk, so those that were passed stay in front. */
struct line *walk_line(const struct walk *walk)
{
    struct rank *rank = walk->passed == NULL ? ranking_first(walk->lineup) : rank_next(&walk->passed->rank);
    return RANKED(rank, struct line, rank);
}

struct rank *walk_turn(const struct walk *walk)
{
    const struct line *line = walk_line(walk);
    return line == NULL ? NULL : line->turn;
}

void walk_pass_line(struct walk *walk)
{
    walk->passed = walk_line(walk);
}

void walk_pass(struct walk *walk)
{
    struct line *line = walk_line(walk);
    struct rank *next = rank_next(line->turn);
    if (next == NULL) {
        walk->passed = line;
        return;
    }
    if (line->turn == ranking_first(&line->members)) {
        line->next_moved = walk->moved;
        walk->moved = line;
    }
    give_turn(walk->lineup, line, next);
}

void walk_end(struct walk *walk)
{
    for (struct line *line = walk->moved; line != NULL; line = line->next_moved)
        give_turn(walk->lineup, line, ranking_first(&line->members));
}
