#include "store/member.h"

#include "store/internal.h"

const Store__Member *roster_find(const Store__Roster *roster, uint64_t id)
{
    for (size_t i = 0; i < roster->n_members; i++) {
        if (roster->members[i]->id == id)
            return roster->members[i];
    }
    return NULL;
}

bool roster_votes_alone(const Store__Roster *roster, uint64_t id)
{
    for (size_t i = 0; i < roster->n_members; i++) {
        if (roster->members[i]->voter != (roster->members[i]->id == id))
            return false;
    }
    return roster_find(roster, id) != NULL;
}

const Store__Membership *member_of(const struct store *store)
{
    return store->state->membership;
}

bytes member_grants(const struct store *store)
{
    return store->state->grants;
}

bool member_is_committed(const struct store *store)
{
    return !store->changed && store->tables.fault.code == BOBBIN_OK;
}

bool member_is_full(const struct store *store)
{
    return store->space.alarm;
}

const char *member_damage(const struct store *store)
{
    return store->damage.code != BOBBIN_OK ? store->damage.message : NULL;
}

/* Writing */

/* What is in the log must be applied, so a cramped leader lets in only what it expects to fit. */
static void weigh_entry(struct store *store, Store__Entry *entry, struct demand demand, size_t size_max)
{
    bool is_refused = apply_new_bytes(store, entry) > 0 && space_is_full(&store->space, demand);
    bool is_doubtful = store__entry__get_packed_size(entry) > size_max || !space_is_likely(&store->space, demand);
    if (is_refused || (is_doubtful && cramped_bytes_to_spare(store, entry) > 0)) {
        entry->room = STORE__ENTRY__ROOM__NONE;
        entry->n_changes = 0;
    }
}

enum bobbin_code member_weigh(struct store *store, Store__Frame *frame, size_t cramped_size_max,
                              struct bobbin_error *error)
{
    /* A repeat needs no changes, which may have been too slow to send. */
    for (size_t i = 0; i < frame->n_entries; i++) {
        const Store__Client *client = state_find_client(store->state, frame->entries[i]->client);
        if (client != NULL && client->sequence == frame->entries[i]->sequence)
            frame->entries[i]->n_changes = 0;
    }
    struct demand demand = write_demand(store, frame->entries, frame->n_entries);
    if (store_fail_on(store, write_find_space(store, demand, error), error) != BOBBIN_OK)
        return error_code(error);
    if (store->space.cramped)
        history_give_way(store, frame->entries, frame->n_entries);
    for (size_t i = 0; i < frame->n_entries && store->space.cramped; i++)
        weigh_entry(store, frame->entries[i], write_demand(store, frame->entries, i + 1), cramped_size_max);
    return BOBBIN_OK;
}

/* Only the first record: what counts is the wait of a client that writes one at a time. */
void member_prepare(struct store *store, const Store__Frame *frame)
{
    if (frame->n_entries > 0 && frame->entries[0]->n_changes > 0)
        seal_ahead(&store->sealer, frame->entries[0]->changes[0]->key, frame->entries[0]->changes[0]->value);
}

/* An entry of the cluster's log. */
struct logged {
    const Store__Frame *frame;
    Store__Marker marker;
    struct store_answer *answers;
};

static void apply_logged(struct store *store, void *context)
{
    const struct logged *logged = context;
    Store__Marker marker = logged->marker;
    apply_frame(store, logged->frame, logged->answers);
    Store__Marker *own = store->state->membership->marker;
    own->index = marker.index;
    own->term = marker.term;
    if (marker.roster != NULL) {
        Store__Roster *old = own->roster;
        own->roster = heap_clone(marker.roster);
        store__roster__free_unpacked(old, NULL);
        if (own->roster->n_members == 1) /* It now sees to its own damage, as a single server does. */
            store->damage.code = BOBBIN_OK;
    }
    store->changed = true;
}

enum bobbin_code member_apply(struct store *store, const Store__Frame *frame, Store__Marker marker,
                              struct store_answer *answers, struct bobbin_error *error)
{
    struct demand demand = write_demand(store, frame->entries, frame->n_entries);
    if (store_fail_on(store, write_find_space(store, demand, error), error) != BOBBIN_OK)
        return error_code(error);
    struct logged logged = {frame, marker, answers};
    if (store->space.cramped) {
        enum bobbin_code code = cramped_commit(store, (struct cramped_change){apply_logged, &logged, 0}, error);
        return code == BOBBIN_FULL ? apply_explain(store, code, error) : code;
    }
    apply_logged(store, &logged);
    space_promise(&store->space, demand);
    return store_fault(store, error);
}

/* Copying */

bytes member_pack_state(const struct store *store, struct arena *arena)
{
    Store__State state = *store->state;
    state.store_id = 0;
    return arena_pack(arena, &state.base);
}

enum bobbin_code member_begin_copy(struct store *store, struct draft **out, struct bobbin_error *error)
{
    if (draft_open_beside(store, out, error) != BOBBIN_OK)
        return error_code(error);
    (*out)->shares_disk = true;
    return BOBBIN_OK;
}

enum bobbin_code member_copy_row(struct draft *copy, bytes key, bytes sealed, bool set_aside,
                                 struct bobbin_error *error)
{
    struct record_id id = key_decode(key);
    bytes value;
    if (id.kind == BOBBIN_ANY_KIND || (!set_aside && !unseal(&copy->unsealer, key, sealed, &value)))
        return error_set(error, BOBBIN_DAMAGED, "a record was damaged on its way");
    return set_aside ? draft_put_aside(copy, key, sealed, error) : draft_put(copy, &id, value, error);
}

static bool succeeds(const Store__State *theirs, const Store__Membership *own)
{
    return theirs != NULL && theirs->membership != NULL && theirs->membership->cluster == own->cluster &&
           theirs->membership->marker->index >= own->marker->index;
}

enum bobbin_code member_install_copy(struct draft *copy, bytes state, struct bobbin_error *error)
{
    struct store *store = copy->beside;
    struct arena arena = {0};
    Store__State *theirs = arena_unpack(&arena, &store__state__descriptor, state);
    enum bobbin_code code = succeeds(theirs, member_of(store))
                                ? store_commit(store, error)
                                : error_set(error, BOBBIN_MALFORMED, "the copy is not of this cluster, or out of date");
    if (code == BOBBIN_OK) {
        theirs->store_id = store->state->store_id;
        theirs->position = store->state->position;
        theirs->reserve_bytes = store->state->reserve_bytes;
        theirs->membership->self = member_of(store)->self;
        rows_tell_watchers(store, (bytes){0});
        code = draft_replace(copy, *theirs, error);
    }
    if (code == BOBBIN_OK)
        store->damage.code = BOBBIN_OK;
    arena_free(&arena);
    return code;
}
