/* A list in the order of joining, held as an array of pointers. Unlike a linked list, it lets a walk load its members
 * together, and a member leave without touching its neighbours. A zeroed roster is empty, and a zeroed seat is in none.
 */
#ifndef SCHEDULER_ROSTER_H
#define SCHEDULER_ROSTER_H

#include "scheduler/preload.h"

#include <stddef.h>
#include <stdint.h>

/* It lies inside the member. */
struct seat {
    struct seat **place; /* NULL unless it is in a roster. */
};

struct roster {
    struct seat **places; /* Those that were left are NULL, until the room runs out. */
    uint32_t length, room;
};

void roster_add(struct roster *roster, struct seat *seat);
void roster_free(struct roster *roster); /* All must have left. */

/* Accepts one that is in no roster. */
static inline void seat_leave(struct seat *seat)
{
    if (seat->place != NULL)
        *seat->place = NULL;
    seat->place = NULL;
}

/* For a walk, and for the next to join. */

static inline void roster_preload(const struct roster *roster)
{
    enum { PLACES_PRELOADED = 64 };
    preload(roster->places, (roster->length < PLACES_PRELOADED ? roster->length : PLACES_PRELOADED) * sizeof(void *));
}

static inline void roster_preload_end(const struct roster *roster)
{
    if (roster->length < roster->room)
        preload_line(&roster->places[roster->length]);
}

/* The struct that holds a seat as `member`. NULL gives NULL. */
#define SEATED(seat, type, member) ((type *)seat_holder(seat, offsetof(type, member)))
static inline void *seat_holder(const struct seat *seat, size_t offset)
{
    return seat == NULL ? NULL : (char *)seat - offset;
}

/* Members may leave meanwhile, but none may join. `break` does not end the walk. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `item`. */
#define ROSTER_EACH(type, item, roster, member)                                                                        \
    for (uint32_t item##_place = 0; item##_place < (roster)->length; item##_place++)                                   \
        for (type *item = SEATED((roster)->places[item##_place], type, member); item != NULL; item = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
