/* A write's way to the disk: find it space, journal it, apply it, flush. */
#include "store/internal.h"

struct demand write_demand(struct store *store, Store__Entry **entries, size_t count)
{
    struct demand demand = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < entries[i]->n_changes; j++) {
            const Store__Change *change = entries[i]->changes[j];
            demand = quarantine_demand(store, change, demand_add(demand, change->key.len + change->value.len));
            demand = history_demand(store, entries[i], change, demand);
        }
    }
    return demand;
}

/* The first bobbin of this format knows no moves, and could not replay them. */
static bool has_moves(const Store__Frame *frame)
{
    for (size_t i = 0; i < frame->n_entries; i++) {
        for (size_t j = 0; j < frame->entries[i]->n_changes; j++) {
            if (quarantine_is_move(frame->entries[i]->changes[j]))
                return true;
        }
    }
    return false;
}

/* Committing first turns estimates into facts, which often saves growing the file. */
enum bobbin_code write_find_space(struct store *store, struct demand demand, struct bobbin_error *error)
{
    enum bobbin_code code = space_guarantees(&store->space, demand) ? BOBBIN_OK : store_commit(store, error);
    if (code == BOBBIN_OK)
        code = space_allocate(&store->space, &store->tables, demand, error);
    if (code != BOBBIN_OK || !store->space.cramped || !store->changed)
        return code;
    code = store_commit(store, error);
    return code == BOBBIN_OK ? space_allocate(&store->space, &store->tables, demand, error) : code;
}

/* What the journal cannot take is made durable by committing it at once, which also recycles the journal. */
static enum bobbin_code write_frame(struct store *store, Store__Entry **entries, size_t count, struct demand demand,
                                    struct store_answer *answers, struct bobbin_error *error)
{
    Store__Frame frame = STORE__FRAME__INIT;
    frame.entries = entries;
    frame.n_entries = count;
    bool journalled = !has_moves(&frame) && journal_fits(&store->journal, store__frame__get_packed_size(&frame));
    if (journalled) {
        enum bobbin_code code = journal_append(&store->journal, ++store->state->position, &frame.base, error);
        if (code != BOBBIN_OK)
            return code;
        journal_begin_flush(&store->journal);
    }
    /* The disk is busy with the frame meanwhile. Nobody sees the result before the flush. */
    apply_frame(store, &frame, answers);
    store->changed = true;
    space_promise(&store->space, demand);
    enum bobbin_code code =
        journalled ? journal_flush(&store->journal, store->state->position, error) : store_commit(store, error);
    return code == BOBBIN_OK ? store_fault(store, error) : code;
}

enum bobbin_code store_write(struct store *store, Store__Entry **entries, size_t count, struct store_answer *answers,
                             struct bobbin_error *error)
{
    struct demand demand = write_demand(store, entries, count);
    enum bobbin_code code = store_fault(store, error);
    if (code == BOBBIN_OK)
        code = write_find_space(store, demand, error);
    if (code == BOBBIN_OK)
        code = store->space.cramped ? cramped_write(store, entries, count, answers, error)
                                    : write_frame(store, entries, count, demand, answers, error);
    return store_fail_on(store, code, error);
}

enum bobbin_code store_replenish(struct store *store, struct bobbin_error *error)
{
    return store_fail_on(store, write_find_space(store, (struct demand){0}, error), error);
}

enum bobbin_code store_check_room(struct store *store, size_t size, struct bobbin_error *error)
{
    struct demand demand = demand_add((struct demand){0}, size);
    if (store->totals.size + size > store->state->quota_bytes)
        return apply_explain(store, BOBBIN_FULL, error);
    enum bobbin_code code = store_fail_on(store, write_find_space(store, demand, error), error);
    bool full = code == BOBBIN_OK && store->space.cramped && space_is_full(&store->space, demand);
    return full ? apply_explain(store, BOBBIN_FULL, error) : code;
}
