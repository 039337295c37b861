/* Sets of hosts and racks. A machine's names carry their hashes, since every offer looks them up. */
#include "scheduler/capacity/internal.h"

struct place_name place_named(bytes text)
{
    struct place_name name = {.text = text.len == 0 ? bytes_of_text("") : text};
    HASH_VALUE(name.text.data, name.text.len, name.hash);
    return name;
}

struct place *place_find(struct place *places, struct place_name name)
{
    struct place *place;
    HASH_FIND_BYHASHVALUE(hh, places, name.text.data, name.text.len, name.hash, place);
    return place;
}

struct place *place_put(struct place **places, struct place_name name)
{
    struct place *place = place_find(*places, name);
    if (place == NULL) {
        place = must(calloc(1, sizeof *place + name.text.len));
        memcpy(place->name, name.text.data, name.text.len);
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, *places, place->name, name.text.len, name.hash, place);
    }
    return place;
}

void place_remove(struct place **places, struct place *place)
{
    HASH_DEL(*places, place);
    free(place);
}

void places_clear(struct place **places)
{
    struct place *place = *places;
    HASH_CLEAR(hh, *places);
    for (struct place *next; place != NULL; place = next) {
        next = place->hh.next;
        free(place);
    }
}
