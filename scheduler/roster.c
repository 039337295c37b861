#include "scheduler/roster.h"

#include "base/arena.h"

#include <stdlib.h>

static void append(struct roster *roster, struct seat *seat)
{
    seat->place = &roster->places[roster->length++];
    *seat->place = seat;
}

/* Closes the gaps, and leaves room for as many again. */
static void make_room(struct roster *roster)
{
    struct roster roomy = {.room = 4};
    for (uint32_t i = 0; i < roster->length; i++)
        roomy.room += roster->places[i] == NULL ? 0 : 2;
    roomy.places = must(reallocarray(NULL, roomy.room, sizeof *roomy.places));
    for (uint32_t i = 0; i < roster->length; i++)
        if (roster->places[i] != NULL)
            append(&roomy, roster->places[i]);
    roster_free(roster);
    *roster = roomy;
}

void roster_add(struct roster *roster, struct seat *seat)
{
    if (roster->length == roster->room)
        make_room(roster);
    append(roster, seat);
}

void roster_free(struct roster *roster)
{
    free(roster->places);
}
