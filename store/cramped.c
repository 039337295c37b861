/* Writing when the file cannot grow. Nothing can be promised ahead then, so the journal is left out: each entry is
 * committed on its own within a limit on the file's pages, and undone if it does not fit. */
#include "store/internal.h"

/* How much of the file's end an entry must leave alone. New work leaves the most, and a removal nothing, so that the
 * way out of a full disk stays open. Free pages are there for all. */
uint64_t cramped_bytes_to_spare(struct store *store, const Store__Entry *entry)
{
    if (apply_new_bytes(store, entry) > 0)
        return store->space.reserve_bytes;
    for (size_t i = 0; i < entry->n_changes; i++) {
        if (entry->changes[i]->action == STORE__CHANGE__ACTION__PUT || quarantine_is_move(entry->changes[i]))
            return store->space.reserve_bytes / 8;
    }
    return 0;
}

void cramped_begin(struct store *store, uint64_t spared)
{
    uint64_t file_bytes = store->space.file_bytes;
    tables_limit(&store->tables, file_bytes > spared ? file_bytes - spared : 1);
}

enum bobbin_code cramped_commit(struct store *store, struct bobbin_error *error)
{
    store->changed = true;
    store_commit(store, error);
    bool fitted = !store->tables.met_limit;
    tables_limit(&store->tables, 0);
    if (!fitted)
        store_fail_on(store, store_read_state(store, error), error);
    return store_fault(store, error) != BOBBIN_OK ? BOBBIN_FAILED : fitted ? BOBBIN_OK : BOBBIN_FULL;
}

/* Without an entry it commits no change. */
static enum bobbin_code try_commit(struct store *store, const Store__Entry *entry, struct store_answer *answer,
                                   struct bobbin_error *error)
{
    cramped_begin(store, entry == NULL ? 0 : cramped_bytes_to_spare(store, entry));
    if (entry != NULL)
        apply_entry(store, entry, answer);
    return cramped_commit(store, error);
}

enum bobbin_code cramped_write(struct store *store, Store__Entry *entry, struct demand demand,
                               struct store_answer *answer, struct bobbin_error *error)
{
    if (apply_answer_repeat(store, entry, answer))
        return BOBBIN_OK;
    entry->room = space_is_full(&store->space, demand) ? STORE__ENTRY__ROOM__RESERVE_ONLY : STORE__ENTRY__ROOM__ENOUGH;
    enum bobbin_code code = try_commit(store, entry, answer, error);
    entry->has_removal_time = false;
    /* The pages that one commit frees can be used only after the next. */
    if (code == BOBBIN_FULL && (code = try_commit(store, NULL, NULL, error)) == BOBBIN_OK)
        code = try_commit(store, entry, answer, error);
    if (code == BOBBIN_FULL) { /* Record the refusal, so that a repeat gets it too. */
        Store__Entry refused = *entry;
        refused.room = STORE__ENTRY__ROOM__NONE;
        refused.n_changes = 0;
        code = try_commit(store, &refused, answer, error);
    }
    if (code == BOBBIN_FULL)
        apply_explain(store, BOBBIN_FULL, &answer->result);
    return store_fault(store, error);
}
