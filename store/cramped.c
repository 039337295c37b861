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

/* Without change.make it commits nothing new. */
static enum bobbin_code try_commit(struct store *store, struct cramped_change change, struct bobbin_error *error)
{
    uint64_t file_bytes = store->space.file_bytes;
    tables_limit(&store->tables, file_bytes > change.spared ? file_bytes - change.spared : 1);
    if (change.make != NULL)
        change.make(store, change.context);
    store->changed = true;
    store_commit(store, error);
    bool fitted = !store->tables.met_limit;
    tables_limit(&store->tables, 0);
    if (!fitted)
        store_fail_on(store, store_read_state(store, error), error);
    return store_fault(store, error) != BOBBIN_OK ? BOBBIN_FAILED : fitted ? BOBBIN_OK : BOBBIN_FULL;
}

/* The pages that one commit frees can be used only after the next, so an empty one earns a second try. */
enum bobbin_code cramped_commit(struct store *store, struct cramped_change change, struct bobbin_error *error)
{
    enum bobbin_code code = try_commit(store, change, error);
    if (code == BOBBIN_FULL && (code = try_commit(store, (struct cramped_change){0}, error)) == BOBBIN_OK)
        code = try_commit(store, change, error);
    return code;
}

struct request {
    Store__Entry *entry;
    struct store_answer *answer;
};

static void apply_request(struct store *store, void *context)
{
    const struct request *request = context;
    apply_entry(store, request->entry, request->answer);
    request->entry->has_removal_time = false; /* A second try makes no summaries. */
}

static enum bobbin_code write_alone(struct store *store, struct request request, struct bobbin_error *error)
{
    Store__Entry *entry = request.entry;
    if (apply_answer_repeat(store, entry, request.answer))
        return BOBBIN_OK;
    bool is_full = space_is_full(&store->space, write_demand(store, &entry, 1));
    entry->room = is_full ? STORE__ENTRY__ROOM__RESERVE_ONLY : STORE__ENTRY__ROOM__ENOUGH;
    enum bobbin_code code = cramped_commit(
        store, (struct cramped_change){apply_request, &request, cramped_bytes_to_spare(store, entry)}, error);
    if (code == BOBBIN_FULL) { /* Record the refusal, so that a repeat gets it too. */
        Store__Entry refused = *entry;
        refused.room = STORE__ENTRY__ROOM__NONE;
        refused.n_changes = 0;
        request.entry = &refused;
        code = try_commit(store, (struct cramped_change){apply_request, &request, 0}, error);
    }
    if (code == BOBBIN_FULL)
        apply_explain(store, BOBBIN_FULL, &request.answer->result);
    return store_fault(store, error);
}

enum bobbin_code cramped_write(struct store *store, Store__Entry **entries, size_t count, struct store_answer *answers,
                               struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    history_give_way(store, entries, count);
    for (size_t i = 0; i < count && code == BOBBIN_OK; i++)
        code = write_alone(store, (struct request){entries[i], &answers[i]}, error);
    return code;
}
