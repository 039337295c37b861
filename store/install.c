/* Putting a finished draft in place: as a new store, beside an open one, or instead of whatever is there. */
#include "store/draft.h"

#include "base/file.h"
#include "base/system.h"
#include "store/internal.h"

static enum bobbin_code finish(struct draft *draft, Store__State state, struct bobbin_error *error)
{
    struct store *contents = &draft->contents;
    state.tallies_digest = contents->totals.digest;
    state.set_aside = contents->state->set_aside;
    state_write(&contents->tables, &state);
    return draft_commit(draft, error) == BOBBIN_OK ? tables_sync(&contents->tables, error) : error_code(error);
}

/* The tables take their real name last, so a store is whole or absent. */
static enum bobbin_code install_new(struct draft *draft, struct bobbin_error *error)
{
    const char *directory = draft->contents.directory;
    enum bobbin_code code = finish(draft, *draft->contents.state, error);
    if (code == BOBBIN_OK)
        code = file_sync_directory(directory, error);
    draft->has_journal |= code == BOBBIN_OK;
    if (code == BOBBIN_OK)
        code = journal_create(directory, JOURNAL_FILE, draft->contents.state->store_id, draft->journal_bytes, error);
    if (code == BOBBIN_OK)
        code = file_sync_directory(directory, error);
    if (code == BOBBIN_OK)
        code = file_sync_directory(PATH_IN(directory, ".."), error);
    return code == BOBBIN_OK ? file_rename(directory, INIT_DRAFT, TABLES_FILE, error) : code;
}

/* The draft keeps the old file open, so the caller chooses when its space is given back. */
static enum bobbin_code carry_on(struct store *store, struct draft *draft, struct bobbin_error *error)
{
    struct tables old = store->tables;
    store->tables = draft->contents.tables;
    draft->contents.tables = old;
    tables_adopt(&store->tables, old.path);
    store->totals = draft->contents.totals;
    enum bobbin_code code = store_read_settings(store, error);
    if (code == BOBBIN_OK)
        code = space_measure(&store->space, &store->tables, error);
    if (code == BOBBIN_OK)
        code = journal_recycle(&store->journal, store->state->position, store->space.shape.checksum, error);
    return code;
}

void draft_end_claim(struct draft *draft)
{
    draft->ends_claim = true;
}

enum bobbin_code draft_replace(struct draft *draft, Store__State state, struct bobbin_error *error)
{
    struct store *store = draft->beside;
    state.position++; /* The journal's checksum of the old shape must not apply. */
    if (finish(draft, state, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = file_rename(store->directory, NEXT_DRAFT, TABLES_FILE, error);
    return store_fail_on(store, code == BOBBIN_OK ? carry_on(store, draft, error) : code, error);
}

static enum bobbin_code install_beside(struct draft *draft, struct bobbin_error *error)
{
    if (store_commit(draft->beside, error) != BOBBIN_OK)
        return error_code(error);
    Store__State state = *draft->beside->state;
    if (draft->ends_claim) {
        /* As if a client had claimed the store and released it. */
        state.generation = generation_after(state.generation, 1, (uint32_t)system_random());
        state.holder = NULL;
        state.holder_client = 0;
    }
    return draft_replace(draft, state, error);
}

enum bobbin_code draft_install(struct draft *draft, struct bobbin_error *error)
{
    return draft->beside == NULL ? install_new(draft, error) : install_beside(draft, error);
}

enum bobbin_code draft_install_instead(struct draft *draft, unsigned *kept_number, struct bobbin_error *error)
{
    const struct store *contents = &draft->contents;
    enum bobbin_code code = finish(draft, *contents->state, error);
    if (code == BOBBIN_OK)
        code = journal_create(contents->directory, RESTORED_JOURNAL, contents->state->store_id, draft->journal_bytes,
                              error);
    if (code == BOBBIN_OK)
        code = file_sync_directory(PATH_IN(contents->directory, ".."), error);
    return code == BOBBIN_OK ? swap_begin(contents->directory, kept_number, error) : code;
}

enum bobbin_code store_init(const char *directory, uint64_t journal_bytes, struct bobbin_error *error)
{
    struct draft *draft;
    if (draft_open_new(directory, journal_bytes, &draft, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = draft_install(draft, error);
    draft_close(draft);
    return code;
}
