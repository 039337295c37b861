/* One pass over every page, which needs no tree. It notes where records may lie, but keeps none. */
#include "store/repair/salvage.h"

#include <stdlib.h>

struct prefix prefix_of(bytes key)
{
    struct prefix prefix = {.len = (uint8_t)(key.len < sizeof prefix.data ? key.len : sizeof prefix.data)};
    memcpy(prefix.data, key.data, prefix.len);
    return prefix;
}

int prefix_compare(const void *a, const void *b)
{
    const struct prefix *first = a, *second = b;
    return bytes_compare(PREFIX_BYTES(*first), PREFIX_BYTES(*second));
}

static bool read_meta(struct salvage *salvage, const struct row *row, const char *name, bytes *value)
{
    return bytes_equal(row->key, bytes_of_text(name)) &&
           unseal(&salvage->sealer, row->key, salvage_value(salvage, row), value);
}

Store__State *scan_state(struct salvage *salvage, const struct row *row)
{
    bytes value;
    return read_meta(salvage, row, STATE_NAME, &value) ? store__state__unpack(NULL, value.len, value.data) : NULL;
}

static void note_meta(struct salvage *salvage, const struct row *row)
{
    bytes value;
    uint32_t format = 0;
    if (read_meta(salvage, row, STATE_FORMAT_NAME, &value) && value.len == sizeof format)
        memcpy(&format, value.data, sizeof format);
    salvage->format = format > salvage->format ? format : salvage->format;
    Store__State *state = scan_state(salvage, row), *newest = salvage->newest_state;
    bool is_newer = state != NULL && (newest == NULL || state->position > newest->position);
    salvage->newest_state = is_newer ? state : newest;
    state_free(is_newer ? newest : state);
}

static void note_record(struct salvage *salvage, const struct row *row)
{
    struct sighting sighting = {prefix_of(key_run(row->key)), (uint32_t)row->page};
    for (size_t i = salvage->sighting_count; i-- > 0 && salvage->sightings[i].page == sighting.page;) {
        if (prefix_compare(&salvage->sightings[i], &sighting) == 0)
            return;
    }
    ARENA_APPEND(salvage->arena, salvage->sightings, salvage->sighting_count, sighting);
}

/* The unused part of its page may hold what is left of records. */
static bool is_catalogue(struct leaf leaf)
{
    for (size_t i = 0; i < leaf.count; i++) {
        if (leaf.rows[i].is_table && leaf.rows[i].footing == FOOTING_FIRM)
            return true;
    }
    return false;
}

void scan_file(struct salvage *salvage)
{
    struct arena arena = {0};
    for (uint64_t page = PAGES_HEADERS; page < salvage->pages.count; page++) {
        salvage->job->progress("reading", page, salvage->pages.count);
        arena_reset(&arena);
        struct leaf leaf = pages_read_leaf(&salvage->pages, page, &arena);
        if (is_catalogue(leaf))
            ARENA_APPEND(salvage->arena, salvage->catalogues, salvage->catalogue_count, page);
        for (const struct row *row = leaf.rows; row != NULL && row < leaf.rows + leaf.count; row++) {
            if (key_kind(row->key) != BOBBIN_ANY_KIND)
                note_record(salvage, row);
            else
                note_meta(salvage, row);
        }
    }
    arena_free(&arena);
}
