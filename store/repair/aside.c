/* Fills the new store's table of records that are set aside. */
#include "store/repair/salvage.h"

#include <inttypes.h>

/* A failure shows in the draft's fault. */
static void put_aside(struct salvage *salvage, bytes key, bytes row)
{
    struct tables *tables = &salvage->contents->tables;
    if (!tables_get(tables, TABLE_RECORDS, key, NULL) && !tables_get(tables, TABLE_ASIDE, key, NULL))
        draft_put_aside(salvage->draft, key, row, &(struct bobbin_error){0});
}

void salvage_set_aside(struct salvage *salvage, bytes key, bytes sealed)
{
    struct arena arena = {0};
    put_aside(salvage, key, aside_mark(sealed, &arena));
    arena_free(&arena);
}

struct carrying {
    struct salvage *salvage;
    uint64_t count;
};

static void carry_row(void *context, const struct row *row)
{
    struct carrying *carrying = context;
    struct salvage *salvage = carrying->salvage;
    struct tables *tables = &salvage->contents->tables;
    if (key_kind(row->key) == BOBBIN_ANY_KIND || salvage->marks[row->page] != MARK_OTHER)
        return;
    if (tables_get(tables, TABLE_ASIDE, row->key, NULL)) { /* An older version, from a free page. */
        tables_delete(tables, TABLE_ASIDE, row->key);
        salvage->contents->state->set_aside--;
    }
    bytes value = salvage_value(salvage, row);
    if (aside_cause(row->key, value, &(bytes){0}) == ASIDE_DAMAGED)
        salvage_set_aside(salvage, row->key, value);
    else
        put_aside(salvage, row->key, value);
    carrying->count++;
}

/* Any of those that cannot be found may have held a live app back. */
void salvage_carry_aside(struct salvage *salvage)
{
    struct carrying carrying = {salvage, 0};
    pages_walk(&salvage->pages, salvage->commit.tables[TABLE_ASIDE], (struct tree_visitor){NULL, carry_row, &carrying});
    if (salvage->state != NULL && carrying.count < salvage->state->set_aside)
        SALVAGE_LOSS(salvage,
                     "up to %" PRIu64 " record(s) that were set aside are missing, and hold no app back any more",
                     salvage->state->set_aside - carrying.count);
}
