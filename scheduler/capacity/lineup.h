/* Many ordered lines, walked in their common order, so that a line that cannot be served is passed in one step.
 * The lineup itself is a ranking of lines, each under the key of its first member. Zeroed ones are empty. */
#ifndef SCHEDULER_CAPACITY_LINEUP_H
#define SCHEDULER_CAPACITY_LINEUP_H

#include "scheduler/ranking.h"

struct line {
    struct ranking members;
    struct rank rank;
    struct rank *turn; /* The first member, except during a walk. */
    struct line *next_moved;
};

void lineup_put(struct ranking *lineup, struct line *line, struct rank *member, struct rank_key key);
void lineup_remove(struct rank *member); /* Accepts one that is in no line. */

/* Start with only `lineup` set. The member whose turn it is may be removed, unless walk_pass has been called. */
struct walk {
    struct ranking *lineup;
    struct line *passed, *moved;
};

/* These give NULL at the end. */
struct line *walk_line(const struct walk *walk);
struct rank *walk_turn(const struct walk *walk);
void walk_pass_line(struct walk *walk);
void walk_pass(struct walk *walk);
void walk_end(struct walk *walk); /* Needed after walk_pass. */

#endif
