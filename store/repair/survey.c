/* What the chosen commit says of each page, and of what the records should add up to. */
#include "store/repair/salvage.h"

#include <stdlib.h>

struct marking {
    struct salvage *salvage;
    enum page_mark mark;
    bool holds_tallies;
};

/* A page has one use. With two, the free list is in doubt, and the tallies must decide. */
static void mark_page(void *context, uint64_t page)
{
    const struct marking *marking = context;
    struct salvage *salvage = marking->salvage;
    salvage->free_list_is_whole &= page < salvage->pages.count && salvage->marks[page] == 0;
    if (page < salvage->pages.count)
        salvage->marks[page] |= marking->mark;
}

static void mark_free_page(void *context, uint64_t page)
{
    struct salvage *salvage = context;
    if (page < salvage->pages.count || page > salvage->commit.header.last_page) /* The file may be cut. */
        mark_page(&(struct marking){salvage, MARK_FREE, false}, page);
}

static void mark_free_pages(void *context, const struct row *row)
{
    struct salvage *salvage = ((struct marking *)context)->salvage;
    if (!pages_visit_free(salvage_value(salvage, row), mark_free_page, salvage))
        salvage->free_list_is_whole = false;
}

bool survey_read_tally(struct salvage *salvage, const struct row *row, struct found_tally *out)
{
    enum bobbin_kind kind = row->key.data[0];
    if (row->value_size != sizeof out->tally || row->key.len > sizeof out->prefix.data ||
        row->key.data[0] >= KEY_KINDS ||
        (key_kind(row->key) != BOBBIN_APP && !bytes_equal(key_run(row->key), row->key)))
        return false;
    bytes value = salvage_value(salvage, row);
    *out = (struct found_tally){.prefix = prefix_of(row->key)};
    memcpy(&out->tally, value.data, sizeof out->tally);
    return kind != BOBBIN_ANY_KIND && !seal_is_intact(row->key, value); /* A record can have that size too. */
}

uint64_t survey_digest_of(const struct found_tally *found)
{
    bytes prefix = PREFIX_BYTES(found->prefix);
    return tally_digest(key_kind(prefix) == BOBBIN_APP ? TABLE_LIVE : TABLE_RUNS, prefix, found->tally);
}

static void keep_tally(struct salvage *salvage, const struct row *row)
{
    struct found_tally found;
    if (survey_read_tally(salvage, row, &found))
        ARENA_APPEND(salvage->arena, salvage->tallies, salvage->tally_count, found);
}

static void mark_row(void *context, const struct row *row)
{
    const struct marking *marking = context;
    uint64_t page_bytes = marking->salvage->pages.page_bytes, first = row->value_at / page_bytes;
    if (first != row->page && row->value_size > 0)
        mark_page(&(struct marking){marking->salvage, MARK_OTHER, false}, first);
    if (marking->holds_tallies)
        keep_tally(marking->salvage, row);
}

static bool mark_tree(struct tree tree, struct marking marking)
{
    return pages_walk(&marking.salvage->pages, tree, (struct tree_visitor){mark_page, mark_row, &marking});
}

static void read_free_list(struct salvage *salvage)
{
    const struct pages_header *header = &salvage->commit.header;
    struct marking marking = {salvage, MARK_OTHER, false};
    if (header->magic == 0 || !salvage->commit.is_certain)
        return;
    salvage->free_list_is_whole = true;
    for (uint64_t page = salvage->pages.count; page-- > 0 && page > header->last_page;)
        salvage->marks[page] = MARK_FREE;
    bool whole =
        pages_walk(&salvage->pages, header->free_list, (struct tree_visitor){mark_page, mark_free_pages, &marking});
    salvage->free_list_is_whole &= whole;
}

/* A page that is neither free nor reached was cut off from its tree. */
static bool is_cut_off(const struct salvage *salvage, uint64_t page)
{
    return salvage->free_list_is_whole && salvage->marks[page] == 0;
}

static void keep_tallies_cut_off(struct salvage *salvage)
{
    struct arena arena = {0};
    for (uint64_t page = PAGES_HEADERS; page < salvage->pages.count; page++) {
        arena_reset(&arena);
        struct leaf leaf =
            is_cut_off(salvage, page) ? pages_read_leaf(&salvage->pages, page, &arena) : (struct leaf){0};
        for (size_t i = 0; i < leaf.count; i++) {
            if (leaf.rows[i].footing == FOOTING_FIRM)
                keep_tally(salvage, &leaf.rows[i]);
        }
    }
    arena_free(&arena);
}

static void prove_tallies(struct salvage *salvage)
{
    uint64_t digest = 0;
    for (const struct found_tally *found = salvage->tallies;
         found != NULL && found < salvage->tallies + salvage->tally_count; found++) {
        digest += survey_digest_of(found);
        if (key_kind(PREFIX_BYTES(found->prefix)) != BOBBIN_APP)
            ARENA_APPEND(salvage->arena, salvage->sightings, salvage->sighting_count,
                         ((struct sighting){found->prefix, 0}));
    }
    salvage->tallies_are_proven = salvage->state_is_exact && digest == salvage->state->tallies_digest;
    if (salvage->tallies != NULL)
        qsort(salvage->tallies, salvage->tally_count, sizeof *salvage->tallies, prefix_compare);
}

void survey_commit(struct salvage *salvage)
{
    const struct tree *tables = salvage->commit.tables;
    struct marking other = {salvage, MARK_OTHER, false}, tallies = {salvage, MARK_OTHER, true};
    salvage->marks = memset(arena_alloc(salvage->arena, salvage->pages.count), 0, salvage->pages.count);
    read_free_list(salvage);
    salvage->tree_is_whole = mark_tree(tables[TABLE_RECORDS], (struct marking){salvage, MARK_RECORDS, false});
    mark_tree(tables[TABLE_ASIDE], other);
    bool has_runs = mark_tree(tables[TABLE_RUNS], tallies), has_live = mark_tree(tables[TABLE_LIVE], tallies);
    if (!has_runs || !has_live)
        keep_tallies_cut_off(salvage);
    prove_tallies(salvage);
}

bool survey_is_current(const struct salvage *salvage, const struct row *row)
{
    uint64_t value_page = row->value_size == 0 ? row->page : row->value_at / salvage->pages.page_bytes;
    return row->footing == FOOTING_FIRM && !(salvage->marks[value_page] & MARK_FREE) &&
           (salvage->marks[row->page] == MARK_RECORDS || (!salvage->tree_is_whole && is_cut_off(salvage, row->page)));
}

struct found_tally *survey_find(const struct salvage *salvage, bytes prefix)
{
    struct prefix wanted = prefix_of(prefix);
    if (salvage->tally_count == 0)
        return NULL;
    return bsearch(&wanted, salvage->tallies, salvage->tally_count, sizeof *salvage->tallies, prefix_compare);
}

const struct tally *survey_tally(const struct salvage *salvage, bytes prefix)
{
    const struct found_tally *found = survey_find(salvage, prefix);
    return found == NULL ? NULL : &found->tally;
}
